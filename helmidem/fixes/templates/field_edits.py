"""Edits that add, drop or move a faulty field in a template. Each is only a guess until it is proven."""

import json
import re
from collections.abc import Iterator

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks.cluster.fault import Add, Drop, DropEntry, Fault, MakeHook, MoveField
from helmidem.checks.cluster.marked_render import TemplateKey
from helmidem.checks.cluster.origins import FieldOrigin
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.support import yamlio
from helmidem.support.text import TextEdit


def edits_for(fault: Fault, origin: FieldOrigin, templates: TemplateSet) -> Iterator[TextEdit]:
    """Guess the edits to the field's template that make the fault's mend, the likeliest first."""
    written, mend = origin.written, fault.mend
    if not written:
        return
    if isinstance(mend, Add) and pointers.resolve(fault.resource.body, fault.pointer) is None:
        yield from _filled(written, mend)
    elif isinstance(mend, Add):
        yield _added(written, mend)
    elif isinstance(mend, MoveField):
        yield from _moved(written, fault.pointer, mend.to)
    elif isinstance(mend, DropEntry):
        yield from _repetition_deleted(written)
    elif isinstance(mend, MakeHook):
        yield from _made_hook(written, mend)
    elif isinstance(mend, Drop) and mend.while_there_is:
        conditions = _conditions_of(mend.while_there_is, origin, templates)
        if conditions:
            every = conditions[0] if len(conditions) == 1 else "and " + " ".join(map(_grouped, conditions))
            yield from _made_conditional(written, f"not {_grouped(every)}")
        elif conditions is not None:
            yield from _deleted(written, fault)
    elif isinstance(mend, Drop) and written.steps() and fault.rule != "unknown-field":
        for test in _tests_from(written):
            yield from _made_conditional(written, test)
    elif isinstance(mend, Drop):
        yield from _deleted(written, fault)


def _lead(written: TemplateKey) -> str:
    return written.source.text[written.line_start : written.start]


def _is_in_braces(written: TemplateKey) -> bool:
    return _lead(written).rstrip().endswith(("{", ","))


def _added(written: TemplateKey, mend: Add) -> TextEdit:
    between = ", " if _is_in_braces(written) else "\n" + " " * len(_lead(written))
    entries = (f"{key}: {_scalar(value)}{between}" for key, value in mend.values.items())
    return TextEdit(written.start, written.start, "".join(entries))


def _filled(written: TemplateKey, mend: Add) -> Iterator[TextEdit]:
    """Put the value in place of a null, or of an action that prints nothing."""
    value, steps = json.dumps(next(iter(mend.values.values()))), written.steps()
    if len(steps) == 1 and not steps[0].keyword:
        end = steps[0].pipeline.commands[-1][-1].end
        yield TextEdit(end, end, f" | default {value} | quote")
    elif not steps and (null := re.compile(r"[^:]*:( *(?:null|~)?)").match(written.source.text, written.key_end)):
        yield TextEdit(*null.span(1), f" {value}")


def _scalar(value: object) -> str:
    return yamlio.dump(value).partition("\n")[0] if isinstance(value, str) and "\n" not in value else json.dumps(value)


def _deleted(written: TemplateKey, fault: Fault) -> Iterator[TextEdit]:
    text = written.source.text
    if _is_in_braces(written):
        if entry := re.compile(r"[^:]*: *(?:\[\]|\{\}|[^,{}\n]*)(, *)?").match(text, written.start):
            start = written.start if entry[1] else len(text[: written.start].rstrip(" ").removesuffix(","))
            yield TextEdit(start, entry.end(), "")
        return
    end = written.block_end
    for pointer in fault.pointers[1:]:
        following = (
            key for key in TemplateKey.find(written.source, pointers.split(pointer)[-1]) if key.line_start == end
        )
        end = next((key.block_end for key in following), end)
    if _lead(written).strip():  # the first key of a list's entry: the next takes its place
        yield TextEdit(written.start, len(text) - len(text[end:].lstrip(" ")), "")
        return
    holder = pointers.resolve(fault.resource.body, fault.pointer.rpartition("/")[0])
    if len(holder) == len(fault.pointers):  # with the line of the map that it leaves empty
        yield TextEdit(text.rfind("\n", 0, written.line_start - 1) + 1, end, "")
    yield TextEdit(written.line_start, end, "")


