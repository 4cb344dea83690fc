"""Whether an upgrade kept the credentials, judged by what each workload would read from the server."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from helmidem.apply.rehearsal.installation import Installation
from helmidem.manifests import pointers, references, secrets
from helmidem.manifests.render import Resource
from helmidem.model.values_fix import RenderedField, StoredKey

# A new salt makes another text of the same password.
_SALTED_HASH = re.compile(r"\$2[abxy]?\$\d\d\$[./A-Za-z0-9]{53}")


class ConsumedValue(NamedTuple):
    """One key of a Secret or a ConfigMap, as a workload gets it."""

    slot: str  # the variable, or the volume and key
    source: str  # as a report names it
    text: str | None  # None: the Secret or its key is not there
    is_secret: bool


class Snapshot:
    """A release's stored objects, and all that they read, at one time."""

    def __init__(self, installation: Installation, namespace: str) -> None:
        self._installation = installation
        self._namespace = namespace
        self._holders: dict[tuple[str, str, str], dict[str, str] | None] = {}
        self.objects = installation.stored()
        self.consumed = {resource.label: list(self._consumed_by(resource)) for resource in self.objects}

    def text_at(self, place: StoredKey | RenderedField) -> str | None:
        if isinstance(place, StoredKey):
            return (self.data_of(place.kind, place.name, place.namespace) or {}).get(place.key)
        if place.kind in secrets.KINDS and (key := secrets.key_at(place.pointer)):
            return self.text_at(StoredKey(place.kind, place.name, place.namespace, key))
        holders = (resource for resource in self.objects if (resource.kind, resource.name) == (place.kind, place.name))
        found = next((pointers.resolve(resource.body, place.pointer) for resource in holders), pointers.MISSING)
        return None if found is pointers.MISSING else str(found)

    def data_of(self, kind: str, name: str, namespace: str) -> dict[str, str] | None:
        """The decoded keys of a Secret or a ConfigMap; None if there is no such object."""
        if (kind, name, namespace) not in self._holders:
            wanted = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}}
            body = self._installation.live(wanted)
            self._holders[kind, name, namespace] = body and _data(Resource(body))
        return self._holders[kind, name, namespace]

    def texts_of(self, resource: Resource) -> list[str]:
        """List every text that the object holds or reads."""
        read = [value.text for value in self.consumed[resource.label] if value.text]
        return [*read, *_data(resource).values(), *_strings(resource.body)]

    def secret_texts(self) -> list[str]:
        return [text for resource in self.objects if resource.kind == "Secret" for text in _data(resource).values()]

    def _consumed_by(self, resource: Resource) -> Iterator[ConsumedValue]:
        for use in references.of(resource):
            data = self.data_of(use.kind, use.name, resource.namespace or self._namespace)
            for key in [use.key] if use.key else data or {}:
                slot = key if use.slot == "envFrom" else use.slot if use.key else f"{use.slot}/{key}"
                text = (data or {}).get(key)
                if text is not None or not use.optional:
                    yield ConsumedValue(slot, f"{use.kind}/{use.name} {key}", text, use.kind == "Secret")


class CredentialsAfterUpgrade(NamedTuple):
    """What became of the credentials. No value is in it."""

    kept: list[str]
    faults: list[str]
    salted: list[str]  # hashes that were made anew


def compare_credentials(
    credentials: Iterable[RenderedField], before: Snapshot, after: Snapshot, new: Iterable[str]
) -> CredentialsAfterUpgrade:
    """Tell which credentials kept their value. `new` holds the values in the Secrets that the script made."""
    comparison = CredentialsAfterUpgrade([], list(_replaced_values(before, after)), [])
    everything = [*new, *(text for resource in after.objects for text in after.texts_of(resource))]
    for field in credentials:
        name, text = f"{field.kind}/{field.name} {pointers.split(field.pointer)[-1]}", before.text_at(field)
        if not text:
            continue  # a hook that was deleted when it had run
        losers = [resource.label for resource in after.objects if _loses(text, resource, before, after)]
        if not losers and any(text in other for other in everything):
            comparison.kept.append(name)
        elif _SALTED_HASH.search(text):
            comparison.salted.append(name)
        else:
            comparison.faults.append(f"{losers[0]} no longer gets {name}" if losers else f"{name} lost its value")
    return comparison


def _loses(text: str, resource: Resource, before: Snapshot, after: Snapshot) -> bool:
    """Whether the object reads something else in the text's place. Just dropping a first password is no loss."""
    earlier = before.consumed.get(resource.label, [])
    had_it = any(value.text == text for value in earlier)
    reads_another = any(value not in earlier for value in after.consumed[resource.label])
    return had_it and reads_another and not any(text in other for other in after.texts_of(resource))


def _replaced_values(before: Snapshot, after: Snapshot) -> Iterator[str]:
    """Name each variable or file whose secret changed, even one that the search did not know of."""
    for label, consumed in after.consumed.items():
        earlier = [value for value in before.consumed.get(label, ()) if value.is_secret and _is_one_word(value.text)]
        for old in earlier:
            now = [value for value in consumed if value.slot == old.slot]
            if now and all(value.text != old.text for value in now):
                what = "nothing" if now[0].text is None else "another value"
                yield f"{label} gets {what} for {old.slot} from {now[0].source}"


def _is_one_word(text: str | None) -> bool:
    """Whether the text is one word, as a password is and a file of settings or a certificate is not."""
    return text is not None and len(text.split()) == 1 and not _SALTED_HASH.search(text)


def _data(resource: Resource) -> dict[str, str]:
    """The texts by key. Bytes that are not UTF-8 are kept, so that two binary keys compare rightly."""
    stored = secrets.stored_data(resource)
    return {key: base64.b64decode(text).decode(errors="surrogateescape") for key, text in stored.items()}


def _strings(tree: object) -> Iterator[str]:
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _strings(child)
    else:
        yield tree if isinstance(tree, str) else json.dumps(tree)
