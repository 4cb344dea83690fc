"""The two kinds of patch that apply to custom resources."""

import copy
from typing import Any

from helmidem.errors import HelmidemError
from helmidem.inputs.documents import YamlNode
from helmidem.manifests import pointers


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


def operated_on(target: dict[str, Any], operations: YamlNode) -> dict[str, Any]:
    """A JSON patch, as far as add, replace, remove and test go."""
    result = copy.deepcopy(target)
    for operation in operations.items:
        verb, pointer = operation["op"].text, operation["path"].required
        parent, key = pointers.resolve(result, pointer.rpartition("/")[0]), "".join(pointers.split(pointer)[-1:])
        exists = pointers.resolve(result, pointer) is not pointers.MISSING
        if verb == "test" and pointers.resolve(result, pointer) == operation["value"].value:
            continue
        if isinstance(parent, dict) and verb in ("add", "replace"):
            parent[key] = operation["value"].value
        elif isinstance(parent, list) and verb == "add" and (key == "-" or key.isdecimal()):
            parent.insert(len(parent) if key == "-" else int(key), operation["value"].value)
        elif isinstance(parent, list) and verb == "replace" and exists:
            parent[int(key)] = operation["value"].value
        elif isinstance(parent, dict | list) and verb == "remove" and exists:
            del parent[int(key) if isinstance(parent, list) else key]  # type: ignore[arg-type]
        else:
            raise HelmidemError(f"cannot {verb} {pointer}")
    return result
