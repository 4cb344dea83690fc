"""Reads a HelmRelease's values, in the order in which Flux merges them."""

import copy
import re
from typing import Any

from helmidem.inputs.files.documents import UNRESOLVED_TEXT, DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.references import ObjectsByName, absent_note, data_of, made_up_for
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.values.first_document import first_document
from helmidem.model.gap import Gap
from helmidem.model.release import ValueInput
from helmidem.support import values
from helmidem.support.errors import HelmidemError, LimitError

_STEP = re.compile(r"\[(\d{1,4})\]|((?:\\.|[^.\[\\])+)")


def add_values(document: DeployerObject, objects: ObjectsByName, builder: ReleaseBuilder) -> None:
    first = len(builder.values)
    for reference in document.spec["valuesFrom"].items:
        label = f"valuesFrom {reference['kind'].required} {reference['name'].required}"
        try:
            if not _add_reference(reference, document, objects, builder):
                builder.notes.append(absent_note(label) + _why_absent(reference, objects))
        except LimitError:
            raise
        except HelmidemError as error:
            builder.unresolved.append(Gap("unread-values", label, str(error)))
            if reference["targetPath"]:
                builder.values.append(_at_path(reference["targetPath"].text, UNRESOLVED_TEXT, True))
    inline = document.spec["values"]
    builder.values[first:] = _without_overwritten(builder.values[first:], inline.map)
    if inline.map:
        builder.values.append(inline.as_values())


def _add_reference(reference: YamlNode, owner: DeployerObject, objects: ObjectsByName, builder: ReleaseBuilder) -> bool:
    """Add the values of one entry of `valuesFrom`. Return False if it is optional and absent."""
    key, target = reference["valuesKey"].text or "values.yaml", reference["targetPath"].text
    holder = objects.holder(reference, owner)
    entry = data_of(holder).get(key) if holder else None
    if not holder or entry is None:
        if reference["optional"].flag:
            return False
        absent = f"it is not among the files given{_why_absent(reference, objects)}"
        raise HelmidemError(f"it has no key {key}" if holder else absent)
    builder.uses(holder)
    if entry.value is None:
        if not target:
            state = "reads a secret store" if holder.kind == "ExternalSecret" else "is encrypted"
            raise HelmidemError(f"{entry.file} {state}, so the names of the values in {key} are unknown")
        text, note = made_up_for(key, holder)
        builder.notes.append(note)
        builder.values.append(_at_path(target, text, True))
        return True
    if holder.kind == "Secret":
        builder.secrets.append(entry.text)
    if target:
        builder.values.append(_at_path(target, entry.text, reference["literal"].flag))
        return True
    given = entry.as_values()
    builder.add_values(first_document(given.content or b""), given.argument)
    if holder.kind == "Secret":
        builder.hide(values.given([given]))
    return True


def _why_absent(reference: YamlNode, objects: ObjectsByName) -> str:
    name = objects.hashed_name(reference)
    return f"; kustomize names it {name}, so give it a nameReference or disableNameSuffixHash" if name else ""


def _at_path(path: str, text: str, literal: bool) -> ValueInput:
    if literal:
        return ValueInput("--set-string", path + "=" + re.sub(r"([\\,\[\]{}])", r"\\\1", text))
    if text.startswith(("'", '"')) and text.endswith(text[0]):
        return ValueInput("--set-string", path + "=" + text.strip("'\""))
    return ValueInput("--set", f"{path}={text}")


def _without_overwritten(references: list[ValueInput], inline: dict[str, Any]) -> list[ValueInput]:
    """Drop the `targetPath` settings that lose in Flux's merge, since Helm would put them last.

    Flux merges the inline values before each `targetPath` and again at the end, and copies a map only where two meet.
    A `targetPath` that writes into a map of the inline values thus changes those too.
    """
    if all(given.flag == "--values" for given in references):
        return references
    inline = copy.deepcopy(inline)
    merged: dict[str, Any] = {}
    for given in references:
        if given.flag == "--values":
            merged = values.merge(merged, values.from_file(given.content or b"", given.argument))
        else:
            merged = values.merge(merged, inline)
            _put(merged, _steps(given), given)
    merged = values.merge(merged, inline)
    return [given for given in references if given.flag == "--values" or _get(merged, _steps(given)) is given]


def _steps(setting: ValueInput) -> list[str | int]:
    path = setting.argument.partition("=")[0]
    return [int(index) if index else key.replace("\\", "") for index, key in _STEP.findall(path)]


def _put(tree: Any, steps: list[str | int], value: object) -> Any:
    """Set a value as Helm's `--set` does: in place, except in a list that has to grow."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(step, int):
        tree = tree if isinstance(tree, list) else []
        if step >= len(tree):
            tree = [*tree, *(None for _ in range(len(tree), step + 1))]
        tree[step] = _put(tree[step], rest, value)
    else:
        tree = tree if isinstance(tree, dict) else {}
        tree[step] = _put(tree.get(step), rest, value)
    return tree


def _get(tree: Any, steps: list[str | int]) -> Any:
    try:
        for step in steps:
            tree = tree[step]
    except (LookupError, TypeError):
        return None
    return tree
