"""The chart and values of a revision, as a release that `check` can take."""

import re
from dataclasses import replace

from helmidem.chart.pack import pack
from helmidem.chart.session import Session
from helmidem.chart.tree import Chart
from helmidem.inputs.discover import find_releases
from helmidem.live.access.kubectl import Kubectl
from helmidem.live.access.storage import ReleaseName, Revision
from helmidem.model.release import Release, Unreadable, ValueInput
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError

_ABOUT_DEPENDENCIES = ("requirements.yaml", "requirements.lock", "Chart.lock")


def named(release: ReleaseName, kubectl: Kubectl, chart: str = "the chart") -> Release:
    """Enough of a release for a report to say which one it is about."""
    namespace, name = release
    variant = f"the values of release {namespace}/{name}"
    return Release(chart=chart, name=name, namespace=namespace, variant=variant, kubectl=kubectl.as_typed)


def in_cluster(release: Release, kubectl: Kubectl, session: Session) -> Release:
    """Give the release the cluster's version and APIs, so that it renders as it does there."""
    return replace(
        release,
        kube_version=kubectl.server_version or None,
        api_versions=kubectl.api_versions,
        skips_schema=session.options.skip_schema_validation,
    )


def given_chart(chart: str, deployed_version: str | None, session: Session) -> Release:
    """Where the chart is that --chart names."""
    releases = find_releases([chart], session, follow=False).releases
    if len(releases) != 1:
        raise HelmidemError(f"--chart {chart}: name one chart")
    (found,) = releases
    if isinstance(found, Unreadable):
        raise HelmidemError(f"--chart {chart}: {found.reason}")
    remote = found.remote
    if remote and not remote.version:
        remote = remote._replace(version=deployed_version)
    return Release(chart=found.chart, path=found.path, remote=remote)


def missing_subcharts(revision: Revision) -> list[str]:
    """Name the subcharts, none of which Helm stores. One need not be declared, so the manifests are searched too."""
    declared = (entry.get("name") for entry in revision.chart_metadata.get("dependencies") or ())
    rendered = re.findall(r"(?m)^# Source: [^/\n]+/charts/([^/\n]+)/", f"{revision.manifest}\n{revision.hooks}")
    return sorted({*map(str, declared), *rendered})


def from_storage(revision: Revision, kubectl: Kubectl, session: Session) -> Release:
    metadata = {key: value for key, value in revision.chart_metadata.items() if key != "dependencies"}
    files = {name: data for name, data in revision.chart_files.items() if name not in _ABOUT_DEPENDENCIES}
    files["Chart.yaml"] = yamlio.dump(metadata).encode()
    files["values.yaml"] = yamlio.dump(revision.chart_values).encode()
    archive = session.helm.new_folder() / "chart.tgz"
    archive.write_bytes(pack(Chart(files)))
    return replace(_as_deployed(revision, kubectl, session), path=str(archive))


def from_flag(chart: str, revision: Revision, kubectl: Kubectl, session: Session) -> Release:
    """The chart that --chart names, with the stored values."""
    found = given_chart(chart, str(revision.chart_metadata.get("version")), session)
    release = replace(_as_deployed(revision, kubectl, session), chart=found.chart, path=found.path, remote=found.remote)
    given = session.fetcher.chart_of(release)
    if given.name != revision.chart_metadata.get("name"):
        raise HelmidemError(f"--chart {chart} is {given.name}, and the release was made from {revision.chart}")
    same_templates = all(given.files.get(name) == data for name, data in revision.chart_files.items())
    if same_templates and f"{given.name}-{given.metadata.get('version')}" == revision.chart:
        return release
    note = f"{chart} differs from the deployed {revision.chart}; lines and values are those of {chart}"
    return replace(release, notes=(note,))


def values_of(revision: Revision) -> ValueInput:
    return ValueInput("--values", "(the release's values)", yamlio.dump(revision.values).encode())


def _as_deployed(revision: Revision, kubectl: Kubectl, session: Session) -> Release:
    release = named(ReleaseName(revision.namespace, revision.name), kubectl, revision.chart)
    return replace(in_cluster(release, kubectl, session), values=(values_of(revision),))
