"""Why a `lookup` that was meant to keep a value does not."""

import re
from collections.abc import Sequence

from helmidem.analysis.tracing.renderer import Renderer
from helmidem.manifests import workloads
from helmidem.manifests.render import Resource
from helmidem.templates import reads
from helmidem.templates.lookups import Question
from helmidem.templates.sites import Site


def why_guard_fails(renderer: Renderer, site: Site, moved: Resource, questions: Sequence[Question]) -> str | None:
    """`moved` is an object in which the site's value changes on every upgrade."""
    asked = [
        question
        for question in questions
        if _is_beside(renderer.sites[question.site], site) and (question.name == moved.name or not question.found)
    ]
    if not asked:
        return None
    question = max(asked, key=lambda each: (each.name == moved.name, each.kind == moved.kind))
    guard = renderer.sites[question.site]
    where = guard.call.source.location(guard.call.operand.start)
    lookup, namespace = f"the lookup at {where.file}:{where.line}", moved.namespace or renderer.release.namespace
    if question.found:
        return f"{lookup} finds {question.kind}/{question.name}, but {_misread(renderer, guard, moved)}"
    if (question.kind, question.name) != (moved.kind, moved.name):
        return f"{lookup} asks for {question.kind}/{question.name}, but the chart creates {moved.label}"
    if question.group != (moved.group or "."):
        return f"{lookup} has the wrong apiVersion: {moved.label} is {moved.body.get('apiVersion')}"
    if question.namespace != namespace:
        return f'{lookup} asks in the namespace "{question.namespace}", but {moved.label} is in "{namespace}"'
    return f"{lookup} finds nothing, because {moved.label} is a hook that does not stay in the cluster"


def _is_beside(guard: Site, site: Site) -> bool:
    same_scope = (guard.call.source, guard.call.step.define) == (site.call.source, site.call.step.define)
    return (same_scope and guard.via == site.via) or (not guard.via and guard.call.source is site.entry.source)


def _misread(renderer: Renderer, guard: Site, moved: Resource) -> str:
    place = reads.routes(guard, renderer.instrumented.call_index)[0]
    variables, readers = set(place.step.pipeline.variables), [place]
    for each in place.neighbours():
        named = variables & set(re.findall(r"\$\w+", each.step.body))
        in_its_block = place.step.keyword == "with" and each.step.parent is place.step
        if each.step.start > place.step.start and (named or in_its_block):
            readers.append(each)
            variables.update(each.step.pipeline.variables)
    if variables and len(readers) == 1:
        return "its result is not used"
    keys, text = workloads.secret_keys(moved), " ".join(each.step.body for each in readers)
    if keys and not re.search(r"""\.data\b|["`]data["`]""", text):
        if "stringData" in text:
            return "reads stringData, which the API server never returns: it is folded into data, as base64"
        return "reads the key from the object itself, not from its data"
    wanted = set(re.findall(r"\.data\.(\w+)", text))
    for each in readers:
        for pipeline, index in each.step.pipeline.walk():
            if (command := pipeline.commands[index])[0].text in ("index", "get", "dig", "hasKey"):
                wanted.update(literal for word in command[1:] for literal in reads.literals(word, each))
    if absent := sorted(wanted - {*keys, "data", ""}):
        return f"reads the key {absent[0]}, and the chart writes {', '.join(keys)}"
    return "its result is not used for this field"
