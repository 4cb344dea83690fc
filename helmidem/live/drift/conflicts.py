"""The rule `field-conflict`: another controller writes a field that the chart, or a third one, writes too."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from helmidem.checks.rules.catalog import RULES
from helmidem.live.drift import managers
from helmidem.live.drift.deviations import Deviation
from helmidem.live.drift.overridden_fields import OverriddenFields
from helmidem.live.drift.value_search import ValueSearch
from helmidem.live.drift.watch import Watched, Writes
from helmidem.live.drift.wording import field_of, template_of, what_happens
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.model.findings import Field, Finding, Verdict
from helmidem.support.wording import counted, some_of

RULE = RULES["field-conflict"]
_TURNS_SHOWN = 6
_FIELDS_COUNTED = 12


def field_conflicts(
    overridden: OverriddenFields, search: ValueSearch, verdicts: Mapping[str, Verdict]
) -> Iterator[Finding]:
    """Make a finding for each manager that overrides the chart, and for each other set that takes turns.

    `verdicts` are those of a field that the chart sets over another writer.
    """
    told = set()
    for manager, taken in overridden.taken.items():
        fights = [fight for fight in overridden.fights if manager in fight.writers and _is_about(fight, taken)]
        told |= {fight.pointer for fight in fights}
        yield replace(_taken_from_the_chart(overridden, manager, fights, search), verdicts=verdicts)
    between = defaultdict(list)
    for fight in overridden.fights:
        if fight.pointer not in told:
            between[tuple(sorted(set(fight.writers)))].append(fight)
    for writers, fights in between.items():
        yield _between_controllers(overridden, writers, fights)


def removed_fields(overridden: OverriddenFields, search: ValueSearch, verdicts: Mapping[str, Verdict]) -> Finding:
    """Make the finding for the fields that were stored and are gone."""
    deployed, removed = overridden.deployed, overridden.removed
    drop = "Drop {} from {}, or stop the controller that removes it."
    remedies = (
        search.advice_to_drop(deployed.rendered, gone) or drop.format(gone.pointer, template_of(deployed.rendered))
        for gone in removed
    )
    return RULE.finding(
        *deployed.live.key,
        "removed",
        message="something removes what the chart sets",
        fields=tuple(field_of(deployed, gone, "it was deployed, and has been removed") for gone in removed),
        consequences=("each deploy writes it again; the cluster keeps no record of who removed it",),
        verdicts=verdicts,
        advice=(
            *dict.fromkeys(remedies),
            "If it was removed by hand, deploy again. To see who removes it, deploy while --watch 60 runs.",
            *overridden.advice_to_ignore(removed),
        ),
    )


def write_counts(live: Resource, watched: Watched, seconds: float) -> str | None:
    """Who wrote which field how often, the busiest first."""
    busiest = sorted(watched.writes, key=lambda writes: (-len(writes.writers), writes.pointer))
    lines = [f"{writes.pointer}: {_counts(writes)}" for writes in busiest[:_FIELDS_COUNTED]]
    if len(busiest) > _FIELDS_COUNTED:
        lines.append(f"and {len(busiest) - _FIELDS_COUNTED} more fields")
    return "\n".join([f"writes to {live.label} in {seconds:g} s:", *lines]) if lines else None


def _is_about(fight: Writes, taken: Sequence[Deviation]) -> bool:
    places = (place for deviation in taken for place in (deviation.pointer, deviation.actual_pointer))
    return any(pointers.within(fight.pointer, place) for place in places)


def _taken_from_the_chart(
    overridden: OverriddenFields, manager: str, fights: Sequence[Writes], search: ValueSearch
) -> Finding:
    deployed, taken = overridden.deployed, overridden.taken[manager]
    undoing = "each deploy undoes it, or, with server-side apply as in Helm 4, fails on the conflict"
    return RULE.finding(
        *deployed.live.key,
        manager,
        message=f"{manager} overrules what the chart sets",
        fields=tuple(
            field_of(deployed, change, f"{manager} {what_happens(deployed.live, change)}") for change in taken
        ),
        consequences=(*dict.fromkeys(map(_turns, fights)), undoing),
        advice=(
            *dict.fromkeys(_remedies(deployed.rendered, manager, taken, search)),
            *overridden.advice_to_ignore(taken),
        ),
    )


def _remedies(rendered: Resource, manager: str, taken: Sequence[Deviation], search: ValueSearch) -> Iterator[str]:
    for deviation in taken:
        if proven := search.advice_to_drop(rendered, deviation):
            yield proven
        elif deviation.pointer.endswith("/image"):
            yield f"A container needs an image: give the chart the one that {manager} sets, or stop {manager}."
        else:
            yield (
                f"Drop {deviation.pointer} from {template_of(rendered)} and leave it to {manager}; "
                "if it cannot be left out, give it the same value."
            )
        if deviation.pointer == "/spec/replicas":
            yield "The upgrade that drops `replicas` can scale to one pod until the autoscaler acts: pick a quiet time."


def _between_controllers(overridden: OverriddenFields, writers: Sequence[str], fights: Sequence[Writes]) -> Finding:
    rendered, live = overridden.deployed
    advice = [f"Configure one of them ({some_of(writers)}) to leave this field alone; no ignore rule stops them."]
    if managers.deployers(live, overridden.by_argo_cd).intersection(writers):
        advice = [f"Drop the field from {template_of(rendered)}, or configure the other writer to leave it alone."]
    elif live.kind == "Service" and any(pointers.within(fight.pointer, "/status/loadBalancer") for fight in fights):
        advice.append(
            "Give the Service the `spec.loadBalancerClass` of the one that should serve it. That can be set only as "
            "a Service becomes a load balancer, so its address may change."
        )
    return RULE.finding(
        *live.key,
        *writers,
        message=f"{' and '.join(writers)} keep undoing each other's writes",
        fields=tuple(
            Field(live.kind, live.name, live.namespace, fight.pointer, "value", _counts(fight), live.group)
            for fight in fights
        ),
        consequences=(_turns(max(fights, key=lambda fight: fight.turns)),),
        advice=tuple(advice),
    )


def _counts(writes: Writes) -> str:
    counts = sorted(Counter(writes.writers).items())
    return ", ".join(f"{writer} {counted(count, 'time')}" for writer, count in counts)


def _turns(fight: Writes) -> str:
    more = " → …" if len(fight.writers) > _TURNS_SHOWN else ""
    return f"they take turns: {' → '.join(fight.writers[:_TURNS_SHOWN])}{more} ({_counts(fight)})"
