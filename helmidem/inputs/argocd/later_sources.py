"""Finds the objects of an Application's later sources, which replace those of the same name in an earlier one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from helmidem.chart.pack import helm_template
from helmidem.chart.schema_references import drop_referring_schemas
from helmidem.inputs.argocd.left_out import ReplacedByLaterSources, deployed_key
from helmidem.inputs.argocd.manifest_sources import objects_of
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.context import Context
from helmidem.manifests.render import Render, Resource, ResourceKey
from helmidem.model.release import Found, Release
from helmidem.support.errors import HelmidemError


def yielding_to(
    later: Sequence[tuple[YamlNode, Sequence[Found]]], release: Release, application: DeployerObject, context: Context
) -> Release:
    """Leave out of a release what the `later` sources replace. Each comes with the releases that it makes.

    They are read only when the release is first rendered. One that cannot be read replaces nothing.
    """
    namespace = application.spec.at("destination", "namespace").text or release.namespace

    @cache
    def keys() -> set[ResourceKey]:
        found: set[ResourceKey] = set()
        for source, made in later:
            with suppress(HelmidemError):
                found |= {
                    deployed_key(resource, namespace) for resource in _objects(source, made, application, context)
                }
        return found

    sources = json.dumps([source.value for source, _ in later])
    return replace(release, object_filters=(ReplacedByLaterSources(sources, namespace, keys),))


def _objects(
    source: YamlNode, made: Sequence[Found], application: DeployerObject, context: Context
) -> Iterator[Resource]:
    session = context.session
    releases = [item for item in made if isinstance(item, Release) and not item.unresolved]
    for release in releases:
        chart = session.fetcher.chart_of(release)
        drop_referring_schemas(chart, session.boundary)
        output = helm_template(session.helm, chart, release)
        yield from Render(release.post_rendered(output)).resources(definitions=True)
    is_chart = any(release.origin and release.origin.kind == application.kind for release in releases)
    if len(releases) == len(made) and not is_chart:
        yield from objects_of(application, source, context)