def _repetition_deleted(written: TemplateKey) -> Iterator[TextEdit]:
    """Delete a list's entry if the same text stands earlier under the same conditions, so that no values miss it."""
    source, lead = written.source, _lead(written)
    entry = re.compile(rf".*\n?(?: {{{len(lead)}}}.*\n?)*").match(source.text, written.line_start)
    if not entry or lead.strip() != "-":
        return
    first = source.text.find(entry[0].rstrip())
    if first < written.line_start and TemplateKey(source, first, first).block_around() is written.block_around():
        yield TextEdit(*entry.span(), "")


def _made_conditional(written: TemplateKey, test: str) -> Iterator[TextEdit]:
    lead, lines = _lead(written), written.source.text[written.line_start : written.block_end]
    if not lead.strip():
        text = f"{lead}{{{{- if {test} }}}}\n{lines.rstrip()}\n{lead}{{{{- end }}}}\n"
        yield TextEdit(written.line_start, written.block_end, text)


def _tests_from(written: TemplateKey) -> Iterator[str]:
    """Guess conditions for the line: that the value which it prints is set, or its own condition either way."""
    for step in written.steps()[:1]:
        if step.keyword == "if":
            yield from (f"not {_grouped(step.body.strip())}", step.body.strip())
        elif not step.keyword:
            words = (word.text for word in step.pipeline.operands() if word.kind == "word")
            yield from [word for word in words if re.fullmatch(r"(\$\w*)?(\.\w+)+|\$\w+", word)][:1]


def _grouped(expression: str) -> str:
    return f"({expression})" if " " in expression else expression


def _conditions_of(other: Resource, origin: FieldOrigin, templates: TemplateSet) -> list[str] | None:
    """List what must hold for the chart to render that object. None if another template could not ask the same."""
    file, mount = templates.template(other.source) or (None, None)
    if not file or mount != origin.mount:
        return None
    source = file.sources[0]
    kinds = [key for key in TemplateKey.find(source, "kind") if other.kind in source.text[key.start : key.block_end]]
    if len(kinds) != 1:
        return None
    block = kinds[0].block_around()
    tests = [*([(block, True)] if block.keyword != "else" else []), *block.conditions()] if block else []
    if any(not test.keyword.endswith("if") or re.search(r"\$\w", test.body) for test, _ in tests):
        return None
    said = [(re.sub(r"(?<![\w$)])\.(?=[A-Z])", "$.", test.body.strip()), holds) for test, holds in tests]
    return [test if holds else f"not {_grouped(test)}" for test, holds in said]


def _moved(written: TemplateKey, pointer: str, to: str) -> Iterator[TextEdit]:
    """Rename the field where it stands, or move it up to a map that holds it."""
    text, steps, target = written.source.text, pointers.split(pointer), pointers.split(to)
    if steps[:-1] == target[:-1]:
        yield TextEdit(written.key_end - len(steps[-1]), written.key_end, target[-1])
    elif steps[: len(target) - 1] == target[:-1] and not _lead(written).strip():
        earlier = [key for key in TemplateKey.find(written.source, steps[len(target) - 1]) if key.start < written.start]
        for sibling in earlier[-1:]:
            if sibling.block_around() is written.block_around() and not _is_in_braces(sibling):
                shift = len(_lead(written)) - len(_lead(sibling))
                lines = re.sub(rf"(?m)^ {{{max(shift, 0)}}}", "", text[written.line_start : written.block_end])
                moved = lines.strip() + "\n" + " " * len(_lead(sibling))
                yield TextEdit(sibling.start, written.block_end, moved + text[sibling.start : written.line_start])


def _made_hook(written: TemplateKey, mend: MakeHook) -> Iterator[TextEdit]:
    before = written.source.text[: written.start]
    for metadata in list(re.finditer(r"(?m)^metadata: *\r?\n((?:[ {#].*\n)*)", before))[-1:]:
        indent = re.search(r"(?m)^ +(?=\w)", metadata[1])
        lead = indent[0] if indent else "  "
        lines = "".join(f"{lead}{lead}{name}: {value}\n" for name, value in mend.annotations.items())
        if own := re.search(rf"(?m)^{lead}annotations: *\r?\n", metadata[1]):
            yield TextEdit(metadata.start(1) + own.end(), metadata.start(1) + own.end(), lines)
        else:
            yield TextEdit(metadata.start(1), metadata.start(1), f"{lead}annotations:\n{lines}")
