"""Globs and label selectors, as the deployers match them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from helmidem.inputs.documents import YamlNode
from helmidem.manifests import selectors


def is_glob(path: str) -> bool:
    return bool(re.search(r"[*?\[]", path))


def glob_matches(pattern: str, path: str) -> bool:
    """`*` stays within a folder, `**` crosses any number of them, and `{a,b}` is either."""
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return any(glob_matches(before + option + after, path) for option in choice[1].split(","))
    return _segments_match(pattern.replace("[^", "[!").split("/"), path.split("/"))


def pathspec_matches(pattern: str, path: str) -> bool:
    """As `git ls-files` matches, where `*` crosses folders."""
    return fnmatchcase(path, pattern)


def _segments_match(pattern: list[str], path: list[str]) -> bool:
    if pattern[:1] == ["**"]:
        return any(_segments_match(pattern[1:], path[skipped:]) for skipped in range(len(path) + 1))
    if not pattern or not path:
        return pattern == path
    return fnmatchcase(path[0], pattern[0]) and _segments_match(pattern[1:], path[1:])


def selects(selector: YamlNode, labels: Mapping[str, Any]) -> bool:
    """Whether a label selector in a deployer's file matches. One of the wrong shape is refused, with its line."""
    expressions = [
        {"key": expression["key"].text, "operator": expression["operator"].text, "values": expression["values"].texts}
        for expression in selector["matchExpressions"].items
    ]
    wanted = {key: selector["matchLabels"][key].text for key in selector["matchLabels"].map}
    return selectors.selects({"matchLabels": wanted, "matchExpressions": expressions}, labels)
