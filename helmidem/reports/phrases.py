"""Wording that the formats share."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from pathlib import Path

from helmidem.checks.deployers import VERDICTS
from helmidem.manifests import pointers, secrets
from helmidem.model.detail import Detail
from helmidem.model.findings import Field, Verdict
from helmidem.model.release import Release
from helmidem.model.report import ReleaseReport, Report
from helmidem.support import yamlio

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Text from a chart, with nothing left in it that would steer a terminal or break an XML file."""
    return _CONTROL.sub("\ufffd", text)


def for_log(text: str) -> str:
    """Text that a CI runner does not obey, as it would "::" at the start of a line, or "##[" or "##vso[" anywhere."""
    return re.sub(r"(?m)^([^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[)", r"\1\2\\", printable(text))


def title(release: Release, version: str | None = None) -> str:
    name = "this chart" if release.chart == "." and not release.origin else release.chart
    chart = f"{name} {version}" if version else name
    if release.origin:
        through = f" through {release.variant}" if release.variant else ""
        return f"{release.origin.kind} {release.name} ({release.origin.file}{through}, chart {chart})"
    return f"{chart} with {release.variant}" if release.variant else chart


def short_title(release: Release) -> str:
    """A name for the release in a list or a table."""
    named = f"{release.namespace}/{release.name}"
    if release.kubectl:  # it was found in a cluster
        return f"{named} in {release.cluster}" if release.cluster else named
    if not release.origin:
        return title(release)
    return f"{named} ({release.variant})" if release.variant else named


def telling_apart(
    report: Report, name: Callable[[ReleaseReport], str] = lambda checked: short_title(checked.release)
) -> Callable[[ReleaseReport], str]:
    """Like `name`, but where releases of the report would share one, it adds what differs between them."""
    namesakes = defaultdict(list)
    for checked in report.releases:
        namesakes[name(checked)].append(_whereabouts(checked.release))
    differing = {
        shared: [len(set(column)) > 1 for column in zip(*rows, strict=True)] for shared, rows in namesakes.items()
    }

    def distinct_name(checked: ReleaseReport) -> str:
        parts = compress(_whereabouts(checked.release), differing[name(checked)])
        return ", ".join([name(checked), *filter(None, parts)])

    return distinct_name


def _whereabouts(release: Release) -> tuple[str, ...]:
    origin = release.origin
    return (
        f"cluster {release.cluster}" if release.cluster else "",
        f"namespace {release.namespace}",
        f"release {release.name}",
        f"{origin.file}:{origin.line}" if origin else release.chart,
    )


def to_show(sentences: Iterable[str], *, details: bool) -> list[str]:
    """Each sentence once. A `Detail` is left out, unless the details are asked for."""
    return [sentence for sentence in dict.fromkeys(sentences) if details or not isinstance(sentence, Detail)]


def path_of(release: Release, file: str) -> str:
    """A cause's file, as the user would open it."""
    if file.startswith("--") or any(file == value.argument for value in release.values):
        return file
    return os.path.normpath(Path(release.chart, file)) if release.path else f"{release.chart}/{file}"


def field_name(field: Field) -> str:
    """The pointer, cut to what a reader needs."""
    if key := secrets.key_at(field.pointer):
        return key
    keys = pointers.split(field.pointer)
    return "".join(f"[{key}]" if key.isdecimal() else f".{key}" for key in keys).removeprefix(".")


def grouped_verdicts(verdicts: Mapping[str, Verdict]) -> list[tuple[str, str]]:
    """The deployers that share a verdict, and that verdict in words; the worst first."""
    groups = defaultdict(list)
    for name, verdict in verdicts.items():
        groups[verdict].append(name)
    return [(", ".join(groups[verdict]), VERDICTS[verdict]) for verdict in reversed(VERDICTS) if verdict in groups]


def verdict_rows(verdicts: Mapping[str, Verdict]) -> list[str]:
    """The grouped verdicts as a table of two columns."""
    return table(grouped_verdicts(verdicts), gap="   ")


def table(rows: Sequence[Sequence[str]], gap: str = "  ") -> list[str]:
    """The rows, with their cells in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [gap.join(map(str.ljust, row, widths)).rstrip() for row in rows]


def ignore_differences_yaml(report: ReleaseReport) -> str:
    """The block to paste into an Argo CD Application."""
    rules = [dict(rule) for rule in report.ignore_differences]
    sync = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    return yamlio.dump({"spec": {"ignoreDifferences": rules, "syncPolicy": sync}})
