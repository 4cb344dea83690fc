"""YAML as Helm and Kubernetes read it, which is not quite as PyYAML does.

There, keys are strings, `y` and `n` are booleans, `1e3` is a number, and dates, `1:30` and `=` are text.
"""

import re
from typing import Any

import yaml

from helmidem.support import limits
from helmidem.support.errors import HelmidemError, LimitError
from helmidem.support.yaml_aliases import limit_aliases

_WORDS: dict[str, bool | None] = {
    spelling: meaning
    for meaning, words in ((True, "y yes on true"), (False, "n no off false"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(0x[0-9a-fA-F]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)", re.ASCII)
_FLOAT = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?", re.ASCII)
_UNTAGGED = "?"
_ANCHOR, _ALIAS = re.compile(r"&([\w-]+)", re.ASCII), re.compile(r"\*([\w-]+)", re.ASCII)


class _Composer(yaml.CBaseLoader):
    """Makes nodes with no guess at their types, to a limited depth."""

    depth = 0

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        return _UNTAGGED

    def descend_resolver(self, current_node: Any, current_index: Any) -> None:
        self.depth += 1
        if self.depth > limits.YAML_DEPTH:
            raise LimitError(f"YAML nested more than {limits.YAML_DEPTH} deep")

    def ascend_resolver(self) -> None:
        self.depth -= 1


class _RedefiningComposer(yaml.composer.Composer, _Composer):
    """A slower one, for which an anchor may be defined again, as it may for Helm and kustomize."""

    def __init__(self, text: str | bytes) -> None:
        _Composer.__init__(self, text)
        yaml.composer.Composer.__init__(self)

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)
        elif event.anchor not in self.anchors:  # its name may be a password that begins with a star
            mark: Any = event.start_mark
            raise yaml.composer.ComposerError(problem="found undefined alias", problem_mark=mark)
        return super().compose_node(parent, index)


def plain_scalar(text: str) -> Any:
    """What unquoted text means."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "+-.0123456789" and len(text) < 400:
        digits = text.replace("_", "")
        if _INTEGER.fullmatch(digits):
            return int(digits, 8 if re.fullmatch(r"[-+]?0\d+", digits) else 0)
        if _FLOAT.fullmatch(digits) and abs(number := float(digits)) != float("inf"):
            return number
    return text


def compose_all(text: str | bytes, name: str = "YAML") -> list[yaml.Node]:
    """The documents as nodes, which know their lines. `construct` turns one into data."""
    try:
        documents = _documents(text)
        if _may_hold_aliases(text):
            limit_aliases(documents)
        return documents
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, which may hold a secret
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise HelmidemError(f"{name}{line}: not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise HelmidemError(f"{name}: not valid YAML: {error.reason}; save it as UTF-8") from None
    except LimitError as error:
        raise LimitError(f"{name}: {error}") from None


def _documents(text: str | bytes) -> list[yaml.Node]:
    try:
        return list(yaml.compose_all(text, Loader=_Composer))
    except yaml.composer.ComposerError:
        return list(yaml.compose_all(text, Loader=_RedefiningComposer))


def _may_hold_aliases(text: str | bytes) -> bool:
    characters = text if isinstance(text, str) else text.replace(b"\0", b"").decode("latin-1")  # UTF-16 is YAML too
    return "&" in characters and not set(_ANCHOR.findall(characters)).isdisjoint(_ALIAS.findall(characters))


def construct(node: yaml.Node, built: dict[int, Any] | None = None) -> Any:
    if isinstance(node, yaml.ScalarNode):
        is_text = node.style if node.tag == _UNTAGGED else not node.tag.endswith((":int", ":float", ":bool", ":null"))
        return node.value if is_text else plain_scalar(node.value)
    built = {} if built is None else built
    if id(node) not in built:
        built[id(node)] = None  # what an anchor that contains itself sees
        if isinstance(node, yaml.SequenceNode):
            built[id(node)] = [construct(item, built) for item in node.value]
        else:
            built[id(node)] = _mapping(node, built)
    return built[id(node)]


def _mapping(node: yaml.Node, built: dict[int, Any]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, child in node.value:
        value = construct(child, built)
        if key.value == "<<" and not key.style:
            for merged in reversed(value) if isinstance(value, list) else [value]:
                mapping.update(merged if isinstance(merged, dict) else {})
        else:
            mapping[key.value if isinstance(key.value, str) else "?"] = value
    return mapping


def load_all(text: str | bytes, name: str = "YAML") -> list[Any]:
    return [construct(node) for node in compose_all(text, name)]


def load(text: str | bytes, name: str = "YAML") -> Any:
    """The first document that holds anything."""
    return next((document for document in load_all(text, name) if document is not None), None)


class _Dumper(yaml.SafeDumper):
    """Writes YAML that Helm reads back as the same data."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None if isinstance(plain_scalar(text), str) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def dump(data: Any, *, sort_keys: bool = False) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=sort_keys, allow_unicode=True, width=1 << 20)
