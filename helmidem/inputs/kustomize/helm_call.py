"""Asks kustomize what it would hand to Helm for a `helmCharts` entry."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from helmidem.inputs.objects.sandbox import Layer
from helmidem.tools import kustomize
from helmidem.tools.helm import Helm

# Kustomize takes keys in any case. No other key reaches it, since a path or a URL in one would be followed.
PASSED_ON = (
    "releasename", "namespace", "nametemplate", "valuesinline", "valuesmerge", "apiversions", "kubeversion",
    "includecrds", "skiphooks", "skiptests", "devel",
)  # fmt: skip
_TAKE_A_VALUE = ("--namespace", "--name-template", "-f", "--api-versions", "--kube-version")
_CHART = "chart"


class HelmCall(NamedTuple):
    """The arguments of one `helm template`."""

    name: str  # empty if kustomize leaves it to Helm
    flags: Mapping[str, Sequence[str]]  # each with the values that it was given
    values: bytes  # the first values file, which kustomize writes itself

    def value_of(self, flag: str) -> str:
        return self.flags.get(flag, [""])[-1]


def helm_call(helm: Helm, entry: Mapping[str, Any], layer: Layer, values_file: bytes) -> HelmCall:
    """Build the entry alone, under the namespaces of the kustomizations that lead to it.

    Its keys are in lower case. `values_file` is its `valuesFile`, or else the chart's values.yaml.
    """
    chart = {key: entry[key] for key in PASSED_ON if key in entry} | {"name": _CHART}
    spec: dict[str, Any] = {"helmCharts": [chart]}
    if "kind" in entry:
        plugin = {"apiVersion": "builtin", "kind": entry["kind"], "metadata": {"name": _CHART}}
        spec = {"generators": [json.dumps(plugin | chart, indent=1)]}
    contents = {f"{layer.name}charts/{_CHART}/values.yaml": values_file}
    for above in layer.lineage:
        spec |= {"kind": "Component"} if above.is_component else {}
        spec["namespace"] = above.spec.get("namespace")
        contents[above.name + kustomize.FILE_NAME] = json.dumps(spec, ensure_ascii=False).encode(errors="replace")
        folder = above.name.removeprefix(above.parent.name) if above.parent else ""
        spec = {"components" if above.is_component else "resources": [folder]}
    arguments, values = kustomize.recorded_helm_call(helm, contents)
    flags: dict[str, list[str]] = {}
    positional, rest = [], iter(arguments)
    for argument in rest:
        if argument.startswith("-"):
            flags.setdefault(argument, []).append(next(rest) if argument in _TAKE_A_VALUE else "")
        else:
            positional.append(argument)
    *name, _chart = positional
    return HelmCall("".join(name), flags, values)
