"""Findings in the terminal report: the source line, the fields that change, and what follows from that."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from helmidem.manifests.describe import A_CHECKSUM
from helmidem.model.findings import Cause, Field, Finding
from helmidem.model.release import Release
from helmidem.reports import explored, phrases
from helmidem.reports.formats.terminal import StyledLine, prose
from helmidem.support.wording import counted, joined, some_of

Item = TypeVar("Item")
_NamesByChange = dict[tuple[str, str, str], list[str]]  # the fields of a kind and name that share a description

# The most that the default report shows.
_CAUSES_OF_A_KIND = 6
_FIELD_LINES = 4
_CONSEQUENCES = 2
_HINTS = 2
_LINES_OF_A_HINT = 3
_FEW = 3  # so many fields or objects that are alike are still named one by one


class Found(NamedTuple):
    """A finding with its release. `name` is the release's, if the report must say which one has it."""

    finding: Finding
    release: Release
    name: str = ""


def by_kind(found: Iterable[Found]) -> list[list[Found]]:
    """The findings that share a heading."""
    return _grouped(found, lambda finding: (finding.severity, finding.rule, finding.message))


def in_one_line(kind: Sequence[Found]) -> StyledLine:
    """The heading of these findings, and where they are."""
    first = kind[0].finding
    places = list(dict.fromkeys(filter(None, (_place(one.finding, one.release) for one in kind))))
    return prose(_heading(first) + (f" ({some_of(places, 1)})" if places else ""), first.severity)


class CauseWriter:
    """Writes findings out. It gives no hint or patch twice."""

    def __init__(self, *, details: bool) -> None:
        self._details = details
        self._given: set[str] = set()

    def block(self, kind: Sequence[Found], releases: int = 1) -> list[StyledLine]:
        """The lines for the findings of one kind, among so many releases. The first cause has its source line."""
        first = kind[0].finding
        causes = _grouped(kind, lambda one: one.cause._replace(via=None) if one.cause else (one.id, one.anchor))
        shown = self._at_most(causes, _CAUSES_OF_A_KIND)
        quoted = (cause[0].finding.cause for cause in self._at_most(causes, 1))
        margin = " " * (2 + max(len(str(cause.line)) if cause else 1 for cause in quoted))
        lines = [prose(_heading(first), first.severity)]
        said: list[str] = []
        for index, cause in enumerate(shown):
            finding, release, _ = cause[0]
            if place := _place(finding, release):
                lines.append(StyledLine(f"{margin[1:]}--> {place}", "frame"))
            if finding.cause and (self._details or not index):
                lines += _source(finding.cause, margin)
            if len(names := list(dict.fromkeys(one.name for one in cause))) < releases:
                lines.append(prose(f"{margin}= in {some_of(names)}"))
            lines += self._fields(cause, margin)
            lines += self._effects(cause, margin, said)
        if more := len(causes) - len(shown):
            lines.append(prose(f"{margin}= and {counted(more, 'more place')} of this kind; --details lists them"))
        return [*lines, *self._hints(kind, margin), *(self.patches(kind) if self._details else ())]

    def patches(self, found: Iterable[Found]) -> Iterator[StyledLine]:
        """They are not indented, so that `git apply` takes a copy of them."""
        for patch in self._new(one.finding.patch for one in found if one.finding.patch):
            if phrases.for_log(patch) == patch:
                yield StyledLine("\n" + patch.rstrip("\n"))
            else:  # it has a carriage return, say, which a terminal cannot show
                yield prose("`helmidem fix --templates` gives a patch for this")

    def _fields(self, cause: Sequence[Found], margin: str) -> Iterator[StyledLine]:
        """The fields that change, under each line through which the cause is reached."""
        release, ways = cause[0].release, _grouped(cause, lambda one: one.cause and one.cause.via)
        shown = self._at_most(ways, _FEW)
        for way in shown:
            if via := way[0].finding.cause and way[0].finding.cause.via:
                yield StyledLine(f"{margin}via {phrases.path_of(release, via.file)}:{via.line}", "frame")
            fields = [field for one in way for field in one.finding.fields]
            # A checksum only follows another field, and the restart that it causes is among the consequences.
            leading = [field for field in fields if self._details or field.detail != A_CHECKSUM]
            yield from (prose(f"{margin}= {line}") for line in field_lines(leading or fields, details=self._details))
        if more := len(ways) - len(shown):
            yield prose(f"{margin}= and via {counted(more, 'more line')}; --details lists them")

    def _effects(self, cause: Sequence[Found], margin: str, said: list[str]) -> Iterator[StyledLine]:
        """What follows from the cause, unless it is among the sentences already `said`, to which it adds."""
        findings, release = [one.finding for one in cause], cause[0].release
        values = list(dict.fromkeys(finding.value for finding in findings if finding.value))
        if values:
            yield prose(f"{margin}= from the value {some_of(values)}")
        sentences = list(dict.fromkeys(sentence for finding in findings for sentence in finding.consequences))
        sentences = [sentence for sentence in sentences if self._details or not sentence.endswith(tuple(said))]
        # What a cluster shows has its evidence in these sentences, and they are few.
        shown = sentences if release.kubectl else self._at_most(sentences, _CONSEQUENCES)
        said += shown
        yield from (prose(f"{margin}= {sentence}") for sentence in shown)
        if how_to_see := list(explored.how_to_see(findings[0], release)):
            condition, *command = how_to_see
            yield from (StyledLine(f"{margin}= {line}") for line in (condition, *self._new(command)))

    def _hints(self, kind: Sequence[Found], margin: str) -> Iterator[StyledLine]:
        advice = phrases.to_show((hint for one in kind for hint in one.finding.advice), details=self._details)
        for hint in self._new(self._at_most(advice, _HINTS)):
            first, *rest = hint.split("\n")
            if len(rest) >= _LINES_OF_A_HINT and not self._details:
                first, rest = f"{first.rstrip(':')} (see --details)", []
            yield prose(f"\n{margin}        ".join([f"{margin}= help: {first}", *rest]))

    def _at_most(self, items: list[Item], count: int) -> list[Item]:
        return items if self._details else items[:count]

    def _new(self, texts: Iterable[str]) -> list[str]:
        new = [text for text in dict.fromkeys(texts) if text not in self._given]
        self._given.update(new)
        return new


