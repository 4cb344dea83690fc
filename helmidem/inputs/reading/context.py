"""Defines what every deployer's reader takes and gives."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.session import Session
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.deployed import DeployedObjects
from helmidem.inputs.sources.checkouts import Checkouts
from helmidem.model.release import Found, Release


class Context(NamedTuple):
    """What readers have to read from."""

    common: Release  # what the command line says
    session: Session
    files: Sequence[Path]  # all that were found and may be a deployer's
    named: Collection[Path]  # the paths that the user named
    checkouts: Checkouts
    file_cache: FileCache
    objects: DeployedObjects  # the Kubernetes objects in `files`, as they are deployed
    followed: list[DeployerObject]  # a reader adds the objects that its own deploy, and they are read in their turn
    deployed_overlays: set[Path]  # the kustomizations that an Application was found to deploy
    given: Collection[Path]  # `files` with no link in them; a view of what was followed keeps these

    def was_given(self, file: Path) -> bool:
        return file.resolve() in self.given


class Reading(NamedTuple):
    """One piece of a reader's work. Whatever it raises makes `file` unreadable, and leaves the rest alone."""

    file: Path
    read: Callable[[], Iterable[Found]]


# A reader only picks out what is its own; all that can fail belongs in a `Reading`. They run in turn.
Reader = Callable[[Context], Iterable[Reading]]
