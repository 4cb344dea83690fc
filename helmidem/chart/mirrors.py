"""The `mirrors` of the configuration: where to get a chart in place of the address that a file gives."""

import re
from collections.abc import Iterator, Sequence
from glob import escape
from pathlib import Path
from typing import NamedTuple

from helmidem.model.options import Mirror
from helmidem.model.release import Remote
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login

_OCI = re.compile(r"(?P<url>oci://[^/]*/[^:@]*)(:(?P<tag>[^@]*))?(?P<digest>@.*)?")


class Mirrored(NamedTuple):
    """A chart that a mirror stands in for."""

    mirror: Mirror
    rest: str  # of its address, after the mirror's prefix
    version: str | None
    digest: str  # with its "@"

    def at_url(self) -> Remote:
        """Its address at a mirror that is a server. Neither a login nor plain HTTP is carried over to that."""
        url = f"{self.mirror.url.rstrip('/')}/{self.rest}".rstrip("/")
        if url.startswith("oci://") or url.endswith(".tgz"):
            return Remote(url + self.digest, None, self.version)
        if self.digest:
            raise HelmidemError("only a registry can find a chart by its digest")
        repository, _, name = url.rpartition("/")
        return Remote(name, repository, self.version)

    def copies_in(self, folder: Path) -> Iterator[Path]:
        """Yield the chart folders and archives that may be it: NAME, NAME-VERSION and NAME-VERSION.tgz."""
        if self.digest:
            raise HelmidemError("only a registry can find a chart by its digest")
        place = folder / self.rest
        with_versions = place.parent.glob(f"{escape(place.name)}-*") if self.rest else ()
        is_version = re.compile(r"-v?\d+\.\d").match
        for copy in [place, *sorted(copy for copy in with_versions if is_version(copy.name, len(place.name)))]:
            if (copy / "Chart.yaml").is_file() or (copy.suffix == ".tgz" and copy.is_file()):
                yield copy


def mirrored(remote: Remote, mirrors: Sequence[Mirror]) -> Mirrored | None:
    """Find the mirror with the longest prefix of the chart's address. A prefix ends where a part of the path does."""
    address = without_login(f"{remote.repo.rstrip('/')}/{remote.reference}" if remote.repo else remote.reference)
    version, digest = remote.version, ""
    if parts := _OCI.fullmatch(address):
        address, version, digest = parts["url"], parts["tag"] or version, parts["digest"] or ""
    for mirror in sorted(mirrors, key=lambda mirror: -len(mirror.prefix)):
        prefix = f"{mirror.prefix.removesuffix('/')}/"
        if f"{address}/".startswith(prefix):
            rest = address[len(prefix) :].strip("/")
            if ".." in rest.split("/"):
                raise HelmidemError(f"its address would lead out of the mirror for {mirror.prefix}")
            return Mirrored(mirror, rest, version, digest)
    return None


def copies_of(remote: Remote, mirrors: Sequence[Mirror]) -> list[Path]:
    """The chart's copies, of any version, in the folder that is its mirror."""
    try:
        found = mirrored(remote, mirrors)
        return list(found.copies_in(found.mirror.folder)) if found and found.mirror.folder else []
    except HelmidemError:
        return []  # pulling the chart reports it
