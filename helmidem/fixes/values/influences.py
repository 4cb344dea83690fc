"""The values that may bear on a finding, read from the chart around its call."""

import re
from collections.abc import Iterable, Iterator, Mapping

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.sources import File
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.value_flow import TemplatePlace
from helmidem.chart.tree import Mount
from helmidem.checks.assess import Assessment
from helmidem.checks.causes import FAILED_AT
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.fixes.key_names import name_words
from helmidem.fixes.settings import value_in
from helmidem.fixes.values.values_comments import documented_values
from helmidem.model.release import ValuePath
from helmidem.model.setting_path import SettingPath
from helmidem.support import values

Influences = dict[SettingPath, int]  # each with its distance from the call

_FARTHEST = 6
_MOST_ENTRIES = 20
_STEPS_AFTER_A_LANDMARK = 6
_DOTTED = re.compile(r"[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)*")


def influences_on(culprit: Culprit, assessment: Assessment) -> Influences:
    templates = assessment.templates
    if culprit.refusal:
        return named_by(culprit.refusal, templates)
    found: Influences = {}
    rendered = templates_of(culprit, templates)
    for site in culprit.sites:
        file = site.entry.source.file
        # An aliased chart is mounted more than once; only the mounts whose objects move are of interest.
        mounts = [mount for _, mount in rendered if mount in file.mounts] or file.mounts
        scopes = [mount.values_at for mount in mounts]
        if file.kind != "template":  # evaluated by whichever chart passes it to `tpl`
            if own_path := site.call.source.value_path:
                found.update((scope + own_path, 1) for scope in scopes)
            scopes = [mount.values_at for _, mount in rendered] or scopes
        nearby = _NearbyValues(templates, scopes, found)
        for route in value_flow.routes(site, assessment.renderer.instrumented.call_index):
            for place in route.outwards():
                nearby.around(place, 0)
                nearby.onwards(place, 1)
    for file, mount in rendered:
        _NearbyValues(templates, [mount.values_at], found).whether_rendered(file)
    for mount in dict.fromkeys(mount for _, mount in rendered):
        for path in _named_alike(culprit, mount):
            found.setdefault(mount.values_at + path, _FARTHEST + 1)
    return found


def templates_of(culprit: Culprit, templates: TemplateSet) -> list[tuple[File, Mount]]:
    """The templates of the objects that move."""
    sources = dict.fromkeys(difference.resource.source for difference in culprit.differences.values())
    return [template for source in sources if (template := templates.template(source))]


def _named_alike(culprit: Culprit, mount: Mount) -> Iterator[ValuePath]:
    """For a chart that computes a value's name: those in values.yaml, commented out or not, named like the field."""
    keys = {"".join(name_words(spot.pointer.rpartition("/")[2])) for spot in culprit.differences}
    return (path for path in documented_values(mount.chart) if len(path) <= 2 and "".join(name_words(path[-1])) in keys)


def in_template(helm_name: str, templates: TemplateSet) -> Influences:
    """Every value that a template names, itself or in the helpers that it includes."""
    found: Influences = {}
    if template := templates.template(helm_name):
        file, mount = template
        nearby = _NearbyValues(templates, [mount.values_at], found)
        for step in file.sources[0].steps:
            nearby.around(TemplatePlace(file.sources[0], step), 0)
    return found


def after_landmark(helm_name: str, landmark: str, templates: TemplateSet) -> Influences:
    """The values that a template names right after a word of its text, such as a key or a volume's name."""
    found: Influences = {}
    if landmark and (template := templates.template(helm_name)):
        file, mount = template
        source, nearby = file.sources[0], _NearbyValues(templates, [mount.values_at], found)
        for word in re.finditer(rf"(?<![\w.-]){re.escape(landmark)}(?![\w.-])", source.text):
            later = [step for step in source.steps if step.start > word.start()]
            for distance, step in enumerate(later[:_STEPS_AFTER_A_LANDMARK]):
                nearby.around(TemplatePlace(source, step), distance)
    return found


def settable(influences: Influences, templates: TemplateSet) -> Influences:
    """Those that can take a scalar, going by the values in force and by what else the templates read."""

    def can_be_set(path: SettingPath) -> bool:
        above = (value_in(templates.settings, path[:depth]) for depth in range(1, len(path)))
        if not all(parent is None or isinstance(parent, Mapping | list) for parent in above):
            return False
        has_children = any(other[:-1] == path for other in influences)
        return not has_children or isinstance(value_in(templates.settings, path), str)

    found = {path: distance for path, distance in influences.items() if can_be_set(path)}
    for path, distance in influences.items():  # a map such as `existingSecret: {name: ""}`, tested whole
        if value_in(templates.settings, (*path, "name"), ...) in ("", None):
            found.setdefault((*path, "name"), distance)
    return found


