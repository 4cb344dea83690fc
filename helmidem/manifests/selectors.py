"""Kubernetes label selectors."""

from collections.abc import Mapping
from typing import Any


def selects(selector: Mapping[str, Any], labels: Mapping[str, Any]) -> bool:
    """Whether a selector with `matchLabels` and `matchExpressions` matches. An empty one matches everything."""
    for expression in selector.get("matchExpressions") or ():
        key, operator = expression.get("key"), expression.get("operator")
        listed = expression.get("values") or ()
        holds = labels.get(key) in listed if operator in ("In", "NotIn") else key in labels
        if holds != (operator in ("In", "Exists")):
            return False
    return all(labels.get(key) == value for key, value in (selector.get("matchLabels") or {}).items())
