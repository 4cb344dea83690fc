"""The pods that an object makes, and their containers."""

from typing import Any

from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.support.values import dig

RUN_TO_COMPLETION = ("Job", "Pod")


def pod_template(resource: Resource) -> str | None:
    """The pointer to what the object's pods are made from, or None if it makes no pods."""
    if resource.kind == "Pod":
        return ""
    for pointer in ("/spec/template", "/spec/jobTemplate/spec/template"):
        if isinstance(dig(pointers.resolve(resource.body, pointer), "spec", "containers"), list):
            return pointer
    return None


def containers_by_pointer(resource: Resource) -> dict[str, dict[str, Any]]:
    """The containers of the object's pods, with the init containers first."""
    template = pod_template(resource)
    if template is None:
        return {}
    init_containers = pointers.maps_in(resource.body, f"{template}/spec/initContainers")
    return init_containers | pointers.maps_in(resource.body, f"{template}/spec/containers")


def containers(resource: Resource) -> list[dict[str, Any]]:
    return list(containers_by_pointer(resource).values())
