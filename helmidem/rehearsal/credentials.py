"""Whether an upgrade kept the credentials, judged by what each workload would read from the server."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from helmidem.manifests import pointers, workloads
from helmidem.manifests.render import Resource
from helmidem.model.values_fix import RenderedField, StoredKey
from helmidem.rehearsal.installation import Installation
from helmidem.values import dig

# A new salt makes another text of the same password.
_SALTED_HASH = re.compile(r"\$2[abxy]?\$\d\d\$[./A-Za-z0-9]{53}")


class Reading(NamedTuple):
    """One thing that a workload takes in."""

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
        self.readings = {resource.label: list(self._readings(resource)) for resource in self.objects}

    def text_at(self, place: StoredKey | RenderedField) -> str | None:
        if isinstance(place, StoredKey):
            return (self.data_of(place.kind, place.name, place.namespace) or {}).get(place.key)
        section, *rest = pointers.split(place.pointer)
        if place.kind in ("Secret", "ConfigMap") and section in ("data", "stringData") and len(rest) == 1:
            return self.text_at(StoredKey(place.kind, place.name, place.namespace, rest[0]))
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
        """All that the object holds or reads."""
        read = [reading.text for reading in self.readings[resource.label] if reading.text]
        return [*read, *_data(resource).values(), *_strings(resource.body)]

    def secret_texts(self) -> list[str]:
        return [text for resource in self.objects if resource.kind == "Secret" for text in _data(resource).values()]

    def _readings(self, resource: Resource) -> Iterator[Reading]:
        for use in workloads.uses(resource):
            data = self.data_of(use.kind, use.name, resource.namespace or self._namespace)
            for key in [use.key] if use.key else data or {}:
                slot = key if use.slot == "envFrom" else use.slot if use.key else f"{use.slot}/{key}"
                text = (data or {}).get(key)
                if text is not None or not use.optional:
                    yield Reading(slot, f"{use.kind}/{use.name} {key}", text, use.kind == "Secret")


class Comparison(NamedTuple):
    """What became of the credentials. No value is in it."""

    kept: list[str]
    faults: list[str]
    salted: list[str]  # hashes that were made anew


def compared(credentials: Iterable[RenderedField], before: Snapshot, after: Snapshot, new: Iterable[str]) -> Comparison:
    """`new` holds the values in the Secrets that the script made."""
    comparison = Comparison([], list(_swapped(before, after)), [])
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
    """It reads something else in its place. Some charts hand a first password only to the install, by design."""
    earlier = before.readings.get(resource.label, [])
    had_it = any(reading.text == text for reading in earlier)
    reads_another = any(reading not in earlier for reading in after.readings[resource.label])
    return had_it and reads_another and not any(text in other for other in after.texts_of(resource))


def _swapped(before: Snapshot, after: Snapshot) -> Iterator[str]:
    """Also finds a password that the search did not know of, and two keys that were mixed up."""
    for label, readings in after.readings.items():
        earlier = [
            reading for reading in before.readings.get(label, ()) if reading.is_secret and _is_word(reading.text)
        ]
        for old in earlier:
            now = [reading for reading in readings if reading.slot == old.slot]
            if now and all(reading.text != old.text for reading in now):
                what = "nothing" if now[0].text is None else "another value"
                yield f"{label} gets {what} for {old.slot} from {now[0].source}"


def _is_word(text: str | None) -> bool:
    """As a password or a token is, and a file of settings or a certificate is not."""
    return text is not None and len(text.split()) == 1 and not _SALTED_HASH.search(text)


def _data(resource: Resource) -> dict[str, str]:
    data = dig(resource.body, "data") if resource.kind in ("Secret", "ConfigMap") else None
    if resource.kind != "Secret":
        return dict(data or {})
    return {key: base64.b64decode(text).decode(errors="surrogateescape") for key, text in (data or {}).items()}


def _strings(tree: object) -> Iterator[str]:
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _strings(child)
    else:
        yield tree if isinstance(tree, str) else json.dumps(tree)
