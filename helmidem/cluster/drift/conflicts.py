"""The rule `field-conflict`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from helmidem.cluster.access.watch import Watched, Writes
from helmidem.cluster.drift import managers
from helmidem.cluster.drift.deviations import Deviation
from helmidem.cluster.drift.disputes import Disputes
from helmidem.cluster.drift.value_trials import ValueTrials
from helmidem.cluster.drift.wording import field_of, template_of, what_happens
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.model import Field, Finding, Verdict, finding_id
from helmidem.rules import RULES
from helmidem.wording import counted, some_of

RULE = RULES["field-conflict"]
_TURNS_SHOWN = 6
_FIELDS_COUNTED = 12


def field_conflicts(disputes: Disputes, trials: ValueTrials, verdicts: Mapping[str, Verdict]) -> Iterator[Finding]:
    """One for each manager that overrules the chart, and one for each other set of managers that take turns.

    `verdicts` are those of a field that the chart sets over another writer.
    """
    told = set()
    for manager, taken in disputes.taken.items():
        fights = [fight for fight in disputes.fights if manager in fight.writers and _is_about(fight, taken)]
        told |= {fight.pointer for fight in fights}
        yield replace(_taken_from_the_chart(disputes, manager, fights, trials), verdicts=verdicts)
    between = defaultdict(list)
    for fight in disputes.fights:
        if fight.pointer not in told:
            between[tuple(sorted(set(fight.writers)))].append(fight)
    for writers, fights in between.items():
        yield _between_controllers(disputes, writers, fights)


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


def _taken_from_the_chart(disputes: Disputes, manager: str, fights: Sequence[Writes], trials: ValueTrials) -> Finding:
    deployed, taken = disputes.deployed, disputes.taken[manager]
    undoing = "each deploy undoes it, or, with server-side apply as in Helm 4, fails on the conflict"
    return Finding(
        id=finding_id(RULE.name, *deployed.live.key, manager),
        rule=RULE.name,
        category="cluster",
        message=f"{manager} overrules what the chart sets",
        fields=tuple(
            field_of(deployed, change, f"{manager} {what_happens(deployed.live, change)}") for change in taken
        ),
        consequences=(*dict.fromkeys(map(_turns, fights)), undoing),
        advice=(
            *dict.fromkeys(_remedies(deployed.rendered, manager, taken, trials)),
            *disputes.advice_to_ignore(taken),
        ),
    )


def _remedies(rendered: Resource, manager: str, taken: Sequence[Deviation], trials: ValueTrials) -> Iterator[str]:
    for deviation in taken:
        if proven := trials.to_drop(rendered, deviation):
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


def _between_controllers(disputes: Disputes, writers: Sequence[str], fights: Sequence[Writes]) -> Finding:
    rendered, live = disputes.deployed
    advice = [f"Configure one of them ({some_of(writers)}) to leave this field alone; no ignore rule stops them."]
    if managers.deployers(live, disputes.by_argo_cd).intersection(writers):
        advice = [f"Drop the field from {template_of(rendered)}, or configure the other writer to leave it alone."]
    elif live.kind == "Service" and any(pointers.within(fight.pointer, "/status/loadBalancer") for fight in fights):
        advice.append(
            "Give the Service the `spec.loadBalancerClass` of the one that should serve it. That can be set only as "
            "a Service becomes a load balancer, so its address may change."
        )
    return Finding(
        id=finding_id(RULE.name, *live.key, *writers),
        rule=RULE.name,
        category="cluster",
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
