"""Lists the keys that a reader knows, so that any other key makes its release checked in part."""

from collections.abc import Iterator, Mapping
from typing import Any

from helmidem.model.gap import Gap


class KnownKeys:
    """The keys of a deployer's file, as dotted paths with white space between them.

    A path covers all that is under it, and leads through lists: `sources.helm.values`.
    """

    def __init__(self, *, honoured: str, harmless: str = "", harmless_if_false: str = "") -> None:
        """`honoured` keys are read. `harmless` ones cannot change a render or a verdict."""
        self._known = {tuple(path.split(".")) for path in f"{honoured} {harmless}".split()}
        self._switches = {tuple(path.split(".")) for path in harmless_if_false.split()}
        self._parents = {path[:length] for path in self._known | self._switches for length in range(len(path))}

    def gaps_in(self, tree: Any) -> list[Gap]:
        """Name each other key that is set. A null or an empty value sets nothing."""
        return [Gap("not-applied", ".".join(path)) for path in dict.fromkeys(self._unknown(tree, ()))]

    def _unknown(self, tree: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        if path in self._known or tree in (None, "", [], {}) or (tree is False and path in self._switches):
            return
        if path in self._parents and isinstance(tree, list):
            for item in tree:
                yield from self._unknown(item, path)
        elif path in self._parents and isinstance(tree, Mapping):
            for key, child in tree.items():
                yield from self._unknown(child, (*path, str(key)))
        else:
            yield path
