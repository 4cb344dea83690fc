"""The command that a report with findings ends in."""

import shlex
from collections.abc import Sequence

from helmidem.model.invocation import Invocation
from helmidem.model.release import DEFAULT_NAMESPACE
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports.fix_words import parts_with_a_fix
from helmidem.reports.formats import tally
from helmidem.support.wording import joined


def next_command(report: Report) -> str:
    """The command that fixes the open findings or else says more of them, or "" if there is none."""
    invocation = report.invocation
    unstable = [release for release in tally.worst_first(report) if tally.open_findings(release)]
    if not unstable or invocation.command not in ("check", "live"):
        return ""
    if invocation.command == "check" and (fixing := _fix_command(report, unstable)):
        return fixing
    if invocation.details:
        return f"{invocation.program} explain {tally.open_findings(unstable[0])[0].rule}"
    return _command(invocation, invocation.command, _selecting(report, unstable), ["--details"])


def _fix_command(report: Report, unstable: Sequence[ReleaseReport]) -> str:
    invocation = report.invocation
    with_values = [release for release in unstable if parts_with_a_fix(release)]
    if editable := [*filter(_has_a_file_to_edit, with_values), *filter(_takes_ignore_rules, unstable)]:
        return _command(invocation, "fix", _selecting(report, editable), _names_to_ask_for(editable[0]))
    if bare := [each for each in with_values if not (each.release.origin or each.release.values_target)]:
        # A values file serves one chart.
        paths = _selecting(report, bare) if bare[0].release.remote else [bare[0].release.chart]
        has_a_file = "-f" in invocation.flags and "-" not in invocation.flags
        file = [] if has_a_file else ["-f", "YOUR-VALUES.yaml"]
        command = _command(invocation, "fix", paths, [*file, *_names_to_ask_for(bare[0])])
        is_authors_run = len(report.releases) > 1 or invocation.paths is None
        return f"{command}  # or --templates in place of -f, to edit the chart" if is_authors_run else command
    if patched := [release for release in unstable if any(finding.patch for finding in release.findings)]:
        return _command(invocation, "fix", _selecting(report, patched), ["--templates"])
    if with_values:
        return f"{_command(invocation, 'check', _selecting(report, with_values), [])}  # once you have added the values"
    return ""


def _has_a_file_to_edit(report: ReleaseReport) -> bool:
    target = report.release.values_target
    return target is not None and not target.refusal


def _takes_ignore_rules(report: ReleaseReport) -> bool:
    """Whether `fix` has an Application to write its `ignoreDifferences` rules into."""
    origin = report.release.origin
    return bool(report.ignore_differences and origin and origin.kind.startswith("Application")) and _has_a_file_to_edit(
        report
    )


def _selecting(report: Report, releases: Sequence[ReleaseReport]) -> list[str]:
    """The run's own paths or, after a hook's run, arguments that take these releases."""
    if report.invocation.paths is not None:
        return list(report.invocation.paths)
    if not any(each.release.origin for each in releases):
        return list(dict.fromkeys(each.release.chart for each in releases))
    names = dict.fromkeys(f"{each.release.namespace}/{each.release.name}" for each in releases)
    return [word for name in names for word in ("--only", name)]


def _names_to_ask_for(report: ReleaseReport) -> list[str]:
    """The script that copies credentials needs the installed release's real name and namespace."""
    release = report.release
    if not (report.fix and report.fix.keep and release.has_made_up_name):
        return []
    return ["--release", "YOUR-RELEASE", *(["-n", "YOUR-NAMESPACE"] if release.namespace == DEFAULT_NAMESPACE else [])]


def _command(invocation: Invocation, command: str, paths: Sequence[str], more: Sequence[str]) -> str:
    reminder = f"  # with your own {joined(invocation.left_out)}" if invocation.left_out else ""
    return f"{invocation.program} {shlex.join([command, *paths, *invocation.flags, *more])}{reminder}"
