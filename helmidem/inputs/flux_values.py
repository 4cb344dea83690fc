"""A HelmRelease's values, in the order in which Flux merges them."""

import copy
import re
from typing import Any

from helmidem import values
from helmidem.errors import HelmidemError, LimitError
from helmidem.inputs.builder import ReleaseBuilder
from helmidem.inputs.documents import UNRESOLVED_TEXT, DeployerObject, YamlNode
from helmidem.inputs.flux_objects import Objects, data_of, made_up_for
from helmidem.model import ValueInput

_STEP = re.compile(r"\[(\d{1,4})\]|((?:\\.|[^.\[\\])+)")


def add_values(document: DeployerObject, objects: Objects, builder: ReleaseBuilder) -> None:
    first = len(builder.values)
    for reference in document.spec["valuesFrom"].items:
        label = f"valuesFrom {reference['kind'].required} {reference['name'].required}"
        try:
            if not _add_reference(reference, document, objects, builder):
                builder.notes.append(f"the optional {label} is not among the files given, and was left out")
        except LimitError:
            raise
        except HelmidemError as error:
            builder.unresolved.append(f"{label}: {error}")
            if reference["targetPath"]:
                builder.values.append(_at_path(reference["targetPath"].text, UNRESOLVED_TEXT, True))
    inline = document.spec["values"]
    builder.values[first:] = _without_overwritten(builder.values[first:], inline.map)
    if inline.map:
        builder.values.append(inline.as_values())


def _add_reference(reference: YamlNode, owner: DeployerObject, objects: Objects, builder: ReleaseBuilder) -> bool:
    """False if it is optional and absent."""
    key, target = reference["valuesKey"].text or "values.yaml", reference["targetPath"].text
    holder = objects.holder(reference, owner)
    entry = data_of(holder).get(key) if holder else None
    if not holder or entry is None:
        if reference["optional"].flag:
            return False
        raise HelmidemError(f"it has no key {key}" if holder else "it is not among the files given")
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
    builder.add_values(given.content or b"", given.argument)
    if holder.kind == "Secret":
        builder.hide(values.given([given]))
    return True


def _at_path(path: str, text: str, literal: bool) -> ValueInput:
    if literal:
        return ValueInput("--set-string", path + "=" + re.sub(r"([\\,\[\]{}])", r"\\\1", text))
    if text.startswith(("'", '"')) and text.endswith(text[0]):
        return ValueInput("--set-string", path + "=" + text.strip("'\""))
    return ValueInput("--set", f"{path}={text}")


def _without_overwritten(references: list[ValueInput], inline: dict[str, Any]) -> list[ValueInput]:
    """Helm puts each `--set` last, and Flux does not. So this plays Flux's merge, and drops those that lose in it.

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
    """As Helm's `--set` does it: in place, but for a list that has to grow."""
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
