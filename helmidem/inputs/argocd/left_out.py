"""The objects of a chart's render that Argo CD does not deploy. Each class is a filter of Helm's output."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from helmidem.manifests import argo_globs
from helmidem.manifests.render import Document, Resource, ResourceKey

_BEFORE_A_SEPARATOR = re.compile(r"(?m)^(?=---[ \t]*\r?$)")


def _without(output: str, is_left_out: Callable[[Resource], bool], may_hold: Callable[[Document], bool]) -> str:
    """Drop the documents whose objects are all left out. Only those that `may_hold` one are parsed."""

    def goes(document: Document) -> bool:
        return may_hold(document) and bool(document.resources) and all(map(is_left_out, document.resources))

    return "".join(text for text in _BEFORE_A_SEPARATOR.split(output) if not goes(Document(text)))


def deployed_key(resource: Resource, namespace: str) -> ResourceKey:
    own = "" if resource.is_cluster_scoped else resource.namespace or namespace
    return resource.group, resource.kind, own, resource.name


@dataclass(frozen=True)
class ReplacedByLaterSources:
    """Where several sources of an Application have the same object, the last one's is deployed."""

    sources: str  # as text, which tells this filter from another
    namespace: str
    their_keys: Callable[[], Collection[ResourceKey]] = field(repr=False, compare=False)

    def __call__(self, output: str) -> str:
        keys = self.their_keys()
        kinds = {"", *(kind for _, kind, _, _ in keys)}
        return _without(
            output, lambda resource: deployed_key(resource, self.namespace) in keys, lambda found: found.kind in kinds
        )


@dataclass(frozen=True)
class ExcludedKinds:
    """The entries of `resource.exclusions` and `resource.inclusions` that are for a release's cluster."""

    exclusions: Sequence[Mapping[str, Any]]
    inclusions: Sequence[Mapping[str, Any]]  # if there are any, all else is excluded

    def __call__(self, output: str) -> str:
        return _without(output, self._excludes, lambda document: self._may_exclude(document.kind))

    def _may_exclude(self, kind: str) -> bool:
        return not kind or bool(self.inclusions) or any(_lists_kind(entry, kind) for entry in self.exclusions)

    def _excludes(self, resource: Resource) -> bool:
        def is_in(entry: Mapping[str, Any]) -> bool:
            groups = entry["apiGroups"] or ["*"]
            return _lists_kind(entry, resource.kind) and any(argo_globs.matches(one, resource.group) for one in groups)

        return any(map(is_in, self.exclusions)) or not (any(map(is_in, self.inclusions)) or not self.inclusions)


def _lists_kind(entry: Mapping[str, Any], kind: str) -> bool:
    return not entry["kinds"] or kind in entry["kinds"] or "*" in entry["kinds"]
