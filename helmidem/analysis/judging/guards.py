"""Why a `lookup` that was meant to keep a value does not."""

import re
from collections.abc import Sequence

from helmidem.analysis.tracing.renderer import Renderer
from helmidem.manifests import workloads
from helmidem.manifests.render import Resource
from helmidem.templates import reads
from helmidem.templates.lookups import Question
from helmidem.templates.reads import Place
from helmidem.templates.sites import Mention, Site
from helmidem.templates.sources import Source


def why_guard_fails(renderer: Renderer, site: Site, moved: Resource, questions: Sequence[Question]) -> str | None:
    """`moved` is an object in which the site's value changes on every upgrade."""
    asked = [question for question in questions if _is_guard(renderer, question, site, moved)]
    if not asked:
        return None
    question = max(asked, key=lambda question: (question.name == moved.name, question.kind == moved.kind))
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


def _is_guard(renderer: Renderer, question: Question, site: Site, moved: Resource) -> bool:
    """It asks for the object that moves, or its result and the site's meet. Any other lookup feeds something else."""
    guard = renderer.sites[question.site]
    if _scope(guard.call) == _scope(site.call) and guard.via == site.via:
        drawn = site.call
    elif not guard.via and guard.call.source is site.entry.source:
        drawn = site.entry
    else:
        return False
    if (question.kind, question.name) == (moved.kind, moved.name):
        return True
    if question.found:
        return False
    looked_up = {reader.step for reader in _readers(Place(guard.call.source, guard.call.step))}
    return any(
        reader.step in looked_up or any(test in looked_up for test, _ in reader.step.conditions())
        for reader in _readers(Place(drawn.source, drawn.step))
    )


def _scope(call: Mention) -> tuple[Source, str | None]:
    return call.source, call.step.define


def _readers(place: Place) -> list[Place]:
    """The step itself, and the later ones that its result flows into."""
    variables, readers = set(place.step.pipeline.variables), [place]
    for later in place.neighbours():
        named = variables & set(re.findall(r"\$\w+", later.step.body))
        in_its_block = place.step.keyword == "with" and later.step.parent is place.step
        if later.step.start > place.step.start and (named or in_its_block):
            readers.append(later)
            variables.update(later.step.pipeline.variables)
    return readers


def _misread(renderer: Renderer, guard: Site, moved: Resource) -> str:
    place = reads.routes(guard, renderer.instrumented.call_index)[0]
    readers = _readers(place)
    if place.step.pipeline.variables and len(readers) == 1:
        return "its result is not used"
    keys, text = workloads.secret_keys(moved), " ".join(reader.step.body for reader in readers)
    if keys and not re.search(r"""\.data\b|["`]data["`]""", text):
        if "stringData" in text:
            return "reads stringData, which the API server never returns: it is folded into data, as base64"
        return "reads the key from the object itself, not from its data"
    wanted = set(re.findall(r"\.data\.(\w+)", text))
    for reader in readers:
        for pipeline, index in reader.step.pipeline.walk():
            function, *arguments = pipeline.commands[index]
            if function.text in ("index", "get", "dig", "hasKey"):
                wanted.update(literal for word in arguments for literal in reads.literals(word, reader))
    if absent := sorted(wanted - {*keys, "data", ""}):
        return f"reads the key {absent[0]}, and the chart writes {', '.join(keys)}"
    return "its result is not used for this field"
