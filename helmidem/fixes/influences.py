"""The values that may bear on a finding, read from the chart around its call."""

import re
from collections.abc import Iterable, Iterator

from helmidem import values
from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.findings import Culprit
from helmidem.analysis.tracing.causes import FAILED_AT
from helmidem.charts.tree import Mount
from helmidem.fixes.key_names import name_words as name_words
from helmidem.model import ValuePath
from helmidem.templates import reads, syntax
from helmidem.templates.reads import Frame, Place
from helmidem.templates.sources import File
from helmidem.templates.template_set import TemplateSet

Influences = dict[ValuePath, int]  # each with its distance from the call

_FARTHEST = 6
_MOST_KEYS = 20
_DOTTED = re.compile(r"[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)*")


def influences_on(culprit: Culprit, assessment: Assessment) -> Influences:
    templates = assessment.templates
    if culprit.refusal:
        return named_by(culprit.refusal, templates)
    found: Influences = {}
    rendered = [
        each for difference in culprit.differences.values() if (each := templates.template(difference.resource.source))
    ]
    for site in culprit.sites:
        file = site.entry.source.file
        # An aliased chart is mounted more than once; only the mounts whose objects move are of interest.
        mounts = [mount for _, mount in rendered if mount in file.mounts] or file.mounts
        scopes = [mount.values_at for mount in mounts]
        if file.kind != "template":  # evaluated by whichever chart passes it to `tpl`
            own = [scope + site.call.source.value_path for scope in scopes if site.call.source.value_path]
            found |= dict.fromkeys(own, 1)
            scopes = [mount.values_at for _, mount in rendered] or scopes
        reader = _Reader(templates, scopes, found)
        for route in reads.routes(site, assessment.renderer.instrumented.call_index):
            for place in route.outwards():
                reader.around(place, 0)
                reader.onwards(place, 1)
    for file, mount in dict.fromkeys(rendered):
        _Reader(templates, [mount.values_at], found).whether_rendered(file)
    for mount in dict.fromkeys(mount for _, mount in rendered):
        for path in _named_alike(culprit, mount):
            found.setdefault(mount.values_at + path, _FARTHEST + 1)
    return found


def _named_alike(culprit: Culprit, mount: Mount) -> Iterator[ValuePath]:
    """For a chart that computes a value's name: those in values.yaml, commented out or not, named like the field."""
    keys = {"".join(name_words(spot.pointer.rpartition("/")[2])) for spot in culprit.differences}
    trail: list[tuple[int, str]] = []
    for indent, more, key in re.findall(r"(?m)^( *)(?:# ?( *))?(\w[\w-]*):(?!\S)", mount.chart.text("values.yaml")):
        trail = [*(each for each in trail if each[0] < len(indent + more)), (len(indent + more), key)]
        if "".join(name_words(key)) in keys and len(trail) <= 2:
            yield tuple(key for _, key in trail)


def is_refusal(failure: str) -> bool:
    """Helm stopped at the chart's own `required` or `fail`. It says so only in words."""
    return "execution error" in failure


def in_templates_of(culprit: Culprit, templates: TemplateSet) -> Influences:
    """Every value that the moving objects' own templates name."""
    found: Influences = {}
    for name in sorted({each.resource.source for each in culprit.differences.values()}):
        if template := templates.template(name):
            source, scope = template[0].sources[0], template[1].values_at
            paths = (path for step in source.steps for path, _, _ in reads.mentioned(Place(source, step)))
            found |= {templates.full_path(scope, path): 0 for path in paths if path and reads.ANY_KEY not in path}
    return found


def named_by(reason: str, templates: TemplateSet) -> Influences:
    """The values that a failure's message names, and those around the line that failed."""
    found: Influences = {}
    failed = [(each, int(line)) for name, line in FAILED_AT.findall(reason) if (each := templates.template(name))]
    scopes = [mount.values_at for (_, mount), _ in failed[:1]]
    for word in _DOTTED.findall(FAILED_AT.sub("", reason)):
        path = tuple(word.removeprefix("Values.").split("."))
        for full in (templates.full_path(scope, path) for scope in (*scopes, ())):
            known = values.dig(templates.settings, *full, default=...) is not ...
            if known or word.startswith("Values.") or (path[1:] and values.dig(templates.settings, *full[:-1])):
                found.setdefault(full, 0)
                break
    for (file, mount), line in failed[:1]:
        source = file.sources[0]
        for step in source.steps:
            if source.position(step.start)[0] <= line <= source.position(step.end)[0]:
                _Reader(templates, [mount.values_at], found).around(Place(source, step), 1)
    return found


class _Reader:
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
                if later.step.start > place.step.start and variable != "$_" and variable in _variables(later):
                    self.around(later, distance)
                    self.onwards(later, distance + 1)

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
            for full in self._spelt_out(self._templates.full_path(scope, path)):
                if not only_if_known or values.dig(self._templates.settings, *full, default=...) is not ...:
                    self._found[full] = min(distance, self._found.get(full, distance))

    def _spelt_out(self, path: ValuePath) -> list[ValuePath]:
        """A path through a `range` over a map, once for each of the map's keys."""
        if reads.ANY_KEY not in path:
            return [path]
        at = path.index(reads.ANY_KEY)
        entries = values.dig(self._templates.settings, *path[:at])
        keys = [key for key in entries if key != reads.ANY_KEY] if isinstance(entries, dict) else []
        return [each for key in keys[:_MOST_KEYS] for each in self._spelt_out((*path[:at], key, *path[at + 1 :]))]


def _variables(place: Place) -> Iterator[str]:
    words = (operand.text for operand in place.step.pipeline.operands() if operand.kind == "word")
    return iter(dict.fromkeys(word.partition(".")[0] for word in words if re.match(r"\$\w", word)))
