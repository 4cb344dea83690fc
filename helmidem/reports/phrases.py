"""Wording that the formats share."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from helmidem import yamlio
from helmidem.deployers import VERDICTS
from helmidem.manifests import pointers
from helmidem.model import Field, Release, ReleaseReport, Report, Verdict
from helmidem.wording import some_of

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Text from a chart, with nothing left in it that would steer a terminal or break an XML file."""
    return _CONTROL.sub("\ufffd", text)


def for_log(text: str) -> str:
    """CI runners obey "::" at the start of a line, and "##[" or "##vso[" anywhere in it."""
    return re.sub(r"(?m)^([^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[)", r"\1\2\\", printable(text))


def title(release: Release) -> str:
    if release.origin:
        through = f" through {release.variant}" if release.variant else ""
        return f"{release.origin.kind} {release.name} ({release.origin.file}{through}, chart {release.chart})"
    return f"{release.chart} with {release.variant}" if release.variant else release.chart


def short_title(release: Release) -> str:
    """Enough to tell it from the other releases of a run."""
    named = f"{release.namespace}/{release.name}"
    if release.kubectl:  # it was found in a cluster
        return f"{named} in {release.cluster}" if release.cluster else named
    if not release.origin:
        return title(release)
    return f"{named} ({release.variant})" if release.variant else named


def passed_over_in_brief(report: Report) -> str:
    """How many, and the gist of each reason; empty if there are none."""
    gists = list(dict.fromkeys(re.split(r"[;:] ", entry.reason)[0] for entry in report.passed_over))
    return f"{len(report.passed_over)} passed over: {some_of(gists, 2)}" if gists else ""


def path_of(release: Release, file: str) -> str:
    """A cause's file, as the user would open it."""
    if file.startswith("--") or any(file == value.argument for value in release.values):
        return file
    return os.path.normpath(Path(release.chart, file)) if release.path else f"{release.chart}/{file}"


def field_name(field: Field) -> str:
    """The pointer, cut to what a reader needs."""
    keys = pointers.split(field.pointer)
    if len(keys) == 2 and keys[0] in ("data", "stringData"):
        return keys[1]
    return "".join(f"[{key}]" if key.isdecimal() else f".{key}" for key in keys).removeprefix(".")


def grouped_verdicts(verdicts: Mapping[str, Verdict]) -> list[tuple[str, str]]:
    """The deployers that share a verdict, and that verdict in words; the worst first."""
    groups = defaultdict(list)
    for name, verdict in verdicts.items():
        groups[verdict].append(name)
    return [(", ".join(groups[verdict]), VERDICTS[verdict]) for verdict in reversed(VERDICTS) if verdict in groups]


def ignore_differences_yaml(report: ReleaseReport) -> str:
    """The block to paste into an Argo CD Application."""
    rules = [dict(rule) for rule in report.ignore_differences]
    sync = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    return yamlio.dump({"spec": {"ignoreDifferences": rules, "syncPolicy": sync}})
