"""Releases that render the same each time and still never settle: their faults, judged for each deployer."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from helmidem.analysis.applied import assigned, fields, patching_jobs, whole_objects, writers
from helmidem.analysis.applied.effects import Judge
from helmidem.analysis.applied.fault import Fault
from helmidem.analysis.applied.objects import deployed_objects
from helmidem.analysis.applied.other_modes import consequences, note_on_other_modes
from helmidem.analysis.subject import CheckResult, Subject
from helmidem.deployers import Deployer, deployers_of
from helmidem.manifests import schema
from helmidem.manifests.render import Resource
from helmidem.model import Change, Field, Finding, Release, Verdict, finding_id
from helmidem.model.remedy import setting_name
from helmidem.rules import RULES

if TYPE_CHECKING:
    from helmidem.analysis.applied.origins import FieldOrigin

# Each takes a release's objects, and the namespace of those that name none.
FINDERS: tuple[Callable[[Sequence[Resource], str], Iterable[Fault]], ...] = (
    writers.autoscaled_replicas,
    writers.injected_bundles,
    writers.empty_tls_keys,
    writers.aggregated_rules,
    patching_jobs.patched_fields,
    assigned.assigned_fields,
    whole_objects.expiring_jobs,
    whole_objects.repeated_objects,
    fields.schema_faults,
)


class Judged(NamedTuple):
    """A fault, with its verdicts but for the stable ones."""

    fault: Fault
    verdicts: Mapping[str, Verdict]


class Unsettled(NamedTuple):
    """A finding, with what is needed to look for a way out of it."""

    finding: Finding
    faults: tuple[Fault, ...]
    origin: "FieldOrigin | None"


def check_settling(subject: Subject) -> CheckResult:
    """The findings, and notes on the faults that bite only in a mode that is not in use."""
    biting, notes = judge(deployed_objects(subject), subject.release, lambda: subject.helm.major)
    if not biting:
        return CheckResult(notes=notes)
    from helmidem.analysis.applied.origins import origins_of  # a chart that settles does not pay for the import

    origins = origins_of(subject, [judged.fault for judged in biting])
    found = list(_grouped(biting, origins, subject.release))
    return CheckResult([unsettled.finding for unsettled in found], notes, unsettled=found)


def unsettled(resources: Sequence[Resource], release: Release, helm_major: Callable[[], int]) -> CheckResult:
    """The same findings in objects that have no chart, and so without a cause."""
    biting, notes = judge(resources, release, helm_major)
    found = _grouped(biting, [None] * len(biting), release)
    return CheckResult([unsettled.finding for unsettled in found], notes)


def faults_in(resources: Sequence[Resource], namespace: str) -> list[Fault]:
    return [fault for finder in FINDERS for fault in finder(resources, namespace)]


def judge(
    resources: Sequence[Resource], release: Release, helm_major: Callable[[], int]
) -> tuple[list[Judged], list[str]]:
    deployers: list[Deployer] = deployers_of(release)
    modes = Judge(release.deployer_settings, helm_major)
    biting, dormant, notes = [], [], []
    for fault in faults_in(resources, release.namespace):
        if (
            fault.rule == "unknown-field"
            and schema.of_kind(fault.resource)
            and not schema.covers_version(release.kube_version)
        ):
            notes.append(
                f"{fault.resource.label} {fault.pointer} is not checked: it may be newer than helmidem's schemas"
            )
            continue
        verdicts = {deployer.name: modes.verdict(deployer, fault.effects, fault.resource) for deployer in deployers}
        if unstable := {name: verdict for name, verdict in verdicts.items() if verdict != "stable"}:
            biting.append(Judged(fault, unstable))
        else:
            dormant.append(fault)
    return biting, [*notes, *note_on_other_modes(dormant, deployers, modes)]


def _grouped(
    biting: Sequence[Judged], origins: "Sequence[FieldOrigin | None]", release: Release
) -> Iterator[Unsettled]:
    """One finding for all that one line, or one value, brings in with the same verdicts."""
    groups: dict[tuple[object, ...], list[tuple[Judged, FieldOrigin | None]]] = defaultdict(list)
    for judged, origin in zip(biting, origins, strict=True):
        place = (origin.cause, origin.value) if origin else None
        groups[_identity(judged.fault), place, *judged.verdicts.items()].append((judged, origin))
    earlier: Counter[tuple[str, ...]] = Counter()
    for members in groups.values():
        (first, origin), faults = members[0], tuple(judged.fault for judged, _ in members)
        identity, rule = _identity(first.fault), RULES[first.fault.rule]
        finding = Finding(
            id=finding_id(*identity, earlier[identity]),
            rule=rule.name,
            category="cluster",
            severity="warning" if set(first.verdicts.values()) == {"once"} else "error",
            message=rule.summary,
            fields=tuple(dict.fromkeys(field for fault in faults for field in _fields(fault, release.namespace))),
            consequences=consequences(first.fault, first.verdicts),
            verdicts=first.verdicts,
            advice=(rule.remedy,),
        )
        if origin:
            value = setting_name(origin.value) if origin.value else None
            finding = replace(finding, cause=origin.cause, anchor=origin.anchor, value=value)
        earlier[identity] += 1
        yield Unsettled(finding, faults, origin)


def _identity(fault: Fault) -> tuple[str, ...]:
    """What stays the same when lines, names and the entries of lists move."""
    return fault.rule, fault.resource.source, fault.resource.kind, re.sub(r"/\d+(?=/|$)", "/*", fault.pointer)


def _fields(fault: Fault, namespace: str) -> Iterator[Field]:
    resource = fault.resource
    where = resource.kind, resource.name, resource.namespace or namespace
    for pointer in fault.pointers:
        change: Change = "identity" if fault.is_whole_object else "value"
        yield Field(*where, pointer, change, fault.detail, resource.group, bool(resource.hooks))
