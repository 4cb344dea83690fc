"""The objects that a release deploys, crds/ among them, with as little parsing of CRDs as will do."""

import re
from collections.abc import Iterator

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks.cluster.crd_text import outline, without_prose
from helmidem.checks.cluster.schema_walk import DEFINITION
from helmidem.checks.deployers import Deployer, deployers_of
from helmidem.checks.subject import Subject
from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Document, Render, Resource
from helmidem.model.release import DeployerSettings
from helmidem.support.errors import HelmidemError


def deployed_objects(subject: Subject) -> list[Resource]:
    """List what the release deploys. A CRD comes without descriptions, and without schemas unless they may matter."""
    documents = list(subject.render.documents)
    applied_again = (
        applies_crds_again(row, subject.release.deployer_settings) for row in deployers_of(subject.release)
    )
    if any(applied_again) or _custom_kinds(documents):
        documents += filter(is_yaml, in_crds_folders(subject.templates))
    return objects_in(documents)


def objects_in(documents: list[Document]) -> list[Resource]:
    resources = [resource for doc in documents if doc.kind != DEFINITION for resource in doc.resources]
    custom_kinds = _custom_kinds(documents)
    for document in documents:
        if document.kind == DEFINITION:
            short, is_plain = outline(document.text)
            is_used = any(_defined_kind(resource) in custom_kinds for resource in short.resources)
            resources += (short if is_plain and not is_used else without_prose(document.text)).resources
    return [resource for resource in resources if not resource.is_test]


def applies_crds_again(deployer: Deployer, settings: DeployerSettings) -> bool:
    """Whether each deployment applies crds/ again. Helm installs those once, and never looks at them again."""
    return not deployer.upgrades if settings.crds_on_upgrade is None else settings.crds_on_upgrade


def is_from_crds_folder(resource: Resource) -> bool:
    return bool(re.match(r"[^/]+/(charts/[^/]+/)*crds/", resource.source))


def with_source(text: str, source: str) -> list[Document]:
    """The documents of a file that Helm passes on as it is."""
    return [Document(f"# Source: {source}\n{document.text}") for document in Render(text).documents]


def _custom_kinds(documents: list[Document]) -> set[str]:
    resources = (resource for doc in documents if doc.kind != DEFINITION for resource in doc.resources)
    return {resource.kind for resource in resources if schema.of_kind(resource) is None}


def in_crds_folders(templates: TemplateSet) -> Iterator[Document]:
    for mount in templates.mounts:
        for path in mount.chart.files:
            if path.startswith("crds/") and path.lower().endswith((".yaml", ".yml", ".json")):
                yield from with_source(mount.chart.text(path), mount.source + path)


def is_yaml(document: Document) -> bool:
    """Whether the document parses. One that does not fails the first install, where Helm says so itself."""
    try:
        return bool((outline(document.text).document if document.kind == DEFINITION else document).resources)
    except HelmidemError:
        return False


def _defined_kind(definition: Resource) -> str:
    return str(pointers.resolve(definition.body, "/spec/names/kind"))
