"""Where an object refers to a Secret or a ConfigMap: in a pod, an Ingress, a custom resource or a line of text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from helmidem.manifests import pointers, secrets, workloads
from helmidem.manifests.render import Render, Resource

_REFERENCE = re.compile(r"(secret|(?P<config_map>configMap))(KeyRef|Ref)?|\w+Secret(Key)?Ref")
_WHOLE_AS_VARIABLES = ("secretRef", "configMapRef")
# A URL, /run/secrets/NAME and $SECRET say nothing.
_PATH_OR_VARIABLE = re.compile(r"\w+://\S+|(?<![\w.-])/[\w./-]+|\$[{(]?[A-Z_]+")
_WORD = re.compile(r"[\w.-]+")
_OWN_NAMES = re.compile(  # fields that name a part of the object itself, or select by labels
    r"/(metadata/name|(containers|initContainers|volumes|volumeMounts|ports)/\d+/name|image)$|/(labels|selector)/"
)
_WORDS_OF_CONTEXT = 3  # as in `secret -n prod NAME`


@dataclass(frozen=True)
class Reference:
    """One place where an object takes in a Secret or a ConfigMap, or one key of it."""

    kind: str  # Secret or ConfigMap
    name: str
    key: str | None  # None: all of it
    slot: str  # the variable, volume or field that takes it
    optional: bool = False
    pointer: str = field(default="", compare=False)  # to the `secretKeyRef`, `configMap`, `secretName` or the like

    @property
    def target(self) -> tuple[str, str]:
        return self.kind, self.name


def of(resource: Resource) -> tuple[Reference, ...]:
    """What the object's pods take in or, for an Ingress or a custom resource, the Secrets that it names."""
    return tuple(reference for reference in _in_spec(resource) if reference.name)


def is_read(render: Render, holder: Resource, key: str) -> bool:
    """Whether any object takes in this key of the Secret or ConfigMap."""
    uses = (use for resource in render.resources() for use in of(resource))
    return any(use.target == (holder.kind, holder.name) and use.key in (None, key) for use in uses)


def nameless_slots(resource: Resource) -> list[str]:
    """The volumes and variables that are to take a Secret or a ConfigMap, and name none."""
    return [found.slot for found in _in_spec(resource) if not found.name] if workloads.containers(resource) else []


def only_permits(resource: Resource) -> bool:
    """Whether the object lists Secrets that may be read, and reads none itself."""
    return resource.group == "rbac.authorization.k8s.io" or resource.kind == "ServiceAccount"


def names_secret(resource: Resource, secret: Resource, among: Iterable[Resource]) -> bool:
    """Whether the object refers to the Secret, or mentions it in an annotation, an argument or a script.

    Where something else `among` the objects has that name too, such as a Service or a label, a mention counts only
    after the word "secret", or beside one of the Secret's keys.
    """
    name = secret.name
    if only_permits(resource) or name not in resource.text:
        return False
    if any(reference.target == ("Secret", name) for reference in of(resource)):
        return True
    is_ambiguous = any(_has_the_name(other, name) for other in among if other.key != secret.key)
    for pointer, node in pointers.walk(resource.body):
        if isinstance(node, dict) and node.get("name") == name and str(node.get("key")) in secrets.entries(secret):
            return True
        if isinstance(node, str) and name in node and not _OWN_NAMES.search(pointer):
            contexts = _contexts_of(name, resource, pointer, node)
            if any(not is_ambiguous or "secret" in context.lower() for context in contexts):
                return True
    return False


def _has_the_name(resource: Resource, name: str) -> bool:
    named = (pointer for pointer, node in pointers.walk(resource.body) if node == name)
    return name in resource.text and any(map(_OWN_NAMES.search, named))


@lru_cache(maxsize=512)
def _in_spec(resource: Resource) -> tuple[Reference, ...]:
    if resource.kind in ("Certificate", "CustomResourceDefinition"):
        return ()
    return tuple(_find(resource.body.get("spec"), "/spec", ""))


def _find(node: Any, pointer: str, slot: str) -> Iterator[Reference]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            if isinstance(item, dict):
                own_slot = f"{slot} {index}" if slot.endswith(" sources") else str(item.get("name") or slot)
                yield from _find(item, pointers.join(pointer, index), own_slot)
    elif isinstance(node, dict):
        for key, child in node.items():
            if isinstance(child, dict | None) and (found := _REFERENCE.fullmatch(key)):
                kind = "ConfigMap" if found["config_map"] else "Secret"
                own_slot = "envFrom" if key in _WHOLE_AS_VARIABLES else slot or key
                yield from _one_per_key(kind, child or {}, pointers.join(pointer, key), own_slot)
            elif key.lower().endswith("secretname") and isinstance(child, str):
                yield Reference("Secret", child, None, key, pointer=pointers.join(pointer, key))
            elif isinstance(child, dict | list):
                yield from _find(child, pointers.join(pointer, key), f"{slot} sources" if key == "sources" else slot)


def _one_per_key(kind: str, written: dict[str, Any], pointer: str, slot: str) -> Iterator[Reference]:
    name = str(written.get("secretName") or written.get("name") or "")
    keys = [str(item["key"]) for item in [written, *pointers.maps_in(written, "/items").values()] if item.get("key")]
    for key in keys or (None,):
        yield Reference(kind, name, key, slot, bool(written.get("optional")), pointer)


def _contexts_of(name: str, resource: Resource, pointer: str, text: str) -> list[str]:
    """The words that stand before each mention of the name."""
    lead_in = _lead_in(resource, pointer)
    words = [*lead_in, *_WORD.findall(_PATH_OR_VARIABLE.sub("", text))]
    mentions = (place for place, word in enumerate(words) if word == name and place >= len(lead_in))
    return [" ".join(words[max(0, place - _WORDS_OF_CONTEXT) : place]) for place in mentions]


def _lead_in(resource: Resource, pointer: str) -> list[str]:
    """The keys that lead to a text, with its variable's name or the argument before it."""
    parent, _, key = pointer.rpartition("/")
    keys = [step for step in pointers.split(pointer) if not step.isdecimal()][-2:]
    beside = "name" if key == "value" else str(int(key) - 1) if key.isdecimal() and int(key) else None
    earlier = pointers.resolve(resource.body, f"{parent}/{beside}") if beside else None
    return [*keys, earlier] if isinstance(earlier, str) else keys
