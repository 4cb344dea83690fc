"""Sorting the text that goes into a render: what is private, and what a report may show anyway."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from helmidem.model.release import RenderSpec, ValueInput
from helmidem.support import limits, values
from helmidem.support.errors import HelmidemError
from helmidem.support.redact.vocabulary import HELM_WORDS

WORD = re.compile(r"[^\W_]+")
NAME = re.compile(r"(?<![^\W_])[^\W_]+(?:[-_][^\W_]+)+")  # words that are joined, as in the key "admin-password"
# A port or a count, a quantity, a version.
_PLAINLY_HARMLESS = re.compile(r"-?\d{1,5}(\.\d{1,3})?(m|[KMGT]i?|ms|s|h|%)?|v?\d{1,3}\.\d{1,3}\.\d{1,3}")


class KnownTexts:
    """The texts of one release and its chart."""

    def __init__(self, release: RenderSpec, more: Iterable[str]) -> None:
        self.private: set[str] = set()  # any text in the values
        self.credentials = {*release.secrets, *more}  # private even where they are everyday words
        self.fragments: set[str] = set()  # pieces of a text that Helm has split; private however short they are
        self.public_words = set(HELM_WORDS)  # in lower case; also the words of keys and of templates
        self.public_names: set[str] = set()  # each NAME that the templates spell out
        self.is_complete = True  # else some values are known to Helm alone
        for name in (release.name, release.namespace, release.chart, release.kube_version or ""):
            self._add_public(name)
        for value in release.values:
            self._add_input(value)
        if release.chart_values is not None:
            self._add_values_file(release.chart_values)
        for files in release.chart_files:
            self._add_chart(files)

    def _add_public(self, text: str) -> None:
        self.public_words.update(WORD.findall(text.lower()))

    def _add_chart(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            self._add_public(name)
            if name == "values.yaml":
                self._add_values_file(content)
            elif name.startswith("templates/") or name in ("Chart.yaml", "requirements.yaml"):
                self.public_words |= _found_in(content, WORD)
                self.public_names |= _found_in(content, NAME)
            elif name == "values.schema.json":
                for choices in re.findall(r'"enum"\s*:\s*\[[^\]]*', _text(content)):
                    self._add_public(choices)

    def _add_input(self, value: ValueInput) -> None:
        if value.flag == "--values" and value.content is None:
            self.is_complete = False
        elif value.flag == "--values":
            self._add_public(value.argument.rpartition("://")[2].rpartition("@")[2])
            self.credentials.update(values.secret_texts(self._add_values_file(value.content or b"")))
        elif value.flag == "--set-file":
            self._add_set_file(value)
        else:
            self._add_setting(value)

    def _add_values_file(self, content: bytes) -> dict[str, Any]:
        try:
            tree = values.shared_from_file(content, "values.yaml")
        except HelmidemError:
            self.private.add(_text(content))
            return {}
        self._add_tree(tree)
        return tree

    def _add_set_file(self, value: ValueInput) -> None:
        self._add_public(value.argument)
        if value.content is not None:
            self.private.add(_text(value.content))
            return
        for name in (name for pair in values.pairs_in(value.argument) for name in values.files_in(pair)):
            if "://" in name:
                self.is_complete = False
            with contextlib.suppress(OSError):
                if Path(name).is_file():
                    with Path(name).open("rb") as file:
                        self.private.add(_text(file.read(limits.MIB)))  # no message is longer

    def _add_setting(self, value: ValueInput) -> None:
        """Helm quotes an argument that it cannot parse, and takes what follows a comma in a password for a key."""
        for pair in [value.argument] if value.flag == "--set-literal" else values.pairs_in(value.argument):
            key, equals, text = pair.partition("=")
            self._add_tree([text, values.unescaped(text)] if equals else key)
        doubtful = values.keys_after_a_comma(value)
        self.private.update(doubtful)
        self.fragments.update(piece for key in doubtful for piece in re.split(r"[.\[\]\\]", key) if piece)
        with contextlib.suppress(HelmidemError):
            for index, tree in enumerate(values.trees_of(value)):
                is_set = value.flag == "--set-json" or any(setting != "" for _, setting in values.leaves(tree))
                if is_set and not (index and doubtful):
                    self._add_tree(tree)
                self.credentials.update(values.secret_texts(tree))

    def _add_tree(self, tree: Any) -> None:
        if isinstance(tree, Mapping):
            self._add_public(" ".join(tree))
            self._add_tree(list(tree.values()))
        elif isinstance(tree, list):
            for child in tree:
                self._add_tree(child)
        elif tree is not None and not isinstance(tree, bool) and not _PLAINLY_HARMLESS.fullmatch(str(tree)):
            self.private.add(str(tree))


@lru_cache(maxsize=512)  # each message of a release is held against the same files
def _found_in(content: bytes, pattern: re.Pattern[str]) -> frozenset[str]:
    return frozenset(pattern.findall(_text(content).lower()))


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")
