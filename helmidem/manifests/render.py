"""A render as text, and as objects for the documents that anyone asks about."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from helmidem.support import yamlio
from helmidem.support.values import dig

ResourceKey = tuple[str, str, str, str]  # group, kind, namespace, name

_SEPARATOR = re.compile(r"---(?<![^\n]---)[ \t]*\r?$\n?", re.M)  # a leading `^` would make the search far slower
_AFTER_SOURCE = re.compile(r"(?m)^(# Source: .*\n)(?:---[ \t]*\r?\n)+(?!# Source: )")  # a template's empty document
_SOURCE = re.compile(r"^# Source: (.*?)\r?$", re.M)
_KIND = re.compile(r"""^kind: *["']?(\w+)""", re.M)
_CLUSTER_SCOPED = re.compile(
    r"Cluster(Role|RoleBinding|Issuer|SecretStore)|\w+WebhookConfiguration|APIService|CustomResourceDefinition|Node"
    r"|Namespace|PersistentVolume|(Storage|Priority|Ingress|Runtime|Gateway)Class|CSIDriver|ValidatingAdmissionPolicy\w*"
)


@dataclass(frozen=True, eq=False)
class Resource:
    """One Kubernetes object. Renders share it, so nothing may change its `body`."""

    body: dict[str, Any]
    source: str = ""  # as Helm's "# Source:" comment gives it
    text: str = ""  # empty for an item of a List

    @property
    def group(self) -> str:
        return str(self.body.get("apiVersion") or "").rpartition("/")[0]

    @property
    def kind(self) -> str:
        return str(self.body.get("kind") or "")

    @property
    def name(self) -> str:
        return str(dig(self.body, "metadata", "name") or dig(self.body, "metadata", "generateName") or "")

    @property
    def namespace(self) -> str:
        """The namespace as it is written. It is empty where the release's namespace, or none, applies."""
        return str(dig(self.body, "metadata", "namespace") or "")

    @property
    def is_cluster_scoped(self) -> bool:
        """Whether it is of a well-known kind that has no namespace. Only a cluster can say for other kinds."""
        return bool(_CLUSTER_SCOPED.fullmatch(self.kind))

    @property
    def key(self) -> ResourceKey:
        return self.group, self.kind, self.namespace, self.name

    @property
    def label(self) -> str:
        return f"{self.kind}/{self.name}"

    def annotation(self, name: str) -> str:
        return str(dig(self.body, "metadata", "annotations", name) or "")

    @property
    def hooks(self) -> frozenset[str]:
        return frozenset(re.findall(r"[\w-]+", self.annotation("helm.sh/hook").lower()))

    @property
    def is_test(self) -> bool:
        """Whether only `helm test` ever applies it."""
        only_tests = bool(self.hooks) and all(hook.startswith("test") for hook in self.hooks)
        return only_tests and not self.annotation("argocd.argoproj.io/hook")  # to Argo CD, its own outranks Helm's


class Document:
    """One YAML document of a render. It is parsed only if something asks for its objects."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._resources: list[Resource] | None = None

    @property
    def kind(self) -> str:
        """The kind, as far as the text shows it without parsing. It is empty where the text is unusual."""
        found = _KIND.search(self.text)
        return found[1] if found else ""

    @property
    def resources(self) -> list[Resource]:
        if self._resources is None:
            found = _SOURCE.search(self.text)
            source = found[1] if found else ""
            bodies = list(_objects(yamlio.load_all(self.text, source or "the manifest")))
            self._resources = [Resource(body, source, self.text if len(bodies) == 1 else "") for body in bodies]
        return self._resources


def _objects(documents: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for document in documents:
        if isinstance(document, dict):
            if str(document.get("kind")).endswith("List") and isinstance(document.get("items"), list):
                yield from _objects(document["items"])
            elif document:
                yield document


# Renders of one chart mostly repeat each other, so a document is parsed once for all that hold it.
_documents: WeakValueDictionary[str, Document] = WeakValueDictionary()


class Render:
    """The output of one `helm template`.

    What ends a document depends on the Helm and on the document's place, so it is left out. With `keeps_ends` it stays,
    since a `|+` scalar takes it into the cluster.
    """

    def __init__(self, text: str, *, keeps_ends: bool = False) -> None:
        parts = [
            part.lstrip("\r\n")
            for part in _SEPARATOR.split(_AFTER_SOURCE.sub(r"\1", text))
            if part and not part.isspace()
        ]
        if not keeps_ends:
            parts = [part.rstrip() + "\n" for part in parts]
        self.documents = [_documents.setdefault(part, Document(part)) for part in parts]

    def sources(self) -> list[str]:
        """The templates that it came from, as Helm names them."""
        named = (_SOURCE.match(document.text) for document in self.documents)
        return sorted({found[1] for found in named if found})

    def resources(self, *, definitions: bool = False) -> list[Resource]:
        """The objects that reach a cluster. CRDs are most of the bytes, so they come only with `definitions`."""
        documents = (doc for doc in self.documents if definitions or doc.kind != "CustomResourceDefinition")
        return [resource for document in documents for resource in document.resources if not resource.is_test]
