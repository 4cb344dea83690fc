"""Reading a chart folder or archive into memory, as Helm would see it. Nothing is ever unpacked to disk."""

import io
import os
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from helmidem.chart.helmignore import Helmignore, read_by_helm
from helmidem.chart.tree import Chart
from helmidem.support import limits
from helmidem.support.boundary import UNRESTRICTED, Boundary
from helmidem.support.errors import HelmidemError, LimitError
from helmidem.support.files import read
from helmidem.tools.helm import Helm


def load(
    path: str | os.PathLike[str], shown: str = "", *, helm: Helm | None = None, boundary: Boundary = UNRESTRICTED
) -> Chart:
    """Read a chart folder or archive. Without `helm`, a file that .helmignore may or may not hide is kept."""
    place, reader = Path(path), _Reader(boundary)
    try:
        if place.is_dir():
            return reader.chart(_files_in(place, reader, helm), shown, 0)
        reader.count(place.stat().st_size, 0)
        top, files = reader.archive(place.read_bytes(), place.name)
        return reader.chart(files, f"{shown}{top}/" if shown else "", 0)
    except OSError as error:
        raise HelmidemError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _files_in(folder: Path, reader: "_Reader", helm: Helm | None) -> dict[str, bytes]:
    rules_file = reader.boundary.follow(folder / ".helmignore")
    rules = rules_file.read_bytes() if rules_file.is_file() else b""
    helmignore = Helmignore(rules)
    files = dict(reader.folder(folder, "", helmignore.skips))
    if not (helm and helmignore.needs_helm and "Chart.yaml" in files):
        return files
    seen = read_by_helm(helm, rules, files)
    return {path: content for path, content in files.items() if path in seen}


class _Reader:
    """Counts all that one chart brings in against the limits."""

    def __init__(self, boundary: Boundary) -> None:
        self.boundary = boundary
        self.bytes = self.files = 0

    def count(self, size: int, files: int = 1) -> None:
        self.bytes += size
        self.files += files
        if self.bytes > limits.CHART_BYTES:
            raise LimitError(f"the chart holds more than the limit of {limits.CHART_BYTES // limits.MIB} MiB")
        if self.files > limits.CHART_FILES:
            raise LimitError(f"the chart holds more than the limit of {limits.CHART_FILES} files; see .helmignore")

    def folder(self, place: Path, prefix: str, ignored: Callable[[str, bool], bool]) -> Iterator[tuple[str, bytes]]:
        for entry in sorted(os.scandir(place), key=lambda entry: entry.name):
            name, is_folder = prefix + entry.name, entry.is_dir()
            if entry.name == ".git" or ignored(name, is_folder):
                continue
            if entry.is_symlink():
                self.boundary.follow(entry.path)
            self.count(0 if is_folder else entry.stat().st_size)
            if is_folder:
                yield from self.folder(Path(entry), name + "/", ignored)
            elif entry.is_file():
                yield name, read(entry)

    def archive(self, packed: bytes, name: str) -> tuple[str, dict[str, bytes]]:
        """The archive's top folder, and the files under it."""
        top, files = "", {}
        try:
            with tarfile.open(fileobj=io.BytesIO(packed), mode="r:gz") as archive:
                for member in archive:
                    self.count(member.size)
                    if member.name.startswith("/") or ".." in member.name.split("/"):
                        raise HelmidemError(f"{name} holds a path that leaves its folder: {member.name}")
                    if member.isfile() and (content := archive.extractfile(member)):
                        top, _, inside = member.name.removeprefix("./").partition("/")
                        files[inside] = content.read()
        except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
            raise HelmidemError(f"{name} is not a chart archive (a gzipped tar file): {error}") from None
        return top, files

    def chart(self, files: dict[str, bytes], shown: str, depth: int) -> Chart:
        if depth > limits.SUBCHART_DEPTH:
            raise LimitError(f"subcharts are nested deeper than the limit of {limits.SUBCHART_DEPTH}")
        if "Chart.yaml" not in files:
            raise HelmidemError(f"{shown}Chart.yaml is missing")
        chart = Chart({name: data for name, data in files.items() if not name.startswith("charts/")}, shown)
        inside: dict[str, dict[str, bytes]] = defaultdict(dict)
        for name, data in files.items():
            if found := re.fullmatch(r"charts/([^_./][^/]*)/?(.*)", name):
                inside[found[1]][found[2]] = data
        for name, held in sorted(inside.items()):
            if name.endswith(".tgz") and "" in held:
                top, unpacked = self.archive(held[""], f"{shown}charts/{name}")
                chart.subcharts.append(self.chart(unpacked, f"{shown}charts/{name}/{top}/", depth + 1))
            elif "Chart.yaml" in held:
                chart.subcharts.append(self.chart(held, f"{shown}charts/{name}/", depth + 1))
        return chart
