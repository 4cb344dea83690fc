"""Runs each deployer's reader on a repository's files, and follows what their releases deploy."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.inputs import argocd, fleet, flux, helmfile, kustomize, operator, terraform
from helmidem.inputs.argocd.global_settings import apply_global_settings
from helmidem.inputs.files import paths
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.commit import Commit
from helmidem.inputs.objects.deployed import DeployedObjects
from helmidem.inputs.objects.sandbox import FILE_NAMES
from helmidem.inputs.reading import following
from helmidem.inputs.reading.context import Context, Reader, Reading
from helmidem.inputs.reading.parents import may_be_parent
from helmidem.inputs.sources.checkouts import Checkouts
from helmidem.inputs.unchecked import other_deployers, unbuilt
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver, Release, ToCheck, Unreadable, release_in
from helmidem.support.errors import HelmidemError, RefusedError
from helmidem.support.failures import failure_of
from helmidem.support.threads import parallel_map

READERS: tuple[Reader, ...] = (
    argocd.readings,
    flux.readings,
    operator.readings,
    helmfile.readings,
    fleet.readings,
    terraform.readings,
)
# These take what the others have left, so they come after all that those lead to.
LAST_READERS: tuple[Reader, ...] = (kustomize.readings, unbuilt.readings, other_deployers.readings)
_APPLICATIONS = ("Application", "ApplicationSet")
DEEPEST_PARENTS = 12
MOST_PARENTS = 1000

# Gives a release what the configuration says of it. That may make several of it.
Configure = Callable[[ToCheck], Iterable[ToCheck]]


def read_repository(
    given: Sequence[Path],
    named: Collection[Path],
    charts: Sequence[list[Found]],
    common: Release,
    session: Session,
    configure: Configure,
    commit: Commit | None = None,
) -> tuple[list[Found], set[Path]]:
    """Run every reader on the files `given`, which lie at the paths that the user `named`.

    Each of `charts` gets the releases that its own renders. Returns what was found, and the files that have more
    releases, which neither the named paths nor the `commit` lead to.
    """
    by_real_path = {file.resolve(): paths.normal(file) for file in given if file.is_file()}
    files = list(by_real_path.values())
    file_cache, checkouts = FileCache(session.boundary), Checkouts(named, session)
    has_objects = any(file.name in FILE_NAMES or b"apiVersion" in file_cache.read(file) for file in files)
    around = [
        file
        for file in paths.around(named if has_objects else (), session.boundary)
        if file.resolve() not in by_real_path
    ]
    objects = DeployedObjects(files, file_cache, checkouts, session, around, commit)
    named = set(map(paths.normal, named))
    context = Context(common, session, files, named, checkouts, file_cache, objects, [], set(), by_real_path)
    repository = _Repository(context, configure)
    with_users_names = checkouts.revisions.with_users_names
    found = repository.read(READERS)
    elsewhere = [] if objects.focus.is_whole else repository.read_applications_around()
    found += repository.with_descendants(list(filter(repository.is_of_a_named_overlay, elsewhere)), set())
    for tree in charts:
        tree[:] = _distinct(map(with_users_names, repository.with_descendants(tree, set())))
    found += repository.read(LAST_READERS)
    found = other_deployers.without_guesses_at_read_files(found, repository.claimed)
    apply_global_settings([found, *charts, elsewhere], context)
    named_as_broken = {item.file for item in found if isinstance(item, PassedOver) and item.deploys}
    found += [item for item in _broken_files(context, repository.claimed) if item.release.chart not in named_as_broken]
    return _distinct(map(with_users_names, found)), objects.files_read_in_part()


class _Repository:
    """One reading of the files given, and of all that they lead to."""

    def __init__(self, context: Context, configure: Configure) -> None:
        self._context, self._configure = context, configure
        self.claimed: set[Path] = set()
        self._parents = 0

    def read(self, readers: Iterable[Reader]) -> list[Found]:
        return self.with_descendants(self._run(readers, self._context), set())

    def read_applications_around(self) -> list[Found]:
        """Read the checkout's other Applications: one may deploy a named overlay, or install Argo CD's settings."""
        context, objects = self._context, self._context.objects
        has_charts = any(unit.overlay and unit.overlay.sandbox.charts for unit in objects.units_in_focus)
        if not (has_charts or objects.in_focus(*_APPLICATIONS)):
            return []
        others = [document for document in objects.of_kinds(*_APPLICATIONS) if not objects.focus.holds(document)]
        view = context._replace(objects=objects.with_followed(others), followed=[])
        found = self._run([argocd.readings], view)
        context.followed.extend(child for child in view.followed if objects.focus.is_named([child.root.file]))
        return found

    def is_of_a_named_overlay(self, found: Found) -> bool:
        is_named = self._context.objects.focus.is_named
        if isinstance(found, PassedOver):
            return is_named([Path(found.file)])
        release = release_in(found)
        is_entry = bool(release.origin and release.origin.kind == "helmCharts entry")
        return is_entry and is_named(file for file in map(Path, release.read_from) if file.name in FILE_NAMES)

    def _run(self, readers: Iterable[Reader], context: Context) -> list[Found]:
        found: list[Found] = []
        for reader in readers:
            try:
                for reading in reader(context):
                    if reader in READERS:
                        self.claimed.add(reading.file)
                    found += _found_by(reading, context.common)
            except Exception as error:  # while it picked its files; the other readers still run
                found.append(_unreadable(min(context.named, default=Path()), error, context.common))
        return [made for item in found for made in ([item] if isinstance(item, PassedOver) else self._configure(item))]

    def with_descendants(self, found: list[Found], seen: set[str], depth: int = 0) -> list[Found]:
        """Add the releases that these render, and theirs in turn.

        An object that was `seen` is not read again, and that ends a circle.
        """
        context = self._context
        groups: list[Sequence[DeployerObject | PassedOver]] = [list(context.followed)]
        context.followed.clear()
        boundary = context.session.boundary
        parents = [item for item in found if isinstance(item, Release) and may_be_parent(item, boundary)]
        self._parents += len(parents) if depth else 0  # those that no file of the user's limits
        if depth > DEEPEST_PARENTS or (depth and self._parents > MOST_PARENTS):
            limit = f"{DEEPEST_PARENTS} Applications deep, or {MOST_PARENTS} rendered parents"
            gap = Gap("not-followed", "limit", limit)
            return [*found, *(following.passed_over(parent, gap, deploys=False) for parent in parents)]
        groups += parallel_map(self._rendered_by, parents)
        children = [child for group in groups for child in self._children(group, seen)]
        followed = {id(parent): replace(parent, is_followed=True) for parent in parents}
        found = [followed.get(id(item), item) for item in found]
        return found + self.with_descendants(children, seen, depth + 1) if children or context.followed else found

    def _rendered_by(self, parent: Release) -> list[DeployerObject | PassedOver]:
        try:
            return list(following.rendered_by(parent, self._context))
        except Exception as error:
            gap = Gap("not-followed", "error", failure_of(parent, error))
            return [following.passed_over(parent, gap, deploys=False)]

    def _children(self, group: Sequence[DeployerObject | PassedOver], seen: set[str]) -> Iterator[Found]:
        documents = []
        for item in group:
            if isinstance(item, PassedOver):
                yield item
            elif item.kind not in following.KINDS:
                documents.append(item)
            elif (text := json.dumps(item.root.value, sort_keys=True)) not in seen:
                seen.add(text)
                documents.append(item)
        if not documents:
            return
        context = self._context
        # The values on the command line are meant for what it names.
        view = context._replace(
            common=replace(context.common, values=()), files=(), objects=context.objects.with_followed(documents)
        )
        for child in self._run(READERS, view):
            if isinstance(child, Unreadable) and not context.session.boundary.excludes(child.release.chart):
                gap = Gap("unread-child", child.release.name, child.reason)
                yield following.passed_over(child.release, gap, deploys=True)
            else:
                yield child


def _found_by(reading: Reading, common: Release) -> Iterator[Found]:
    try:
        yield from reading.read()
    except RefusedError as refusal:
        yield PassedOver(str(reading.file), 1, Gap("unreadable", detail=str(refusal)), deploys=True)
    except Exception as error:
        yield _unreadable(reading.file, error, common)


def _broken_files(context: Context, claimed: Collection[Path]) -> Iterator[Unreadable]:
    """Yield the files that do not parse and are a deployer's, not some other YAML or a template."""
    file_cache, groups = context.file_cache, context.objects.asked_for
    for file, fault in file_cache.broken.items():
        if not context.objects.focus.is_named([file]):
            continue
        is_overlay = file.name in FILE_NAMES or "Kustomization" in file_cache.kinds_in(file)
        text = file_cache.read(file).decode(errors="replace")
        holds_release = any(
            f"{group}/" in text and re.search(rf"(?m)^kind:\W*{re.escape(kind)}\b", text)
            for kind, group in groups.items()
        )
        is_unclaimed = file in context.named and file not in claimed
        if not (paths.is_yaml(file) or file.suffix == ".json" or is_overlay):
            continue
        if (
            is_unclaimed
            or holds_release
            or (not text and paths.is_yaml(file))
            or (is_overlay and file_cache.holds(groups))
        ):
            yield _unreadable(file, fault, context.common)


def _unreadable(file: Path, error: Exception, common: Release) -> Unreadable:
    release = replace(common, chart=str(file), read_from=(str(file),))
    return Unreadable(release, str(error) if isinstance(error, HelmidemError) else failure_of(release, error))


def _distinct(found: Iterable[Found]) -> list[Found]:
    """Drop repeats. An overlay or a git revision that leaves a release as it is makes it no second one."""
    distinct: dict[object, Found] = {}
    for item in found:
        if isinstance(item, PassedOver):
            distinct.setdefault(item, item)
        else:
            reason = item.reason if isinstance(item, Unreadable) else None
            release = release_in(item)
            rendered = replace(release, variant=None, read_from=(), pinned=(), values_target=None, notes=())
            distinct.setdefault((str(vars(rendered)), release.on_disk(release.path or ""), reason), item)
    return list(distinct.values())
