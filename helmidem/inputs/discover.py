"""Finds the releases at the paths that the user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.mirrors import copies_of
from helmidem.chart.session import Session
from helmidem.inputs.files import paths
from helmidem.inputs.objects.commit import Commit
from helmidem.inputs.reading.parents import may_be_parent
from helmidem.inputs.repository import Configure, read_repository
from helmidem.inputs.sources import remotes
from helmidem.inputs.sources.remotes import NotDownloadedError
from helmidem.inputs.unchecked import hidden
from helmidem.inputs.values.flags import named_values_file, value_inputs
from helmidem.inputs.values.shared_places import with_shared_places_marked
from helmidem.model.gap import Gap
from helmidem.model.options import Mirror
from helmidem.model.release import (
    DEFAULT_NAMESPACE,
    DEFAULT_RELEASE,
    Found,
    PassedOver,
    Release,
    Remote,
    ToCheck,
    Unreadable,
    ValueInput,
    release_in,
)
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login

_CI_VALUES = "ci/*-values.yaml"
_LEADS_OUT = "it is a link that leads out of the repository's files, and is not followed"
_NOTHING_HERE = (
    "no chart here: name a folder with a Chart.yaml, a .tgz, a deployer's file that installs a chart, "
    "or a folder that holds those"
)


class Discovery(NamedTuple):
    """What was found at the paths that the user named."""

    releases: list[ToCheck]
    passed_over: list[PassedOver]
    excluded: list[Path]  # files that may be a deployer's, and were not opened
    empty: list[Unreadable]  # those of `releases` that stand for a path with no chart in it
    read_in_part: list[Path]  # files that have releases which the named paths, or the commit, do not lead to


def find_releases(
    named: Sequence[str | os.PathLike[str]],
    session: Session,
    configure: Configure = lambda found: (found,),
    *,
    follow: bool = True,
    commit: Commit | None = None,
) -> Discovery:
    """Find each release once, in a fixed order. With `follow`, also find those that a chart's render deploys.

    With a `commit`, releases that it cannot affect may be missing.
    """
    common, boundary = _common(named, session), session.boundary
    hidden_folders: list[Path] = []
    at, remote = _resolved(named, common, session, hidden_folders)
    listed = list(dict.fromkeys(path for found in at.values() for path in found))
    refused = [path for path in listed if not boundary.admits(path)]
    files = [path for path in listed if not _is_chart(path) and path not in refused]
    excluded = [file for file in files if boundary.excludes(file)]
    files = [file for file in files if not boundary.excludes(file)]
    charts = _chart_releases([path for path in listed if _is_chart(path) and path not in refused], common, session)
    trees: list[list[Found]] = [[found] for chart in (*charts, *remote) for found in configure(chart)]
    parents = [tree for tree in trees if follow and _is_worth_following(tree[0], boundary)]
    deployed: list[Found] = []
    read_in_part: set[Path] = set()
    if commit:
        commit = commit._replace(files=[*commit.files, *filter(commit.changes_chart, filter(_is_chart, listed))])
    if files or parents:
        deployed, read_in_part = read_repository(files, list(at), parents, common, session, configure, commit)
    kept = _without_charts_in_use(trees, deployed, {path.resolve() for path in at}, session.options.mirrors)
    found = [item for tree in kept if _release(tree[0]).path for item in tree] + deployed
    found += [item for tree in kept if not _release(tree[0]).path for item in tree]
    deploys = bool(commit) or any(not isinstance(item, PassedOver) or item.deploys for item in deployed)
    empty = [
        Unreadable(replace(common, chart=str(argument)), _NOTHING_HERE)
        for argument, there in at.items()
        if not any(_is_chart(path) and path not in refused for path in there)
        and not (there and deploys)
        and not (there and set(there) <= set(excluded))
    ]
    passed_over = {item for item in found if isinstance(item, PassedOver)}
    passed_over |= {_link_out(link, boundary) for link in refused}
    passed_over |= _left_hidden(hidden_folders, listed, found, boundary)
    to_check = [item for item in found if not isinstance(item, PassedOver)]
    releases = [*empty, *with_shared_places_marked(to_check, {path.resolve() for path in at})]
    return Discovery(releases, sorted(passed_over, key=_order), excluded, empty, sorted(read_in_part))


def _order(entry: PassedOver) -> tuple[object, ...]:
    return entry.file, entry.line, entry.gap.kind, entry.gap.names, entry.gap.detail, entry.release or ()


def _link_out(link: Path, boundary: Boundary) -> PassedOver:
    gap = Gap("unreadable", detail=f"{_LEADS_OUT}; {boundary.how_to_allow}")
    return PassedOver(str(link), 1, gap, deploys=paths.is_chart(link) or link.name.endswith(paths.ARCHIVE_SUFFIXES))


def _left_hidden(folders: list[Path], listed: list[Path], found: list[Found], boundary: Boundary) -> set[PassedOver]:
    """Name what the hidden folders may deploy, except what the user has named or a release has led to."""
    left = [item for folder in folders for item in hidden.left_in(folder, boundary)]
    if not left:
        return set()
    releases = [release_in(item) for item in found if not isinstance(item, PassedOver)]
    reached = {Path(file).resolve() for release in releases for file in (*release.read_from, release.path) if file}
    reached |= {path.resolve() for path in listed}
    charts = {place / "Chart.yaml" for place in reached}
    return {item for item in left if Path(item.file).resolve() not in reached | charts}


def _common(named: Sequence[object], session: Session) -> Release:
    """Return what the command line says of every release."""
    options = session.options
    if options.repo and not named:
        raise HelmidemError("--repo needs the name of a chart: helmidem check --repo URL NAME")
    return Release(
        chart="",
        name=options.release or DEFAULT_RELEASE,
        name_is_given=bool(options.release),
        namespace=options.namespace or DEFAULT_NAMESPACE,
        values=value_inputs(options, session.boundary),
        kube_version=options.kube_version,
        api_versions=tuple(options.api_versions),
        deployers=tuple(options.deployers),
        skips_schema=options.skip_schema_validation,
    )


def _resolved(
    named: Sequence[str | os.PathLike[str]], common: Release, session: Session, hidden_folders: list[Path]
) -> tuple[dict[Path, list[Path]], list[ToCheck]]:
    """Return what lies at each argument that is a path, and the releases of the other arguments."""
    at: dict[Path, list[Path]] = {}
    others: list[ToCheck] = []
    for argument in dict.fromkeys(os.fspath(path) for path in named or ["."]):
        try:
            if remote := remotes.named(argument, session.options, session.fetcher):
                others += _remote_releases(remote, common, session)
            else:
                at[Path(argument)] = _found_at(Path(argument), session.boundary, hidden_folders)
        except HelmidemError as error:
            others.append(Unreadable(replace(common, chart=without_login(argument)), str(error)))
    return at, others


def _found_at(path: Path, boundary: Boundary, hidden_folders: list[Path]) -> list[Path]:
    """List the charts at a path, and the files that may be a deployer's."""
    try:
        boundary.follow(path).stat()
        if paths.is_chart(path):
            return paths.chart_with_bundle(path)
        if owner := paths.owning_chart(path):
            return [path] if path.name == "fleet.yaml" else [owner]
        if path.is_dir():
            return list(paths.walk(path, boundary, hidden_folders))
    except OSError as error:
        raise HelmidemError(f"cannot read {error.filename}: {error.strerror}") from None
    return [path] if path.name.endswith((*paths.ARCHIVE_SUFFIXES, ".json")) or paths.may_deploy(path) else []


