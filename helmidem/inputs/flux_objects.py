"""The objects that Flux resources refer to, found among the files given."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from helmidem import yamlio
from helmidem.errors import HelmidemError
from helmidem.inputs import encrypted, envsubst
from helmidem.inputs.documents import UNRESOLVED_TEXT, DeployerObject, YamlNode
from helmidem.values import dig

HOLDERS = ("ConfigMap", "Secret", "SealedSecret", "ExternalSecret")
_OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"


class Objects:
    """Objects by kind and name."""

    def __init__(self, documents: Iterable[DeployerObject]) -> None:
        self._by_name: dict[tuple[str, str], list[DeployerObject]] = defaultdict(list)
        for document in documents:
            made = dig(document.root.value, "spec", "target", "name") if document.kind == "ExternalSecret" else None
            self._by_name[document.kind, str(made or document.name)].append(document)

    def find(self, kind: str, name: str, namespace: str, near: DeployerObject) -> DeployerObject | None:
        """A repository often holds one for each cluster. The nearest is meant, and a tie is an error."""

        def nearness(other: DeployerObject) -> tuple[bool, bool, bool, bool, int]:
            shared = os.path.commonpath([near.root.file.absolute(), other.root.file.absolute()])
            is_elsewhere = bool(other.cluster and near.cluster) and other.cluster != near.cluster
            is_beside = other.overlay == near.overlay
            return not is_elsewhere, not other.is_encrypted, is_beside, other.namespace == namespace, len(shared)

        named = self._by_name.get((kind, name), [])
        found = [other for other in named if not (namespace and other.namespace) or other.namespace == namespace]
        best = max(found, key=nearness, default=None)
        for rival in found:
            if best and nearness(rival) == nearness(best) and _content(rival) != _content(best):
                raise HelmidemError(
                    f"{best.root.file} and {rival.root.file} both define it; check one folder at a time"
                )
        return best

    def holder(self, reference: YamlNode, owner: DeployerObject) -> DeployerObject | None:
        """The ConfigMap or Secret that a reference names, or what makes that Secret and lists its keys."""
        kind = reference["kind"].text
        for candidate in (kind, "SealedSecret", "ExternalSecret") if kind == "Secret" else (kind,):
            if found := self.find(candidate, reference["name"].text, owner.namespace, owner):
                return found
        return None


def _content(document: DeployerObject) -> list[Any]:
    return [document.root[key].value for key in ("spec", "data", "stringData")]


def data_of(document: DeployerObject) -> dict[str, YamlNode]:
    """A ConfigMap's or a Secret's entries, decoded. One whose text is not to be had has the value None."""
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


def made_up_for(key: str, holder: DeployerObject) -> tuple[str, str]:
    """Text for an entry that is not to be had, and the note that says so."""
    text = encrypted.made_up_text(f"{holder.namespace}/{holder.name}/{key}")
    if holder.kind == "ExternalSecret":
        return text, f"{holder.root.file} reads a secret store, so made-up text was used for its values"
    return text, encrypted.note_on(holder.root.file)


def substituted(document: DeployerObject, objects: Objects) -> DeployerObject:
    """The document after the `postBuild` of the Flux Kustomization that applies it."""
    applier, metadata = document.applier, document.root["metadata"]
    if not applier or "$" not in document.text:
        return document
    try:
        if any(metadata.at(section, _OPT_OUT).value == "disabled" for section in ("labels", "annotations")):
            return document
        return _Variables(applier, objects).put_in(document)
    except HelmidemError as error:
        return document.lacking(f"the postBuild of Kustomization {applier.name} is not applied: {error}")


class _Variables:
    """The variables of a Flux Kustomization."""

    def __init__(self, applier: DeployerObject, objects: Objects) -> None:
        post_build = applier.spec["postBuild"]
        self._texts: dict[str, str | None] = {}
        self._holders: dict[str, DeployerObject] = {}
        self._unread: list[str] = []
        for reference in post_build["substituteFrom"].items:
            try:
                holder = objects.holder(reference, applier)
                is_read = bool(holder) or reference["optional"].flag
                for key, entry in data_of(holder).items() if holder else ():
                    assert holder
                    self._texts[key], self._holders[key] = entry.value, holder
            except HelmidemError:
                is_read = False
            if not is_read:
                self._unread.append(f"{reference['kind'].text} {reference['name'].text}")
        for key in post_build["substitute"].map:
            self._texts[key], self._holders[key] = post_build["substitute"][key].text, applier

    def put_in(self, document: DeployerObject) -> DeployerObject:
        """Flux works on the YAML text, so a variable can become a number, a list or a map."""
        if not (self._texts or self._unread):
            return document
        read_from, secrets = list(document.read_from), list(document.secrets)
        notes, unresolved = list(document.notes), list(document.unresolved)
        read_from += [file for holder in set(self._holders.values()) for file in holder.read_from]

        def value_of(name: str) -> str:
            if name not in self._texts:
                if not self._unread:
                    return ""
                unresolved.append(f"the variable {name} is not substituted: {', '.join(self._unread)} cannot be read")
                return "" if f"${{{name}:" in document.text else UNRESOLVED_TEXT
            text, holder = self._texts[name], self._holders[name]
            if text is None:
                text, note = made_up_for(name, holder)
                notes.append(note)
            elif holder.kind == "Secret":
                secrets.append(text.replace("\n", ""))
            return text.replace("\n", "")

        body = yamlio.load(envsubst.substitute(document.text, value_of), "its text with the variables in it")
        return replace(
            document.changed(YamlNode(body, document.root.file).map),
            read_from=tuple(sorted(set(read_from), key=str)),
            secrets=tuple(secrets),
            notes=tuple(notes),
            unresolved=tuple(unresolved),
        )
