"""Where a run looks, and which of the releases there it checks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.session import Session, open_session
from helmidem.ci.accept_partial import accept_passed_over
from helmidem.ci.by_name import NameFilter, stale_skips
from helmidem.ci.changes import Changes
from helmidem.ci.config import Config
from helmidem.ci.releases import configured, without_excluded
from helmidem.ci.request import Request
from helmidem.ci.scope import real_path, within
from helmidem.inputs.discover import Discovery, find_releases
from helmidem.inputs.files import paths
from helmidem.inputs.objects.commit import Commit
from helmidem.inputs.sources.remotes import NoDownloads
from helmidem.model.release import PassedOver, Release, ToCheck, Unreadable, release_in
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError
from helmidem.tools import git


class Selection(NamedTuple):
    """What a run checks, what it leaves to other runs, and what no run would check."""

    searched: Sequence[Path]
    chosen: Sequence[ToCheck]
    left_out: Sequence[Release]
    notes: Sequence[str]
    passed_over: Sequence[PassedOver] = ()
    empty: Sequence[Unreadable] = ()  # those of `chosen` that stand for a path with no chart in it
    has_read: Callable[[Path], bool] = lambda _: False  # whether `passed_over` has all that is passed over at a path


def select(request: Request, session: Session) -> Selection:
    """Find the releases, and narrow them down: by `exclude`, by name, by what has changed, and by shard."""
    config, boundary, shard = request.config, session.boundary, request.shard
    changes = _changes(request, boundary)
    searched = _searched(request, changes)
    notes = [f"{path} has changed, so every release is checked" for path in _changed_settings(request, changes)]
    changes = None if notes else changes
    discovery = _discover(searched, request, changes, session)
    found, places = discovery.releases, list(map(Path, searched))

    chosen = without_excluded(found, boundary)
    notes += _on_exclusions(config, discovery, chosen, may_be_empty=bool(changes))
    passed_over = [
        accept_passed_over(config, item) for item in discovery.passed_over if not boundary.excludes(item.file)
    ]
    deploying = [item.file for item in passed_over if item.deploys]
    # A folder is not empty if something in it deploys a chart, and it is up to that entry whether the run fails.
    needless = [item for item in discovery.empty if any(within(file, [Path(item.release.chart)]) for file in deploying)]
    chosen = [item for item in chosen if item not in needless]

    names = NameFilter(request, boundary)
    if not changes:
        names.require_a_match_for_each([*chosen, *passed_over])
        notes += names.notes([*chosen, *passed_over])
        if all(within(path, places) for path in config.paths or [config.folder]):
            notes += stale_skips(config, [*found, *passed_over])
    before, chosen = len(chosen), list(filter(names.takes, chosen))
    skipped = [item.file for item in passed_over if not names.takes(item)]
    passed_over = list(filter(names.takes, passed_over))
    if request.only or request.skip:
        notes.append(f"releases selected by name: {len(chosen)} of {before}")

    if changes:
        before, chosen = len(chosen), _affected(chosen, changes, request)
        passed_over = [item for item in passed_over if changes.concern(item, found, in_doubt=not request.pre_commit)]
        if request.changed_since:
            notes.append(f"releases affected by changes since {request.changed_since}: {len(chosen)} of {before}")

    if shard:
        before, chosen = len(chosen), shard.of(chosen)
        passed_over = passed_over if shard.number == 1 else []
        notes.append(f"releases in shard {shard.number}/{shard.total}: {len(chosen)} of {before}")

    taken = set(map(id, [*chosen, *needless]))
    left_out = [release_in(item) for item in found if id(item) not in taken]
    unread = [*map(str, [*discovery.excluded, *discovery.read_in_part]), *deploying]
    left_out += [Release(chart=file, path=file) for file in unread]  # each stands for whatever its file holds

    def has_read(path: Path) -> bool:
        is_own_share = not shard or shard.number == 1
        is_untouched = changes and (path.is_dir() or not changes.touch(path))
        is_left_out = is_untouched or boundary.excludes(path) or any(within(file, [path]) for file in skipped)
        return is_own_share and not is_left_out and within(path, places)

    # The hook leaves releases unread, and an ignore may be meant for any of them.
    read_whole = [] if request.pre_commit else places
    return Selection(read_whole, chosen, left_out, notes, passed_over, discovery.empty, has_read)


def _changed_settings(request: Request, changes: Changes | None) -> list[str | Path]:
    """Those of the changed paths that can bear on any release. The hook leaves the two files to CI."""
    files = [] if request.pre_commit else [request.config.file, request.baseline]
    mirrors = [os.path.relpath(mirror.folder) for mirror in request.config.mirrors if mirror.folder]
    return [path for path in (*files, *mirrors) if path and changes and changes.touch(path)][:1]


def _on_exclusions(config: Config, discovery: Discovery, kept: list[ToCheck], *, may_be_empty: bool) -> Iterator[str]:
    count = len(discovery.releases) - len(kept)
    is_empty = not discovery.passed_over and all(item in discovery.empty for item in kept)
    if (count or discovery.excluded) and is_empty and not may_be_empty:
        raise HelmidemError(f"{config.file} excludes every release that was found; name a chart to check it")
    if count:
        yield f"releases that {config.file} excludes: {count}"
    if discovery.excluded:
        yield f"files that {config.file} excludes, and that were not read: {len(discovery.excluded)}"


def _changes(request: Request, boundary: Boundary) -> Changes | None:
    if request.changed_since is None and not request.pre_commit:
        return None
    if request.changed_since is not None:
        return Changes(git.changed_since(request.changed_since), boundary)
    return Changes([*map(Path, request.paths), *git.deleted_for_hook()], boundary)


def _searched(request: Request, changes: Changes | None) -> list[str]:
    config = request.config
    if request.paths and not request.pre_commit:
        return list(request.paths)
    if config.paths:
        # From a folder below the configuration's, "this folder" is what the user means.
        is_below = real_path(config.folder) in Path.cwd().parents
        return ["."] if is_below else list(map(str, config.paths))
    # A search looks neither in hidden folders, such as .helm, nor inside a chart, but a changed file names its chart.
    changed = [chart for chart in changes.charts if within(chart, [Path()])] if changes else []
    return [".", *(str(chart) for chart in changed if paths.is_hidden(chart) or paths.owning_chart(chart.parent))]


def _discover(searched: list[str], request: Request, changes: Changes | None, session: Session) -> Discovery:
    # Unless it is named, a chart that a deployer's file installs gets no release of its own for the entry to apply to.
    places = [path for entry in request.config.charts for path in entry.paths if path.is_dir()]
    charts = [str(found) for place in places for found in paths.walk(place, session.boundary) if found.is_dir()]
    named = [*searched, *(chart for chart in charts if within(chart, map(Path, searched)))]
    configure = partial(configured, request.config, session)
    commit = None
    if changes and request.pre_commit and not changes.deletes_settings:
        commit = Commit(changes.listed, git.removed_for_hook(), changes.changes_chart)
    if changes and not changes.may_concern_a_helmfile and all(Path(path).exists() for path in searched):
        # A commit that concerns no release should cost no download of Helm, and no run of helmfile.
        with open_session(session.options, locate_helm=_no_helm, boundary=session.boundary) as withheld:
            offline = withheld._replace(fetcher=NoDownloads(withheld.helm))
            discovery = find_releases(named, offline, configure, commit=commit)
        if not _affected(discovery.releases, changes, request):
            return discovery
    return find_releases(named, session, configure, follow=request.follow, commit=commit)


def _no_helm() -> str:
    raise HelmidemError("not read, since none of its files has changed")


def _affected(found: list[ToCheck], changes: Changes, request: Request) -> list[ToCheck]:
    """What the changes affect, and each path that leads to no chart, unless that is the hook's own default."""
    mistakes = [item for item in found if is_mistake(item)]
    affected = changes.affected([item for item in found if not is_mistake(item)])
    return affected + [item for item in mistakes if not (request.pre_commit and release_in(item).chart == ".")]


def is_mistake(found: ToCheck) -> bool:
    """Whether it stands for a path on the command line that leads to nothing."""
    release = release_in(found)
    return isinstance(found, Unreadable) and not (release.path or release.remote or release.read_from)
