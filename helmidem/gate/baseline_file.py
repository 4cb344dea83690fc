"""A baseline on disk. Keys may be added; a file of version 1 must stay readable."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from helmidem import files
from helmidem.deployers import VERDICTS
from helmidem.errors import HelmidemError
from helmidem.model import Verdict

VERSION = 1
# An entry without this mark was written when some releases got another name, namespace, variant or file.
_KEYED_AS_DEPLOYED = "as_deployed"


class Key(NamedTuple):
    """What tells a release from the others, from any folder and on any machine."""

    source: str  # a remote chart, or "./" and the path of a chart or deployer's file in the repository
    variant: str
    name: str
    namespace: str


class Entry(NamedTuple):
    """A known finding."""

    rule: str
    severity: str
    helm: int  # the major version, on which some verdicts depend
    verdicts: Mapping[str, Verdict]
    fields: frozenset[str]
    explored: bool = False  # only --explore finds it


Entries = dict[Key, dict[str, Entry]]  # each release's, by the finding's id


class Contents(NamedTuple):
    """All that a baseline holds."""

    entries: Entries
    unresolved: dict[Key, frozenset[str]]  # what may stay unchecked in a release
    old_keys: set[Key]  # those that may name their release as an earlier helmidem read it


def write(file: str, contents: Contents) -> None:
    releases = []
    for key in sorted({*contents.entries, *contents.unresolved}):
        own = contents.entries.get(key, {})
        release: dict[str, Any] = key._asdict()
        if key not in contents.old_keys:
            release[_KEYED_AS_DEPLOYED] = True
        if key in contents.unresolved:
            release["unresolved"] = sorted(contents.unresolved[key])
        release["findings"] = [{"id": id_, **_entry_data(own[id_])} for id_ in sorted(own)]
        if own or key in contents.unresolved:
            releases.append(release)
    files.write(file, json.dumps({"version": VERSION, "releases": releases}, indent=2) + "\n")


def _entry_data(entry: Entry) -> dict[str, Any]:
    data = {**entry._asdict(), "verdicts": dict(sorted(entry.verdicts.items())), "fields": sorted(entry.fields)}
    if not entry.explored:
        del data["explored"]
    return data


def read(file: str) -> Contents:
    content = files.read(file, "baseline")
    again = "restore it, or delete it and run --write-baseline"
    try:
        data = json.loads(content)
        if (version := data["version"]) != VERSION:
            raise HelmidemError(f"{file} has version {version!r}, and this helmidem reads {VERSION}; upgrade helmidem")
        contents = Contents({}, {}, set())
        for release in data["releases"]:
            key = Key(*_texts([release[name] for name in Key._fields]))
            own = contents.entries.setdefault(key, {})
            if "unresolved" in release:
                contents.unresolved[key] = frozenset(_texts(release["unresolved"]))
            if _KEYED_AS_DEPLOYED not in release:
                contents.old_keys.add(key)
            for finding in release["findings"]:
                own[str(finding["id"])] = _entry(finding)
        return contents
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
    fields = frozenset(_texts(data["fields"]))
    return Entry(rule, severity, int(data["helm"]), verdicts, fields, data.get("explored") is True)


def _texts(items: Any) -> list[str]:
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise TypeError
    return items
