"""Values that the user passed and the chart never reads. Helm ignores them in silence."""

from collections.abc import Iterator, Mapping
from typing import Any

from helmidem import values
from helmidem.analysis.subject import Subject
from helmidem.model import ValuePath
from helmidem.templates import reads
from helmidem.templates.reads import Place
from helmidem.templates.syntax import function_of
from helmidem.templates.template_set import TemplateSet

_ONLY_TESTS = ("and", "or", "not", "empty", "kindIs", "kindOf", "typeIs", "typeOf", "eq", "ne", "len")
_HANDS_ON = ("dict", "list", "include", "template", "tpl")
_LISTED_AT_MOST = 20


def unread_values(subject: Subject) -> Iterator[str]:
    if not subject.release.values:
        return
    templates = subject.templates
    defaults = templates.chart.defaults
    unknown = [(path, root) for path, _ in values.leaves(templates.given) if (root := _first_unknown(path, defaults))]
    if not unknown:
        return
    read, whole = _reads(templates)
    text = "\n".join(
        [*(file.searchable for file in templates.files), *(str(chart.dependencies) for chart in templates.chart.walk())]
    )
    in_use = {mount.values_at for mount in templates.mounts}
    off = [mount.values_at for mount in templates.chart.mounts({}, everything=True) if mount.values_at not in in_use]
    reported: set[ValuePath] = set()
    for path, root in unknown:
        local = root[max(len(at) for at in in_use if root[: len(at)] == at) :]
        silent = (
            root in reported
            or root[0] == "tags"
            or root[-1] == "global"
            or root[-1].startswith(("x-", ".", "_"))  # a home for YAML anchors
            or any(root[: len(at)] == at for at in off)
            or any(_starts_with(each, root) for each in read)
            or any(_starts_with(root, each) for each in whole)
            # Read by a path in a string, a dependency's condition, or a helper that was handed the values.
            or any(f"{before}{'.'.join(local)}" in text for before in (['"', "'", " ."] if len(local) == 1 else [""]))
        )
        if not silent and len(reported) < _LISTED_AT_MOST:
            reported.add(root)
            nearest = _nearest(path, {*(known for known, _ in values.leaves(defaults)), *read})
            hint = f"; did you mean {values.dotted(nearest)}?" if nearest else ""
            yield f"the chart never reads the value {values.dotted(path)}{hint}"


def _first_unknown(path: ValuePath, defaults: Any) -> ValuePath | None:
    """The path up to its first key that values.yaml lacks. A map that is empty there is the user's to fill."""
    for depth, key in enumerate(path):
        if not isinstance(defaults, Mapping) or (depth and not defaults):
            return None
        if key not in defaults:
            return path[: depth + 1]
        defaults = defaults[key]
    return None


def _starts_with(path: ValuePath, start: ValuePath) -> bool:
    return len(path) >= len(start) and all(
        reads.ANY_KEY in pair or pair[0] == pair[1] for pair in zip(path, start, strict=False)
    )


def _reads(templates: TemplateSet) -> tuple[set[ValuePath], set[ValuePath]]:
    """The paths that templates name, and among them the maps that are taken whole."""
    read: set[ValuePath] = set()
    whole: set[ValuePath] = set()
    for file in templates.files:
        for source in file.sources if "Values" in file.searchable else ():
            for step in source.steps:
                for path, pipeline, index in reads.mentioned(Place(source, step)):
                    function, is_last = function_of(pipeline.commands[index]), index == len(pipeline.commands) - 1
                    followed = (
                        pipeline is step.pipeline
                        and is_last
                        and (step.keyword.endswith(("if", "with")) or pipeline.variables)
                    )
                    partial = function in _ONLY_TESTS or (followed and step.keyword != "range") or function == "hasKey"
                    at_top = not path or path[0] == reads.ANY_KEY
                    if at_top and (path or function in _HANDS_ON):
                        continue  # what is read from there is named somewhere, or nothing could ever be said
                    for mount in file.mounts:
                        for full in {mount.values_at + path, templates.full_path(mount.values_at, path)}:
                            read.add(full)
                            whole.update(() if partial else [full])
    return read, whole


def _nearest(path: ValuePath, known: set[ValuePath]) -> ValuePath | None:
    from difflib import get_close_matches

    named = {values.dotted(each): each for each in sorted(known) if reads.ANY_KEY not in each}
    reordered = [each for each in named.values() if sorted(map(str.lower, each)) == sorted(map(str.lower, path))]
    misplaced = [
        each for each in named.values() if each[-len(path) :] == path or (len(each) > 1 and path[-len(each) :] == each)
    ]
    close = [named[name] for name in get_close_matches(values.dotted(path), named, 1, 0.7)]
    return next(iter([*reordered, *sorted(misplaced, key=len), *close]), None)
