"""A finding in the terminal report: its source line, its fields, and what follows from them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from helmidem.model import Cause, Field, Finding, Release
from helmidem.reports import explored, phrases
from helmidem.reports.terminal import Line, prose
from helmidem.wording import some_of

_LINES_OF_FIELDS = 24
_FEW = 3  # so many fields or objects that are alike still get a line each
_PATCH_COMMAND = "`helmidem fix --templates` gives"


class Diagnostics:
    """Writes findings out. A hint or a patch that it has given once is not repeated."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def of(self, findings: Sequence[Finding], release: Release, names: Sequence[str] = ()) -> Iterator[Line]:
        """Findings with one cause. `names` are those of the releases that have them."""
        first = findings[0]
        yield prose(f"{first.severity}[{first.rule}]: {first.message}", first.severity)
        margin = " " * (len(str(first.cause.line)) + 2 if first.cause else 3)
        if first.cause:
            yield from _source(first.cause, release, margin)
        elif first.anchor:
            yield Line(f"{margin[1:]}--> {first.anchor.file}:{first.anchor.line}", "frame")
        if names:
            yield prose(f"{margin}= in {some_of(names)}")
        by_way = defaultdict(list)
        for finding in findings:
            by_way[finding.cause and finding.cause.via].append(finding)
        for via, alike in by_way.items():
            if via:
                yield Line(f"{margin}via {phrases.path_of(release, via.file)}:{via.line}", "frame")
            yield from _effects(alike, release, margin)
        for advice in self._new(advice for finding in findings for advice in finding.advice):
            yield prose(f"{margin}= help: " + advice.replace("\n", f"\n{margin}        "))
        for patch in dict.fromkeys(finding.patch for finding in findings if finding.patch):
            yield from self._patch(patch, margin)

    def _new(self, texts: Iterable[str]) -> list[str]:
        new = [text for text in dict.fromkeys(texts) if text not in self._given]
        self._given.update(new)
        return new

    def _patch(self, patch: str, margin: str) -> Iterator[Line]:
        """Not indented, so that `git apply` takes a copy of it."""
        if phrases.for_log(patch) != patch:  # a carriage return, say, which a terminal cannot show
            yield prose(f"{margin}= help: {_PATCH_COMMAND} a patch for this")
        elif self._new([patch]):
            yield Line("\n" + patch.rstrip("\n"))
        else:
            yield prose(f"{margin}= help: the patch above is for this too")


def _source(cause: Cause, release: Release, margin: str) -> Iterator[Line]:
    yield Line(f"{margin[1:]}--> {phrases.path_of(release, cause.file)}:{cause.line}:{cause.column}", "frame")
    if cause.excerpt:
        at = cause.column - 1 - cause.excerpt_start
        carets = len(cause.function) if cause.excerpt.startswith(cause.function, at) else 1
        yield Line(f"{margin}|", "frame")
        yield Line(f" {cause.line} | " + cause.excerpt.replace("\t", " "))
        yield Line(f"{margin}| " + " " * at + "^" * carets, "error")


def _effects(findings: Sequence[Finding], release: Release, margin: str) -> Iterator[Line]:
    yield from (Line(margin + line) for line in field_lines(field for finding in findings for field in finding.fields))
    sentences = [f"from the value {finding.value}" for finding in findings if finding.value]
    sentences += [consequence for finding in findings for consequence in finding.consequences]
    yield from (prose(f"{margin}= {sentence}") for sentence in dict.fromkeys(sentences))
    yield from (Line(f"{margin}= {line}") for line in explored.how_to_see(findings[0], release))


def field_lines(fields: Iterable[Field]) -> Iterator[str]:
    """A line for each field, under its object. Many that are alike share one."""
    by_object: dict[tuple[str, str], list[Field]] = defaultdict(list)
    for field in fields:
        by_object[field.kind, field.name].append(field)
    alike: dict[tuple[str, tuple[tuple[str, str], ...]], list[str]] = defaultdict(list)
    for (kind, name), own in by_object.items():
        alike[kind, tuple(_rows(own))].append(name)
    lines = []
    for (kind, rows), names in alike.items():
        many = f"{len(names)} of kind {kind} ({some_of(names, 2)})"
        for label in [many] if len(names) > _FEW else [f"{kind}/{name}" for name in names]:
            width = max(len(name) for name, _ in rows)
            for index, (name, detail) in enumerate(rows):
                lead = f"= {label}" if index == 0 else " " * (len(label) + 2)
                lines.append(f"{lead}  {name:{width}}  {detail}".rstrip())
    yield from lines[:_LINES_OF_FIELDS]
    if len(lines) > _LINES_OF_FIELDS:
        yield f"= and {len(lines) - _LINES_OF_FIELDS} more fields; --format json lists them all"


def _rows(fields: Sequence[Field]) -> Iterator[tuple[str, str]]:
    """Each field's name and detail. The same field of many entries of a list is one row."""
    by_pattern: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for field in fields:
        name = phrases.field_name(field)
        by_pattern[re.sub(r"\[\d+\]", "[*]", name), field.detail][name] = None
    for (pattern, detail), names in by_pattern.items():
        if len(names) > _FEW:
            yield f"{pattern} ({len(names)} of them)", detail
        else:
            yield from ((name, detail) for name in names)
