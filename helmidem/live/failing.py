"""The rule `failing-upgrade`: the deployer's own record says that it cannot deploy the release."""

import re
from collections.abc import Iterable
from dataclasses import replace

from helmidem.checks.rules.catalog import RULES
from helmidem.live.access.stored_chart import values_of
from helmidem.live.helm.history import History
from helmidem.manifests.secrets import rendered_secrets
from helmidem.model.findings import Finding
from helmidem.model.release import Release
from helmidem.support import yamlio
from helmidem.support.logins import HIDDEN
from helmidem.support.redact import redact

_RULE = RULES["failing-upgrade"]
# The API server quotes what it refuses. That may be generated, or come from values that are not at hand.
_REFUSED_VALUE = re.compile(
    r"""((?:Invalid|Unsupported|Duplicate) value: )(?:"(?:\\.|[^"\\])*"|\S*[{\[].*[}\]](?=: ))"""
)


def failed_deployment(release: Release, message: str, reason: str, command: str) -> Finding:
    """Make the finding for a deployment that fails. `command` shows the user the deployer's own words."""
    return _RULE.finding(
        release.namespace,
        release.name,
        message=message,
        consequences=(reason,),
        verdicts=dict.fromkeys(release.deployers, "fails"),
        advice=(_RULE.remedy, f"The whole reason, which may hold secrets: {command}"),
    )


def without_values(reason: str, release: Release, secrets: Iterable[str]) -> str:
    """A deployer's message on one line, as a report may show it."""
    reason = _REFUSED_VALUE.sub(rf"\1{HIDDEN}", reason.replace("\n", " "))
    return " ".join(redact(reason, release, filter(None, secrets)).split())


def failing_upgrades(history: History, release: Release) -> Finding | None:
    if not history.keeps_failing:
        return None
    newest = history.failures[-1]
    # After a rollback, the release's chart and values are not those that failed.
    files = {**newest.chart_files, "values.yaml": yamlio.dump(newest.chart_values).encode()}
    failed = replace(release, values=(*release.values, values_of(newest)), chart_files=(files,))
    secrets = (secret for revision in history.recent for secret in rendered_secrets(revision.render))
    return failed_deployment(
        release,
        f"the last {len(history.failures)} upgrades have failed",
        f"Helm's reason, for revision {newest.number}: {without_values(newest.description, failed, secrets)}",
        history.command,
    )
