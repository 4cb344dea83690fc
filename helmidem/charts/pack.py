"""A chart in memory, as an archive for Helm."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from helmidem.charts.tree import Chart

Contents = Callable[[Chart], Mapping[str, bytes]]


def pack(chart: Chart, contents: Contents = lambda chart: chart.files) -> bytes:
    return finish(start(chart, contents), {})


def start(chart: Chart, contents: Contents) -> bytes:
    """All but the end of an archive. Gzip streams join, so many archives can share one start."""
    return _gzip(_entries(chart, contents, "chart/"))


def finish(started: bytes, files: Mapping[str, bytes]) -> bytes:
    """A whole archive, with more files in the top chart."""
    return started + _gzip([*(_entry(f"chart/{name}", data) for name, data in files.items()), bytes(1024)])


def _entries(chart: Chart, contents: Contents, prefix: str) -> Iterator[bytes]:
    for name, data in contents(chart).items():
        yield _entry(prefix + name, data)
    for index, subchart in enumerate(chart.subcharts):
        yield from _entries(subchart, contents, f"{prefix}charts/{index:04}/")


def _entry(name: str, data: bytes) -> bytes:
    return _header(name, len(data)) + data + bytes(-len(data) % 512)


@lru_cache(maxsize=4096)  # each proof packs nearly the same files again
def _header(name: str, size: int) -> bytes:
    import tarfile

    header = tarfile.TarInfo(name)
    header.size = size
    return header.tobuf(tarfile.GNU_FORMAT, "utf-8")


def _gzip(parts: Iterable[bytes]) -> bytes:
    return zlib.compress(b"".join(parts), level=0, wbits=31)
