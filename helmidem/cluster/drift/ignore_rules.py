"""Rules that make Argo CD and Flux overlook a deviation."""

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from helmidem import yamlio
from helmidem.cluster.access.objects import Deployed
from helmidem.cluster.drift.deviations import Deviation, identity
from helmidem.cluster.drift.wording import as_rendered
from helmidem.manifests import pointers
from helmidem.values import dig


def for_argocd(deployed: Deployed, deviations: Sequence[Deviation]) -> dict[str, Any]:
    """An entry of `ignoreDifferences`."""
    paths: dict[str, list[str]] = {"jsonPointers": [], "jqPathExpressions": []}
    for deviation in deviations:
        written = as_rendered(deployed.rendered, deviation.pointer)
        if written != deviation.pointer:  # with `stringData`, a rule for one key of /data can drop it on a sync
            paths["jsonPointers"] += ["/data", written]
        elif "select(" in (expression := _jq(deployed.rendered.body, deviation)):
            paths["jqPathExpressions"].append(expression)
        else:
            paths["jsonPointers"].append(_pointer(deviation))
    return _target(deployed) | {key: list(dict.fromkeys(listed)) for key, listed in paths.items() if listed}


def flux_advice(deployed: Deployed, deviations: Sequence[Deviation]) -> str:
    # The last entries first, so that taking one out does not renumber the next.
    paths = list(dict.fromkeys(map(_pointer, reversed(deviations))))
    rule = {"paths": paths, "target": _target(deployed)}
    block = yamlio.dump({"spec": {"driftDetection": {"ignore": [rule]}}}).rstrip()
    return (
        "Or have the deployer ignore it, which can hide your own later changes to it too. "
        f"Under Flux, in the HelmRelease:\n{block}"
    )


def _target(deployed: Deployed) -> dict[str, Any]:
    live = deployed.live
    target = {"group": live.group, "kind": live.kind, "name": live.name, "namespace": live.namespace}
    return {key: value for key, value in target.items() if value}


def _pointer(deviation: Deviation) -> str:
    """One pointer for both the chart's object and the cluster's: the whole list, where its entries shift."""
    ours, theirs = deviation.pointer.split("/"), deviation.actual_pointer.split("/")
    shared = "/".join(key for key, _ in takewhile(lambda keys: keys[0] == keys[1], zip(ours, theirs, strict=False)))
    if deviation.how == "added" and shared == deviation.pointer and int(theirs[-1]) >= len(deviation.wanted):
        return deviation.actual_pointer
    if deviation.how == "removed" and shared == deviation.actual_pointer and not ours[-1].isdecimal():
        return deviation.pointer
    return shared


def _jq(node: Any, deviation: Deviation) -> str:
    expression = ""
    for key in pointers.split(deviation.pointer):
        if isinstance(node, list):
            node = node[int(key)]
            expression += _selection(node) or f"[{key}]"
        else:
            node = dig(node, key)
            step = f".{key}" if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else f".{json.dumps(key)}"
            expression += f" | {step}" if expression.endswith(")") else step
    return expression + (_selection(deviation.actual) if deviation.how == "added" else "")


def _selection(entry: Any) -> str:
    name = identity(entry)
    return f"[]? | select(.{name[0]} == {json.dumps(name[1])})" if name else ""
