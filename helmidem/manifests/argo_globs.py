"""Argo CD's globs for groups, kinds, clusters and a directory's files."""

import re
from functools import lru_cache

_PART = re.compile(r"\\.|\[[^\]]+\]|\*+|.", re.S)


def matches(pattern: str, text: str) -> bool:
    """Match a text: `*` also crosses `/`, and `{a,b}` is either. A broken pattern matches nothing."""
    try:
        return bool(re.fullmatch(_as_regex(pattern), text))
    except re.error:
        return False


@lru_cache(maxsize=256)
def _as_regex(pattern: str) -> str:
    regex, depth = "", 0
    for part in _PART.findall(pattern):
        if part[0] in "*?":
            regex += ".*" if part[0] == "*" else "."
        elif part[0] == "[" and len(part) > 1:
            regex += "[" + re.sub("^!", "^", re.escape(part[1:-1]).replace(r"\-", "-")) + "]"
        elif part == "{" or (depth and part in ",}"):
            regex += {"{": "(?:", ",": "|", "}": ")"}[part]
            depth += (part == "{") - (part == "}")
        else:
            regex += re.escape(part[-1])
    return regex
