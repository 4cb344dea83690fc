"""Rules that make Argo CD and Flux overlook a deviation."""

import posixpath
from collections.abc import Sequence
from typing import Any

from helmidem.fixes.argocd.ignore_rules import argo_rule, selector_for_entry, selectors_for, target_of
from helmidem.live.access.objects import DeployedObject
from helmidem.live.drift.deviations import Deviation
from helmidem.manifests import secrets
from helmidem.manifests.argo_ignores import Selector, frozen_list
from helmidem.manifests.render import Resource
from helmidem.support import yamlio


def for_argocd(deployed: DeployedObject, deviations: Sequence[Deviation]) -> dict[str, Any] | None:
    """An entry of `ignoreDifferences` for the deviations that one can hide without damage."""
    rendered = deployed.rendered
    selectors = [selector for deviation in deviations for selector in _selectors(rendered, deviation)]
    return argo_rule(_target(deployed), selectors) if selectors else None


def _selectors(rendered: Resource, deviation: Deviation) -> list[Selector]:
    if frozen_list(rendered, deviation.pointer):
        return []
    if deviation.how == "added":
        selector = selector_for_entry(rendered, deviation.pointer, deviation.actual)
        return [selector] if selector else []
    return selectors_for(rendered, secrets.rendered_pointer(rendered, deviation.pointer))


def flux_advice(deployed: DeployedObject, deviations: Sequence[Deviation]) -> str:
    # The last entries first, so that taking one out does not renumber the next.
    paths = list(dict.fromkeys(map(_pointer, reversed(deviations))))
    rule = {"paths": paths, "target": _target(deployed)}
    block = yamlio.dump({"spec": {"driftDetection": {"ignore": [rule]}}}).rstrip()
    return (
        "Or have the deployer ignore it, which can hide your own later changes to it too. "
        f"Under Flux, in the HelmRelease:\n{block}"
    )


def _target(deployed: DeployedObject) -> dict[str, Any]:
    return target_of(deployed.live, deployed.live.namespace)


def _pointer(deviation: Deviation) -> str:
    """One pointer for both the chart's object and the cluster's: the whole list, where its entries shift."""
    ours, theirs = deviation.pointer.split("/"), deviation.actual_pointer.split("/")
    shared = posixpath.commonpath([deviation.pointer or "/", deviation.actual_pointer or "/"]).rstrip("/")
    if deviation.how == "added" and shared == deviation.pointer and int(theirs[-1]) >= len(deviation.wanted):
        return deviation.actual_pointer
    if deviation.how == "removed" and shared == deviation.actual_pointer and not ours[-1].isdecimal():
        return deviation.pointer
    return shared
