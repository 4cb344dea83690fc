"""Reads a helmfile release's values as helmfile hands them to Helm, and finds where they are edited."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from helmidem.inputs.files import paths
from helmidem.inputs.files.yaml_node import YamlNode, parts_of
from helmidem.inputs.helmfile.program import ValuesFile, rendered_files
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.reading.context import Context
from helmidem.inputs.values.changing import by_dotted_path, changed_between
from helmidem.inputs.values.flags import set_file
from helmidem.model.gap import Gap
from helmidem.model.release import ValueInput, ValuesTarget
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.support.redact import redact

_SET_FLAGS = {"set": "--set", "setString": "--set-string"}


class StateValues:
    """The values files of the releases in one state, as one run of helmfile gives them."""

    def __init__(self, state: YamlNode, entries: Sequence[YamlNode], context: Context) -> None:
        self._state, self._entries, self._context = state, entries, context

    def of(self, entry: YamlNode, builder: ReleaseBuilder) -> list[bytes]:
        wanted = self._left_to_helmfile(entry)
        try:
            rendered = (self._all_rendered or self._render(wanted)) if wanted else {}
        except ProgramError as error:
            known = values.secret_texts([self._state["renderedvalues"].value, entry["values"].value])
            raise HelmidemError(redact(str(error), builder.release(), known)) from None
        layers = []
        for item in entry["values"].items:
            if (file := _file_of(item, entry)) and file.is_file():
                builder.read_from.append(file)
            if not isinstance(item.value, str):
                layers.append(yamlio.dump(item.map).encode(errors="replace"))
            elif file and _is_plain(file, self._context):
                layers.append(self._context.session.boundary.read(file, "values file"))
            else:
                layers.append(rendered[_values_file(item, entry)])
        return layers

    @cached_property
    def _all_rendered(self) -> dict[ValuesFile, bytes]:
        """Render the values files of all releases at once.

        If one fails this is empty, and each release asks for its own.
        """
        try:
            return self._render([file for entry in self._entries for file in self._left_to_helmfile(entry)])
        except ProgramError:
            return {}

    def _render(self, files: Sequence[ValuesFile]) -> dict[ValuesFile, bytes]:
        return rendered_files(self._state, files, self._context.session)

    def _left_to_helmfile(self, entry: YamlNode) -> list[ValuesFile]:
        named = [item for item in entry["values"].items if isinstance(item.value, str)]
        return [_values_file(item, entry) for item in named if not _is_plain(_file_of(item, entry), self._context)]


def add_values(runs: Sequence[tuple[YamlNode, StateValues]], builder: ReleaseBuilder) -> None:
    """Add a release's values. `runs` has the release as each run of helmfile built it."""
    (entry, first), *others = runs
    name = f"{entry.file} (values of {entry['name'].text})"  # findings' ids hold it
    layers = first.of(entry, builder)
    for layer in layers:
        builder.add_values(layer, name)
    for secret in entry["secrets"].items:
        file = _file_of(secret, entry)
        if file and file.is_file() and b"sops" in builder.context.file_cache.read(file):
            builder.add_values_file(file)
        else:
            is_missing = file and not file.exists()
            reason = f"its secrets file {file} does not exist" if is_missing else "its secrets are encrypted"
            builder.unresolved.append(Gap("not-applied", "secrets", reason))
    builder.values += _flags(entry, builder)
    later = [_settings(repeated, run.of(repeated, builder), name) for repeated, run in others]
    builder.set(
        moving_values=changed_between([_settings(entry, layers, name), *later]), values_target=_target(entry, builder)
    )


def _file_of(item: YamlNode, entry: YamlNode) -> Path | None:
    """Return the file that an entry of `values` names, or None for inline values and for a URL."""
    if not isinstance(item.value, str) or "://" in item.text:
        return None
    return paths.normal(entry.file.parent / (entry["valuesPathPrefix"].text + item.text))


def _values_file(item: YamlNode, entry: YamlNode) -> ValuesFile:
    file = _file_of(item, entry)
    return ValuesFile(entry, str(file.absolute()) if file else item.text)


def _is_plain(file: Path | None, context: Context) -> bool:
    """Tell whether helmfile hands it to Helm as it is."""
    return bool(file and file.is_file() and file.suffix != ".gotmpl" and b"ref+" not in context.file_cache.read(file))


def _flags(entry: YamlNode, builder: ReleaseBuilder) -> Iterator[ValueInput]:
    for key, flag in _SET_FLAGS.items():
        for setting in entry[key].items:
            path = _escaped(setting["name"].required)
            if setting["value"].text:
                yield ValueInput(flag, f"{path}={_escaped(setting['value'].text)}")
            elif setting["file"]:
                builder.read_from.append(file := entry.file.parent / setting["file"].text)
                yield set_file(path, file, builder.context.session.boundary)
            elif items := setting["values"].items:
                texts = [str(item.value) if isinstance(item.value, float) else item.text for item in items]
                yield ValueInput(flag, f"{path}={{{','.join(map(_escaped, texts))}}}")


def _escaped(text: str) -> str:
    return re.sub(r"([{},])", r"\\\1", text)


def _settings(entry: YamlNode, layers: list[bytes], name: str) -> dict[str, Any]:
    tree = values.merge(*(values.from_file(layer, name) for layer in layers))
    flags = {setting["name"].text: setting.value for key in _SET_FLAGS for setting in entry[key].items}
    return by_dotted_path(tree) | flags


def _target(entry: YamlNode, builder: ReleaseBuilder) -> ValuesTarget:
    """Choose where a fix goes: into the last layer of values, if that is plain YAML."""
    layers, written = entry["values"].items, _as_written(entry, builder)
    if layers and isinstance(layers[-1].value, str):
        file = _file_of(layers[-1], entry)
        if file and _is_plain(file, builder.context):
            return builder.target_file(file)
    elif written and (written["values"].value or []) == (entry["values"].value or []):
        index = max(len(layers) - 1, 0)
        return ValuesTarget(str(entry.file), written.line, (*written.keys, "values", index))
    refusal = f"its last values are not plain YAML; add the fix as the last entry of `values` for {entry['name'].text}"
    return ValuesTarget(str(entry.file), builder.origin.line, refusal=refusal)


def _as_written(entry: YamlNode, builder: ReleaseBuilder) -> YamlNode | None:
    """Return the release in its helmfile, unless that is a template or the release cannot be told from another."""
    if entry.file.suffix == ".gotmpl":
        return None
    try:
        documents = parts_of(builder.context.file_cache.read(entry.file), entry.file)
        listed = [release for document in documents for release in document["releases"].items]
        same = [release for release in listed if release["name"].value == entry["name"].value]
    except HelmidemError:
        return None
    if len(same) > 1:
        same = [release for release in same if release["namespace"].value == entry["namespace"].value]
    return same[0] if len(same) == 1 else None
