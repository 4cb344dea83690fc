"""The template's line that renders a faulty field, and the value that put it there."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from helmidem import values
from helmidem.analysis.applied.fault import Fault
from helmidem.analysis.applied.marks import Marked, Written
from helmidem.analysis.applied.objects import is_from_crds_folder
from helmidem.analysis.subject import Subject
from helmidem.analysis.tracing.causes import anchor_in
from helmidem.charts.tree import Mount
from helmidem.errors import HelmidemError
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.model import Cause, Location
from helmidem.model.remedy import SettingPath
from helmidem.templates import reads, syntax
from helmidem.templates.reads import Place
from helmidem.templates.sources import File, Source
from helmidem.templates.syntax import Step


class FieldOrigin(NamedTuple):
    """Where a field of a rendered object comes from."""

    cause: Cause
    anchor: Location | None
    mount: Mount
    written: Written | None  # None: no template holds the key, since it comes with a value
    value: SettingPath | None  # of the field itself, or of the value that its line prints


class _Dumped(NamedTuple):
    """A field that a step prints as part of a value."""

    place: Place
    path: SettingPath
    is_same_map: bool


def written_field(fault: Fault) -> str:
    """The faulty field or, where that is missing, the first one of its map."""
    if pointers.resolve(fault.resource.body, fault.pointer) is not pointers.MISSING:
        return fault.pointer
    holder = fault.pointer.rpartition("/")[0]
    return pointers.join(holder, next(iter(pointers.resolve(fault.resource.body, holder)), ""))


def origins_of(subject: Subject, faults: Sequence[Fault]) -> list[FieldOrigin | None]:
    """It costs one render if any of them could come from more than one place."""
    fields = [_Field(subject, fault.resource, written_field(fault)) for fault in faults]
    marked = Marked(subject, [written for field in fields if field.is_in_doubt for written in field.candidates])
    return [field.origin(marked) for field in fields]


class _Field:
    """One field of a rendered object, and the places that may have written it."""

    def __init__(self, subject: Subject, resource: Resource, pointer: str) -> None:
        self._templates, self._resource, self._pointer = subject.templates, resource, pointer
        while pointers.split(self._pointer)[-1].isdecimal() and isinstance(self._holder, list):
            self._pointer = self._pointer.rpartition("/")[0]
        self._key = pointers.split(self._pointer)[-1]
        self._own = self._templates.template(resource.source) or self._in_crds_folder()

    @property
    def _holder(self) -> Any:
        return pointers.resolve(self._resource.body, self._pointer.rpartition("/")[0])

    def _in_crds_folder(self) -> tuple[File, Mount] | None:
        for mount in self._templates.mounts:
            path = self._resource.source.removeprefix(mount.source)
            if is_from_crds_folder(self._resource) and path in mount.chart.files:
                return _plain_file(mount, path), mount
        return None

    @cached_property
    def _places(self) -> list[Place]:
        """The steps of the object's template, and of the helpers that it can reach."""
        assert self._own
        source = self._own[0].sources[0]
        places, names = [Place(source, step) for step in source.steps], set()
        for place in places:
            for name, _ in syntax.included(place.step):
                if name.text not in names and (helper := self._templates.helper(name.text)):
                    names.add(name.text)
                    places += [Place(helper.source, step) for step in helper.steps]
        return places

    @cached_property
    def candidates(self) -> list[Written]:
        if not self._own:
            return []
        file, mount = self._own
        sources: dict[Source, None] = dict.fromkeys([file.sources[0], *(place.source for place in self._places)])
        if any(".Files" in place.step.body for place in self._places):
            paths = (path for path in mount.chart.files if re.fullmatch(r"(?!templates/).+/.+\.ya?ml", path))
            sources |= dict.fromkeys(_plain_file(mount, path).sources[0] for path in paths)
        return [written for source in sources for written in Written.find(source, self._key)]

    @cached_property
    def _dumped(self) -> list[_Dumped]:
        """The likeliest first."""
        found = []
        printing = (place for place in self._places if not place.step.keyword and not place.step.pipeline.variables)
        for place in printing if self._own else ():
            for path in self._values_read(place):
                for inner, holder in _maps_in(values.dig(self._templates.settings, *path), path):
                    if self._key in holder and _may_render_as(holder[self._key], self._holder.get(self._key)):
                        found.append(_Dumped(place, (*inner, self._key), holder == self._holder))
        return sorted(found, key=lambda dumped: (not dumped.is_same_map, len(dumped.path)))

    @property
    def is_in_doubt(self) -> bool:
        return len(self.candidates) + min(1, len(self._dumped)) > 1

    def origin(self, marked: Marked) -> FieldOrigin | None:
        if not self._own:
            return None
        file, mount = self._own
        written = next(iter(self.candidates), None)
        if self.is_in_doubt:
            with contextlib.suppress(HelmidemError):  # then the first place stands, and no edit there is proven
                written = marked.writer_of(self._resource, self._pointer)
        if written:
            source, offset, value = written.source, written.start, self._value_printed(written)
        elif self._dumped:
            dumped = self._dumped[0]
            source, offset, value = dumped.place.source, dumped.place.step.start, dumped.path
        else:
            source, offset, value = file.sources[0], self._nearest_holder(file), None
        line, column = source.position(offset)
        via = None if source.file.shown == file.shown else self._include_leading_to(source, offset)
        # The line of a file that is not a template may hold a secret.
        excerpt = source.text.split("\n")[line - 1].rstrip() if self._resource.kind != "Secret" else ""
        cause = Cause(source.file.shown, line, column, self._key, via, excerpt)
        anchor = anchor_in(self._templates, file, via.line) if via else anchor_in(self._templates, source.file, line)
        return FieldOrigin(cause, anchor, mount, written, value)

    def _nearest_holder(self, file: File) -> int:
        """Where the template names the innermost map around the field that it names at all."""
        keys = reversed(pointers.split(self._pointer))
        return next((written.start for key in keys for written in Written.find(file.sources[0], key)), 0)

    def _include_leading_to(self, source: Source, offset: int) -> Location | None:
        assert self._own
        own = self._own[0].sources[0]
        wanted = {step.define for step in source.steps if step.start <= offset and step.keyword == "define"}
        for step in own.steps:
            names = [name.text for name, _ in syntax.included(step)]
            for name in names:
                helper = self._templates.helper(name)
                if name in wanted and helper and helper.steps[0].start <= offset <= helper.steps[-1].end:
                    return own.location(step.start)
                inner = helper.steps if helper else ()
                names += [word.text for part in inner for word, _ in syntax.included(part) if word.text not in names]
        return None

    def _value_printed(self, written: Written) -> SettingPath | None:
        steps: list[Step] = [step for step in written.steps() if not step.keyword]
        paths = (path for step in steps for path in self._values_read(Place(written.source, step)))
        return next(paths, None)

    def _values_read(self, place: Place) -> Iterator[tuple[str, ...]]:
        assert self._own
        for path, _, _ in reads.mentioned(place):
            known = path[: path.index(reads.ANY_KEY)] if reads.ANY_KEY in path else path
            if known:
                yield self._templates.full_path(self._own[1].values_at, known)


def _plain_file(mount: Mount, path: str) -> File:
    return File("text", mount.chart.shown + path, mount.chart.text(path), [mount], path)


def _maps_in(node: Any, path: SettingPath) -> Iterator[tuple[SettingPath, dict[str, Any]]]:
    if isinstance(node, dict):
        yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _maps_in(child, (*path, key))


def _may_render_as(setting: Any, rendered: Any) -> bool:
    return bool(setting == rendered) or "{{" in str(setting)
