"""Matches globs as the deployers do."""

import re

from wcmatch import glob

_WILDCARD = r"[*?\[]"


def is_glob(path: str) -> bool:
    return bool(re.search(_WILDCARD, path))


def fixed_start(pattern: str) -> str:
    """Return the folders before the first part that holds a wildcard or a choice."""
    return re.split(rf"[^/]*(?:{_WILDCARD}|\{{)", pattern)[0]


def glob_matches(pattern: str, path: str) -> bool:
    """Match a path: `*` stays within a folder, `**` crosses any number of them, and `{a,b}` is either."""
    return glob.globmatch(path, pattern, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.CASE)
