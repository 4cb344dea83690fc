"""The releases that were found, with what the configuration says of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from helmidem.chart.session import Session
from helmidem.ci.config import ChartEntry, Config
from helmidem.ci.scope import defining_path, within
from helmidem.inputs.values.flags import named_values_file
from helmidem.model.release import Release, ToCheck, Unreadable, release_in, with_changes
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError


def configured(config: Config, session: Session, found: ToCheck) -> list[ToCheck]:
    """The releases that the configuration makes of a found one. Flags and deployers' files outrank it."""
    made = _per_entry(found, config, session) if isinstance(found, Release) else [found]
    return [_with_defaults(item, config) for item in made]


def without_excluded(found: Sequence[ToCheck], boundary: Boundary) -> list[ToCheck]:
    """Drop the releases that an excluded file defines, and those that a template generates from an excluded folder.

    What all the releases of one template read is not what they are generated from, but a base that they share.
    """
    by_template: dict[object, list[Release]] = defaultdict(list)
    for release in map(release_in, found if boundary.excluded else ()):
        if release.origin and release.origin.is_generated:
            by_template[release.origin.file, release.origin.line].append(release)
    generated_from_excluded = set()
    for releases in by_template.values():
        inputs = [{release.path or release.chart, *release.read_from} for release in releases]
        shared = set.intersection(*inputs) if len(releases) > 1 else set(releases[0].read_from)
        for release, own in zip(releases, inputs, strict=True):
            if any(map(boundary.excludes, own - shared)):
                generated_from_excluded.add(id(release))
    return [
        item
        for item in found
        if id(release_in(item)) not in generated_from_excluded
        and not boundary.excludes(defining_path(release_in(item)))
    ]


def _with_defaults(found: ToCheck, config: Config) -> ToCheck:
    release = release_in(found)
    return with_changes(
        found,
        deployers=release.deployers or config.deployers,
        kube_version=release.kube_version or config.kube_version,
        api_versions=release.api_versions or config.api_versions,
    )


def _per_entry(release: Release, config: Config, session: Session) -> list[ToCheck]:
    if release.origin or not release.path or session.boundary.excludes(release.path):
        return [release]
    entries = [entry for entry in config.charts if within(release.path, entry.paths)]
    if not entries:
        return [release]
    if release.is_ci_variant:  # chart-testing installs it with nothing else
        judges = [entry.deployers or config.deployers for entry in entries]
        all_judges = tuple(dict.fromkeys(name for names in judges for name in names)) if all(judges) else ()
        return [replace(release, deployers=release.deployers or all_judges)]
    return [_with_entry(release, entry, session) for entry in entries]


def _with_entry(release: Release, entry: ChartEntry, session: Session) -> ToCheck:
    release = replace(
        release,
        name=session.options.release or entry.release or release.name,
        namespace=session.options.namespace or entry.namespace or release.namespace,
        deployers=release.deployers or entry.deployers,
        variant=entry.variant,
    )
    try:
        files = [named_values_file(file, session.boundary) for file in entry.values]
    except HelmidemError as error:
        return Unreadable(release, str(error))
    return replace(release, values=(*files, *release.values))
