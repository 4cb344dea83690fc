"""Signs that Helm's own output has no fixed order. No call can be pinned for it, so it takes more renders to see."""

import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import permutations

from helmidem.manifests.render import Render
from helmidem.templates.template_set import TemplateSet

_KEY = re.compile(r"""\n( +)["']?([^\s:"'\d]*+\d[^\s:"']*+)["']?:\s""")
_MOST_KEYS = 40


def may_be_disorderly(templates: TemplateSet, render: Render) -> bool:
    documents = (document for document in render.documents if document.kind != "CustomResourceDefinition")
    return _base_names_clash(templates) or any(_has_circular_keys(document.text) for document in documents)


def _base_names_clash(templates: TemplateSet) -> bool:
    """`AsConfig` and `AsSecrets` key files by base name, and any one of a clash may win."""
    for file in templates.files:
        if ".AsConfig" in file.text or ".AsSecrets" in file.text:
            for literal, pattern in re.findall(r"""\.Glob +("([^"]*)")?""", file.text):
                names = [path.rpartition("/")[2] for path in _matching(pattern if literal else "**", file.chart.files)]
                if len(set(names)) < len(names):
                    return True
    return False


def _matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """At least the files that the glob matches."""
    loose = re.sub(r"\{[^}]*\}", "*", pattern)
    return [
        path
        for path in paths
        if fnmatchcase(path, loose)
        and ("**" in pattern or path.count("/") == loose.count("/"))
        and not path.startswith("templates/")
    ]


def _has_circular_keys(text: str) -> bool:
    """`toYaml` sorts 1g before 2g, 2g before 10g, and 10g before 1g."""
    siblings: dict[str, set[str]] = defaultdict(set)
    for indent, key in _KEY.findall(text):
        if re.search(r"\d[^\W\d_]", key) or len(siblings[indent]) < _MOST_KEYS:
            siblings[indent].add(key)
    for keys in siblings.values():
        mixed = sorted(key for key in keys if re.search(r"\d[^\W\d_]", key))
        few = [*mixed, *sorted(keys.difference(mixed))][:_MOST_KEYS] if mixed else []
        before = {pair for pair in permutations(few, 2) if _sorts_before(*pair)}
        if any((second, third) in before and (third, first) in before for first, second in before for third in few):
            return True
    return False


def _sorts_before(one: str, other: str) -> bool:
    for index, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            if ours.isalpha() or theirs.isalpha():
                return ours < theirs if ours.isalpha() and theirs.isalpha() else theirs.isalpha()
            numbers = [re.split(r"\D", key[index:])[0] for key in (one, other)]
            return (int(numbers[0] or 0), len(numbers[0]), ours) < (int(numbers[1] or 0), len(numbers[1]), theirs)
    return len(one) < len(other)
