"""What `--explore` found, in the words that the formats share."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from helmidem.model.coverage import UnreachedCall, values_flag
from helmidem.model.findings import Finding, ReachedWith
from helmidem.model.release import DEFAULT_NAMESPACE, DEFAULT_RELEASE, Release
from helmidem.model.report import ReleaseReport
from helmidem.reports import phrases
from helmidem.support import values
from helmidem.support.wording import counted, some_of

_SETTINGS_SHOWN = 8


def settings_in_brief(reached_with: ReachedWith) -> str:
    """The settings in one line, as in "tls.enabled=true, the API route.openshift.io/v1"."""
    settings = [values_flag(path, value).argument for path, value in values.leaves(reached_with.values)]
    return some_of([*settings, *(f"the API {name}" for name in reached_with.api_versions)], _SETTINGS_SHOWN)


def given_values(release: Release) -> str:
    return "the given values" if release.values else "the default values"


def how_to_see(finding: Finding, release: Release) -> Iterator[str]:
    """The lines that say which values bring a finding about, unless the user's own values do."""
    if finding.reached_with:
        yield f"only with {settings_in_brief(finding.reached_with)}"
        yield f"to see it again: {command(finding.reached_with, release)}"


def command(reached_with: ReachedWith, release: Release) -> str:
    """The command that shows a finding. It does not repeat the user's `--set` flags, which may hold secrets."""
    flags = [values_flag(path, value) for path, value in values.leaves(reached_with.values)]
    added = [word for flag in flags for word in (flag.flag, flag.argument)]
    added += [word for name in reached_with.api_versions for word in ("--api-versions", name)]
    if release.origin:
        return shlex.join(["helmidem", "check", release.origin.file, *added])
    words = ["helmidem", "check", release.chart]
    if release.remote and release.remote.version:
        words += ["--version", release.remote.version]
    for flag, given, default in (
        ("--release", release.name, DEFAULT_RELEASE),
        ("--namespace", release.namespace, DEFAULT_NAMESPACE),
        ("--kube-version", release.kube_version or "", ""),
    ):
        if given != default:
            words += [flag, given]
    words += [word for name in release.api_versions for word in ("--api-versions", name)]
    words += [
        word
        for given in release.values
        if given.flag == "--values" and given.content is not None
        for word in ("-f", given.argument)
    ]
    left_out = [given.flag for given in release.values if given.flag != "--values" or given.content is None]
    if release.remote and release.remote.repo:
        left_out.append("--repo")
    reminder = f"  # after your own {', '.join(dict.fromkeys(left_out))}" if left_out else ""
    return shlex.join([*words, *added]) + reminder


def coverage_lines(report: ReleaseReport) -> Iterator[str]:
    """The lines on which calls exploring reached. A release that was not explored has none."""
    if not (coverage := report.coverage):
        return
    if not coverage.calls:
        yield "explored: it has no random or time-based call"
        return
    yield f"explored: {coverage.reached} of {counted(coverage.calls, 'random or time-based call')} reached"
    by_reason = defaultdict(list)
    for call in coverage.unreached:
        by_reason[call.reason].append(call)
    for reason, calls in by_reason.items():
        yield f"  not reached: {reason}"
        yield from (f"    {_named(call, report.release)}" for call in calls)


def _named(call: UnreachedCall, release: Release) -> str:
    via = f" via {phrases.path_of(release, call.via.file)}:{call.via.line}" if call.via else ""
    return f"{call.function} at {phrases.path_of(release, call.file)}:{call.line}{via}"
