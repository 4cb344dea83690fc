"""The rule `out-of-sync`: each object that Argo CD lists, with whose doing it is."""

from collections import defaultdict
from collections.abc import Sequence

from helmidem.checks.rules.catalog import RULES
from helmidem.live import missing_secrets
from helmidem.live.argocd.application import Application
from helmidem.live.argocd.objects import OutOfSyncObject
from helmidem.live.drift import conflicts
from helmidem.live.fields import is_in
from helmidem.model.findings import Field, Finding
from helmidem.support.wording import counted, some_of

_RULE = RULES["out-of-sync"]
_NEVER_SHOWN = ("stable", "every-upgrade")  # the latter is written by each sync, and hidden by a rule


def out_of_sync(
    application: Application, differences: Sequence[OutOfSyncObject], causes: Sequence[Finding], is_chart_checked: bool
) -> tuple[Finding | None, list[str]]:
    """Make the finding for the objects that stay out of sync, and notes on those that one sync settles."""
    causes = list(filter(_can_show_as_out_of_sync, causes))
    fields, passing, all_explained = [], defaultdict(list), True
    for difference in differences:
        resource = difference.managed.identity
        own = [cause for cause in causes if _explains(cause, difference)]
        if not own and (reason := _why_it_passes(difference, application)):
            passing[reason].append(resource.label)
            continue
        all_explained = all_explained and bool(own)
        detail = "; ".join(dict.fromkeys(map(_whose_doing, own))) or _guess(difference, is_chart_checked)
        fields.append(Field(resource.kind, resource.name, resource.namespace, "", "value", detail, resource.group))
    notes = [f"out of sync, {reason}: {some_of(labels)}" for reason, labels in passing.items()]
    if not fields:
        return None, notes
    heals = application.self_heals
    finding = _RULE.finding(
        application.namespace,
        application.name,
        message=f"Argo CD reports {counted(len(fields), 'object')} as out of sync",
        fields=tuple(fields),
        consequences=(f"self-healing has synced it {counted(heals, 'time')} in a row",) if heals else (),
        verdicts={"argocd": "out-of-sync"},
        advice=(_advice(all_explained, is_chart_checked),),
    )
    return finding, notes


def _can_show_as_out_of_sync(cause: Finding) -> bool:
    is_hidden = cause.ignored or cause.verdicts.get("argocd") in _NEVER_SHOWN
    return not is_hidden and cause.rule != missing_secrets.RULE.name


def _explains(cause: Finding, difference: OutOfSyncObject) -> bool:
    """Whether the finding is about the object. One that is missing has no field that could differ."""
    own = [field for field in cause.fields if is_in(field, difference.managed.identity)]
    if difference.is_missing and cause.verdicts.get("argocd") != "fails":
        return any(field.change == "identity" for field in own)
    return bool(own)


def _whose_doing(cause: Finding) -> str:
    if cause.category == "render":
        whose = "the render"
    elif cause.rule == conflicts.RULE.name or RULES[cause.rule].written_by:
        whose = "another writer"
    else:
        whose = "the server"
    line = f" at {cause.cause.file}:{cause.cause.line}" if cause.cause else ""
    return f"{whose} ({cause.rule}{line})"


def _why_it_passes(difference: OutOfSyncObject, application: Application) -> str | None:
    if difference.managed.is_left_over:
        return "until a sync prunes it"
    if difference.was_edited:
        return "until a sync undoes a change made with kubectl"
    if difference.is_missing and (hooks := application.awaited_hooks):
        return f"since it does not exist yet: the sync waits for {some_of(hooks)}"
    if difference.is_missing and not application.has_synced_its_sources:
        return "since it does not exist yet: no sync has gone through with the present revision and values"
    if not application.has_synced_its_sources:
        return "and no sync has gone through with the present revision and values"
    return None


def _guess(difference: OutOfSyncObject, is_chart_checked: bool) -> str:
    if difference.is_as_applied and not is_chart_checked:
        return "probably the render: the cluster holds what the last sync sent"
    if difference.is_renamed and not is_chart_checked:
        return "probably the render: it takes the place of one with another name"
    return "it is not in the cluster; cause not found" if difference.is_missing else "cause not found"


def _advice(all_explained: bool, is_chart_checked: bool) -> str:
    if all_explained:
        return "The other findings have the fields and the fixes."
    if not is_chart_checked:
        return "For the line and the values that stop it, name the chart with --chart."
    return (
        "Where no cause was found, see that the chart here is the deployed one, and that nothing deletes the object. "
        "--watch 60 shows who writes to it."
    )
