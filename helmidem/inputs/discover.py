"""Paths in, releases out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from helmidem.charts.fetch import without_login
from helmidem.errors import HelmidemError
from helmidem.inputs import paths, remotes
from helmidem.inputs.flags import value_inputs, values_file
from helmidem.model import DEFAULT_NAMESPACE, DEFAULT_RELEASE, Release, Remote, ValueInput
from helmidem.model.release import Found, PassedOver, ToCheck, Unreadable, release_in
from helmidem.session import Session

_CI_VALUES = "ci/*-values.yaml"
_NOTHING_HERE = (
    "no chart here: name a folder with a Chart.yaml, a .tgz, a deployer's file that installs a chart, "
    "or a folder that holds those"
)


class Discovery(NamedTuple):
    """What was found at the paths that the user named."""

    releases: list[ToCheck]
    passed_over: list[PassedOver]


def discover(named: Sequence[str | os.PathLike[str]], session: Session) -> list[Release]:
    return list(map(flattened, find_releases(named, session).releases))


def flattened(found: ToCheck) -> Release:
    return replace(found.release, error=found.reason) if isinstance(found, Unreadable) else found


def find_releases(named: Sequence[str | os.PathLike[str]], session: Session) -> Discovery:
    """Each release once, in a fixed order. A path that leads to nothing becomes an `Unreadable`."""
    options = session.options
    if options.repo and not named:
        raise HelmidemError("--repo needs the name of a chart: helmidem check --repo URL NAME")
    common = Release(
        chart="",
        name=options.release or DEFAULT_RELEASE,
        namespace=options.namespace or DEFAULT_NAMESPACE,
        values=value_inputs(options),
        kube_version=options.kube_version,
        api_versions=tuple(options.api_versions),
        deployers=tuple(options.deployers),
        skips_schema=options.skip_schema_validation,
    )
    releases: list[ToCheck] = []
    found: dict[Path, list[Path]] = {}
    for argument in dict.fromkeys(os.fspath(path) for path in named or ["."]):
        try:
            if remote := remotes.named(argument, options, session.fetcher):
                releases += _remote_releases(remote, common, session)
            else:
                found[Path(argument)] = _found_at(Path(argument))
        except HelmidemError as error:
            releases.append(Unreadable(replace(common, chart=without_login(argument)), str(error)))
    local = _local_releases(found, common, session)
    return Discovery(
        [item for item in local if not isinstance(item, PassedOver)] + releases,
        sorted(item for item in local if isinstance(item, PassedOver)),
    )


def _found_at(path: Path) -> list[Path]:
    """Charts, and YAML files that may be a deployer's."""
    try:
        path.stat()
        if paths.is_chart(path):
            return [path]
        if owner := paths.owning_chart(path):
            return [owner]
        if path.is_dir():
            return list(paths.walk(path))
    except OSError as error:
        raise HelmidemError(f"cannot read {error.filename}: {error.strerror}") from None
    return [path] if path.name.endswith((*paths.ARCHIVE_SUFFIXES, ".json")) or paths.may_deploy(path) else []


def _is_chart(found: Path) -> bool:
    return found.name.endswith(paths.ARCHIVE_SUFFIXES) or found.is_dir()


def _local_releases(found: dict[Path, list[Path]], common: Release, session: Session) -> list[Found]:
    deployed: list[Found] = []
    if files := [path for listed in found.values() for path in listed if not _is_chart(path)]:
        from helmidem.inputs.deployer_files import releases_in  # a chart alone does not pay for the import

        try:
            deployed = releases_in(files, list(found), common, session)
        except OSError as error:
            raise HelmidemError(f"cannot read {error.filename}: {error.strerror}") from None
    installed = [release_in(item).path for item in deployed if not isinstance(item, PassedOver)]
    in_use = {Path(path).resolve() for path in installed if path}
    # A chart that a deployer installs is checked with that deployer's values, not with its defaults too.
    in_use -= {path.resolve() for path in found}
    releases: list[Found] = []
    seen: set[Path] = set()
    for argument, listed in found.items():
        charts = list(filter(_is_chart, listed))
        if not charts and not (listed and deployed):
            releases.append(Unreadable(replace(common, chart=str(argument)), _NOTHING_HERE))
        for chart in charts:
            if (place := chart.resolve()) not in seen:
                seen.add(place)
                release = replace(common, chart=str(chart), path=str(chart))
                if place not in in_use:
                    releases.append(release)
                if session.options.ci_values:
                    releases += _ci_variants(chart, release)
    return releases + deployed


def _ci_variants(chart: Path, release: Release) -> Iterator[ToCheck]:
    for file in sorted(chart.glob(_CI_VALUES)):
        variant = replace(release, variant=f"ci/{file.name}")
        try:
            yield replace(variant, values=(values_file(file), *release.values))
        except HelmidemError as error:
            yield Unreadable(variant, str(error))


def _remote_releases(remote: Remote, common: Release, session: Session) -> list[Release]:
    release = remotes.release_of(remote, common)
    files = remotes.files_of(remote, session.fetcher) if session.options.ci_values else {}
    variants = [ValueInput("--values", name, files[name]) for name in sorted(files) if fnmatchcase(name, _CI_VALUES)]
    return [release, *(replace(release, variant=file.argument, values=(file, *release.values)) for file in variants)]
