"""The rule `failing-upgrade`."""

import re
from collections.abc import Iterable
from dataclasses import replace

from helmidem import yamlio
from helmidem.cluster.access.stored_chart import values_of
from helmidem.cluster.revisions.history import History
from helmidem.model import Finding, Release, finding_id
from helmidem.redact import HIDDEN, redact, rendered_secrets
from helmidem.rules import RULES

_RULE = RULES["failing-upgrade"]
# The API server quotes what it refuses. That may be generated, or come from values that are not at hand.
_REFUSED_VALUE = re.compile(
    r"""((?:Invalid|Unsupported|Duplicate) value: )(?:"(?:\\.|[^"\\])*"|\S*[{\[].*[}\]](?=: ))"""
)


def failing_upgrades(history: History, release: Release) -> Finding | None:
    if not history.keeps_failing:
        return None
    newest = history.failures[-1]
    # After a rollback, the release's chart and values are not those that failed.
    files = {**newest.chart_files, "values.yaml": yamlio.dump(newest.chart_values).encode()}
    failed = replace(release, values=(*release.values, values_of(newest)), chart_files=(files,))
    secrets = (secret for revision in history.recent for secret in rendered_secrets(revision.render))
    return failing(
        release,
        f"the last {len(history.failures)} upgrades have failed",
        f"Helm's reason, for revision {newest.number}: {without_values(newest.description, failed, secrets)}",
        history.command,
    )


def failing(release: Release, message: str, reason: str, command: str) -> Finding:
    """`command` shows the user the deployer's own words."""
    return Finding(
        id=finding_id(_RULE.name, release.namespace, release.name),
        rule=_RULE.name,
        category="cluster",
        message=message,
        consequences=(reason,),
        verdicts=dict.fromkeys(release.deployers, "fails"),
        advice=(_RULE.remedy, f"The whole reason, which may hold secrets: {command}"),
    )


def without_values(reason: str, release: Release, secrets: Iterable[str]) -> str:
    """A deployer's message on one line, as a report may show it."""
    reason = _REFUSED_VALUE.sub(rf"\1{HIDDEN}", reason.replace("\n", " "))
    return " ".join(redact(reason, release, filter(None, secrets)).split())
