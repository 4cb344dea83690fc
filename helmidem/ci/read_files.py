"""The files that a run reads, which none of its outputs may replace."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from helmidem.ci.request import Request
from helmidem.model.options import Options
from helmidem.model.release import Release
from helmidem.support import values

# A report may lie in a chart's folder, but not in these.
_CHART_PARTS = ("Chart.yaml", "values.yaml", "values.schema.json", ".helmignore", "templates", "crds", "charts")


def named_in(request: Request, options: Options) -> list[str | Path]:
    """The files that the command line and the configuration name, which are known before any release is read."""
    config = request.config
    baseline = None if request.write_baseline else request.baseline or config.baseline
    named: list[str | Path] = [file for file in (config.file, baseline) if file]
    named += map(str, options.values)
    named += (file for argument in options.set_file for file in _set_files(argument))
    named += (path for entry in config.charts for path in entry.values)
    return named + [part for path in request.paths or ["."] for part in _parts_of(Path(path))]


def read_for(releases: Iterable[Release]) -> Iterator[str | Path]:
    """The files that the releases were put together from."""
    for release in releases:
        yield from inputs_of(release)
        if release.path:
            yield from _parts_of(Path(release.path))


def inputs_of(release: Release) -> Iterator[str]:
    """A release's files, besides its chart's."""
    yield from release.read_from
    for value in release.values:
        if value.flag == "--values":
            yield value.argument
        elif value.flag == "--set-file":
            yield from _set_files(value.argument)


def _set_files(argument: str) -> list[str]:
    return [file for pair in values.pairs_in(argument) for file in values.files_in(pair)]


def _parts_of(path: Path) -> list[Path]:
    if (path / "Chart.yaml").is_file():
        return [path / part for part in _CHART_PARTS]
    return [] if path.is_dir() else [path]
