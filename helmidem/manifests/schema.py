"""What the API server knows of a kind: its fields, their defaults, and how its lists are merged.

Built-in kinds come from a table that tests/checks/cluster/make_schema.py makes. It has the form of a CRD's schema,
so the same code reads both.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from helmidem.manifests import pointers
from helmidem.manifests.render import Resource

Schema = Mapping[str, Any]  # an empty one allows anything

TABLE = Path(__file__).with_name("kubernetes.json")


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(TABLE.read_bytes())
    return table


def is_built_in(group: str) -> bool:
    return "." not in group or group.endswith(".k8s.io")


def covers_version(kube_version: str | None) -> bool:
    """Whether the table has every field of that Kubernetes. A later one may have more."""
    return [int(number) for number in re.findall(r"\d+", kube_version or "")[:2]] <= list(_table()["version"])


def of_kind(resource: Resource) -> Schema | None:
    """The schema of a built-in kind. A custom resource has none, nor has a version that is not served."""
    name = type_of(resource)
    return named(name) if name else None


def type_of(resource: Resource) -> str | None:
    name: str | None = _table()["kinds"].get(f"{resource.body.get('apiVersion')}/{resource.kind}")
    return name


def named(name: str) -> Schema:
    schema: Schema = _table()["types"][name]
    return schema


def resolved(schema: Any) -> Schema:
    """The type that a field's schema refers to, or else that schema itself."""
    if not isinstance(schema, dict):
        return {}
    return _table()["types"].get(str(schema["$ref"]), {}) if "$ref" in schema else schema


def fields_of(schema: Schema) -> Schema:
    fields = schema.get("properties")
    return fields if isinstance(fields, dict) else {}


def of_field(schema: Schema, key: str) -> Schema | None:
    """The schema of one field of an object. None: it has no such field."""
    fields = schema.get("properties")
    field = fields[key] if isinstance(fields, dict) and key in fields else schema.get("additionalProperties")
    if isinstance(field, dict):
        return field
    is_closed = isinstance(fields, dict) and not field and not schema.get("x-kubernetes-preserve-unknown-fields")
    return None if is_closed else {}


def merge_keys(resource: Resource, pointer: str) -> tuple[str, ...]:
    """The key by which a strategic merge patch merges the list at `pointer`. None does so in a custom resource."""
    field = of_kind(resource) or {}
    for key in pointers.split(pointer):
        holder = resolved(field)
        field = holder["items"] if "items" in holder else of_field(holder, key) or {}
    merge_key = field.get("x-kubernetes-patch-merge-key")
    return (merge_key,) if merge_key else ()
