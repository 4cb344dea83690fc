"""Hands a chart in memory to Helm."""

import tarfile
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache

from helmidem.chart.tree import Chart
from helmidem.model.release import RenderSpec
from helmidem.tools.helm import Helm


def helm_template(helm: Helm, chart: Chart, spec: RenderSpec, env: Mapping[str, str] | None = None) -> str:
    """What `helm template` prints for the chart, before any post-renderer. Raises ProgramError."""
    return helm.template(spec, None if chart.as_on_disk else pack(chart), env=env)


def pack(chart: Chart) -> bytes:
    """The chart as a .tgz archive. It is not compressed, since Helm reads it once."""
    end_of_archive = bytes(2 * tarfile.BLOCKSIZE)
    return zlib.compress(b"".join([*_entries(chart, "chart/"), end_of_archive]), level=0, wbits=31)


def _entries(chart: Chart, folder: str) -> Iterator[bytes]:
    for path, content in chart.files.items():
        padding = bytes(-len(content) % tarfile.BLOCKSIZE)
        yield from (_header(folder + path, len(content)), content, padding)
    for index, subchart in enumerate(chart.subcharts):
        yield from _entries(subchart, f"{folder}charts/{index:04}/")


@lru_cache(maxsize=4096)  # each render packs nearly the same files again
def _header(name: str, size: int) -> bytes:
    header = tarfile.TarInfo(name)
    header.size = size
    return header.tobuf(tarfile.GNU_FORMAT, "utf-8")
