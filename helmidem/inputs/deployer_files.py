"""Files in, the releases that deployers would make of them out."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.errors import HelmidemError, RefusedError
from helmidem.failures import failure_of
from helmidem.inputs import (
    applicationset,
    argocd,
    fleet,
    flux,
    following,
    helm_charts,
    helmfile,
    kustomize,
    operator,
    other_deployers,
    paths,
    terraform,
    unbuilt,
)
from helmidem.inputs.checkouts import Checkouts
from helmidem.inputs.discover import Configure
from helmidem.inputs.documents import DeployerObject, Shelf
from helmidem.inputs.manifests import Manifests
from helmidem.inputs.parents import may_be_parent
from helmidem.inputs.reader import Context, Reader, Reading
from helmidem.model.release import Found, PassedOver, Release, Unreadable, release_in
from helmidem.session import Session
from helmidem.threads import parallel_map

READERS: tuple[Reader, ...] = (
    argocd.readings,
    applicationset.readings,
    flux.readings,
    operator.readings,
    helmfile.readings,
    fleet.readings,
    terraform.readings,
)
# These take what the others have left, so they come after all that those lead to.
LAST_READERS: tuple[Reader, ...] = (helm_charts.readings, unbuilt.readings, other_deployers.readings)
DEEPEST_PARENTS = 12
MOST_PARENTS = 1000


def read_repository(
    given: Sequence[Path],
    named: Collection[Path],
    charts: Sequence[list[Found]],
    common: Release,
    session: Session,
    configure: Configure,
) -> list[Found]:
    """`given` holds the files at the paths that the user `named`. Each of `charts` gets what its release leads to."""
    by_real_path = {file.resolve(): paths.normal(file) for file in given if file.is_file()}
    files = list(by_real_path.values())
    shelf, checkouts = Shelf(session.boundary), Checkouts(named)
    manifests = Manifests(files, shelf, checkouts, session.helm)
    named = set(map(paths.normal, named))
    context = Context(common, session, files, named, checkouts, shelf, manifests, [], set(), by_real_path)
    repository = _Repository(context, configure)
    found = repository.read(READERS)
    for tree in charts:
        tree[:] = _distinct(repository.with_descendants(tree, set()))
    found += repository.read(LAST_READERS)
    return _distinct([*found, *_broken_files(context, repository.claimed)])


class _Repository:
    """One reading of the files given, and of all that they lead to."""

    def __init__(self, context: Context, configure: Configure) -> None:
        self._context, self._configure = context, configure
        self.claimed: set[Path] = set()
        self._parents = 0

    def read(self, readers: Iterable[Reader]) -> list[Found]:
        return self.with_descendants(self._run(readers, self._context), set())

    def _run(self, readers: Iterable[Reader], context: Context) -> list[Found]:
        found: list[Found] = []
        for reader in readers:
            for reading in _readings(reader, context):
                if reader in READERS:
                    self.claimed.add(reading.file)
                try:
                    found.extend(reading.read())
                except RefusedError as refusal:
                    found.append(PassedOver(str(reading.file), 1, str(refusal)))
                except Exception as error:
                    found.append(_unreadable(reading.file, error, context.common))
        return [made for item in found for made in ([item] if isinstance(item, PassedOver) else self._configure(item))]

    def with_descendants(self, found: list[Found], seen: set[str], depth: int = 0) -> list[Found]:
        """An object that was `seen` is not read again, and that ends a circle."""
        context = self._context
        groups: list[Sequence[DeployerObject | PassedOver]] = [list(context.followed)]
        context.followed.clear()
        boundary = context.session.boundary
        parents = [item for item in found if isinstance(item, Release) and may_be_parent(item, boundary)]
        self._parents += len(parents) if depth else 0  # those that no file of the user's limits
        if depth > DEEPEST_PARENTS or (depth and self._parents > MOST_PARENTS):
            limit = f"{DEEPEST_PARENTS} Applications deep, or {MOST_PARENTS} rendered parents"
            reason = f"what it deploys is not followed, past the limit of {limit}"
            return [*found, *(following.passed_over(parent, reason) for parent in parents)]
        groups += parallel_map(self._rendered_by, parents)
        children = [child for group in groups for child in self._children(group, seen)]
        followed = {id(parent): replace(parent, is_followed=True) for parent in parents}
        found = [followed.get(id(item), item) for item in found]
        return found + self.with_descendants(children, seen, depth + 1) if children or context.followed else found

    def _rendered_by(self, parent: Release) -> list[DeployerObject | PassedOver]:
        try:
            return list(following.rendered_by(parent, self._context))
        except Exception as error:
            return [following.passed_over(parent, f"what it deploys is not followed: {failure_of(parent, error)}")]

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
            common=replace(context.common, values=()), files=(), manifests=context.manifests.with_followed(documents)
        )
        for child in self._run(READERS, view):
            if isinstance(child, Unreadable):  # nobody has named it, so it fails only a strict run
                yield following.passed_over(child.release, f"{child.release.name} is not checked: {child.reason}")
            else:
                yield child


def _readings(reader: Reader, context: Context) -> Iterator[Reading]:
    """A reader that fails while it picks its files costs no more than its own."""
    try:
        yield from reader(context)
    except Exception as error:
        yield unbuilt.failing(min(context.named, default=Path()), error)


def _broken_files(context: Context, claimed: Collection[Path]) -> Iterator[Unreadable]:
    """Of the files that do not parse, those that are a deployer's, and not some other YAML or a template."""
    shelf, groups = context.shelf, context.manifests.asked_for
    for file, fault in shelf.broken.items():
        is_overlay = file.name in kustomize.FILE_NAMES or "Kustomization" in shelf.kinds_in(file)
        text = shelf.glance(file).decode(errors="replace")
        holds_release = any(
            f"{group}/" in text and re.search(rf"(?m)^kind:\W*{re.escape(kind)}\b", text)
            for kind, group in groups.items()
        )
        is_unclaimed = file in context.named and file not in claimed
        if not (paths.is_yaml(file) or file.suffix == ".json" or is_overlay):
            continue
        if is_unclaimed or holds_release or (not text and paths.is_yaml(file)) or (is_overlay and shelf.holds(groups)):
            yield _unreadable(file, fault, context.common)


def _unreadable(file: Path, error: Exception, common: Release) -> Unreadable:
    release = replace(common, chart=str(file), read_from=(str(file),))
    return Unreadable(release, str(error) if isinstance(error, HelmidemError) else failure_of(release, error))


def _distinct(found: Iterable[Found]) -> list[Found]:
    """Overlays that leave a release as it is make it no second release."""
    distinct: dict[object, Found] = {}
    for item in found:
        if isinstance(item, PassedOver):
            distinct.setdefault(item, item)
        else:
            reason = item.reason if isinstance(item, Unreadable) else None
            distinct.setdefault((str(vars(replace(release_in(item), variant=None, read_from=()))), reason), item)
    return list(distinct.values())