def _grouped(found: Iterable[Found], key: Callable[[Finding], Hashable]) -> list[list[Found]]:
    groups = defaultdict(list)
    for one in found:
        groups[key(one.finding)].append(one)
    return list(groups.values())


def _heading(finding: Finding) -> str:
    return f"{finding.severity}[{finding.rule}]: {finding.message}"


def _place(finding: Finding, release: Release) -> str:
    if cause := finding.cause:
        return f"{phrases.path_of(release, cause.file)}:{cause.line}:{cause.column}"
    return f"{finding.anchor.file}:{finding.anchor.line}" if finding.anchor else ""


def _source(cause: Cause, margin: str) -> Iterator[StyledLine]:
    if cause.excerpt:
        at = cause.column - 1 - cause.excerpt_start
        carets = len(cause.function) if cause.excerpt.startswith(cause.function, at) else 1
        yield StyledLine(f"{margin}|", "frame")
        yield StyledLine(f"{cause.line:{len(margin) - 1}} | " + cause.excerpt.replace("\t", " "))
        yield StyledLine(f"{margin}| " + " " * at + "^" * carets, "error")


def field_lines(fields: Iterable[Field], *, details: bool = False) -> list[str]:
    """A line for the fields of an object that change in one way. Many objects that are alike share one."""
    by_change: _NamesByChange = defaultdict(list)
    for field in fields:
        by_change[field.kind, field.name, field.detail].append(phrases.field_name(field))
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (kind, name, detail), names in (by_change if details else _keys_with_certificates(by_change)).items():
        shown = list(dict.fromkeys(filter(None, names)))
        shown = shown if details else _folded(shown)
        listed = joined(shown) if details or len(shown) <= _FEW + 1 else some_of(shown, _FEW)
        alike[kind, f"{listed} ({detail})" if listed and detail else listed or detail].append(name)
    lines = []
    for (kind, change), names in alike.items():
        labels = [f"{kind}/{name}" for name in names]
        lines += [f"{label}: {change}" for label in (labels if details else [some_of(labels, 2)])]
    if details or len(lines) <= _FIELD_LINES:
        return lines
    return [*lines[: _FIELD_LINES - 1], f"and {len(lines) - _FIELD_LINES + 1} more changes; --details lists them"]


def _keys_with_certificates(by_change: _NamesByChange) -> _NamesByChange:
    """A certificate's description says that its key is new, so a key beside it needs no line of its own."""
    certificates = {(kind, name): detail for kind, name, detail in by_change if "new key" in detail}
    merged: _NamesByChange = defaultdict(list)
    for (kind, name, detail), names in by_change.items():
        merged[kind, name, certificates.get((kind, name), detail) if detail.endswith(" key") else detail] += names
    return merged


def _folded(names: Sequence[str]) -> list[str]:
    """The names, with one for the same field in many entries of a list."""
    by_pattern = defaultdict(list)
    for name in names:
        by_pattern[re.sub(r"\[\d+\]", "[*]", name)].append(name)
    return [
        name
        for pattern, alike in by_pattern.items()
        for name in ([f"{pattern} in {len(alike)} entries"] if len(alike) > _FEW else alike)
    ]
