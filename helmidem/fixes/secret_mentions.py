"""Where an object names a Secret: in a pod's reference, a custom resource, an annotation or a script."""

import re
from collections.abc import Collection, Iterator

from helmidem.manifests import pointers, workloads
from helmidem.manifests.render import Resource

_PATH_OR_VARIABLE = re.compile(r"(?<![\w.-])/[\w./-]+|\$[{(]?[A-Z_]+")  # /run/secrets/NAME and $SECRET say nothing
_WORD = re.compile(r"[\w.-]+")
_WORDS_OF_CONTEXT = 3  # as in `secret -n prod NAME`


def names_secret(resource: Resource, name: str, keys: Collection[str] = ()) -> bool:
    """Other things often have the same name, so it counts only after the word "secret", or beside one of `keys`."""
    only_permits = resource.group == "rbac.authorization.k8s.io" or resource.kind == "ServiceAccount"
    if only_permits or name not in resource.text:
        return False
    if any(use.target == ("Secret", name) for use in workloads.uses(resource)):
        return True
    for pointer, node in pointers.walk(resource.body):
        if isinstance(node, dict) and node.get("name") == name and str(node.get("key")) in keys:
            return True
        if isinstance(node, str) and name in node and any(_contexts_of(name, resource, pointer, node)):
            return True
    return False


def _contexts_of(name: str, resource: Resource, pointer: str, text: str) -> Iterator[bool]:
    """For each time that the text holds the name, whether the words before it say "secret"."""
    words = [*_lead_in(resource, pointer), *_WORD.findall(_PATH_OR_VARIABLE.sub("", text))]
    for place, word in enumerate(words):
        if word == name:
            yield "secret" in " ".join(words[max(0, place - _WORDS_OF_CONTEXT) : place]).lower()


def _lead_in(resource: Resource, pointer: str) -> list[str]:
    """The keys that lead to a text, with its variable's name or the argument before it."""
    parent, _, key = pointer.rpartition("/")
    keys = [step for step in pointers.split(pointer) if not step.isdecimal()][-2:]
    beside = "name" if key == "value" else str(int(key) - 1) if key.isdecimal() and int(key) else None
    earlier = pointers.resolve(resource.body, f"{parent}/{beside}") if beside else None
    return [*keys, earlier] if isinstance(earlier, str) else keys
