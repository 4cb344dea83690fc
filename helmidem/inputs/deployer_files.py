"""Files in, the releases that deployers would make of them out."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.errors import HelmidemError
from helmidem.failures import failure_of
from helmidem.inputs import applicationset, argocd, fleet, flux, helmfile, kustomize, operator, paths, terraform
from helmidem.inputs.checkouts import Checkouts
from helmidem.inputs.documents import Shelf
from helmidem.inputs.manifests import Manifests
from helmidem.inputs.reader import Context, Reader
from helmidem.model.release import Found, PassedOver, Release, Unreadable, release_in
from helmidem.session import Session

READERS: tuple[Reader, ...] = (
    argocd.readings,
    applicationset.readings,
    flux.readings,
    operator.readings,
    helmfile.readings,
    fleet.readings,
    terraform.readings,
)


def releases_in(given: Sequence[Path], named: Collection[Path], common: Release, session: Session) -> list[Found]:
    """`given` holds the files found at the paths that the user `named`."""
    files = list({file.resolve(): paths.normal(file) for file in given if file.is_file()}.values())
    shelf, checkouts = Shelf(), Checkouts(named)
    manifests = Manifests(files, shelf, checkouts)
    context = Context(common, session, files, set(map(paths.normal, named)), checkouts, shelf, manifests)
    found: list[Found] = []
    claimed: set[Path] = set()
    for reader in READERS:
        for reading in reader(context):
            claimed.add(reading.file)
            try:
                found.extend(reading.read())
            except Exception as error:
                found.append(_unreadable(reading.file, error, common))
    return _distinct([*found, *_broken_files(context, claimed)])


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
        if is_unclaimed or holds_release or not text or (is_overlay and shelf.holds(groups)):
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
