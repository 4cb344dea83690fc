"""Where a run looks, and which of the releases there it checks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from helmidem.boundary import Boundary
from helmidem.errors import HelmidemError
from helmidem.gate.releases import configured
from helmidem.gate.request import Request
from helmidem.gate.scope import home, is_hidden, real, within
from helmidem.inputs import find_releases, paths
from helmidem.inputs.discover import Discovery
from helmidem.inputs.no_downloads import NoDownloads
from helmidem.model.release import PassedOver, Release, ToCheck, Unreadable, release_in
from helmidem.session import Session, open_session

if TYPE_CHECKING:
    from helmidem.gate.changes import Changes


class Selection(NamedTuple):
    """What a run checks, what it leaves to other runs, and what no run would check."""

    searched: Sequence[Path]
    chosen: Sequence[ToCheck]
    left_out: Sequence[Release]
    notes: Sequence[str]
    passed_over: Sequence[PassedOver] = ()
    empty: Sequence[Unreadable] = ()  # those of `chosen` that stand for a path with no chart in it


def select(request: Request, session: Session) -> Selection:
    config = request.config
    changes = _changes(request, session.boundary)
    searched = _searched(request, changes)
    notes = []
    for file in (config.file, request.baseline):
        if file and changes and not request.pre_commit and changes.touch(file):
            notes.append(f"{file} has changed, so every release is checked")
            changes = None
    discovery = _discover(searched, request, changes, session)
    found, boundary = discovery.releases, session.boundary
    chosen = [item for item in found if not boundary.excludes(home(release_in(item)))]
    if len(chosen) < len(found) or discovery.excluded:
        if not changes and not discovery.passed_over and all(item in discovery.empty for item in chosen):
            raise HelmidemError(f"{config.file} excludes every release that was found; name a chart to check it")
        if len(chosen) < len(found):
            notes.append(f"releases that {config.file} excludes: {len(found) - len(chosen)}")
        if discovery.excluded:
            notes.append(f"files that {config.file} excludes, and that were not read: {len(discovery.excluded)}")
    passed_over = [item for item in discovery.passed_over if not boundary.excludes(item.file)]
    if changes:
        before, chosen = len(chosen), _affected(chosen, changes, request)
        passed_over = [item for item in passed_over if changes.touch(item.file)]
        if request.changed_since:
            notes.append(f"releases affected by changes since {request.changed_since}: {len(chosen)} of {before}")
    if shard := request.shard:
        before, chosen = len(chosen), shard.of(chosen)
        passed_over = passed_over if shard.number == 1 else []
        notes.append(f"releases in shard {shard.number}/{shard.total}: {len(chosen)} of {before}")
    taken = set(map(id, chosen))
    left_out = [release_in(item) for item in found if id(item) not in taken]
    left_out += [Release(chart=str(file), path=str(file)) for file in discovery.excluded]  # for whatever they hold
    return Selection(list(map(Path, searched)), chosen, left_out, notes, passed_over, discovery.empty)


def _changes(request: Request, boundary: Boundary) -> Changes | None:
    if request.changed_since is None and not request.pre_commit:
        return None
    from helmidem.gate import git
    from helmidem.gate.changes import Changes

    if request.changed_since is not None:
        return Changes(git.changed_since(request.changed_since), boundary)
    return Changes([*map(Path, request.paths), *git.deleted_for_hook()], boundary)


def _searched(request: Request, changes: Changes | None) -> list[str]:
    config = request.config
    if request.paths and not request.pre_commit:
        return list(request.paths)
    if config.paths:
        # From a folder below the configuration's, "this folder" is what the user means.
        is_below = real(config.folder) in Path.cwd().parents
        return ["."] if is_below else list(map(str, config.paths))
    # A search looks neither in hidden folders, such as .helm, nor inside a chart, but a changed file names its chart.
    changed = [chart for chart in changes.charts if within(chart, [Path()])] if changes else []
    return [".", *(str(chart) for chart in changed if is_hidden(chart) or paths.owning_chart(chart.parent))]


def _discover(searched: list[str], request: Request, changes: Changes | None, session: Session) -> Discovery:
    # Unless it is named, a chart that a deployer's file installs gets no release of its own for the entry to apply to.
    places = [path for entry in request.config.charts for path in entry.paths if path.is_dir()]
    charts = [str(found) for place in places for found in paths.walk(place, session.boundary) if found.is_dir()]
    named = [*searched, *(chart for chart in charts if within(chart, map(Path, searched)))]
    configure = partial(configured, request.config, session)
    if changes and not changes.may_concern_a_helmfile and all(Path(path).exists() for path in searched):
        # A commit that concerns no release should cost no download of Helm, and no run of helmfile.
        with open_session(session.options, locate_helm=_no_helm, boundary=session.boundary) as withheld:
            discovery = find_releases(named, withheld._replace(fetcher=NoDownloads(withheld.helm)), configure)
        if not _affected(discovery.releases, changes, request):
            return discovery
    return find_releases(named, session, configure, follow=request.follow)


def _no_helm() -> str:
    raise HelmidemError("not read, since none of its files has changed")


def _affected(found: list[ToCheck], changes: Changes, request: Request) -> list[ToCheck]:
    """A path that leads to no chart is a mistake whatever has changed, unless it is the hook's own default."""
    mistakes = [item for item in found if is_mistake(item)]
    affected = changes.affected([item for item in found if not is_mistake(item)])
    return affected + [item for item in mistakes if not (request.pre_commit and release_in(item).chart == ".")]


def is_mistake(found: ToCheck) -> bool:
    """Whether it stands for a path on the command line that leads to nothing."""
    release = release_in(found)
    return isinstance(found, Unreadable) and not (release.path or release.remote or release.read_from)
