"""A template's steps as a tree, with the text between them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helmidem.chart.templates.syntax import Step

_COMMENT = re.compile(r"(?:\s*\{\{-\s+|\{\{)/\*.*?\*/(?:\s+-\}\}\s*|\}\})", re.S)


class Branch(NamedTuple):
    """An `if`, `with`, `range` or `else`, and what it holds."""

    step: Step
    nodes: list["Node"]


class BlockNode(NamedTuple):
    """All from an opening step to its `end`."""

    branches: list[Branch]


Node = str | Step | BlockNode


def tree_of(text: str, steps: Sequence[Step], start: int, end: int) -> list[Node]:
    """The blocks of `text[start:end]`, which holds these steps. Definitions print nothing, and are left out."""
    top: list[Node] = []
    blocks: list[BlockNode] = []
    for step in steps:
        nodes = blocks[-1].branches[-1].nodes if blocks else top
        nodes += _text_between(text, start, step.start)
        start = step.end
        if step.keyword == "end" and blocks:
            blocks.pop()
        elif step.keyword.startswith("else") and blocks:
            blocks[-1].branches.append(Branch(step, []))
        elif step.keyword:
            blocks.append(BlockNode([Branch(step, [])]))
            if step.keyword != "define":
                nodes.append(blocks[-1])
        else:
            nodes.append(step)
    return [*top, *_text_between(text, start, end)]


def _text_between(text: str, start: int, end: int) -> list[str]:
    between = text[start:end]
    if "/*" in between:
        between = _COMMENT.sub("", between)
    if text.endswith("-}}", 0, start):
        between = between.lstrip()
    if text.startswith("{{-", end):
        between = between.rstrip()
    return [between] if between else []