def _is_chart(found: Path) -> bool:
    return found.name.endswith(paths.ARCHIVE_SUFFIXES) or found.is_dir()


def _release(found: Found) -> Release:
    assert not isinstance(found, PassedOver)
    return release_in(found)


def _is_worth_following(found: Found, boundary: Boundary) -> bool:
    if not isinstance(found, Release) or (found.path and boundary.excludes(found.path)):
        return False
    return may_be_parent(found, boundary)


def _without_charts_in_use(
    trees: list[list[Found]], deployed: list[Found], named: set[Path], mirrors: Sequence[Mirror]
) -> list[list[Found]]:
    """Leave out each chart that a deployer installs: it is checked with that deployer's values, not its defaults.

    Each tree is a chart's own release, followed by those that it leads to.
    """

    def charts_of(found: Iterable[Found]) -> set[Path]:
        releases = [release_in(item) for item in found if not isinstance(item, PassedOver)]
        own = [Path(release.path) for release in releases if release.origin and release.path]
        copies = [copy for release in releases if release.remote for copy in copies_of(release.remote, mirrors)]
        return {path.resolve() for path in (*own, *copies)}

    in_use, kept = charts_of(deployed), []
    used_by_parents = {id(tree): charts_of(tree) for tree in trees if len(tree) > 1}
    for tree in trees:
        own = _release(tree[0])
        place = Path(own.path).resolve() if own.path and not own.is_ci_variant else None
        is_used = place in in_use or any(place in used for key, used in used_by_parents.items() if key != id(tree))
        if is_used and place not in named:
            used_by_parents.pop(id(tree), None)
        else:
            kept.append(tree)
    return kept


def _chart_releases(charts: Iterable[Path], common: Release, session: Session) -> Iterator[ToCheck]:
    seen: set[Path] = set()
    for chart in charts:
        if chart.resolve() in seen:
            continue
        seen.add(chart.resolve())
        yield (release := replace(common, chart=str(chart), path=str(chart)))
        has_variants = session.options.ci_values and not session.boundary.excludes(chart)
        for file in sorted(chart.glob(_CI_VALUES)) if has_variants else ():
            variant = replace(release, variant=f"ci/{file.name}", is_ci_variant=True)
            try:
                yield replace(variant, values=(named_values_file(file, session.boundary), *release.values))
            except HelmidemError as error:
                yield Unreadable(variant, str(error))


def _remote_releases(remote: Remote, common: Release, session: Session) -> list[Release]:
    release = remotes.release_of(remote, common)
    try:
        files = remotes.files_of(remote, session.fetcher) if session.options.ci_values else {}
    except NotDownloadedError:
        files = {}
    variants = [ValueInput("--values", name, files[name]) for name in sorted(files) if fnmatchcase(name, _CI_VALUES)]
    return [release, *(replace(release, variant=file.argument, values=(file, *release.values)) for file in variants)]
