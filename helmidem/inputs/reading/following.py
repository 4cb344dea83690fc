"""Finds the Applications, ApplicationSets and HelmReleases in a release's own render."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from helmidem.chart.pack import helm_template
from helmidem.chart.schema_references import drop_referring_schemas
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.context import Context
from helmidem.manifests.render import Render, Resource
from helmidem.model.gap import Gap
from helmidem.model.release import PassedOver, Release
from helmidem.support.errors import HelmidemError
from helmidem.support.failures import failure_of

# What is followed, by its API group.
KINDS = {"Application": "argoproj.io", "ApplicationSet": "argoproj.io", "HelmRelease": "helm.toolkit.fluxcd.io"}
_REFERRED_TO = ("HelmRepository", "GitRepository", "OCIRepository", "HelmChart", "ConfigMap", "Secret")


def rendered_by(parent: Release, context: Context) -> Iterator[DeployerObject | PassedOver]:
    """Yield the objects in its render that deploy charts, and those that they may refer to."""
    session = context.session
    try:
        chart = session.fetcher.chart_of(parent)
        if chart.is_library:
            return
        parent = replace(parent, chart_files=tuple(part.files for part in chart.walk()))  # to hide its own secrets
        drop_referring_schemas(chart, session.boundary)
        output = helm_template(session.helm, chart, parent)
        resources = Render(parent.post_rendered(output)).resources()
    except HelmidemError as error:
        reason = failure_of(parent, error).partition("\n")[0]
        detail = f"{parent.chart} may render Applications or HelmReleases, unseen here: {reason}"
        yield passed_over(parent, Gap("not-followed", "render", detail), deploys=False)
        return
    for resource in resources:
        if KINDS.get(resource.kind) == resource.group or resource.kind in _REFERRED_TO:
            yield _document(resource, parent, context)
        elif resource.group == "kustomize.toolkit.fluxcd.io":
            reason = f"{parent.chart} renders the Flux {resource.label}, which is not followed; save it as a file"
            yield passed_over(parent, Gap("not-followed", "render", reason), deploys=False)


def passed_over(release: Release, gap: Gap, *, deploys: bool) -> PassedOver:
    return PassedOver(
        *_place_of(release), gap, deploys, release=(release.name, release.namespace) if release.origin else None
    )


def _place_of(release: Release) -> tuple[str, int]:
    """Return the file and line that make it a release."""
    return (release.origin.file, release.origin.line) if release.origin else (release.chart, 1)


def _document(resource: Resource, parent: Release, context: Context) -> DeployerObject:
    """Make an object of a rendered resource, placed at its template or, if that is not on disk, at its parent."""
    home, line = _place_of(parent)
    file = Path(home)
    if parent.path and (template := Path(parent.path, resource.source.partition("/")[2])).is_file():
        text = context.file_cache.read(template)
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
