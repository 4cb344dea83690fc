"""A helmfile release's values, as helmfile hands them to Helm, and the place where they are edited."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from helmidem import values, yamlio
from helmidem.errors import HelmidemError, ProgramError
from helmidem.inputs import paths
from helmidem.inputs.builder import ReleaseBuilder
from helmidem.inputs.flags import set_file
from helmidem.inputs.helmfile import program
from helmidem.inputs.moving_values import by_dotted_path, moved_between
from helmidem.inputs.yaml_node import YamlNode, parts_of
from helmidem.model import ValueInput
from helmidem.model.release import ValuesTarget
from helmidem.redact import redact

_SET_FLAGS = {"set": "--set", "setString": "--set-string"}


class Built(NamedTuple):
    """A release and the state that holds it, from one run of helmfile."""

    entry: YamlNode
    state: YamlNode


def add_values(first: Built, second: Built, builder: ReleaseBuilder) -> None:
    entry = first.entry
    name = f"{entry.file} (values of {entry['name'].text})"  # findings' ids hold it
    layers = _layers(first, builder)
    for layer in layers:
        builder.add_values(layer, name)
    for secret in entry["secrets"].items:
        file = _file_of(secret, entry)
        if file and file.is_file() and b"sops" in builder.context.shelf.glance(file):
            builder.add_values_file(file)
        else:
            builder.unresolved.append("its secrets are encrypted")
    builder.values += _flags(entry, builder)
    runs = [_settings(entry, layers, name), _settings(second.entry, _layers(second, builder), name)]
    builder.set(moving_values=moved_between(runs), values_target=_target(entry, builder))


def _file_of(item: YamlNode, entry: YamlNode) -> Path | None:
    """None for inline values and for a URL."""
    if not isinstance(item.value, str) or "://" in item.text:
        return None
    return paths.normal(entry.file.parent / (entry["valuesPathPrefix"].text + item.text))


def _plain_content(item: YamlNode, entry: YamlNode, builder: ReleaseBuilder) -> bytes | None:
    """The layer, unless it takes helmfile to render it, find it or look something up in it."""
    if not isinstance(item.value, str):
        return yamlio.dump(item.map).encode(errors="replace")
    file = _file_of(item, entry)
    if not (file and file.is_file()):
        return None
    builder.read_from.append(file)
    content = builder.context.session.boundary.read(file, "values file")
    return None if file.suffix == ".gotmpl" or b"ref+" in content else content


def _layers(built: Built, builder: ReleaseBuilder) -> list[bytes]:
    entry, items = built.entry, built.entry["values"].items
    plain = [_plain_content(item, entry, builder) for item in items]
    left = [item for item, content in zip(items, plain, strict=True) if content is None]
    names = [str(file.absolute()) if (file := _file_of(item, entry)) else item.text for item in left]
    local = builder.release().path
    chart = str(Path(local).absolute()) if local else entry["chart"].text
    try:
        rendered = program.rendered_files(entry, built.state, chart, names, builder.context.session) if names else []
    except ProgramError as error:
        known = values.secret_texts([built.state["renderedvalues"].value, entry["values"].value])
        raise HelmidemError(redact(str(error), builder.release(), known)) from None
    return [rendered.pop(0) if content is None else content for content in plain]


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
    """The last layer of values, if it is plain YAML."""
    layers, written = entry["values"].items, _as_written(entry, builder)
    if layers and isinstance(layers[-1].value, str):
        file = _file_of(layers[-1], entry)
        content = _plain_content(layers[-1], entry, builder)
        if file and content is not None and "sops" not in values.from_file(content, str(file)):
            return ValuesTarget(str(file))
    elif written and written["values"].value == entry["values"].value:
        index = max(len(layers) - 1, 0)
        return ValuesTarget(str(entry.file), written.line, (*written.keys, "values", index))
    refusal = f"its last values are not plain YAML; add the fix as the last entry of `values` for {entry['name'].text}"
    return ValuesTarget(str(entry.file), builder.origin.line, refusal=refusal)


def _as_written(entry: YamlNode, builder: ReleaseBuilder) -> YamlNode | None:
    """The release in its helmfile, unless that is a template or the release cannot be told from another."""
    if entry.file.suffix == ".gotmpl":
        return None
    try:
        documents = parts_of(builder.context.shelf.glance(entry.file), entry.file)
        listed = [release for document in documents for release in document["releases"].items]
        same = [release for release in listed if release["name"].value == entry["name"].value]
    except HelmidemError:
        return None
    if len(same) > 1:
        same = [release for release in same if release["namespace"].value == entry["namespace"].value]
    return same[0] if len(same) == 1 else None
