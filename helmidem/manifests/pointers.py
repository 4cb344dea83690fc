"""RFC 6901 pointers."""

from collections.abc import Iterator
from typing import Any

MISSING: Any = object()


def join(pointer: str, key: str | int) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def split(pointer: str) -> list[str]:
    return [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]


def resolve(node: Any, pointer: str) -> Any:
    """What stands at the pointer, or MISSING."""
    for key in split(pointer):
        if isinstance(node, dict) and key in node:
            node = node[key]
        elif isinstance(node, list) and key.isdecimal() and int(key) < len(node):
            node = node[int(key)]
        else:
            return MISSING
    return node


def walk(node: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    """Every node with its pointer, parents first."""
    yield pointer, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from walk(child, join(pointer, key))


def within(pointer: str, parent: str) -> bool:
    return pointer == parent or pointer.startswith(parent + "/")


def maps_in(node: Any, pointer: str) -> dict[str, dict[str, Any]]:
    """The maps in the list at the pointer, each under its own pointer. Anything but a list has none."""
    items = resolve(node, pointer)
    numbered = enumerate(items) if isinstance(items, list) else ()
    return {join(pointer, index): item for index, item in numbered if isinstance(item, dict)}
