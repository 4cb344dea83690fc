"""Finds the ConfigMaps, Secrets and sources that other objects refer to, among the files given."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.values import encrypted
from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig

CONFIG_KINDS = ("ConfigMap", "Secret", "SealedSecret", "ExternalSecret")
_HASH = re.compile(r"-[bcdfghkmt24-9]{10}")


def _closeness(other: DeployerObject, near: DeployerObject) -> tuple[bool, bool, bool]:
    """Tell whether an object may be in the same cluster, can be read, and is in the same overlay."""
    is_elsewhere = bool(other.cluster and near.cluster) and other.cluster != near.cluster
    return not is_elsewhere, not other.is_encrypted, other.overlay == near.overlay


class _Namesakes:
    """The objects of one kind and name. Every application may have its own `values`, so they are indexed."""

    def __init__(self) -> None:
        # By overlay and namespace, where None stands for any.
        self._index: dict[tuple[str | None, str | None], list[DeployerObject]] = defaultdict(list)

    def add(self, document: DeployerObject) -> None:
        for key in product((document.overlay, None), (document.namespace, None)):
            self._index[key].append(document)

    def candidates(self, namespace: str, near: DeployerObject) -> list[DeployerObject]:
        """Return those that may be in the namespace. If some are as close as can be, the rest need no look."""
        namespaces = (namespace, "") if namespace else (None,)
        beside = [other for key in namespaces for other in self._index.get((near.overlay, key), ())]
        closest = [other for other in beside if all(_closeness(other, near))]
        return closest or [other for key in namespaces for other in self._index.get((None, key), ())]


class ObjectsByName:
    """Objects by kind and name."""

    def __init__(self, documents: Iterable[DeployerObject]) -> None:
        self._by_name: dict[tuple[str, str], _Namesakes] = defaultdict(_Namesakes)
        for document in documents:
            made = dig(document.root.value, "spec", "target", "name") if document.kind == "ExternalSecret" else None
            self._by_name[document.kind, str(made or document.name)].add(document)

    def find(self, kind: str, name: str, namespace: str, near: DeployerObject) -> DeployerObject | None:
        """Find an object by name.

        A repository often holds one for each cluster. The nearest is meant, and a tie is an error.
        """

        def nearness(other: DeployerObject) -> tuple[bool, bool, bool, bool, bool, int]:
            shared = os.path.commonpath([near.root.file.absolute(), other.root.file.absolute()])
            return *_closeness(other, near), other.namespace == namespace, other.is_named, len(shared)

        found = self._by_name.get((kind, name), _Namesakes()).candidates(namespace, near)
        if len(found) < 2:
            return next(iter(found), None)
        best = max(found, key=nearness)
        for rival in found:
            if nearness(rival) == nearness(best) and _content(rival) != _content(best):
                raise HelmidemError(
                    f"{best.root.file} and {rival.root.file} both define it; check one folder at a time"
                )
        return best

    def holder(self, reference: YamlNode, owner: DeployerObject) -> DeployerObject | None:
        """Return the ConfigMap or Secret that a reference names, or what makes that Secret and lists its keys."""
        kind = reference["kind"].text
        for candidate in (kind, "SealedSecret", "ExternalSecret") if kind == "Secret" else (kind,):
            if found := self.find(candidate, reference["name"].text, owner.namespace, owner):
                return found
        return None

    def hashed_name(self, reference: YamlNode) -> str | None:
        """Return the name that kustomize gave a generated object, if a reference has it without the hash."""
        return self._with_hash.get((reference["kind"].text, reference["name"].text))

    @cached_property
    def _with_hash(self) -> dict[tuple[str, str], str]:
        return {(kind, name[:-11]): name for kind, name in self._by_name if _HASH.fullmatch(name[-11:])}


def _content(document: DeployerObject) -> list[Any]:
    return [document.root[key].value for key in ("spec", "data", "stringData")]


def data_of(document: DeployerObject) -> dict[str, YamlNode]:
    """Return a ConfigMap's or a Secret's entries, decoded. One whose text is not to be had has the value None."""
    if document.kind == "SealedSecret":
        return dict.fromkeys(document.spec["encryptedData"].map, YamlNode(None, document.root.file))
    if document.kind == "ExternalSecret":
        listed = [entry["secretKey"].text for entry in document.spec["data"].items]
        templated = document.spec.at("target", "template", "data").map
        if not templated and document.spec["dataFrom"]:
            raise HelmidemError(f"its keys are in a secret store ({document.root.file})")
        return dict.fromkeys(templated or listed, YamlNode(None, document.root.file))
    entries = {}
    for section in ("data", "stringData"):
        for key in document.root[section].map:
            entry = document.root[section][key]
            text: str | None = str(entry.value) if isinstance(entry.value, float) else entry.text
            if text and text.startswith(encrypted.MARK):
                text = None
            elif document.kind == "Secret" and section == "data":
                text = _decoded(entry)
            entries[key] = replace(entry, value=text)
    return entries


def _decoded(entry: YamlNode) -> str | None:
    try:
        text = base64.b64decode(entry.text).decode(errors="replace")
    except ValueError:
        raise entry.fault("is not base64") from None
    return None if text.startswith(encrypted.MARK) else text


def absent_note(label: str) -> str:
    return f"the optional {label} is not among the files given, and was left out"


def made_up_for(key: str, holder: DeployerObject) -> tuple[str, str]:
    """Return text for an entry that is not to be had, and the note that says so."""
    text = encrypted.made_up_text(f"{holder.namespace}/{holder.name}/{key}")
    if holder.kind == "ExternalSecret":
        return text, f"{holder.root.file} reads a secret store, so made-up text was used for its values"
    return text, encrypted.note_on(holder.root.file)
