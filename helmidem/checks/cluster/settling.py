"""Releases that render the same each time and still never settle: their faults, judged for each deployer."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from helmidem.checks.cluster import (
    empty_fields,
    fleet,
    other_writers,
    patching_jobs,
    schema_faults,
    whole_objects,
)
from helmidem.checks.cluster.effects import DeployModes
from helmidem.checks.cluster.fault import Fault
from helmidem.checks.cluster.objects import deployed_objects
from helmidem.checks.cluster.origins import FieldOrigin, origins_of
from helmidem.checks.cluster.other_modes import consequences, note_on_other_modes
from helmidem.checks.deployers import Deployer, deployers_of
from helmidem.checks.rules.catalog import RULES
from helmidem.checks.subject import CheckResult, Subject
from helmidem.manifests import schema
from helmidem.manifests.render import Resource
from helmidem.model.findings import Change, Field, Finding, Verdict
from helmidem.model.release import Release

# Each takes a release's objects, and the namespace of those that name none.
FINDERS: tuple[Callable[[Sequence[Resource], str], Iterable[Fault]], ...] = (
    other_writers.autoscaled_replicas,
    other_writers.injected_bundles,
    other_writers.empty_tls_keys,
    other_writers.aggregated_rules,
    patching_jobs.patched_fields,
    other_writers.assigned_fields,
    whole_objects.expiring_jobs,
    whole_objects.repeated_objects,
    schema_faults.schema_faults,
    fleet.overwritten_labels,
)


class JudgedFault(NamedTuple):
    """A fault, with its verdicts but for the stable ones."""

    fault: Fault
    verdicts: Mapping[str, Verdict]


class Unsettled(NamedTuple):
    """A finding, with what is needed to look for a way out of it."""

    finding: Finding
    faults: tuple[Fault, ...]
    origin: FieldOrigin | None


def check_settling(subject: Subject) -> CheckResult:
    """Find the faults that keep the release from settling. Those that need another mode of deploying are notes."""
    harmful, notes = judge(deployed_objects(subject), subject.release, lambda: subject.helm.major)
    if not harmful:
        return CheckResult(notes=notes)
    origins = origins_of(subject, [(fault.resource, fault.pointer) for fault, _ in harmful])
    found = list(_grouped(harmful, origins, subject.release))
    return CheckResult([unsettled.finding for unsettled in found], notes, evidence=found)


def unsettled(resources: Sequence[Resource], release: Release, helm_major: Callable[[], int]) -> CheckResult:
    """Find the faults in objects that come with no chart. The findings have no cause."""
    harmful, notes = judge(resources, release, helm_major)
    found = _grouped(harmful, [None] * len(harmful), release)
    return CheckResult([unsettled.finding for unsettled in found], notes)


def faults_in(resources: Sequence[Resource], namespace: str) -> list[Fault]:
    return [fault for finder in FINDERS for fault in finder(resources, namespace)]


def judge(
    resources: Sequence[Resource], release: Release, helm_major: Callable[[], int]
) -> tuple[list[JudgedFault], list[str]]:
    deployers: list[Deployer] = deployers_of(release)
    modes = DeployModes(release.deployer_settings, helm_major)
    harmful, dormant, notes = [], [], []
    replaced = resources if release.deployer_settings.replaces_objects else ()
    for fault in [*faults_in(resources, release.namespace), *whole_objects.irreplaceable_objects(replaced)]:
        if (
            fault.rule == "unknown-field"
            and schema.of_kind(fault.resource)
            and not schema.covers_version(release.kube_version)
        ):
            notes.append(
                f"{fault.resource.label} {fault.pointer} is not checked: it may be newer than helmidem's schemas"
            )
            continue
        effects = fault.effects
        if fleet.is_overlooked(fault, release.deployer_settings.compare_patches, release.namespace):
            effects = effects._replace(fleet="stable")
        verdicts = {deployer.name: modes.verdict(deployer, effects, fault.resource) for deployer in deployers}
        if unstable := {name: verdict for name, verdict in verdicts.items() if verdict != "stable"}:
            harmful.append(JudgedFault(fault, unstable))
        else:
            dormant.append(fault)
    if any(deployer.applies_with == "kubectl" for deployer in deployers):
        notes += empty_fields.note_on_unknown_kinds(resources)
    return harmful, [*notes, *note_on_other_modes(dormant, deployers, modes)]


def _grouped(
    harmful: Sequence[JudgedFault], origins: Sequence[FieldOrigin | None], release: Release
) -> Iterator[Unsettled]:
    """One finding for all that one line, or one value, brings in with the same verdicts."""
    groups: dict[tuple[object, ...], list[tuple[JudgedFault, FieldOrigin | None]]] = defaultdict(list)
    for judged, origin in zip(harmful, origins, strict=True):
        if judged.fault.unless_optional and (origin is None or origin.value):
            continue
        place = (origin.cause, origin.value) if origin else None
        groups[_identity(judged.fault), place, *judged.verdicts.items()].append((judged, origin))
    earlier: Counter[tuple[str, ...]] = Counter()
    for members in groups.values():
        (first, origin), faults = members[0], tuple(judged.fault for judged, _ in members)
        identity, rule = _identity(first.fault), RULES[first.fault.rule]
        finding = rule.finding(
            *identity[1:],
            earlier[identity],
            severity="warning" if set(first.verdicts.values()) == {"once"} else "error",
            fields=tuple(dict.fromkeys(field for fault in faults for field in _fields(fault, release.namespace))),
            consequences=consequences(first.fault, first.verdicts),
            verdicts=first.verdicts,
        )
        earlier[identity] += 1
        yield Unsettled(origin.as_cause_of(finding) if origin else finding, faults, origin)


def _identity(fault: Fault) -> tuple[str, ...]:
    """What stays the same when lines, names and the entries of lists move."""
    return fault.rule, fault.resource.source, fault.resource.kind, re.sub(r"/\d+(?=/|$)", "/*", fault.pointer)


def _fields(fault: Fault, namespace: str) -> Iterator[Field]:
    resource = fault.resource
    where = resource.kind, resource.name, resource.namespace or namespace
    for pointer in fault.pointers:
        change: Change = "identity" if fault.is_whole_object else "value"
        yield Field(*where, pointer, change, fault.detail, resource.group, bool(resource.hooks))
