"""Parses Terraform's files with python-hcl2, into blocks whose attributes are not yet evaluated."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import hcl2
from lark import Tree
from lark.exceptions import LarkError

from helmidem.support.errors import HelmidemError

Expression = Tree[Any]


class Block(NamedTuple):
    """A block such as `resource "helm_release" "app" {…}`. A whole file is one with no type."""

    type: str
    labels: tuple[str, ...]
    file: Path
    line: int
    attributes: dict[str, Expression]
    blocks: list["Block"]

    @property
    def lifecycle(self) -> dict[str, Expression]:
        return next((inner.attributes for inner in self.blocks if inner.type == "lifecycle"), {})

    def without(self, *names: str) -> "Block":
        """Return the block without the arguments and inner blocks of these names."""
        attributes = {name: value for name, value in self.attributes.items() if name not in names}
        blocks = [
            inner for inner in self.blocks if (inner.labels[0] if inner.type == "dynamic" else inner.type) not in names
        ]
        return self._replace(attributes=attributes, blocks=blocks)


def parse_file(content: bytes, file: Path) -> Block:
    try:
        (body,) = parts_of(_parse(text_of(content)))
    except LarkError as error:  # its own text would quote the line, which may hold a secret
        raise HelmidemError(f"{file}:{getattr(error, 'line', 1)}: not HCL that can be read") from None
    return _block("", (), body, file, 1)


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Expression:
    (attribute,) = _parse(f"value = ({text}\n)").find_data("attribute")
    return parts_of(attribute)[-1]


def text_of(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def parts_of(node: Expression) -> list[Expression]:
    """Return a node's children, without punctuation and comments."""
    return [child for child in node.children if isinstance(child, Tree) and child.data != "new_line_or_comment"]


def word_of(node: Expression) -> str:
    """Return the text of a name, a number, an operator or a string."""
    first = node.children[0]
    return word_of(first) if isinstance(first, Tree) else str(first)


def paths_in(node: Expression | None) -> list[str]:
    """Return the references in a list or a map that Terraform does not evaluate, with dots for all their steps."""
    words = node.scan_values(lambda word: not str(word).lstrip().startswith(("#", "//", "/*"))) if node else ()
    text = "".join(words).replace("[", ".").replace("]", "")
    return re.findall(r"[\w-]+(?:\.[\w-]+)*", text)


def _parse(text: str) -> Expression:
    tree: Expression = hcl2.parses_to_tree(text)
    # Left as text, a quoted string is evaluated as heredocs and template files are, which python-hcl2 does not parse.
    for string in list(tree.find_data("string")):
        string.children = [text[string.meta.start_pos + 1 : string.meta.end_pos - 1]]
    return tree


def _block(kind: str, labels: tuple[str, ...], body: Expression, file: Path, line: int) -> Block:
    block = Block(kind, labels, file, line, {}, [])
    for statement in parts_of(body):
        name, *names, content = parts_of(statement)
        if statement.data == "attribute":
            block.attributes[word_of(name)] = content
        else:
            block.blocks.append(_block(word_of(name), tuple(map(word_of, names)), content, file, name.meta.line))
    return block
