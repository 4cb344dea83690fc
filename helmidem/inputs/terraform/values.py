"""Puts a `helm_release`'s values together as the Helm provider does."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.terraform.resource import ReleaseResource, why_unknown
from helmidem.inputs.terraform.unknown import FileText, Unknown, as_number, as_text, made_up, unknown_from, unknowns_in
from helmidem.inputs.values.first_document import first_document
from helmidem.model.gap import Gap
from helmidem.model.release import ValueInput, ValuesTarget
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError

_SECRET_SETTINGS = ("set_sensitive", "set_wo")
_SETTINGS = ("set", "set_list", *_SECRET_SETTINGS)  # the later wins
_FLAGS = {"auto": "--set", "string": "--set-string"}


def add_values(resource: ReleaseResource, builder: ReleaseBuilder) -> None:
    given = {name: resource.arguments.get(name) or [] for name in ("values", *_SETTINGS)}
    revision = resource.arguments.get("set_wo_revision")
    if given["set_wo"] and not (isinstance(revision, Unknown) or as_number(revision or 0) > 0):
        builder.notes.append("its set_wo is left out, as the provider does while there is no set_wo_revision")
        given["set_wo"] = []
    # Helm keeps the last values if an upgrade has none, or is told to.
    has_others = any(listed for name, listed in given.items() if name != "set_wo")
    keeps = resource.arguments.get("reuse_values") is True or not has_others
    if given["set_wo"] and (resource.arguments.get("reset_values") is True or not keeps):
        builder.unresolved.append(Gap("not-applied", "set_wo"))
    _add_documents(_known(given["values"]), resource, builder)
    _add_settings(given, builder)
    _name_unknowns(given, resource, builder)


def _known(listed: Any) -> list[Any]:
    return [] if isinstance(listed, Unknown) else [element for element in listed if element]


def _add_documents(documents: list[Any], resource: ReleaseResource, builder: ReleaseBuilder) -> None:
    for document in documents:
        name = (
            str(document.path) if isinstance(document, FileText) else f"{resource.file} (values of {resource.address})"
        )
        try:
            builder.add_values(first_document(as_text(document).encode(errors="replace")), name)
        except HelmidemError:
            if not isinstance(document, Unknown):  # made-up text can stand for a scalar, but not for a block of YAML
                raise
    builder.set(values_target=_target(documents[-1] if documents else None, resource, builder))


def _target(last: Any, resource: ReleaseResource, builder: ReleaseBuilder) -> ValuesTarget:
    if resource.ignores("values"):
        refusal = f"{resource.address} has `values` in ignore_changes, so Terraform would not apply a fix there"
    elif isinstance(last, FileText) and ".terraform" not in last.path.parts:
        return builder.target_file(last.path)
    else:
        refusal = f"its values are written in HCL; add the fix as the last entry of `values` in {resource.address}"
    return ValuesTarget(str(resource.file), resource.line, refusal=refusal)


def _add_settings(given: Mapping[str, Any], builder: ReleaseBuilder) -> None:
    """Add Helm's flags for the settings. Helm orders them by type, so those that a later one replaces are dropped."""
    by_path: dict[str, ValueInput] = {}
    for kind in _SETTINGS:
        for setting in _known(given[kind]):
            if isinstance(setting, Unknown) or isinstance(setting["name"], Unknown):
                continue
            if kind in _SECRET_SETTINGS and not isinstance(setting.get("value"), Unknown):
                builder.hide(setting.get("value"))
            flag = _flag_for(setting, is_list=kind == "set_list")
            path = flag.argument.partition("=")[0]
            by_path = {other: kept for other, kept in by_path.items() if not other.startswith((f"{path}.", f"{path}["))}
            by_path[path] = flag
    builder.values += by_path.values()


def _flag_for(setting: Mapping[str, Any], *, is_list: bool) -> ValueInput:
    """Make Helm's flag for a setting. The provider hands name and value to Helm's parser unescaped."""
    name, value = setting["name"], made_up(setting.get("value"))
    if is_list:
        elements = value if isinstance(value, list) else [value]
        text = "{" + ",".join(as_text(element) for element in elements if element is not None) + "}"
    else:
        text = "" if value is None else as_text(value)
    if setting.get("type") == "literal":  # unlike --set-literal: the value is YAML, and the name is one top-level key
        parsed = values.dig(yamlio.load(f"value: {text}", f"the literal value of {name}"), "value")
        key = "".join(f"\\{character}" if character in ".,=[\\" else character for character in name)
        return ValueInput("--set-json", f"{key}={json.dumps(parsed)}")
    return ValueInput(_FLAGS[setting.get("type") or "auto"], f"{name}={text}")


def _name_unknowns(given: Mapping[str, Any], resource: ReleaseResource, builder: ReleaseBuilder) -> None:
    """Say what cannot be known, and what is another on each run. Under `ignore_changes` it keeps its first result."""
    unknowns, moving = [], []
    for name, listed in given.items():
        for place, unknown in _placed(name, listed):
            # No plan holds a write-only argument, so none shows that it changed.
            is_kept = resource.ignores(place) or name == "set_wo"
            if unknown.moves and not is_kept:
                moving.append(f"its `{name}`")
            if not (is_kept and unknown.is_volatile_text):
                unknowns.append(unknown)
    description = unknown_from(resource.arguments.get("description"))
    if description and description.moves and not resource.ignores("description"):
        moving.append("its `description`")
    builder.set(moving_values=tuple(dict.fromkeys(moving)))
    if whole := unknown_from(unknowns):
        references = tuple("" if " " in need else need for need in whole.needs)  # a description is no name
        builder.unresolved.append(Gap("unknown-values", references, why_unknown(whole, resource.advice)))


def _placed(name: str, listed: Any) -> Iterator[tuple[str, Unknown]]:
    """Yield what is unknown in an argument, with its place as `ignore_changes` would name it."""
    if isinstance(listed, Unknown):
        yield name, listed
    for index, element in enumerate(listed if isinstance(listed, list) else ()):
        place = f"{name}.{index}" if name == "values" else f"{name}.{index}.value"
        yield from ((place, unknown) for unknown in unknowns_in(element))
