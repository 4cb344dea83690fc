"""A baseline as JSON. Keys may be added to its schema; a file of any earlier version must stay readable."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from helmidem.ci import baseline_version_1
from helmidem.ci.baseline_entries import KnownFinding, KnownGap
from helmidem.ci.schemas import first_mismatch, load_schema
from helmidem.support.errors import HelmidemError

VERSION = 2
_START_AGAIN = "restore it, or delete it and run --write-baseline"


class ReleaseKey(NamedTuple):
    """What tells a release from the others, from any folder and on any machine."""

    source: str  # a remote chart, or "./" and the path of a chart or deployer's file in the repository
    variant: str
    name: str
    namespace: str


KnownFindings = dict[ReleaseKey, dict[str, KnownFinding]]  # each release's, by the finding's id


class KnownPassedOver(NamedTuple):
    """What tells one thing that was passed over from the others, whichever line it is on."""

    source: str
    kind: str
    subject: str
    deploys: bool


@dataclass
class Contents:
    """All that a baseline holds."""

    findings: KnownFindings = field(default_factory=dict)
    gaps: dict[ReleaseKey, frozenset[KnownGap]] = field(default_factory=dict)
    passed_over: Counter[KnownPassedOver] = field(default_factory=Counter)  # a file may hold several that are alike
    approximate: set[ReleaseKey] = field(default_factory=set)  # keys that their release may not have


def as_json(contents: Contents) -> str:
    keys = sorted(
        key for key in {*contents.findings, *contents.gaps} if contents.findings.get(key) or contents.gaps.get(key)
    )
    data = {
        "version": VERSION,
        "releases": [_release_data(key, contents) for key in keys],
        "passed_over": [{**known._asdict(), "count": count} for known, count in sorted(contents.passed_over.items())],
    }
    return json.dumps(data, indent=2) + "\n"


def _release_data(key: ReleaseKey, contents: Contents) -> dict[str, Any]:
    release: dict[str, Any] = key._asdict()
    if key in contents.approximate:
        release["approximate"] = True
    if gaps := contents.gaps.get(key):
        release["gaps"] = [{name: value for name, value in gap._asdict().items() if value} for gap in sorted(gaps)]
    findings = contents.findings.get(key, {})
    release["findings"] = [{"id": id_, **_finding_data(findings[id_])} for id_ in sorted(findings)]
    return release


def _finding_data(known: KnownFinding) -> dict[str, Any]:
    data = {**known._asdict(), "verdicts": dict(sorted(known.verdicts.items())), "fields": sorted(known.fields)}
    if not known.explored:
        del data["explored"]
    return data


def parse(content: bytes, file: str) -> Contents:
    """The contents of a baseline of any version. `file` names it in errors."""
    data = _valid_data(content, file)
    if data["version"] == 1:
        data = baseline_version_1.upgraded(data)
    contents = Contents()
    for release in data["releases"]:
        key = ReleaseKey(*(release[name] for name in ReleaseKey._fields))
        contents.findings.setdefault(key, {}).update({each["id"]: _finding(each) for each in release["findings"]})
        contents.gaps[key] = frozenset(map(_gap, release.get("gaps", ())))
        if release.get("approximate"):
            contents.approximate.add(key)
    for entry in data.get("passed_over", ()):
        contents.passed_over[KnownPassedOver(*(entry[name] for name in KnownPassedOver._fields))] = entry["count"]
    return contents


def _valid_data(content: bytes, file: str) -> Any:
    foreign = f"{file} is not a helmidem baseline"
    try:
        data = json.loads(content)
    except json.JSONDecodeError as error:
        problem = "a merge conflict" if b"\n<<<<<<< " in b"\n" + content else f"not valid JSON ({error.msg})"
        raise HelmidemError(f"{file}:{error.lineno}: {problem}; {_START_AGAIN}") from None
    except UnicodeDecodeError:
        raise HelmidemError(f"{file} is not UTF-8; {_START_AGAIN}") from None
    except (ValueError, RecursionError):
        raise HelmidemError(f"{foreign}; name another file, or {_START_AGAIN}") from None
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise HelmidemError(f"{file} has version {version}, and this helmidem reads up to {VERSION}; upgrade helmidem")
    if mismatch := first_mismatch(data, load_schema("baseline")):
        place = "".join(f"/{key}" for key in mismatch.keys)
        problem = f"at {place}: {mismatch.problem}" if place else mismatch.problem
        raise HelmidemError(f"{foreign} ({problem}); name another file, or {_START_AGAIN}")
    return data


def _finding(data: dict[str, Any]) -> KnownFinding:
    fields, explored = frozenset(data["fields"]), data.get("explored", False)
    return KnownFinding(data["rule"], data["severity"], data["helm"], data["verdicts"], fields, explored)


def _gap(data: dict[str, Any]) -> KnownGap:
    return KnownGap(**{name: data[name] for name in KnownGap._fields if name in data})
