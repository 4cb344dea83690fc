"""The CustomResourceDefinitions that a release brings, and the APIs that a cluster serves once it has them."""

import re
from collections.abc import Iterable, Iterator

from helmidem.errors import HelmidemError
from helmidem.manifests.render import Document, Render, Resource
from helmidem.templates.template_set import TemplateSet
from helmidem.values import dig

DEFINITION = "CustomResourceDefinition"
_DEEP_LINES = re.compile(r"(?m)^ {7}.*\n")


def definitions_in(render: Render) -> Iterator[Resource]:
    """Without their schemas, which are most of a render's bytes."""
    for document in render.documents:
        if DEFINITION in document.text and document.kind in (DEFINITION, "List", ""):
            yield from _outline(document) or (found for found in document.resources if found.kind == DEFINITION)


def _outline(document: Document) -> list[Resource]:
    try:
        outlined = Document(_DEEP_LINES.sub("", document.text)).resources
    except HelmidemError:
        return []
    return outlined if all(any(apis_of([definition])) for definition in outlined) else []


def definitions_in_crds_folders(templates: TemplateSet) -> list[Resource]:
    """Helm installs these before it renders anything."""
    found: list[Resource] = []
    for chart in dict.fromkeys(mount.chart for mount in templates.mounts):
        for path in chart.files:
            if path.startswith("crds/") and path.lower().endswith((".yaml", ".yml", ".json")):
                try:
                    found += definitions_in(Render(chart.text(path)))
                except HelmidemError:
                    continue  # Helm cannot install it either
    return found


def apis_of(definitions: Iterable[Resource]) -> tuple[str, ...]:
    """As `.Capabilities.APIVersions` lists them: each version, with and without the kind."""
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
