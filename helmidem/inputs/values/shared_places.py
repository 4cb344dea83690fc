"""Telling which releases are made from a template or a base that serves other releases too."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from helmidem.model.release import Release, ToCheck, ValuesTarget, release_in, with_changes

_FLEET = ("fleet.yaml", "HelmOp", "Bundle")
# By the kind of a generator: where the values for one of its releases belong.
_GENERATORS = {
    "ApplicationSet": "in a values file that this Application alone reads, or in a templatePatch for it alone",
    "helm_release": "in values that this instance alone is given, as by each.key or a variable of its module",
    "helmfile release": "in values that this release alone reads, as from a file that is named after it",
}


def with_shared_places_marked(found: Sequence[ToCheck], searched: Collection[Path]) -> list[ToCheck]:
    """Take the place for a fix out of each such release's origin, and say where the fix belongs instead."""
    readers = Counter(file for item in found for file in set(_files_of(release_in(item))))
    definitions = Counter(_definition(release_in(item)) for item in found)
    found = [_with_own_file_as_target(item, readers, definitions) for item in found]
    releases = [release_in(item) for item in found]
    places = Counter(map(_place, releases))
    with_targets = {one.origin.file for one in releases if one.origin and one.origin.kind in _FLEET and one.cluster}

    def marked(item: ToCheck, release: Release) -> ToCheck:
        origin, target = release.origin, release.values_target
        if not origin:
            return item
        is_unsearched = not any(Path(origin.file).resolve().is_relative_to(path) for path in searched)
        is_base = bool(release.variant) and is_unsearched  # its other overlays are not known
        has_siblings = places[_place(release)] > 1 or origin.file in with_targets
        if not (origin.kind == "ApplicationSet" or has_siblings or is_base):
            return item
        own_place = _own_place(release, origin.kind, readers)
        if target and target.refusal and target.file == origin.file and origin.kind in _GENERATORS:
            target = target._replace(refusal=f"{origin.file} serves other releases too; the fix belongs {own_place}")
        return with_changes(
            item, origin=origin._replace(own_place=own_place), inline_values_at=(), values_target=target
        )

    return list(map(marked, found, releases))


def _files_of(release: Release) -> list[str]:
    return [*release.read_from, *_defaults_of(release)]


def _defaults_of(release: Release) -> list[str]:
    """Return the values.yaml of a chart in the repository, unless the deployer puts other values in its place."""
    return [str(Path(release.path, "values.yaml"))] if release.path and release.chart_values is None else []


def _definition(release: Release) -> tuple[object, ...]:
    return (release.origin.file, release.origin.line) if release.origin else ()


def _with_own_file_as_target(
    found: ToCheck, readers: Counter[str], definitions: Counter[tuple[object, ...]]
) -> ToCheck:
    """A generated release's template is not edited, so its fix goes into the last values file that it alone reads."""
    release = release_in(found)
    if not (release.origin and release.origin.is_generated):
        return found
    given = [value.argument for value in release.values if value.flag == "--values"]
    # Only siblings with charts of their own show that the next one will not get this chart too.
    defaults = _defaults_of(release) if definitions[_definition(release)] > 1 else []
    for file in reversed([*defaults, *(name for name in given if name in release.read_from)]):
        is_editable = Path(file).is_file() and not release.is_pinned(file) and file != release.origin.file
        if is_editable and readers[file] == 1:
            is_chosen = release.values_target and release.values_target.file == file
            return found if is_chosen else with_changes(found, values_target=ValuesTarget(file))
    return found


def _place(release: Release) -> tuple[object, ...]:
    """The sources of one Application share a line, and each has its own place for values."""
    origin, target = release.origin, release.values_target
    keys = target.at if origin and target and target.file == origin.file else ()
    return (Path(origin.file).resolve(), origin.line, keys) if origin else ()


def _own_place(release: Release, kind: str, readers: Counter[str]) -> str:
    target = release.values_target
    if target and _is_its_own_file(target, release, readers):
        return f"in {target.file}"
    if kind in _GENERATORS:
        return _GENERATORS[kind]
    if kind in _FLEET:
        return f"under helm.values of the target customization {release.cluster or 'for these clusters alone'}"
    if release.variant and release.inline_values_at:
        return f"in a patch of {release.variant} alone, under {'.'.join(release.inline_values_at)}"
    return "in values that this release alone is given"


def _is_its_own_file(target: ValuesTarget, release: Release, readers: Counter[str]) -> bool:
    if target.refusal or target.at or (release.origin and target.file == release.origin.file):
        return False
    return readers[target.file] <= 1
