"""`ignoreDifferences` rules that keep Argo CD from seeing, and from syncing, the fields that move."""

import json
import re
from collections.abc import Iterable
from typing import Any

from helmidem.analysis.judging.findings import Culprit
from helmidem.manifests import pointers
from helmidem.manifests.compare import Difference


def ignore_differences(culprits: Iterable[Culprit]) -> tuple[list[dict[str, Any]], list[str]]:
    """The rules, and a note for each thing that none can cover."""
    rules: dict[tuple[str, ...], dict[str, Any]] = {}
    uncovered: dict[str, None] = {}
    seen_by_argo = (culprit for culprit in culprits if "argocd" in culprit.verdicts)
    differences = {spot: each for culprit in seen_by_argo for spot, each in culprit.differences.items()}
    renamed = {spot.label for spot in differences if spot.change == "identity"}
    for spot, difference in sorted(differences.items(), key=lambda item: item[0]):
        if difference.resource.hooks:
            uncovered[f"no ignoreDifferences rule can help {spot.label}: Argo CD makes a hook anew on each sync"] = None
        elif spot.label in renamed or (spot.change == "shape" and isinstance(difference.values[0], dict)):
            uncovered[f"no ignoreDifferences rule can help {spot.label}: a name or a key in it moves"] = None
        elif spot.change != "text":
            identity = {"group": spot.group, "kind": spot.kind, "name": spot.name}
            rule = rules.setdefault(tuple(identity.values()), {key: text for key, text in identity.items() if text})
            for field, entry in _entries(difference):
                rule[field] = list(dict.fromkeys([*rule.get(field, ()), entry]))
    return list(rules.values()), list(uncovered)


def _entries(difference: Difference) -> Iterable[tuple[str, str]]:
    spot = difference.spot
    if spot.kind == "Secret" and spot.pointer.startswith("/stringData/"):
        # The cluster holds it under data, and a rule for one key of data can drop that key on sync.
        return [("jsonPointers", "/data"), ("jsonPointers", spot.pointer)]
    expression = _jq(difference)
    return [("jqPathExpressions", expression) if expression else ("jsonPointers", spot.pointer)]


def _jq(difference: Difference) -> str | None:
    """A path through lists by name, since an index goes wrong when an entry is added. None where it has no list."""
    assert difference.before and difference.after
    old: Any = difference.before.body
    new: Any = difference.after.body
    path, through_list = "", False
    for key in pointers.split(difference.spot.pointer):
        if not isinstance(old, list):
            plain = re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII)
            path += f".{key}" if plain else f"{'.' * (not path or path.endswith(' '))}[{json.dumps(key)}]"
            old, new = old[key], new[key]
            continue
        old, new, through_list = old[int(key)], new[int(key)], True
        name = old.get("name") if isinstance(old, dict) and isinstance(new, dict) else None
        if difference.spot.pointer.endswith("/caBundle"):
            path += "[]?"
        elif isinstance(name, str) and name == new.get("name"):
            path += f"[]? | select(.name == {json.dumps(name)}) | "
        else:
            path += f"[{key}]"
    return path.removesuffix(" | ") if through_list else None
