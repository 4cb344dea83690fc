"""Merge patches, as Argo CD applies them to its own resources."""

from typing import Any


def merged(target: Any, patch: Any) -> Any:
    """A JSON merge patch: maps merge, null deletes, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) and patch.get("$patch") != "replace" else {}
    for key, value in patch.items():
        if value is None or (isinstance(value, dict) and value.get("$patch") == "delete"):
            result.pop(key, None)
        elif key != "$patch":
            result[key] = merged(result.get(key), value)
    return result
