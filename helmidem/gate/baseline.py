"""The findings that a team has put off, so that only new ones fail."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.boundary import repository_root
from helmidem.deployers import DEPLOYERS, deployers_of, worst
from helmidem.errors import HelmidemError
from helmidem.gate import baseline_file
from helmidem.gate.baseline_file import Contents, Entries, Entry, Key
from helmidem.gate.baseline_migration import Made, migrate, with_fields_renamed
from helmidem.gate.scope import CheckedScope, home, real, within
from helmidem.helm.program import Helm
from helmidem.model import Field, Finding, Release
from helmidem.model.outcome import Outcome

REASON = "in the baseline"


class Baseline:
    """A baseline in use. One that is `renewing` takes in every finding, and is written at the end."""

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
        self._contents = Contents({}, {}, set()) if is_new else baseline_file.read(file)
        self._entries = self._contents.entries
        self._migrated: set[Key] = set()

    def meet(self, releases: Sequence[Release]) -> None:
        """Call it before the checks, with every release that was found."""
        if not self._contents.old_keys:
            return
        made = {
            self._key(release): Made(
                set(map(self._source, release.read_from)), self._source(release.path) if release.path else None
            )
            for release in releases
            if release.origin
        }
        self._migrated = migrate(self._contents, made, set(map(self._key, releases)))

    def accepts_gaps(self, outcome: Outcome) -> str | None:
        """The reason, if all that was left unchecked in the release is known."""
        known = self._contents.unresolved.get(self._key(outcome.release), frozenset())
        return REASON if self._renewing or _gaps(outcome) <= known else None

    def suppress(self, release: Release, finding: Finding) -> Finding:
        self._seen.append((release, finding))
        if not self._renewing:
            key = self._key(release)
            if not (entry := self._entries.get(key, {}).get(finding.id)):
                return finding
            if key in self._migrated:
                entry = self._entries[key][finding.id] = with_fields_renamed(entry, self._entry(finding))
            if growth := _growth(entry, self._entry(finding)):
                return replace(finding, advice=(f"the baseline has this cause, but {growth}", *finding.advice))
        return replace(finding, ignored=REASON)

    def conclude(self, scope: CheckedScope) -> list[str]:
        """Notes for the report."""
        return [self._renew(scope)] if self._renewing else list(self._stale(scope))

    def _stale(self, scope: CheckedScope) -> Iterator[str]:
        for outcome in scope.checked:
            key = self._key(outcome.release)
            if self._contents.unresolved.get(key, frozenset()) - _gaps(outcome):
                yield (
                    f"{self._file}: stale entry: more of {key.name} in {key.source.removeprefix('./')} is checked now; "
                    "update the file with --write-baseline"
                )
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
        settled = {*self._settled(scope), *(self._key(outcome.release) for outcome in scope.checked)}
        unresolved = {key: gaps for key, gaps in self._contents.unresolved.items() if key not in settled}
        for outcome in scope.checked:
            if outcome.unchecked_accepted == REASON:
                key = self._key(outcome.release)
                unresolved[key] = unresolved.get(key, frozenset()) | _gaps(outcome)
        baseline_file.write(self._file, Contents(renewed, unresolved, self._contents.old_keys - settled))
        return f"wrote the baseline {self._file}; findings in it: {sum(map(len, renewed.values()))}"

    def _key(self, release: Release) -> Key:
        is_remote = release.remote and not release.origin
        source = release.chart if is_remote else self._source(home(release))
        return Key(source, release.variant or "", release.name, release.namespace)

    def _source(self, path: str) -> str:
        return f"./{os.path.relpath(real(path), self._top)}"

    def _entry(self, finding: Finding) -> Entry:
        fields = frozenset(map(_field_key, finding.fields))
        explored = finding.reached_with is not None
        return Entry(finding.rule, finding.severity, self._helm.major, finding.verdicts, fields, explored)

    def _add_seen(self, entries: Entries, scope: CheckedScope) -> None:
        checked = {self._key(outcome.release) for outcome in scope.checked}
        for release, finding in self._seen:
            if (key := self._key(release)) in checked:
                own, new = entries.setdefault(key, {}), self._entry(finding)
                own[finding.id] = _merged(own.get(finding.id, new), new)

    def _looked_for(self, scope: CheckedScope) -> Iterator[tuple[Key, str]]:
        """The entries that this run would have found again, had they still been there."""
        judges = {
            self._key(outcome.release): {deployer.name for deployer in deployers_of(outcome.release)}
            for outcome in scope.checked
        }
        explored = {self._key(outcome.release) for outcome in scope.checked if outcome.coverage}
        for key in self._settled(scope):
            for id_, entry in self._entries[key].items():
                suffering = {name for name, verdict in entry.verdicts.items() if verdict != "stable"}
                if key not in judges or (suffering <= judges[key] and (key in explored or not entry.explored)):
                    yield key, id_

    def _settled(self, scope: CheckedScope) -> list[Key]:
        """The releases of which this run knows every finding: it checked them, or they no longer exist."""
        checked = {self._key(outcome.release) for outcome in scope.checked}
        unchecked = {self._key(release) for release in scope.unchecked}
        files_read_whole = {self._key(outcome.release).source for outcome in scope.checked if outcome.release.origin}
        files_read_whole -= {key.source for key in unchecked}

        def is_gone(source: str) -> bool:
            path = self._top / source
            deleted = source.startswith("./") and not path.exists() and within(path, scope.searched)
            return deleted or source in files_read_whole

        return [key for key in self._entries if key not in unchecked and (key in checked or is_gone(key.source))]


def _gaps(outcome: Outcome) -> frozenset[str]:
    """Without folders and line numbers, which change with the working directory and with any edit."""
    gaps = (*outcome.release.unresolved, *outcome.unchecked)
    return frozenset(re.sub(r"\S*/|(?<=\w):\d+", "", gap) for gap in gaps)


def _merged(old: Entry, new: Entry) -> Entry:
    both = (old.verdicts, new.verdicts)
    return new._replace(
        severity="error" if "error" in (old.severity, new.severity) else "warning",
        verdicts={
            name: worst(verdicts.get(name, "stable") for verdicts in both) for name in {*old.verdicts, *new.verdicts}
        },
        fields=old.fields | new.fields,
        explored=old.explored and new.explored,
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
