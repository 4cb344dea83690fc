"""Matches the label selectors in a deployer's file."""

from collections.abc import Mapping
from typing import Any

from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.manifests import selectors


def selects(selector: YamlNode, labels: Mapping[str, Any]) -> bool:
    """Tell whether a label selector in a deployer's file matches. One of the wrong shape is refused, with its line."""
    expressions = [
        {"key": expression["key"].text, "operator": expression["operator"].text, "values": expression["values"].texts}
        for expression in selector["matchExpressions"].items
    ]
    wanted = {key: selector["matchLabels"][key].text for key in selector["matchLabels"].map}
    return selectors.selects({"matchLabels": wanted, "matchExpressions": expressions}, labels)
