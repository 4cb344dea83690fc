"""Why a `lookup` that was meant to keep a value does not."""

import re
from collections.abc import Sequence

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.lookups import Question
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.value_flow import TemplatePlace
from helmidem.checks.render.tracing.renderer import Renderer
from helmidem.manifests import secrets
from helmidem.manifests.render import Resource


def why_lookup_fails(renderer: Renderer, site: Site, moved: Resource, questions: Sequence[Question]) -> str | None:
    """Why a `lookup` does not keep the site's value, if one was meant to.

    `moved` is an object in which the site's value changes on every upgrade.
    """
    asked = [question for question in questions if _is_meant_to_keep(renderer, question, site, moved)]
    if not asked:
        return None
    question = max(asked, key=lambda question: (question.name == moved.name, question.kind == moved.kind))
    lookup = renderer.sites[question.site]
    where = lookup.call.source.location(lookup.call.operand.start)
    subject, namespace = f"the lookup at {where.file}:{where.line}", moved.namespace or renderer.release.namespace
    if question.found:
        return f"{subject} finds {question.kind}/{question.name}, but {_misread(renderer, lookup, moved)}"
    if (question.kind, question.name) != (moved.kind, moved.name):
        return f"{subject} asks for {question.kind}/{question.name}, but the chart creates {moved.label}"
    if question.group != (moved.group or "."):
        return f"{subject} has the wrong apiVersion: {moved.label} is {moved.body.get('apiVersion')}"
    if question.namespace != namespace:
        return f'{subject} asks in the namespace "{question.namespace}", but {moved.label} is in "{namespace}"'
    return f"{subject} finds nothing, because {moved.label} is a hook that does not stay in the cluster"


def _is_meant_to_keep(renderer: Renderer, question: Question, site: Site, moved: Resource) -> bool:
    """Whether the lookup asks for the object that changes, or its result meets that of the site."""
    lookup = renderer.sites[question.site]
    if _scope(lookup.call) == _scope(site.call) and lookup.via == site.via:
        drawn = site.call
    elif not lookup.via and lookup.call.source is site.entry.source:
        drawn = site.entry
    else:
        return False
    if (question.kind, question.name) == (moved.kind, moved.name):
        return True
    if question.found:
        return False
    looked_up = {reader.step for reader in TemplatePlace(lookup.call.source, lookup.call.step).downstream()}
    return any(
        reader.step in looked_up or any(test in looked_up for test, _ in reader.step.conditions())
        for reader in TemplatePlace(drawn.source, drawn.step).downstream()
    )


def _scope(call: Mention) -> tuple[Source, str | None]:
    return call.source, call.step.define


def _misread(renderer: Renderer, lookup: Site, moved: Resource) -> str:
    place = value_flow.routes(lookup, renderer.instrumented.call_index)[0]
    readers = place.downstream()
    if place.step.pipeline.variables and len(readers) == 1:
        return "its result is not used"
    keys, text = secrets.entries(moved), " ".join(reader.step.body for reader in readers)
    if keys and not re.search(r"""\.data\b|["`]data["`]""", text):
        if "stringData" in text:
            return "reads stringData, which the API server never returns: it is folded into data, as base64"
        return "reads the key from the object itself, not from its data"
    wanted = set(re.findall(r"\.data\.(\w+)", text))
    for reader in readers:
        for pipeline, index in reader.step.pipeline.walk():
            function, *arguments = pipeline.commands[index]
            if function.text in ("index", "get", "dig", "hasKey"):
                wanted.update(literal for word in arguments for literal in value_flow.literals(word, reader))
    if absent := sorted(wanted - {*keys, "data", ""}):
        return f"reads the key {absent[0]}, and the chart writes {', '.join(keys)}"
    return "its result is not used for this field"
