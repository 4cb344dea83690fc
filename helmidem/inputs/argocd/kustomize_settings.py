"""Adds a source's `kustomize` settings to its kustomization, as Argo CD does with `kustomize edit`."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.flux_kustomization import inline_settings

_IMAGE = re.compile(r"(?:(?P<name>[^=]+)=)?(?P<newName>[^@]*?)(?::(?P<newTag>[^:/@]+))?(?:@(?P<digest>.+))?")


def changes_to(own: YamlNode, settings: YamlNode, expanded: Callable[[str], str]) -> dict[str, Any]:
    """Return the keys of the kustomization `own` that the settings change. `expanded` fills in the variables."""

    def texts(key: str, change: Callable[[str], str]) -> dict[str, str]:
        return {name: change(settings[key][name].text) for name in settings[key].map}

    components = settings["components"].texts
    if settings["ignoreMissingComponents"].flag:
        components = [path for path in components if (own.file.parent / path).exists()]
    labels = texts("commonLabels", expanded)
    label_entry = {
        "pairs": labels,
        "includeSelectors": not settings["labelWithoutSelector"].flag,
        "includeTemplates": settings["labelIncludeTemplates"].flag,
    }
    added = {
        "patches": inline_settings(replace(settings, value={"patches": settings["patches"].value}))["patches"],
        "components": components,
        "labels": [label_entry] if labels else [],
    }
    by_name: dict[str, list[dict[str, Any]]] = {
        "images": [_image(expanded(text)) for text in settings["images"].texts],
        "replicas": [{"name": entry["name"].text, "count": _count(entry)} for entry in settings["replicas"].items],
    }
    changes: dict[str, Any] = {key: [*(own[key].value or ()), *more] for key, more in added.items() if more}
    for key, entries in by_name.items():
        if names := {entry["name"] for entry in entries}:
            changes[key] = [entry.map for entry in own[key].items if entry["name"].text not in names] + entries
    if annotations := texts("commonAnnotations", expanded if settings["commonAnnotationsEnvsubst"].flag else str):
        changes["commonAnnotations"] = own["commonAnnotations"].map | annotations
    return changes | {key: settings[key].text for key in ("namespace", "namePrefix", "nameSuffix") if settings[key]}


def _image(text: str) -> dict[str, str]:
    """Turn `[NAME=]IMAGE[:TAG][@DIGEST]` into an entry of `images`."""
    found = _IMAGE.fullmatch(text)
    parts = {key: part for key, part in (found.groupdict() if found else {}).items() if part and part != "*"}
    return parts if "name" in parts else {"name": parts.pop("newName", text), **parts}


def _count(entry: YamlNode) -> int:
    if not entry["count"].text.isdecimal():
        raise entry["count"].fault("must be a number")
    return int(entry["count"].text)
