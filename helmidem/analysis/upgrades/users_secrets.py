"""The Secrets that a release uses and does not render. Its user must have made them, so `lookup` finds them."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from helmidem import values
from helmidem.manifests import workloads
from helmidem.manifests.render import Render, Resource
from helmidem.templates import reads
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.key_pairs import certificate_and_key
from helmidem.templates.sites import Site

_KEY = re.compile(r"[\w.-]{1,63}")


class UsersSecrets:
    """Makes up the Secrets that someone other than the chart fills, with fixed data."""

    def __init__(self, instrumented: InstrumentedChart, lookups: Sequence[Site]) -> None:
        self._instrumented = instrumented
        self._lookups = lookups

    def used_by(self, render: Render) -> list[dict[str, Any]]:
        resources = render.resources()
        own = {resource.name for resource in resources if resource.kind == "Secret"}
        certificates = (resource for resource in resources if resource.kind == "Certificate")
        own |= {str(values.dig(certificate.body, "spec", "secretName")) for certificate in certificates}
        keys: dict[tuple[str, str], set[str]] = defaultdict(set)
        for resource in resources:
            for use in workloads.uses(resource):
                if use.kind == "Secret" and use.name not in own and not use.optional:
                    place = resource.namespace or self._instrumented.templates.release.namespace, use.name
                    # A Secret that is taken whole names no keys, so it gets any that a lookup or the workload may mean.
                    keys[place] |= {use.key} if use.key else self._keys_in_chart | _files_named_by(resource)
        return [
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": name, "namespace": namespace},
                "data": _data(held),
            }
            for (namespace, name), held in sorted(keys.items())
        ]

    def data_for(self, keys: Iterable[str]) -> dict[str, str]:
        """Under these keys, and any other that a lookup may mean."""
        return _data({*keys, *self._keys_in_chart})

    @cached_property
    def _keys_in_chart(self) -> set[str]:
        texts = ["tls.crt", "tls.key", "ca.crt"]
        for site in self._lookups:
            for route in reads.routes(site, self._instrumented.call_index):
                reading_data = [place for place in route.neighbours() if "data" in place.step.body]
                for place in [*route.outwards(), *reading_data]:
                    texts += [operand.text.rpartition(".data.")[2] for operand in place.step.pipeline.operands()]
        settings = values.leaves(self._instrumented.templates.settings)
        texts += [str(setting) for path, setting in settings if path[-1].endswith("Key") and setting]
        return set(filter(_KEY.fullmatch, texts))


def _files_named_by(workload: Resource) -> set[str]:
    variables = str([container.get("env") for container in workloads.containers(workload)])
    return set(re.findall(r"/([\w.-]+)'", variables))


def _data(keys: set[str]) -> dict[str, str]:
    return {key: base64.b64encode(_fixed_data(key).encode()).decode() for key in sorted(keys)}


def _fixed_data(key: str) -> str:
    if key.endswith((".crt", ".key", ".pem")):
        pair = certificate_and_key(-1, 0)
        return pair.key if "key" in key else pair.certificate
    return "brought-by-the-user-0123456789ab"
