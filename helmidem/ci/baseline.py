"""Holds a run against the findings and gaps that a team has put off, so that only new ones fail."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.checks.deployers import deployers_of
from helmidem.ci import baseline_file
from helmidem.ci.baseline_entries import KnownGap, covers, growth, has_outlived, known_finding, known_gaps, merged
from helmidem.ci.baseline_file import Contents, KnownFindings, KnownPassedOver, ReleaseKey
from helmidem.ci.baseline_keys import ReleaseSources, rekey, with_fields_renamed
from helmidem.ci.scope import CheckedScope, defining_path, real_path, within
from helmidem.model.findings import Finding
from helmidem.model.outcome import Outcome
from helmidem.model.release import PassedOver, Release
from helmidem.support import files, writing
from helmidem.support.boundary import repository_root
from helmidem.support.errors import HelmidemError

REASON = "in the baseline"


class Baseline:
    """A baseline in use. One that is `renewing` takes in everything, and is written at the end."""

    def __init__(self, file: str, session: Session, *, renewing: bool) -> None:
        self._file = file
        self._helm = session.helm
        self._counts_unreached = session.options.strict and session.options.explore
        self._renewing = renewing
        self._seen: list[tuple[Release, Finding]] = []  # as `suppress` gets them; the report may show fewer fields
        self._releases: Sequence[Release] = ()
        self._rekeyed: set[ReleaseKey] = set()
        self._top = repository_root(Path.cwd()) or Path.cwd()
        if not (renewing or Path(file).exists()):
            raise HelmidemError(f"there is no baseline {file}; make it with `helmidem check --write-baseline {file}`")
        is_new = renewing and not Path(file).is_file()
        self._contents = self._parsed(None if is_new else files.read(file, "baseline"))

    def _parsed(self, content: bytes | None) -> Contents:
        if content is None or (self._renewing and not content):
            return Contents()
        return baseline_file.parse(content, self._file)

    def match_releases(self, releases: Sequence[Release]) -> None:
        """Give the entries with approximate keys to their releases. Call it before the checks, with all of them."""
        self._releases = releases
        if not self._contents.approximate:
            return
        sources = {
            self._key(release): ReleaseSources(
                set(map(self._source, release.read_from)), self._source(release.path) if release.path else None
            )
            for release in releases
            if release.origin
        }
        self._rekeyed = rekey(self._contents, sources, set(map(self._key, releases)))

    def accept_gaps(self, outcome: Outcome) -> Outcome:
        """Mark a release that was checked in part as accepted, if all of its gaps are known."""
        if not outcome.is_partial or outcome.unchecked_accepted:
            return outcome
        known = self._contents.gaps.get(self._key(outcome.release), frozenset())
        is_known = self._renewing or covers(known, known_gaps(outcome.gaps))
        return replace(outcome, unchecked_accepted=REASON) if is_known else outcome

    def accept_passed_over(self, entries: Sequence[PassedOver]) -> list[PassedOver]:
        """Mark those that are known as accepted. If a file has more of one sort than it had, none of them is."""
        new = Counter() if self._renewing else self._counted(entries) - self._contents.passed_over
        return [
            entry if entry.accepted or self._identity(entry) in new else entry._replace(accepted=REASON)
            for entry in entries
        ]

    def suppress(self, release: Release, finding: Finding) -> Finding:
        self._seen.append((release, finding))
        if not self._renewing:
            key = self._key(release)
            if not (entry := self._contents.findings.get(key, {}).get(finding.id)):
                return finding
            if key in self._rekeyed:
                entry = self._contents.findings[key][finding.id] = with_fields_renamed(
                    entry, known_finding(finding, self._helm.major)
                )
            if grown := growth(entry, known_finding(finding, self._helm.major)):
                return replace(finding, advice=(f"the baseline has this cause, but {grown}", *finding.advice))
        return replace(finding, ignored=REASON)

    def conclude(self, scope: CheckedScope) -> list[str]:
        """Write the file if it is being renewed, and return the notes for the report."""
        return [self._renew(scope)] if self._renewing else list(self._stale(scope))

    def _stale(self, scope: CheckedScope) -> Iterator[str]:
        for key, gaps in self._gaps_by_key(scope.checked).items():
            if has_outlived(self._gaps_looked_for(key), gaps):
                yield (
                    f"{self._file}: stale entry: more of {key.name} in {key.source.removeprefix('./')} is checked now; "
                    "update the file with --write-baseline"
                )
        for gone in self._passed_over_looked_for(scope) - self._counted(scope.passed_over):
            yield (
                f"{self._file}: stale entry: more of {gone.source.removeprefix('./')} is checked now; "
                "update the file with --write-baseline"
            )
        found: KnownFindings = {}
        self._add_seen(found, scope)
        for key, id_ in self._looked_for(scope):
            entry, current = self._contents.findings[key][id_], found.get(key, {}).get(id_)
            if current is None or (entry.fields - current.fields and entry.verdicts.keys() <= current.verdicts.keys()):
                release = key.source.removeprefix("./") + (f" with {key.variant}" if key.variant else "")
                yield (
                    f"{self._file}: stale entry: {entry.rule} {id_} in {release} "
                    f"{'has fewer fields' if current else 'is gone'}; update the file with --write-baseline"
                )

    def _renew(self, scope: CheckedScope) -> str:
        def renewed(content: bytes | None) -> bytes:
            self._contents = self._parsed(content)  # another run may have written it since this one began
            self.match_releases(self._releases)
            self._take_in(scope)
            return baseline_file.as_json(self._contents).encode()

        writing.update(self._file, renewed)
        return f"wrote the baseline {self._file}; findings in it: {sum(map(len, self._contents.findings.values()))}"

    def _take_in(self, scope: CheckedScope) -> None:
        """Replace what the run has looked at with what it found, and keep the rest."""
        contents = self._contents
        settled = set(self._settled(scope))
        for key, id_ in list(self._looked_for(scope)):
            del contents.findings[key][id_]
        self._add_seen(contents.findings, scope)
        contents.approximate -= settled
        checked = {self._key(outcome.release) for outcome in scope.checked}
        for key in settled & contents.gaps.keys():
            contents.gaps[key] -= self._gaps_looked_for(key) if key in checked else contents.gaps[key]
        accepted = [outcome for outcome in scope.checked if outcome.unchecked_accepted == REASON]
        for key, gaps in self._gaps_by_key(accepted).items():
            contents.gaps[key] = contents.gaps.get(key, frozenset()) | gaps
        contents.passed_over -= self._passed_over_looked_for(scope)
        contents.passed_over |= self._counted(entry for entry in scope.passed_over if entry.accepted == REASON)

    def _gaps_by_key(self, outcomes: Iterable[Outcome]) -> dict[ReleaseKey, set[KnownGap]]:
        """The gaps of these releases. Several may share a key, as those of an ApplicationSet can."""
        gaps: dict[ReleaseKey, set[KnownGap]] = {}
        for outcome in outcomes:
            gaps.setdefault(self._key(outcome.release), set()).update(known_gaps(outcome.gaps))
        return gaps

    def _gaps_looked_for(self, key: ReleaseKey) -> frozenset[KnownGap]:
        gaps = self._contents.gaps.get(key, frozenset())
        return frozenset(gap for gap in gaps if self._counts_unreached or gap.kind != "unreached-calls")

    def _passed_over_looked_for(self, scope: CheckedScope) -> Counter[KnownPassedOver]:
        known = self._contents.passed_over
        return Counter({each: count for each, count in known.items() if scope.has_read(self._top / each.source)})

    def _counted(self, entries: Iterable[PassedOver]) -> Counter[KnownPassedOver]:
        return Counter(map(self._identity, entries))

    def _identity(self, entry: PassedOver) -> KnownPassedOver:
        return KnownPassedOver(self._source(entry.file), entry.gap.kind, ", ".join(entry.gap.names), entry.deploys)

    def _key(self, release: Release) -> ReleaseKey:
        is_remote = release.remote and not release.origin
        source = release.chart if is_remote else self._source(defining_path(release))
        return ReleaseKey(source, release.variant or "", release.name, release.namespace)

    def _source(self, path: str) -> str:
        return f"./{os.path.relpath(real_path(path), self._top)}"

    def _add_seen(self, entries: KnownFindings, scope: CheckedScope) -> None:
        checked = {self._key(outcome.release) for outcome in scope.checked}
        for release, finding in self._seen:
            if (key := self._key(release)) in checked:
                own, new = entries.setdefault(key, {}), known_finding(finding, self._helm.major)
                own[finding.id] = merged(own.get(finding.id, new), new)

    def _looked_for(self, scope: CheckedScope) -> Iterator[tuple[ReleaseKey, str]]:
        """The entries that this run would have found again, had they still been there."""
        judges = {
            self._key(outcome.release): {deployer.name for deployer in deployers_of(outcome.release)}
            for outcome in scope.checked
        }
        explored = {self._key(outcome.release) for outcome in scope.checked if outcome.coverage}
        for key in self._settled(scope):
            for id_, entry in self._contents.findings[key].items():
                suffering = {name for name, verdict in entry.verdicts.items() if verdict != "stable"}
                if key not in judges or (suffering <= judges[key] and (key in explored or not entry.explored)):
                    yield key, id_

    def _settled(self, scope: CheckedScope) -> list[ReleaseKey]:
        """The releases of which this run knows every finding: it checked them, or they no longer exist."""
        checked = {self._key(outcome.release) for outcome in scope.checked}
        unchecked = {self._key(release) for release in scope.unchecked}
        files_read_whole = {self._key(outcome.release).source for outcome in scope.checked if outcome.release.origin}
        files_read_whole -= {key.source for key in unchecked}

        def is_gone(source: str) -> bool:
            path = self._top / source
            deleted = source.startswith("./") and not path.exists() and within(path, scope.searched)
            return deleted or source in files_read_whole

        return [
            key for key in self._contents.findings if key not in unchecked and (key in checked or is_gone(key.source))
        ]
