"""The rule `revision-churn`: a release is upgraded again and again with the same chart and values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from helmidem.checks.rules.catalog import RULES
from helmidem.live.access.storage import Revision
from helmidem.live.fields import with_changed_fields
from helmidem.live.helm.history import MANY, History
from helmidem.manifests.compare import compare
from helmidem.model.findings import Finding
from helmidem.support import values
from helmidem.support.wording import some_of

RULE = RULES["revision-churn"]


def revision_churn(history: History, causes: Sequence[Finding], whole_chart_checked: bool) -> Finding | None:
    """Make the finding for needless upgrades, if there are any. `causes` are the chart's findings that apply."""
    latest = history.latest
    finding = RULE.finding(
        latest.namespace,
        latest.name,
        message=f"upgraded with the same chart and values: {history.summary}",
        consequences=(_newest(latest),),
        advice=(_advice(latest, causes, whole_chart_checked),),
    )
    if history.swings_fast:
        return _swinging(finding, history)
    if causes and all(cause.severity == "warning" for cause in causes) and not history.repeats_fast:
        finding = replace(finding, severity="warning")
    # A first upgrade that differs from the install may be the last that does.
    if history.keeps_changing and (causes or not whole_chart_checked or not history.is_first_upgrade):
        moved = {spot: difference for changes_made in history.changes for spot, difference in changes_made.items()}
        return with_changed_fields(finding, latest.render, moved.values(), latest.namespace)
    if history.repeats_fast and not causes and not history.keeps_failing:
        unchanged = "no field changes: each upgrade stores the same manifest again"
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
        yield f"upgraded with the same chart and values in {history.summary}; nothing keeps changing"
    elif history.is_climbing and len(history.recent) >= MANY:
        always = set.intersection(*(_changed_inputs(*upgrade) for upgrade in pairwise(history.recent)))
        if always:
            yield f"each of the last {len(history.recent)} revisions, {history.pace}, changes {some_of(sorted(always))}"


def _newest(latest: Revision) -> str:
    made_for = f", made for {latest.owner}" if latest.owner else ""
    return f"the newest is revision {latest.number}, of {latest.deployed:%Y-%m-%d %H:%M:%S} UTC{made_for}"


def _advice(latest: Revision, causes: Sequence[Finding], whole_chart_checked: bool) -> str:
    if causes:
        return "Stop the fields that change. The other findings name the lines, and any values that stop them follow."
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
        f"An upgrade is rolled back and then tried again. `{history.command}` says why it fails; fix that."
        if undone
        else "Two deployers manage this release with different settings. Remove one, or make them agree."
    )
    swinging = replace(
        finding,
        message=f"goes back and forth between two settings: the last {len(span)} revisions, {history.pace}",
        consequences=(f"they differ in {some_of(sorted(_changed_inputs(old, new)))}", *finding.consequences),
        advice=(advice,),
    )
    return with_changed_fields(swinging, new.render, compare(old.render, new.render).values(), new.namespace)


def _changed_inputs(old: Revision, new: Revision) -> set[str]:
    before, after = dict(values.leaves(old.values)), dict(values.leaves(new.values))
    changed = {f"the value {values.dotted(path)}" for path in before | after if before.get(path) != after.get(path)}
    return changed if replace(old, values=new.values).has_inputs_of(new) else changed | {"the chart"}
