"""Values that the user passed and the chart never reads. Helm ignores them in silence."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.syntax import function_of
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.value_flow import TemplatePlace
from helmidem.checks.notes.value_probe import without_effect
from helmidem.checks.subject import Subject
from helmidem.model.release import ValuePath
from helmidem.support import values

_ONLY_TESTS = ("and", "or", "not", "empty", "kindIs", "kindOf", "typeIs", "typeOf", "eq", "ne", "len", "hasKey")
_HANDS_ON = {"dict", "list", "include", "template", "tpl", "omit", "pick", "set", *value_flow.PASS_ON}
_TRIED_AT_MOST = 20


class _Reads(NamedTuple):
    """The paths that templates name, and among them the maps that are taken whole."""

    named: set[ValuePath]
    whole: set[ValuePath]


def unread_values(subject: Subject) -> Iterator[str]:
    """A note for each value of the user's that the chart never reads.

    The templates' text gives the suspects, and renders confirm them.
    """
    templates = subject.templates
    if not templates.given:
        return
    defaults = templates.chart.defaults
    unknown: dict[ValuePath, ValuePath] = {}  # from where a path leaves values.yaml to the first value under it
    for path, _ in values.leaves(templates.given):
        if root := _first_unknown(path, defaults):
            unknown.setdefault(root, path)
    suspects = {root: unknown[root] for root in never_named(templates, list(unknown))}
    yield from (sentence for _, sentence in said_to_be_unread(subject, suspects))


def never_named(templates: TemplateSet, paths: list[ValuePath]) -> list[ValuePath]:
    """Those of the paths that the templates' text gives no sign of reading."""
    return _named_nowhere(paths, templates, _reads(templates)) if paths else []


def said_to_be_unread(subject: Subject, suspects: Mapping[ValuePath, ValuePath]) -> Iterator[tuple[ValuePath, str]]:
    """Each suspect that renders confirm, with a sentence. `suspects` gives the value to name for each path."""
    if not suspects:
        return
    templates = subject.templates
    known = {path for path, _ in values.leaves(templates.chart.defaults)} | _reads(templates).named
    for root in without_effect(subject, list(suspects)[:_TRIED_AT_MOST]):
        nearest = _nearest(suspects[root], known - {suspects[root]})
        hint = f"; did you mean {values.dotted(nearest)}?" if nearest else ""
        if len(root) == 1 and (flag := _flag_split_at(root[0], subject)):
            words = f"a key after a comma in {flag} (a value's own comma is written \\,)"
        else:
            words = f"the value {values.dotted(suspects[root])}"
        yield root, f"the chart never reads {words}{hint}"


def _flag_split_at(key: str, subject: Subject) -> str | None:
    """The start of the flag in which this key follows a comma. The key is not shown: it may be half a password."""
    for given in subject.release.values:
        if any(values.unescaped(text).startswith(key) for text in values.keys_after_a_comma(given)):
            return f"{given.flag} {given.argument.partition('=')[0]}=…"
    return None


def _named_nowhere(roots: list[ValuePath], templates: TemplateSet, found: _Reads) -> list[ValuePath]:
    texts = [file.searchable for file in templates.files]
    texts += [str(chart.dependencies) for chart in templates.chart.walk()]
    in_use = {mount.values_at for mount in templates.mounts}
    switched_off = {mount.values_at for mount in templates.chart.mounts({}, everything=True)} - in_use

    def is_in_a_text(root: ValuePath) -> bool:
        """Whether the path stands in a string, a dependency's condition, or a helper that was handed the values."""
        mounted_at = max((at for at in in_use if _starts_with(root, at)), key=len)
        local = root[len(mounted_at) :]
        spellings = [f"{before}{local[0]}" for before in ('"', "'", " .")] if len(local) == 1 else [".".join(local)]
        return any(spelling in text for spelling in spellings for text in texts)

    def may_be_read(root: ValuePath) -> bool:
        is_helms_own = root[0] == "tags" or root[-1] == "global"
        holds_yaml_anchors = root[-1].startswith(("x-", ".", "_"))
        return (
            is_helms_own
            or holds_yaml_anchors
            or any(_starts_with(root, start) for start in switched_off | found.whole)
            or any(_starts_with(named, root) for named in found.named)
            or is_in_a_text(root)
        )

    return [root for root in roots if not may_be_read(root)]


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
    pairs = zip(path, start, strict=False)
    return len(path) >= len(start) and all(key == other or value_flow.ANY_KEY in (key, other) for key, other in pairs)


def _reads(templates: TemplateSet) -> _Reads:
    found = _Reads(set(), set())
    for file in templates.files:
        if "Values" not in file.searchable:
            continue
        # A library's helpers read the values of whichever chart includes them.
        mounts = templates.mounts if file.chart.is_library else file.mounts
        places = (TemplatePlace(source, step) for source in file.sources for step in source.steps)
        for path, is_whole in (mention for place in places for mention in _mentions(place)):
            for mount in mounts:
                full_paths = {mount.values_at + path, templates.full_path(mount.values_at, path)}
                found.named.update(full_paths)
                if is_whole:
                    found.whole.update(full_paths)
    return found


def _mentions(place: TemplatePlace) -> Iterator[tuple[ValuePath, bool]]:
    """Each path that the step names, and whether all that is under it may be read."""
    step = place.step
    for path, pipeline, index in value_flow.mentioned(place):
        function = function_of(pipeline.commands[index])
        is_at_the_top = path[0] == value_flow.ANY_KEY if path else function in _HANDS_ON
        if is_at_the_top:
            continue  # what is read from there is named somewhere, or nothing could ever be said
        is_the_result = pipeline is step.pipeline and index == len(pipeline.commands) - 1
        is_kept = step.keyword.endswith(("if", "with")) or (bool(pipeline.variables) and step.keyword != "range")
        yield path, not (function in _ONLY_TESTS or (is_the_result and is_kept))


def _nearest(path: ValuePath, known: set[ValuePath]) -> ValuePath | None:
    """The known path that the user may have meant: its keys reordered, at another depth, or spelt alike."""
    by_name = {values.dotted(other): other for other in sorted(known) if value_flow.ANY_KEY not in other}
    reordered = [other for other in by_name.values() if sorted(map(str.lower, other)) == sorted(map(str.lower, path))]
    misplaced = [
        other for other in by_name.values() if _ends_with(other, path) or (len(other) > 1 and _ends_with(path, other))
    ]
    close = [by_name[name] for name in get_close_matches(values.dotted(path), by_name, n=1, cutoff=0.7)]
    return next(iter([*reordered, *sorted(misplaced, key=len), *close]), None)


def _ends_with(path: ValuePath, end: ValuePath) -> bool:
    return path[-len(end) :] == end
