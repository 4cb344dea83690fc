"""The objects that Flux resources refer to, found among the files given."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from helmidem import yamlio
from helmidem.errors import HelmidemError
from helmidem.inputs.documents import UNRESOLVED_TEXT, DeployerObject, YamlNode

_OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"
_VARIABLE = re.compile(r"\$(\$)(?=\{)|\$\{(\w+)(?:(:?[-=])([^}]*)|([^}]*))\}")


class Objects:
    def __init__(self, documents: Iterable[DeployerObject]) -> None:
        self._by_name: dict[tuple[str, str], list[DeployerObject]] = defaultdict(list)
        for document in documents:
            self._by_name[document.kind, document.name].append(document)

    def find(self, kind: str, name: str, namespace: str, near: DeployerObject) -> DeployerObject | None:
        """A repository often holds one for each cluster. The nearest is meant, and a tie is an error."""

        def nearness(other: DeployerObject) -> tuple[bool, bool, bool, int]:
            shared = os.path.commonpath([near.root.file.absolute(), other.root.file.absolute()])
            return not other.is_encrypted, other.overlay == near.overlay, other.namespace == namespace, len(shared)

        named = self._by_name.get((kind, name), [])
        found = [other for other in named if not (namespace and other.namespace) or other.namespace == namespace]
        best = max(found, key=nearness, default=None)
        for rival in found:
            if best and nearness(rival) == nearness(best) and _content(rival) != _content(best):
                raise HelmidemError(
                    f"{best.root.file} and {rival.root.file} both define it; check one folder at a time"
                )
        return best


def _content(document: DeployerObject) -> list[Any]:
    return [document.root[key].value for key in ("spec", "data", "stringData")]


def data_of(document: DeployerObject) -> dict[str, YamlNode]:
    """A ConfigMap's or a Secret's entries, decoded."""
    if document.is_encrypted:
        raise HelmidemError(f"{document.root.file} is encrypted")
    data, texts = document.root["data"], document.root["stringData"]
    entries = {key: data[key] for key in data.map}
    for key, entry in entries.items() if document.kind == "Secret" else ():
        try:
            entries[key] = replace(entry, value=base64.b64decode(entry.text).decode(errors="replace"))
        except ValueError:
            raise entry.fault("is not base64") from None
    return entries | {key: texts[key] for key in texts.map}


def substituted(document: DeployerObject, objects: Objects) -> DeployerObject:
    """The document after the `postBuild` of the Flux Kustomization that applies it."""
    applier = document.applier
    if not applier or not (post_build := applier.spec["postBuild"]):
        return document
    if any(
        document.root.at("metadata", section, _OPT_OUT).value == "disabled" for section in ("labels", "annotations")
    ):
        return document
    variables: dict[str, str] = {}
    unread = []
    for reference in post_build["substituteFrom"].items:
        kind, name = reference["kind"].text, reference["name"].text
        try:
            if found := objects.find(kind, name, applier.namespace, applier):
                variables |= {key: entry.text for key, entry in data_of(found).items()}
                secrets = tuple(entry.text for entry in data_of(found).values() if kind == "Secret")
                document = replace(
                    document, read_from=document.read_from + found.read_from, secrets=document.secrets + secrets
                )
            elif not reference["optional"].flag:
                unread.append(f"{kind} {name}")
        except HelmidemError:
            unread.append(f"{kind} {name}")
    variables |= {key: post_build["substitute"][key].text for key in post_build["substitute"].map}
    lacking: list[str] = []

    def replacement(found: re.Match[str]) -> str:
        escaped, name, _, default, function = found.groups()
        if not escaped and (function or (unread and name not in variables)):
            why = "its function is not applied" if function else f"{', '.join(unread)} cannot be read"
            lacking.append(f"the variable {name} is not substituted: {why}")
            return default or UNRESOLVED_TEXT
        return escaped or variables.get(name) or default or ""

    def visit(tree: Any) -> Any:
        if isinstance(tree, Mapping):
            return {_VARIABLE.sub(replacement, key): visit(child) for key, child in tree.items()}
        if isinstance(tree, list):
            return list(map(visit, tree))
        if not isinstance(tree, str):
            return tree
        # Flux substitutes in the YAML text, so a variable that stands alone can become a number or a boolean.
        text = _VARIABLE.sub(replacement, tree)
        return yamlio.plain_scalar(text) if _VARIABLE.fullmatch(tree) else text

    return document.changed(visit(document.root.value)).lacking(*lacking)
