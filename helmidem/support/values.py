"""Trees of Helm values: merging, paths, and what the user's flags set."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from helmidem.model.release import ValueInput, ValuePath
from helmidem.support import limits, yamlio
from helmidem.support.credential_names import CONFIDENTIAL
from helmidem.support.errors import HelmidemError, LimitError

FLAG_PRECEDENCE = ("--values", "--set-json", "--set", "--set-string", "--set-file", "--set-literal")


def merge(*trees: Mapping[str, Any]) -> dict[str, Any]:
    """Later trees win, maps merge, and no argument is changed."""
    merged: dict[str, Any] = {}
    for tree in trees:
        for key, value in tree.items():
            both_maps = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge(merged[key], value) if both_maps else value
    return merged


def nest(path: ValuePath, value: Any) -> Any:
    for key in reversed(path):
        value = {key: value}
    return value


def dig(tree: Any, *path: str | int, default: Any = None) -> Any:
    """The value that these keys and list indexes lead to, or `default` if there is none."""
    for step in path:
        is_item = isinstance(tree, list) and isinstance(step, int) and step < len(tree)
        if not (is_item or (isinstance(tree, Mapping) and step in tree)):
            return default
        tree = tree[step]
    return tree


def listed(tree: Any, *path: str | int) -> list[Any]:
    """The list at a path, or an empty one if something else is there."""
    found = dig(tree, *path)
    return found if isinstance(found, list) else []


def leaves(tree: Any, path: ValuePath = ()) -> Iterator[tuple[ValuePath, Any]]:
    """Every scalar, list and empty map, with its path."""
    if isinstance(tree, Mapping) and (tree or not path):
        for key, child in tree.items():
            yield from leaves(child, (*path, key))
    else:
        yield path, tree


def dotted(path: ValuePath) -> str:
    """A path as `--set` takes it."""
    return ".".join(key.replace(".", r"\.") for key in path)


def from_file(content: bytes, name: str) -> dict[str, Any]:
    documents = [document for document in yamlio.load_all(content, name) if document is not None]
    if not all(isinstance(document, dict) for document in documents):
        raise HelmidemError(f"{name}: values must be a map of names to settings")
    return merge(*documents)


# A fleet shares its subcharts, and each message is held against the same files. Nothing may change the result.
shared_from_file = lru_cache(maxsize=32)(from_file)


def given(inputs: Iterable[ValueInput]) -> dict[str, Any]:
    """What the flags set. This guides the search and the notes; for rendering, Helm reads the flags itself."""
    ordered = sorted(inputs, key=lambda value: FLAG_PRECEDENCE.index(value.flag))
    return merge(*(tree for value in ordered for tree in trees_of(value)))


def trees_of(value: ValueInput) -> Iterator[Mapping[str, Any]]:
    """What one flag sets, in order."""
    if value.flag == "--values":
        yield from_file(value.content or b"", value.argument)
    elif value.flag == "--set-json":
        yield from json_trees(value.argument)
    else:
        for pair in [value.argument] if value.flag == "--set-literal" else pairs_in(value.argument):
            name, _, text = pair.partition("=")
            typed = value.flag == "--set" and re.fullmatch(r"true|false|null|0|-?[1-9]\d{0,17}", text)
            yield _setting(name, json.loads(text) if typed else text)


def pairs_in(argument: str) -> list[str]:
    """Each KEY=VALUE of an argument of `--set` or its like, with its escapes kept."""
    return re.findall(r"(?:\\.|=\{[^}]*\}|[^,])+", argument, re.S)


def keys_after_a_comma(value: ValueInput) -> list[str]:
    """What Helm takes for further keys of a `--set`. Each may be the rest of a password with a comma in it."""
    pairs = pairs_in(value.argument) if value.flag in ("--set", "--set-string") else []
    return [pair.partition("=")[0] for pair in pairs[1:]]


def files_in(pair: str) -> list[str]:
    """The file that a pair of `--set-file` names, or each of its {list}."""
    _, _, names = pair.partition("=")
    if names.startswith("{"):
        names = names.removeprefix("{").removesuffix("}")
    return [unescaped(name) for name in pairs_in(names)]


def escaped(text: str) -> str:
    """The text as the VALUE of such a pair."""
    return re.sub(r"[\\,{]", r"\\\g<0>", text)


def unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.S)


def json_trees(argument: str) -> Iterator[Mapping[str, Any]]:
    try:
        if argument.lstrip().startswith("{"):
            yield _within_depth(json.loads(argument))
            return
        while argument:
            name, _, rest = argument.partition("=")
            setting, end = json.JSONDecoder().raw_decode(rest.lstrip())
            yield _setting(name, _within_depth(setting))
            argument = rest.lstrip()[end:].lstrip(", ")
    except ValueError:
        return  # Helm refuses it, with its own message
    except RecursionError:
        raise _too_deep() from None


def _within_depth(tree: Any, depth: int = 0) -> Any:
    if depth > limits.YAML_DEPTH:
        raise _too_deep()
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            _within_depth(child, depth + 1)
    return tree


def _too_deep() -> LimitError:
    return LimitError(f"a value that a flag sets is nested more than {limits.YAML_DEPTH} deep")


def _setting(name: str, setting: Any) -> Any:
    name, in_list, rest = name.partition("[")
    path = tuple(key.replace("\\", "") for key in re.split(r"(?<!\\)\.", name))
    if len(path) > limits.YAML_DEPTH:
        raise _too_deep()
    return nest(path, [{rest: setting}] if in_list else setting)


def secret_texts(tree: Any, secret: bool = False) -> Iterator[str]:
    """The settings that stand under a name like a credential's, in maps and in lists of name and value."""
    if isinstance(tree, Mapping):
        named = bool(CONFIDENTIAL.search(str(tree.get("name", ""))))
        for key, child in tree.items():
            yield from secret_texts(child, secret or bool(CONFIDENTIAL.search(key)) or (named and key == "value"))
    elif isinstance(tree, list):
        for child in tree:
            yield from secret_texts(child, secret)
    elif secret and isinstance(tree, str | int) and not isinstance(tree, bool):
        yield str(tree)
