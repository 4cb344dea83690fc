"""The rule `revision-churn`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from helmidem import values
from helmidem.cluster.access.storage import Revision
from helmidem.cluster.revisions.history import MANY, History
from helmidem.cluster.revisions.moved import with_movements
from helmidem.manifests.compare import compare
from helmidem.model import Finding, finding_id
from helmidem.rules import RULES
from helmidem.wording import some_of

RULE = RULES["revision-churn"]


def revision_churn(history: History, causes: Sequence[Finding], whole_chart_checked: bool) -> Finding | None:
    """`causes` are the findings about the chart that apply to this release."""
    latest = history.latest
    finding = Finding(
        id=finding_id(RULE.name, latest.namespace, latest.name),
        rule=RULE.name,
        category="cluster",
        message=f"upgraded with the same chart and values: {history.summary}",
        consequences=(_newest(latest),),
        advice=(_advice(latest, causes, whole_chart_checked),),
    )
    if history.swings_fast:
        return _swinging(finding, history)
    if causes and all(cause.severity == "warning" for cause in causes) and not history.repeats_fast:
        finding = replace(finding, severity="warning")
    # A first upgrade that differs from the install may be the last that does.
    if history.keeps_moving and (causes or not whole_chart_checked or not history.is_first_upgrade):
        moved = {spot: difference for movement in history.movements for spot, difference in movement.items()}
        return with_movements(finding, latest.render, moved.values(), latest.namespace)
    if history.repeats_fast and not causes and not history.keeps_failing:
        unchanged = "no field moves: each upgrade stores the same manifest again"
        return replace(finding, severity="warning", consequences=(*finding.consequences, unchanged))
    unchecked_loop = history.looks_like_pruned_loop and not whole_chart_checked
    if unchecked_loop or (causes and (history.repeats_fast or history.is_pruned)):
        fields = tuple(dict.fromkeys(field for cause in causes for field in cause.fields))
        evidence = ("these are the fields that a new render changes; no stored revision shows it",) if fields else ()
        message = finding.message if history.repeats else f"upgraded again and again: {history.summary}"
        return replace(finding, message=message, fields=fields, consequences=(*evidence, *finding.consequences))
    return None


def history_notes(history: History, is_churning: bool) -> Iterator[str]:
    latest = history.latest
    if (latest.status == "failed" and not history.keeps_failing) or (latest.is_pending and not is_churning):
        yield f"revision {latest.number} is {latest.status}; `{history.command}` says more"
    if is_churning or history.keeps_failing:
        return
    if history.is_pruned:
        yield f"{history.summary}. To see whether more still come, add --watch 60"
    elif history.repeats:
        yield f"upgraded with the same chart and values in {history.summary}; nothing keeps moving"
    elif history.is_climbing and len(history.recent) >= MANY:
        always = set.intersection(*(_changed_inputs(*upgrade) for upgrade in pairwise(history.recent)))
        if always:
            yield f"each of the last {len(history.recent)} revisions, {history.pace}, changes {some_of(sorted(always))}"


def _newest(latest: Revision) -> str:
    made_for = f", made for {latest.owner}" if latest.owner else ""
    return f"the newest is revision {latest.number}, of {latest.deployed:%Y-%m-%d %H:%M:%S} UTC{made_for}"


def _advice(latest: Revision, causes: Sequence[Finding], whole_chart_checked: bool) -> str:
    if causes:
        return "Stop the fields that move. The other findings name the lines, and any values that stop them follow."
    if not whole_chart_checked:
        return "For the line and the values that stop it, name the whole chart with --chart."
    writer = ", ".join(sorted(latest.writers)) or "whatever upgrades it"
    return (
        "The chart renders the same each time, so the cause is outside it: a post-renderer, a `lookup` of something "
        f"that changes, or a deployer that upgrades without comparing. The revisions are written by {writer}."
    )


def _swinging(finding: Finding, history: History) -> Finding:
    old, new = history.recent[-2:]
    span = history.recent[-history.swings - 2 :]
    undone = any(revision.is_rollback for revision in span)
    advice = (
        f"An upgrade is rolled back and then tried again. `{history.command}` says why it fails; mend that."
        if undone
        else "Two deployers manage this release with different settings. Remove one, or make them agree."
    )
    swinging = replace(
        finding,
        message=f"goes back and forth between two settings: the last {len(span)} revisions, {history.pace}",
        consequences=(f"they differ in {some_of(sorted(_changed_inputs(old, new)))}", *finding.consequences),
        advice=(advice,),
    )
    return with_movements(swinging, new.render, compare(old.render, new.render).values(), new.namespace)


def _changed_inputs(old: Revision, new: Revision) -> set[str]:
    before, after = dict(values.leaves(old.values)), dict(values.leaves(new.values))
    changed = {f"the value {values.dotted(path)}" for path in before | after if before.get(path) != after.get(path)}
    return changed if replace(old, values=new.values).has_inputs_of(new) else changed | {"the chart"}
