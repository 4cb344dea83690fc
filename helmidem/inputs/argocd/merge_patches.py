"""Merges Applications and their templates as Argo CD does."""

from typing import Any

from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig


def merged(target: Any, patch: Any) -> Any:
    """Apply a JSON merge patch: maps merge, null deletes, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) and patch.get("$patch") != "replace" else {}
    for key, value in patch.items():
        if value is None or (isinstance(value, dict) and value.get("$patch") == "delete"):
            result.pop(key, None)
        elif key != "$patch":
            result[key] = merged(result.get(key), value)
    return result


def patched(application: Any, patch: Any) -> Any:
    """Apply a `templatePatch`. The controller knows no schema for `valuesObject`, and cannot merge deeper in it."""
    old, new = (dig(tree, "spec", "source", "helm", "valuesObject") for tree in (application, patch))
    if isinstance(old, dict) and isinstance(new, dict) and new.get("$patch") != "replace":
        for key, value in new.items():
            if isinstance(value, dict | list) and isinstance(old.get(key), type(value)):
                raise HelmidemError(
                    f"Argo CD refuses its templatePatch, since the template has valuesObject.{key} too; "
                    "set that in only one of them"
                )
    return merged(application, patch)


def filled_from(own: dict[str, Any], base: dict[str, Any]) -> dict[str, Any]:
    """Fill what a generator's template leaves empty from the ApplicationSet's. A `valuesObject` is not merged."""
    result = dict(base)
    for key, value in own.items():
        if key == "valuesObject" and value is not None:
            result[key] = value
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = filled_from(value, base[key])
        elif value:
            result[key] = value
    return result
