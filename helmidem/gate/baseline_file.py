"""A baseline on disk. Keys may be added; a file of version 1 must stay readable."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from helmidem import files
from helmidem.deployers import VERDICTS
from helmidem.errors import HelmidemError
from helmidem.model import Verdict

VERSION = 1


class Key(NamedTuple):
    """What tells a release from the others, from any folder and on any machine."""

    source: str  # a remote chart, or "./" and the path of a chart or deployer's file in the repository
    variant: str
    name: str
    namespace: str


class Entry(NamedTuple):
    rule: str
    severity: str
    helm: int  # the major version, on which some verdicts depend
    verdicts: Mapping[str, Verdict]
    fields: frozenset[str]


Entries = dict[Key, dict[str, Entry]]  # each release's, by the finding's id


def write(file: str, entries: Entries) -> None:
    releases = [
        {**key._asdict(), "findings": [{"id": id_, **_entry_data(own[id_])} for id_ in sorted(own)]}
        for key, own in sorted(entries.items())
        if own
    ]
    files.write(file, json.dumps({"version": VERSION, "releases": releases}, indent=2) + "\n")


def _entry_data(entry: Entry) -> dict[str, Any]:
    return {**entry._asdict(), "verdicts": dict(sorted(entry.verdicts.items())), "fields": sorted(entry.fields)}


def read(file: str) -> Entries:
    content = files.read(file, "baseline")
    again = "restore it, or delete it and run --write-baseline"
    try:
        data = json.loads(content)
        if (version := data["version"]) != VERSION:
            raise HelmidemError(f"{file} has version {version!r}, and this helmidem reads {VERSION}; upgrade helmidem")
        entries: Entries = {}
        for release in data["releases"]:
            own = entries.setdefault(Key(*_texts([release[name] for name in Key._fields])), {})
            for finding in release["findings"]:
                own[str(finding["id"])] = _entry(finding)
        return entries
    except json.JSONDecodeError as error:
        problem = "a merge conflict" if b"\n<<<<<<< " in b"\n" + content else f"not valid JSON ({error.msg})"
        raise HelmidemError(f"{file}:{error.lineno}: {problem}; {again}") from None
    except UnicodeDecodeError:
        raise HelmidemError(f"{file} is not UTF-8; {again}") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise HelmidemError(f"{file} is not a helmidem baseline; name another file, or {again}") from None


def _entry(data: Any) -> Entry:
    rule, severity = _texts([data["rule"], data["severity"]])
    verdicts = dict(data["verdicts"])
    if severity not in ("error", "warning") or not set(verdicts.values()) <= VERDICTS.keys():
        raise ValueError
    return Entry(rule, severity, int(data["helm"]), verdicts, frozenset(_texts(data["fields"])))


def _texts(items: Any) -> list[str]:
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise TypeError
    return items
