"""Reads the output of `terraform show -json`, for a plan or for the state."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from helmidem.inputs.reading.context import Context
from helmidem.inputs.terraform.release import release_of
from helmidem.inputs.terraform.resource import ReleaseResource
from helmidem.inputs.terraform.unknown import Unknown
from helmidem.model.release import Found
from helmidem.support import values
from helmidem.support.errors import HelmidemError

_AFTER_APPLY = Unknown(("what is known only after apply",))


def releases(file: Path, context: Context) -> Iterator[Found]:
    try:
        shown = json.loads(context.session.boundary.read(file))
        if "format_version" not in shown:
            raise HelmidemError(f"{file} is Terraform's own state; name the output of `terraform show -json`")
        resources = list(_planned(shown, file) if "planned_values" in shown else _in_state(shown, file))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise HelmidemError(f"{file} is not the whole output of `terraform show -json`") from None
    for resource in resources:
        yield release_of(resource, context)


def _planned(plan: Mapping[str, Any], file: Path) -> Iterator[ReleaseResource]:
    for resource in filter(_is_release, plan.get("resource_changes", ())):
        change = resource["change"]
        if change["after"] is None:  # it is destroyed
            continue
        unknown = dict(change.get("after_unknown") or {})
        if not _is_configured(plan, resource, "version"):
            unknown.pop("version", None)  # the provider fills in the newest
        yield _resource(resource, _with_unknowns(change["after"], unknown), change.get("after_sensitive"), file)


def _in_state(state: Mapping[str, Any], file: Path) -> Iterator[ReleaseResource]:
    modules = [values.dig(state, "values", "root_module", default={})]
    while modules:
        module = modules.pop(0)
        modules += module.get("child_modules", ())
        for resource in filter(_is_release, module.get("resources", ())):
            yield _resource(resource, resource["values"], resource.get("sensitive_values"), file)


def _is_release(resource: Mapping[str, Any]) -> bool:
    return bool(resource["mode"] == "managed" and resource["type"] == "helm_release")


def _is_configured(plan: Mapping[str, Any], resource: Mapping[str, Any], argument: str) -> bool:
    module = values.dig(plan, "configuration", "root_module")
    for name in re.findall(r'module\.([\w-]+)(?:\[(?:\d+|"(?:\\.|[^"])*")\])?', resource.get("module_address", "")):
        module = values.dig(module, "module_calls", name, "module")
    declared = [found for found in values.dig(module, "resources", default=()) if _is_release(found)]
    return any(found["name"] == resource["name"] and argument in found["expressions"] for found in declared)


def _with_unknowns(value: Any, unknown: Any) -> Any:
    """Mark what a plan leaves out. `unknown` has the value's shape, with true at each such part."""
    if unknown is True:
        return _AFTER_APPLY
    if isinstance(unknown, dict) and isinstance(value, dict):
        return value | {key: _with_unknowns(value.get(key), part) for key, part in unknown.items()}
    if isinstance(unknown, list) and isinstance(value, list):
        return [_with_unknowns(element, part) for element, part in zip_longest(value, unknown)]
    return value


def _sensitive_parts(value: Any, sensitive: Any) -> Iterator[Any]:
    if sensitive is True:
        yield value
    elif isinstance(sensitive, dict) and isinstance(value, dict):
        for key, part in sensitive.items():
            yield from _sensitive_parts(value.get(key), part)
    elif isinstance(sensitive, list) and isinstance(value, list):
        for element, part in zip(value, sensitive, strict=False):
            yield from _sensitive_parts(element, part)


def _resource(resource: Mapping[str, Any], found: Mapping[str, Any], sensitive: Any, file: Path) -> ReleaseResource:
    arguments = {name: value for name, value in found.items() if value is not False}  # the rest is shown, not set
    arguments["provider"] = {"experiments": {"manifest": bool(found.get("manifest"))}}
    if found.get("set_wo_revision"):
        arguments["set_wo"] = Unknown(("set_wo, which Terraform never shows",))
    secrets = list(_sensitive_parts(found.get("set"), values.dig(sensitive, "set")))
    for document in _sensitive_parts(found.get("values"), values.dig(sensitive, "values")):
        for text in document if isinstance(document, list) else [document]:
            if isinstance(text, str):
                secrets.append(values.from_file(text.encode(errors="replace"), str(file)))
    address, advice = resource["address"], "after the apply, name the output of `terraform show -json`"
    return ReleaseResource(address, arguments, file, 1, file.parent, address, secrets=secrets, advice=advice)
