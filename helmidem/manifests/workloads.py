"""Pods, and the Secrets and ConfigMaps that objects use."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.values import dig

RUN_TO_COMPLETION = ("Job", "Pod")
DATA_SECTIONS = ("data", "stringData", "binaryData")
_REFERENCE = re.compile(r"(secret|(?P<config_map>configMap))(KeyRef|Ref)?|\w+Secret(Key)?Ref")
_WHOLE_AS_VARIABLES = ("secretRef", "configMapRef")


class Use(NamedTuple):
    """One place where an object takes in a Secret or a ConfigMap."""

    kind: str  # Secret or ConfigMap
    name: str
    key: str | None  # None: all of it
    slot: str  # the variable, volume or field that takes it
    optional: bool = False

    @property
    def target(self) -> tuple[str, str]:
        return self.kind, self.name


class Intake(NamedTuple):
    """A use as one container has it."""

    use: Use
    handle: str  # the variable's name or the mount's path; empty for `envFrom`, where the keys are the names


def pod_template(resource: Resource) -> str | None:
    """The pointer to what its pods are made from."""
    if resource.kind == "Pod":
        return ""
    for pointer in ("/spec/template", "/spec/jobTemplate/spec/template"):
        if isinstance(dig(pointers.resolve(resource.body, pointer), "spec", "containers"), list):
            return pointer
    return None


def containers(resource: Resource) -> list[dict[str, Any]]:
    template = pod_template(resource)
    spec = {} if template is None else pointers.resolve(resource.body, f"{template}/spec")
    return [*_maps(dig(spec, "initContainers")), *_maps(dig(spec, "containers"))]


def uses(resource: Resource) -> tuple[Use, ...]:
    """What its pods take in; for an Ingress or a custom resource, the Secrets that it names."""
    return tuple(use for use in _references(resource) if use.name)


def intakes_of(resource: Resource, container: dict[str, Any]) -> list[Intake]:
    found = [Intake(use, use.slot) for use in _uses(container.get("env"), "")]
    found += [Intake(use, "") for use in _uses(container.get("envFrom"), "")]
    volumes = _maps(pointers.resolve(resource.body, f"{pod_template(resource)}/spec/volumes"))
    for mount in _maps(container.get("volumeMounts")):
        mounted = [volume for volume in volumes if volume.get("name") == mount.get("name")]
        found += [Intake(use, str(mount.get("mountPath"))) for use in _uses(mounted, "")]
    return found


def nameless_slots(resource: Resource) -> list[str]:
    """The volumes and variables that are to take a Secret or a ConfigMap, and name none."""
    return [use.slot for use in _references(resource) if not use.name] if containers(resource) else []


@lru_cache(maxsize=512)
def _references(resource: Resource) -> tuple[Use, ...]:
    if resource.kind in ("Certificate", "CustomResourceDefinition"):
        return ()
    return tuple(_uses(resource.body.get("spec"), ""))


def _uses(node: Any, slot: str) -> Iterator[Use]:
    if isinstance(node, list):
        for index, item in enumerate(_maps(node)):
            is_source = slot.endswith(" sources")
            yield from _uses(item, f"{slot} {index}" if is_source else str(item.get("name") or slot))
    elif isinstance(node, dict):
        for key, child in node.items():
            if isinstance(child, dict | None) and (found := _REFERENCE.fullmatch(key)):
                kind = "ConfigMap" if found["config_map"] else "Secret"
                yield from _referred_to(kind, child or {}, "envFrom" if key in _WHOLE_AS_VARIABLES else slot or key)
            elif key.lower().endswith("secretname") and isinstance(child, str):
                yield Use("Secret", child, None, key)
            elif isinstance(child, dict | list):
                yield from _uses(child, f"{slot} sources" if key == "sources" else slot)


def _referred_to(kind: str, reference: dict[str, Any], slot: str) -> Iterator[Use]:
    name = str(reference.get("secretName") or reference.get("name") or "")
    keys = [str(item["key"]) for item in [reference, *_maps(reference.get("items"))] if item.get("key")]
    for key in keys or (None,):
        yield Use(kind, name, key, slot, bool(reference.get("optional")))


def secret_keys(resource: Resource) -> list[str]:
    """The keys of a Secret or a ConfigMap."""
    sections = (resource.body.get(section) for section in DATA_SECTIONS)
    return [key for section in sections if isinstance(section, dict) for key in section]


def _maps(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
