"""A report as a file. It must be known again, since helmidem replaces its own reports and no other file."""

import hashlib
import json
import re
from collections.abc import Iterable

from helmidem.checks.rules.catalog import RULES
from helmidem.reports.formats import annotations
from helmidem.support.files import PathLike
from helmidem.support.writing import Output

# Text and Markdown look like anybody's, so such a file ends with a checksum of all that is above it.
_SEAL = re.compile(rb"(?m)^(?:<!-- )?Written by helmidem \(([0-9a-f]{8})\)(?: -->)?\n\Z")
_HEADS = re.compile(
    rb'<\?xml [^>]*>\n<testsuites [^>]*name="helmidem"|<!doctype html>\n(?:<.*>\n)*?<title>helmidem report</title>'
)
_WORKFLOW_COMMAND = re.compile(rb"::\w+ [^:]*title=helmidem\b.*")
_GITLAB_KEYS = ["description", "check_name", "fingerprint", "severity", "location"]
_RULE_NAMES = [*RULES, annotations.UNCHECKED, annotations.PASSED_OVER]


def output_at(path: str) -> Output:
    return Output(path, is_report, "is not a report as helmidem wrote it; name another file, or delete it")


def write(path: str, text: str, format_name: str, inputs: Iterable[PathLike] = ()) -> None:
    """Write a rendered report, unless that would replace another file or one of the run's `inputs`."""
    output, content = output_at(path), text.encode(errors="replace")
    if text and not output.is_stream and not is_report(content):
        seal = f"Written by helmidem ({_checksum(content)})"
        text += f"<!-- {seal} -->\n" if format_name == "markdown" else f"{seal}\n"
    output.write(text, inputs)


def is_report(content: bytes) -> bool:
    """Whether the content is a whole report of helmidem's, in any format."""
    content = content.replace(b"\r\n", b"\n")
    if seal := _SEAL.search(content):
        return seal[1].decode() == _checksum(content[: seal.start()])
    if _HEADS.match(content) or all(map(_WORKFLOW_COMMAND.fullmatch, content.splitlines())):
        return True
    try:
        return _is_report_data(json.loads(content))
    except (ValueError, RecursionError):
        return False


def _is_report_data(data: object) -> bool:
    match data:
        case {"schema": int(), "releases": list(), "notes": list()}:
            return True
        case {"runs": [{"tool": {"driver": {"name": "helmidem"}}}]}:
            return True
        case list():
            return all(map(_is_gitlab_issue, data))
    return False


def _is_gitlab_issue(issue: object) -> bool:
    return isinstance(issue, dict) and list(issue) == _GITLAB_KEYS and issue["check_name"] in _RULE_NAMES


def _checksum(content: bytes) -> str:
    """Git may have changed the line ends, so they do not count."""
    return hashlib.sha256(content.replace(b"\r", b"")).hexdigest()[:8]
