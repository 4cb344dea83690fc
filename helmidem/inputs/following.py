"""The Applications, ApplicationSets and HelmReleases that a release's own render deploys."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from helmidem.charts.pack import pack
from helmidem.charts.schema_references import drop_referring_schemas
from helmidem.errors import HelmidemError
from helmidem.failures import failure_of
from helmidem.inputs.documents import DeployerObject, YamlNode
from helmidem.inputs.reader import Context
from helmidem.manifests.render import Render, Resource
from helmidem.model import Release
from helmidem.model.release import PassedOver

# What is followed, by its API group.
KINDS = {"Application": "argoproj.io", "ApplicationSet": "argoproj.io", "HelmRelease": "helm.toolkit.fluxcd.io"}
_REFERRED_TO = ("HelmRepository", "GitRepository", "OCIRepository", "HelmChart", "ConfigMap", "Secret")


def rendered_by(parent: Release, context: Context) -> Iterator[DeployerObject | PassedOver]:
    """The objects in its render that deploy charts, and those that they may refer to."""
    session = context.session
    try:
        if parent.path:
            session.boundary.follow_tree(parent.path)
        chart = session.fetcher.chart_of(parent)
        if chart.is_library:
            return
        parent = replace(parent, chart_files=tuple(part.files for part in chart.walk()))  # to hide its own secrets
        if session.boundary.untrusted:
            drop_referring_schemas(chart)
            chart.as_on_disk = False  # given the folder, Helm would let the templates read .git
        output = session.helm.template(parent, None if chart.as_on_disk else pack(chart))
        resources = Render(parent.post_rendered(output)).resources()
    except HelmidemError as error:
        reason = failure_of(parent, error).partition("\n")[0]
        yield passed_over(parent, f"{parent.chart} may render Applications or HelmReleases, unseen here: {reason}")
        return
    for resource in resources:
        if KINDS.get(resource.kind) == resource.group or resource.kind in _REFERRED_TO:
            yield _document(resource, parent, context)
        elif resource.group == "kustomize.toolkit.fluxcd.io":
            reason = f"{parent.chart} renders the Flux {resource.label}, which is not followed; save it as a file"
            yield passed_over(parent, reason)


def passed_over(release: Release, reason: str) -> PassedOver:
    """At the place that makes it a release."""
    if release.origin:
        return PassedOver(release.origin.file, release.origin.line, reason)
    return PassedOver(release.chart, 1, reason)


def _document(resource: Resource, parent: Release, context: Context) -> DeployerObject:
    """Placed at its template, or at its parent if the template is not on disk."""
    home = passed_over(parent, "")
    file, line = Path(home.file), home.line
    if parent.path and (template := Path(parent.path, resource.source.partition("/")[2])).is_file():
        text = context.shelf.glance(template)
        kind = re.search(rb"(?m)^\s*?kind:\W*%b\b" % resource.kind.encode(), text)
        file, line = template, text.count(b"\n", 0, kind.end() if kind else 0) + 1
    metadata = {**(resource.body.get("metadata") or {}), "namespace": resource.namespace or parent.namespace}
    values_files = [given.argument for given in parent.values if given.flag == "--values"]
    return DeployerObject(
        YamlNode({**resource.body, "metadata": metadata}, file, line),
        overlay=parent.name if parent.origin else parent.variant or "",
        read_from=tuple(map(Path, [*parent.read_from, *filter(None, [parent.path]), *values_files])),
        unresolved=parent.unresolved,
        secrets=parent.secrets,
        generated_by=parent.chart,
    )
