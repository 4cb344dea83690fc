"""A call as a report names it: its place, the line that led to it, and where an annotation belongs."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.templates import syntax
from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.sources import File, Source
from helmidem.chart.templates.syntax import Operand, Step
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.model.findings import Cause, Location

_LONGEST_EXCERPT = 200
FAILED_AT = re.compile(r"([^\s(\"]+/templates/[^:\n]+):(\d+)")


class Located(NamedTuple):
    """A cause, with what else a finding takes from its place."""

    cause: Cause
    anchor: Location | None
    identity: tuple[object, ...]  # what stays the same when lines move
    entry: Mention  # the part of it that stands in an object's own template


def locate(templates: TemplateSet, call: Mention, via: Mention | None) -> Located:
    line, column = call.source.position(call.operand.start)
    shown = call.source.file.shown
    led_by = via and via.source.location(via.operand.start)
    cause = Cause(shown, line, column, call.name, led_by)
    excerpt = _excerpt(call.source.file, line, column)
    cause = cause._replace(excerpt=excerpt[cause.excerpt_start : cause.excerpt_start + _LONGEST_EXCERPT])
    anchor = anchor_in(templates, (via or call).source.file, led_by.line if led_by else line)
    return Located(cause, anchor, (*_identity(call), *(_identity(via) if via else ())), via or call)


def locate_site(templates: TemplateSet, site: Site, rendered_by: str) -> Located:
    """The place of a site's call, as a finding shows it.

    `rendered_by` is the source of an object that the site moves.
    """
    return locate(templates, site.call, site.via or _tpl_leading_to(templates, site.call.source, rendered_by))


def anchor_in(templates: TemplateSet, file: File, line: int) -> Location | None:
    release = templates.release
    if file.input_index is not None and not file.is_flag:
        return Location(file.shown, line)
    if file.input_index is not None or not (release.path and Path(release.path).is_dir()):
        return release.origin and Location(release.origin.file, release.origin.line)
    place = file.mounts[0].entry or Location(file.shown, line)
    if ".tgz/" in place.file:
        place = Location("Chart.yaml", 1)
    return Location(os.path.normpath(Path(release.path, place.file)), place.line)


def _identity(mention: Mention) -> tuple[object, ...]:
    source, step = mention.source, mention.step
    if source.file.kind == "values" or source.file.input_index is not None:  # its text may hold a secret
        return (
            source.file.name,
            source.value_path,
            mention.name,
            source.text.count(mention.name, 0, mention.operand.start),
        )
    words = step.body.split()
    twins = sum(
        other.start < step.start and other.define == step.define and other.body.split() == words
        for other in source.steps
    )
    return (
        source.file.name,
        step.define,
        words,
        twins,
        source.text.count(mention.name, step.start, mention.operand.start),
    )


def _excerpt(file: File, line: int, column: int) -> str:
    text = file.text.split("\n", line)[line - 1].rstrip()
    if file.kind != "values" and file.input_index is None:
        return text
    # Among values, only the action is shown, without its strings.
    start, end = text.rfind("{{", 0, column), text.find("}}", column)
    if start < 0 or end < 0:
        return ""
    action = re.sub(r"""(["'`]).*\1""", lambda quoted: f'"{"." * (len(quoted[0]) - 2)}"', text[start : end + 2])
    return " " * start + action


def _tpl_leading_to(templates: TemplateSet, source: Source, rendered_by: str) -> Mention | None:
    """For a call in a value or a file: the step of the object's template that most plainly names it."""
    if source.file.kind == "template" or not (found := templates.template(rendered_by)):
        return None
    template = found[0].sources[0]
    names = source.value_path or (source.file.path or "",)

    def plainness(step: Step) -> tuple[int, bool]:
        nearby = " ".join([step.body, *(test.body for test, _ in step.conditions())])
        return sum(name in nearby for name in names), "tpl" in step.body

    steps = [step for step in template.steps if re.search(r"\b(tpl|include|template)\b", step.body)]
    step = max(steps, key=plainness, default=None)
    if step is None or not any(plainness(step)):
        return None
    return Mention(template, step, next(step.pipeline.operands()), "tpl")


def locate_refusal(templates: TemplateSet, reason: str) -> Located | None:
    """The `fail` or `required` behind an error of Helm's.

    Helm names the line of the outermost template. The `fail` may be in a helper that the line includes.
    """
    for name, line in FAILED_AT.findall(reason):
        if found := templates.template(name):
            source = found[0].sources[0]
            spans = ((step, source.position(step.start)[0], source.position(step.end)[0]) for step in source.steps)
            steps = [step for step, first, last in spans if first <= int(line) <= last and step.body.strip()]
            if direct := next((call for step in steps if (call := _refusing(source, step))), None):
                return locate(templates, direct, None)
            for step in steps:
                for operand, _ in syntax.included(step):
                    if inner := _refusing_helper(templates, operand.text, reason):
                        return locate(templates, inner, Mention(source, step, operand, operand.text))
            if steps:
                word = next(steps[0].pipeline.operands())
                return locate(templates, Mention(source, steps[0], word, word.text), None)
    return None


def _refusing(source: Source, step: Step) -> Mention | None:
    words: list[Operand] = [word for word in step.pipeline.operands() if word.kind == "word"]
    return next((Mention(source, step, word, word.text) for word in words if word.text in ("fail", "required")), None)


def _refusing_helper(templates: TemplateSet, name: str, reason: str) -> Mention | None:
    """Of the `fail`s that this helper can reach, the one whose own words are most like the message."""
    wanted = _words(reason)
    likeness: dict[Mention, int] = {}
    for helper in templates.helpers_reached([name]):
        for index, step in enumerate(helper.steps):
            if call := _refusing(helper.source, step):
                # A message in a variable was put together in the steps just before.
                building = helper.steps[max(0, index - 6) : index + 1] if "$" in step.body else [step]
                likeness[call] = len(wanted & _words(" ".join(near.body for near in building)))
    return max(likeness, key=likeness.__getitem__, default=None)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z]{3,}", text))


def anchor_of_source(templates: TemplateSet, source: str) -> Location | None:
    """The top of the template that renders an object, for a finding that has no line of its own."""
    found = templates.template(source)
    return anchor_in(templates, found[0], 1) if found else None
