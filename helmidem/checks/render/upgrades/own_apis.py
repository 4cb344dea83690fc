"""The CustomResourceDefinitions that a release brings, and the APIs that a cluster serves once it has them."""

from collections.abc import Iterable, Iterator

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks.cluster.crd_text import outline
from helmidem.checks.cluster.objects import in_crds_folders, is_yaml
from helmidem.manifests.render import Document, Render, Resource
from helmidem.support.values import dig

DEFINITION = "CustomResourceDefinition"


def definitions_in(render: Render) -> Iterator[Resource]:
    """The CustomResourceDefinitions in a render, without their schemas, which are most of its bytes."""
    return _definitions(render.documents)


def definitions_in_crds_folders(templates: TemplateSet) -> list[Resource]:
    """The definitions in crds/ folders, which Helm installs before it renders anything."""
    return list(_definitions(filter(is_yaml, in_crds_folders(templates))))


def _definitions(documents: Iterable[Document]) -> Iterator[Resource]:
    outlined = (outline(document.text).document for document in documents if DEFINITION in document.text)
    return (found for document in outlined for found in document.resources if found.kind == DEFINITION)


def apis_of(definitions: Iterable[Resource]) -> tuple[str, ...]:
    """The APIs of these definitions as `.Capabilities.APIVersions` lists them: with and without the kind."""
    apis = set()
    for definition in definitions:
        spec = definition.body.get("spec")
        group, kind, versions = dig(spec, "group"), dig(spec, "names", "kind"), dig(spec, "versions")
        for version in versions if isinstance(versions, list) else [{"name": dig(spec, "version")}]:
            if group and kind and dig(version, "name") and dig(version, "served") is not False:
                apis |= {f"{group}/{version['name']}", f"{group}/{version['name']}/{kind}"}
    return tuple(sorted(apis))


def apis_that_may_matter(templates: TemplateSet, render: Render) -> tuple[str, ...]:
    """The release's own APIs, if any of its texts asks what the cluster serves."""
    if not any("APIVersions" in file.searchable for file in templates.files):
        return ()
    own = apis_of([*definitions_in_crds_folders(templates), *definitions_in(render)])
    return tuple(api for api in own if api not in templates.release.api_versions)
