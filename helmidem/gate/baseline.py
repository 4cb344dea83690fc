"""The findings that a team has put off, so that only new ones fail."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from helmidem.deployers import DEPLOYERS, worst
from helmidem.errors import HelmidemError
from helmidem.gate import baseline_file
from helmidem.gate.baseline_file import Entries, Entry, Key
from helmidem.gate.scope import CheckedScope, home, real, within
from helmidem.helm.program import Helm
from helmidem.model import Field, Finding, Release
from helmidem.reports.places import repository_root

REASON = "in the baseline"


class Baseline:
    """One that is `renewing` takes in every finding, and is written at the end."""

    def __init__(self, file: str, helm: Helm, *, renewing: bool) -> None:
        self._file = file
        self._helm = helm
        self._renewing = renewing
        self._seen: list[tuple[Release, Finding]] = []  # as `suppress` gets them; the report may show fewer fields
        self._top = repository_root(Path.cwd()) or Path.cwd()
        path = Path(file)
        if not (renewing or path.exists()):
            raise HelmidemError(f"there is no baseline {file}; make it with `helmidem check --write-baseline {file}`")
        is_new = renewing and not (path.is_file() and path.stat().st_size)
        self._entries = {} if is_new else baseline_file.read(file)

    def suppress(self, release: Release, finding: Finding) -> Finding:
        self._seen.append((release, finding))
        if not self._renewing:
            if not (entry := self._entries.get(self._key(release), {}).get(finding.id)):
                return finding
            if growth := _growth(entry, self._entry(finding)):
                return replace(finding, advice=(f"the baseline has this cause, but {growth}", *finding.advice))
        return replace(finding, ignored=REASON)

    def conclude(self, scope: CheckedScope) -> list[str]:
        """Notes for the report."""
        return [self._renew(scope)] if self._renewing else list(self._stale(scope))

    def _stale(self, scope: CheckedScope) -> Iterator[str]:
        found: Entries = {}
        self._add_seen(found, scope)
        for key, id_ in self._looked_for(scope):
            entry, current = self._entries[key][id_], found.get(key, {}).get(id_)
            if current is None or (entry.fields - current.fields and entry.verdicts.keys() <= current.verdicts.keys()):
                release = key.source.removeprefix("./") + (f" with {key.variant}" if key.variant else "")
                yield (
                    f"{self._file}: stale entry: {entry.rule} {id_} in {release} "
                    f"{'has fewer fields' if current else 'is gone'}; update the file with --write-baseline"
                )

    def _renew(self, scope: CheckedScope) -> str:
        renewed = {key: dict(own) for key, own in self._entries.items()}
        for key, id_ in self._looked_for(scope):
            del renewed[key][id_]
        self._add_seen(renewed, scope)
        baseline_file.write(self._file, renewed)
        return f"wrote the baseline {self._file}; findings in it: {sum(map(len, renewed.values()))}"

    def _key(self, release: Release) -> Key:
        is_remote = release.remote and not release.origin
        source = release.chart if is_remote else f"./{os.path.relpath(real(home(release)), self._top)}"
        return Key(source, release.variant or "", release.name, release.namespace)

    def _entry(self, finding: Finding) -> Entry:
        fields = frozenset(map(_field_key, finding.fields))
        return Entry(finding.rule, finding.severity, self._helm.major, finding.verdicts, fields)

    def _add_seen(self, entries: Entries, scope: CheckedScope) -> None:
        checked = {self._key(report.release) for report in scope.checked}
        for release, finding in self._seen:
            if (key := self._key(release)) in checked:
                own, new = entries.setdefault(key, {}), self._entry(finding)
                own[finding.id] = _merged(own.get(finding.id, new), new)

    def _looked_for(self, scope: CheckedScope) -> Iterator[tuple[Key, str]]:
        """The entries that this run would have found again, had they still been there."""
        judges = {self._key(report.release): set(report.release.deployers or DEPLOYERS) for report in scope.checked}
        for key in self._settled(scope):
            for id_, entry in self._entries[key].items():
                suffering = {name for name, verdict in entry.verdicts.items() if verdict != "stable"}
                if key not in judges or suffering <= judges[key]:
                    yield key, id_

    def _settled(self, scope: CheckedScope) -> list[Key]:
        """The releases of which this run knows every finding: it checked them, or they no longer exist."""
        checked = {self._key(report.release) for report in scope.checked}
        unchecked = {self._key(release) for release in scope.unchecked}
        files_read_whole = {self._key(each.release).source for each in scope.checked if each.release.origin}
        files_read_whole -= {key.source for key in unchecked}

        def is_gone(source: str) -> bool:
            path = self._top / source
            deleted = source.startswith("./") and not path.exists() and within(path, scope.searched)
            return deleted or source in files_read_whole

        return [key for key in self._entries if key not in unchecked and (key in checked or is_gone(key.source))]


def _merged(old: Entry, new: Entry) -> Entry:
    both = (old.verdicts, new.verdicts)
    return new._replace(
        severity="error" if "error" in (old.severity, new.severity) else "warning",
        verdicts={name: worst(each.get(name, "stable") for each in both) for name in {*old.verdicts, *new.verdicts}},
        fields=old.fields | new.fields,
    )


def _growth(old: Entry, new: Entry) -> str | None:
    if added := sorted(new.fields - old.fields):
        return f"not its field {added[0]}"
    if (old.severity, new.severity) == ("warning", "error"):
        return "as a warning"
    for name, deployer in DEPLOYERS.items():
        comparable = deployer.has_lookup(lambda: old.helm) == deployer.has_lookup(lambda: new.helm)
        before, now = old.verdicts.get(name), new.verdicts.get(name)
        if comparable and before and now and worst([before, now]) != before:
            return f"under {name} it has gone from {before} to {now}"
    return None


def _field_key(field: Field) -> str:
    kind = f"{field.kind}.{field.group}" if field.group else field.kind
    return f"{kind} {field.namespace}/{field.name} {field.pointer}".rstrip()
