"""Where a run looks, and which of the releases there it checks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from helmidem.errors import HelmidemError
from helmidem.gate.config import Config
from helmidem.gate.releases import configured
from helmidem.gate.request import Request
from helmidem.gate.scope import home, is_hidden, real, within
from helmidem.inputs import discover, paths
from helmidem.model import Release
from helmidem.session import Session, open_session

if TYPE_CHECKING:
    from helmidem.gate.changes import Changes


class Selection(NamedTuple):
    searched: Sequence[Path]
    chosen: Sequence[Release]
    left_out: Sequence[Release]
    notes: Sequence[str]


def select(request: Request, session: Session) -> Selection:
    config = request.config
    changes = _changes(request)
    searched = _searched(request, changes)
    notes = []
    for file in (config.file, request.baseline):
        if file and changes and not request.pre_commit and changes.touch(file):
            notes.append(f"{file} has changed, so every release is checked")
            changes = None
    found = list(configured(_discover(searched, config, changes, session), config, session.options))
    named = () if request.pre_commit else request.paths
    chosen = [release for release in found if not _is_excluded(release, config, named)]
    if len(chosen) < len(found):
        if not chosen and not changes:
            raise HelmidemError(f"{config.file} excludes every release that was found; name a chart to check it")
        notes.append(f"releases that {config.file} excludes: {len(found) - len(chosen)}")
    if changes:
        before, chosen = len(chosen), _affected(chosen, changes, request)
        if request.changed_since:
            notes.append(f"releases affected by changes since {request.changed_since}: {len(chosen)} of {before}")
    if shard := request.shard:
        before, chosen = len(chosen), shard.of(chosen)
        notes.append(f"releases in shard {shard.number}/{shard.total}: {len(chosen)} of {before}")
    taken = set(map(id, chosen))
    return Selection(list(map(Path, searched)), chosen, [each for each in found if id(each) not in taken], notes)


def _changes(request: Request) -> Changes | None:
    if request.changed_since is None and not request.pre_commit:
        return None
    from helmidem.gate import git
    from helmidem.gate.changes import Changes

    if request.changed_since is not None:
        return Changes(git.changed_since(request.changed_since))
    return Changes([*map(Path, request.paths), *git.deleted_for_hook()])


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


def _discover(searched: list[str], config: Config, changes: Changes | None, session: Session) -> list[Release]:
    # Unless it is named, a chart that a deployer's file installs gets no release of its own for the entry to apply to.
    places = [path for entry in config.charts for path in entry.paths if path.is_dir()]
    charts = [str(each) for place in places for each in paths.walk(place) if each.is_dir()]
    named = [*searched, *(chart for chart in charts if within(chart, map(Path, searched)))]
    if changes and not changes.may_concern_a_helmfile and all(Path(path).exists() for path in searched):
        with open_session(session.options, locate_helm=_no_helm, boundary=session.boundary) as withheld:
            return discover(named, withheld)
    return discover(named, session)


def _no_helm() -> str:
    """Of local files, only a helmfile takes Helm to read. It becomes a release with this error, and is not affected."""
    raise HelmidemError("not read, since none of its files has changed")


def _is_excluded(release: Release, config: Config, named: Sequence[str]) -> bool:
    """A path on the command line outranks an exclusion that it lies in."""
    holding = [place for place in config.exclude if within(home(release), [place])]
    return any(not any(within(path, [place]) for path in named) for place in holding)


def _affected(releases: list[Release], changes: Changes, request: Request) -> list[Release]:
    """A path that leads to no chart is a mistake whatever has changed, unless it is the hook's own default."""
    mistakes = [each for each in releases if each.error and not (each.path or each.remote or each.read_from)]
    affected = changes.affected([release for release in releases if release not in mistakes])
    return affected + [each for each in mistakes if not (request.pre_commit and each.chart == ".")]