def is_refusal(failure: str) -> bool:
    """Helm stopped at the chart's own `required` or `fail`. It says so only in words."""
    return "execution error" in failure


def named_by(reason: str, templates: TemplateSet, beside: ValuePath = ()) -> Influences:
    """The values that a failure's message names, in full or as keys of `beside`, and those around its line."""
    found: Influences = {}
    places = ((templates.template(name), int(line)) for name, line in FAILED_AT.findall(reason))
    failed = [(*template, line) for template, line in places if template][:1]
    scopes = [mount.values_at for _, mount, _ in failed]
    for word in _DOTTED.findall(FAILED_AT.sub("", reason)):
        path = tuple(word.removeprefix("Values.").split("."))
        is_spelt_out = word.startswith("Values.")
        near = [beside] if beside and not is_spelt_out else []
        for full in (templates.full_path(scope, path) for scope in (*near, *scopes, ())):
            known = values.dig(templates.settings, *full, default=...) is not ...
            if known or is_spelt_out or (path[1:] and values.dig(templates.settings, *full[:-1])):
                found.setdefault(full, 0)
                break
    for file, mount, line in failed:
        source = file.sources[0]
        for step in source.steps:
            (first, _), (last, _) = source.position(step.start), source.position(step.end)
            if first <= line <= last:
                _NearbyValues(templates, [mount.values_at], found).around(TemplatePlace(source, step), 1)
    return found


class _NearbyValues:
    """Walks outwards from a step, and adds the values that it meets to `found`."""

    def __init__(self, templates: TemplateSet, scopes: Iterable[ValuePath], found: Influences) -> None:
        self._templates, self._scopes, self._found = templates, list(dict.fromkeys(scopes)), found
        self._read: dict[TemplatePlace, int] = {}

    def around(self, place: TemplatePlace, distance: int) -> None:
        """The step, and the conditions that it stands under."""
        self._step(place, distance)
        for test, _ in place.step.conditions():
            self._step(place.at(test), distance + 1)

    def onwards(self, place: TemplatePlace, distance: int) -> None:
        """The steps that use what this one assigns: the call may be only their default."""
        for user in place.users() if distance < _FARTHEST // 2 else ():
            self.around(user, distance)
            self.onwards(user, distance + 1)

    def whether_rendered(self, file: File) -> None:
        source = file.sources[0]
        first_object = source.text.find("kind:")
        for step in source.steps:
            if step.keyword.endswith("if") and step.start < first_object and not step.define:
                self._step(TemplatePlace(source, step), 3)

    def _step(self, place: TemplatePlace, distance: int) -> None:
        if distance > _FARTHEST or self._read.get(place, distance + 1) <= distance:
            return
        self._read[place] = distance
        for path, _, _ in value_flow.mentioned(place):
            self._add(path, distance)
        for operand in place.step.pipeline.operands():
            if operand.kind == "string" and _DOTTED.fullmatch(operand.text):
                self._add(tuple(operand.text.split(".")), distance, only_if_known=True)
        for variable in place.variables_read():
            for assignment in place.assignments(variable):
                self.around(assignment, distance)
        for inner in place.in_helpers(self._templates):
            self._step(inner, distance + 2)

    def _add(self, path: ValuePath, distance: int, *, only_if_known: bool = False) -> None:
        for scope in self._scopes if path and path[0] != value_flow.ANY_KEY else ():
            for full in self._spelt_out((), self._templates.full_path(scope, path)):
                if not only_if_known or value_in(self._templates.settings, full, ...) is not ...:
                    self._found[full] = min(distance, self._found.get(full, distance))

    def _spelt_out(self, known: SettingPath, rest: ValuePath) -> list[SettingPath]:
        """A path through a `range`, once for each key of the map or entry of the list."""
        if not rest:
            return [known]
        key, here = rest[0], value_in(self._templates.settings, known)
        keys: list[str | int] = [key]
        if isinstance(here, list):
            keys = [index for index in range(len(here)) if key in (value_flow.ANY_KEY, str(index))]
        elif key == value_flow.ANY_KEY:
            keys = list(here) if isinstance(here, dict) else []
        return [path for entry in keys[:_MOST_ENTRIES] for path in self._spelt_out((*known, entry), rest[1:])]
