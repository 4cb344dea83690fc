"""The limit on what YAML aliases may expand to."""

from typing import NamedTuple

import yaml

from helmidem.support import limits
from helmidem.support.errors import LimitError

_CHARACTERS_A_VALUE = 100


class _Expansion(NamedTuple):
    """What a node comes to once its aliases are written out."""

    size: int
    depth: int


def limit_aliases(documents: list[yaml.Node]) -> None:
    """A few lines of aliases can stand for billions of values."""
    measured: dict[int, _Expansion] = {}
    repeated = 0

    def measure(node: yaml.Node) -> _Expansion:
        nonlocal repeated
        if known := measured.get(id(node)):
            repeated += known.size
            if repeated > limits.YAML_ALIASED_VALUES:
                raise LimitError(f"YAML aliases repeat more than the limit of {limits.YAML_ALIASED_VALUES:,} values")
            return known
        measured[id(node)] = _Expansion(size=1, depth=1)  # what an anchor that contains itself sees
        if isinstance(node, yaml.ScalarNode):
            whole = _Expansion(size=1 + len(node.value) // _CHARACTERS_A_VALUE, depth=1)
        else:
            parts = [measure(child) for child in _children(node)]
            whole = _Expansion(1 + sum(part.size for part in parts), 1 + max((part.depth for part in parts), default=0))
        if whole.depth > limits.YAML_DEPTH:
            raise LimitError(f"YAML nested more than {limits.YAML_DEPTH} deep")
        measured[id(node)] = whole
        return whole

    for document in documents:
        measure(document)


def _children(node: yaml.Node) -> list[yaml.Node]:
    return [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else list(node.value)
