"""The template's line that renders a faulty field, and the value that put it there."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from helmidem.chart.templates import syntax, value_flow
from helmidem.chart.templates.sources import File, Source
from helmidem.chart.templates.syntax import Step
from helmidem.chart.templates.value_flow import TemplatePlace
from helmidem.chart.tree import Mount
from helmidem.checks.causes import anchor_in
from helmidem.checks.cluster.marked_render import MarkedRender, TemplateKey
from helmidem.checks.cluster.objects import is_from_crds_folder
from helmidem.checks.subject import Subject
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.model.findings import Cause, Finding, Location
from helmidem.model.setting_path import SettingPath, setting_name
from helmidem.support import values
from helmidem.support.errors import HelmidemError


class FieldOrigin(NamedTuple):
    """Where a field of a rendered object comes from."""

    cause: Cause
    anchor: Location | None
    mount: Mount
    written: TemplateKey | None  # None: no template holds the key, since it comes with a value
    value: SettingPath | None  # of the field itself, or of the value that its line prints

    def as_cause_of(self, finding: Finding) -> Finding:
        value = setting_name(self.value) if self.value else None
        return replace(finding, cause=self.cause, anchor=self.anchor, value=value)


class _Dumped(NamedTuple):
    """A field that a step prints as part of a value."""

    place: TemplatePlace
    path: SettingPath
    is_same_map: bool


def origins_of(subject: Subject, places: Sequence[tuple[Resource, str]]) -> list[FieldOrigin | None]:
    """Find where each object's field at that pointer comes from. It costs one render if any is in doubt."""
    fields = [_RenderedField(subject, resource, _written_field(resource, pointer)) for resource, pointer in places]
    marked = MarkedRender(subject, [written for field in fields if field.is_in_doubt for written in field.candidates])
    origins = (field.origin(marked) for field in fields)
    return [
        # A value that the template prints beside a missing field has no part in its absence.
        origin._replace(value=None) if origin and origin.written and _is_missing(*place) else origin
        for origin, place in zip(origins, places, strict=True)
    ]


def _is_missing(resource: Resource, pointer: str) -> bool:
    return pointers.resolve(resource.body, pointer) is pointers.MISSING


def _written_field(resource: Resource, pointer: str) -> str:
    """The pointer itself or, where the object lacks that field, the pointer to the first field beside it."""
    if not _is_missing(resource, pointer):
        return pointer
    holder = pointer.rpartition("/")[0]
    return pointers.join(holder, next(iter(pointers.resolve(resource.body, holder)), ""))


class _RenderedField:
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
    def _places(self) -> list[TemplatePlace]:
        """The steps of the object's template, and of the helpers that it can reach."""
        if not self._own:
            return []
        source = self._own[0].sources[0]
        helpers = self._templates.helpers_reached(syntax.included_names(source.steps))
        own = [TemplatePlace(source, step) for step in source.steps]
        return own + [TemplatePlace(helper.source, step) for helper in helpers for step in helper.steps]

    @cached_property
    def candidates(self) -> list[TemplateKey]:
        if not self._own:
            return []
        file, mount = self._own
        sources: dict[Source, None] = dict.fromkeys([file.sources[0], *(place.source for place in self._places)])
        if any(".Files" in place.step.body for place in self._places):
            paths = (path for path in mount.chart.files if re.fullmatch(r"(?!templates/).+/.+\.ya?ml", path))
            sources |= dict.fromkeys(_plain_file(mount, path).sources[0] for path in paths)
        return [written for source in sources for written in TemplateKey.find(source, self._key)]

    @cached_property
    def _dumped(self) -> list[_Dumped]:
        """The steps that may print the field as part of a value, the likeliest first."""
        found = []
        printing = (place for place in self._places if not place.step.keyword and not place.step.pipeline.variables)
        for place in printing:
            for path in self._values_read(place):
                for inner, holder in _maps_in(values.dig(self._templates.settings, *path), path):
                    if self._key in holder and _may_render_as(holder[self._key], self._holder.get(self._key)):
                        found.append(_Dumped(place, (*inner, self._key), holder == self._holder))
        return sorted(found, key=lambda dumped: (not dumped.is_same_map, len(dumped.path)))

    @property
    def is_in_doubt(self) -> bool:
        return len(self.candidates) + min(1, len(self._dumped)) > 1

    def origin(self, marked: MarkedRender) -> FieldOrigin | None:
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
        return next((written.start for key in keys for written in TemplateKey.find(file.sources[0], key)), 0)

    def _include_leading_to(self, source: Source, offset: int) -> Location | None:
        assert self._own
        own = self._own[0].sources[0]
        for step in own.steps:
            for helper in self._templates.helpers_reached(syntax.included_names([step])):
                if helper.source is source and helper.steps[0].start <= offset <= helper.steps[-1].end:
                    return own.location(step.start)
        return None

    def _value_printed(self, written: TemplateKey) -> SettingPath | None:
        steps: list[Step] = [step for step in written.steps() if not step.keyword]
        paths = (path for step in steps for path in self._values_read(TemplatePlace(written.source, step)))
        return next(paths, None)

    def _values_read(self, place: TemplatePlace) -> Iterator[tuple[str, ...]]:
        assert self._own
        for path, _, _ in value_flow.mentioned(place):
            known = path[: path.index(value_flow.ANY_KEY)] if value_flow.ANY_KEY in path else path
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
