"""The values that may bear on a finding, read from the chart around its call."""

import re
from collections.abc import Iterable, Iterator

from helmidem import values
from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.findings import Culprit
from helmidem.analysis.tracing.causes import FAILED_AT
from helmidem.charts.tree import Mount
from helmidem.fixes.key_names import name_words
from helmidem.fixes.settings import value_in
from helmidem.fixes.values_comments import documented_values
from helmidem.model import ValuePath
from helmidem.model.remedy import SettingPath
from helmidem.templates import reads, syntax
from helmidem.templates.reads import Frame, Place
from helmidem.templates.sources import File
from helmidem.templates.template_set import TemplateSet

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
        reader = _Reader(templates, scopes, found)
        for route in reads.routes(site, assessment.renderer.instrumented.call_index):
            for place in route.outwards():
                reader.around(place, 0)
                reader.onwards(place, 1)
    for file, mount in rendered:
        _Reader(templates, [mount.values_at], found).whether_rendered(file)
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


def in_templates_of(culprit: Culprit, templates: TemplateSet) -> Influences:
    """Every value that the moving objects' own templates name."""
    found: Influences = {}
    for file, mount in templates_of(culprit, templates):
        source = file.sources[0]
        paths = (path for step in source.steps for path, _, _ in reads.mentioned(Place(source, step)))
        found.update(
            (templates.full_path(mount.values_at, path), 0) for path in paths if path and reads.ANY_KEY not in path
        )
    return found


def after_landmark(helm_name: str, landmark: str, templates: TemplateSet) -> Influences:
    """The values that a template names right after a word of its text, such as a key or a volume's name."""
    found: Influences = {}
    if landmark and (template := templates.template(helm_name)):
        file, mount = template
        source, reader = file.sources[0], _Reader(templates, [mount.values_at], found)
        for word in re.finditer(rf"(?<![\w.-]){re.escape(landmark)}(?![\w.-])", source.text):
            later = [step for step in source.steps if step.start > word.start()]
            for distance, step in enumerate(later[:_STEPS_AFTER_A_LANDMARK]):
                reader.around(Place(source, step), distance)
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
                _Reader(templates, [mount.values_at], found).around(Place(source, step), 1)
    return found


class _Reader:
    """Walks outwards from a step, and adds the values that it meets to `found`."""

    def __init__(self, templates: TemplateSet, scopes: Iterable[ValuePath], found: Influences) -> None:
        self._templates, self._scopes, self._found = templates, list(dict.fromkeys(scopes)), found
        self._read: dict[Place, int] = {}

    def around(self, place: Place, distance: int) -> None:
        """The step, and the conditions that it stands under."""
        self._step(place, distance)
        for test, _ in place.step.conditions():
            self._step(place.at(test), distance + 1)

    def onwards(self, place: Place, distance: int) -> None:
        """The steps that use what this one assigns: the call may be only their default."""
        for variable in place.step.pipeline.variables if distance < _FARTHEST // 2 else ():
            for later in place.neighbours():
                if later.step.start <= place.step.start or variable == "$_":
                    continue
                if variable in _variables(later):
                    self.around(later, distance)
                    self.onwards(later, distance + 1)
                is_declared_anew = later.step.pipeline.declares and variable in later.step.pipeline.variables
                if is_declared_anew and later.step.parent is place.step.parent:
                    break

    def whether_rendered(self, file: File) -> None:
        source = file.sources[0]
        first_object = source.text.find("kind:")
        for step in source.steps:
            if step.keyword.endswith("if") and step.start < first_object and not step.define:
                self._step(Place(source, step), 3)

    def _step(self, place: Place, distance: int) -> None:
        if distance > _FARTHEST or self._read.get(place, distance + 1) <= distance:
            return
        self._read[place] = distance
        for path, _, _ in reads.mentioned(place):
            self._add(path, distance)
        for operand in place.step.pipeline.operands():
            if operand.kind == "string" and _DOTTED.fullmatch(operand.text):
                self._add(tuple(operand.text.split(".")), distance, only_if_known=True)
        for variable in _variables(place):
            for assignment in place.assignments(variable):
                self.around(assignment, distance)
        for name, argument in syntax.included(place.step):
            if helper := self._templates.helper(name.text):
                for step in helper.steps[1:]:
                    self._step(Place(helper.source, step, Frame(place, argument)), distance + 2)

    def _add(self, path: ValuePath, distance: int, *, only_if_known: bool = False) -> None:
        for scope in self._scopes if path and path[0] != reads.ANY_KEY else ():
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
            keys = [index for index in range(len(here)) if key in (reads.ANY_KEY, str(index))]
        elif key == reads.ANY_KEY:
            keys = list(here) if isinstance(here, dict) else []
        return [path for entry in keys[:_MOST_ENTRIES] for path in self._spelt_out((*known, entry), rest[1:])]


def _variables(place: Place) -> Iterator[str]:
    words = (operand.text for operand in place.step.pipeline.operands() if operand.kind == "word")
    return iter(dict.fromkeys(word.partition(".")[0] for word in words if re.match(r"\$\w", word)))
