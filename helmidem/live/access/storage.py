"""Helm's record of a release: one Secret or ConfigMap a revision, holding gzipped JSON."""

import base64
import gzip
import json
import os
import re
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from helmidem.live.access.kubectl import Kubectl
from helmidem.manifests.render import Render, Resource
from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig

REVISIONS_READ = 10  # what Helm keeps by default
LONGEST_NAME = 63  # it is the value of a label


class ReleaseName(NamedTuple):
    """What tells a release from the others in a cluster."""

    namespace: str
    name: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Revision:
    """One install, upgrade or rollback of a release."""

    name: str
    namespace: str
    number: int
    status: str
    is_rollback: bool
    first_deployed: datetime | None
    deployed: datetime
    chart_metadata: dict[str, Any]
    chart_files: dict[str, bytes]  # templates, other files and the schema; never those of a subchart
    chart_values: dict[str, Any]
    values: dict[str, Any]
    manifest: str
    writers: frozenset[str]  # the field managers of the record itself
    owner: str  # the custom resource, as Kind/name, that an operator made it for
    hooks: str = ""  # their manifests, in the form of `manifest`
    description: str = ""  # of a failed one, Helm's reason, which may quote values

    @cached_property
    def render(self) -> Render:
        return Render(self.manifest)

    @cached_property
    def objects(self) -> list[Resource]:
        """The objects in the manifest, exactly as Helm sent them to the cluster."""
        return Render(self.manifest, keeps_ends=True).resources(definitions=True)

    @property
    def upgrade_hooks(self) -> list[Resource]:
        return [hook for hook in Render(self.hooks).resources() if hook.hooks & {"pre-upgrade", "post-upgrade"}]

    @property
    def is_pending(self) -> bool:
        return self.status in ("pending-install", "pending-upgrade", "pending-rollback")

    @property
    def chart(self) -> str:
        return f"{self.chart_metadata.get('name')}-{self.chart_metadata.get('version')}"

    def has_inputs_of(self, other: "Revision") -> bool:
        return self._inputs == other._inputs

    @property
    def _inputs(self) -> tuple[object, ...]:
        return self.chart_metadata, self.chart_files, self.chart_values, self.values


def latest_numbers(kubectl: Kubectl, namespace: str | None, name: str | None = None) -> dict[ReleaseName, int]:
    """The newest revision of each release. None stands for all. Only labels are read: a history can be gigabytes."""
    scope = f"--namespace={namespace}" if namespace else "--all-namespaces"
    selector = f"owner=helm,name={name}" if name else "owner=helm"
    newest: dict[ReleaseName, int] = {}
    for row in kubectl.get(_kind(), scope, f"--selector={selector}", "--no-headers", "--show-labels").splitlines():
        columns = row.split()
        labels = dict(re.findall(r"([^,=]+)=([^,]*)", columns[-1]))
        if "name" in labels and labels.get("version", "").isdecimal():
            release = ReleaseName(namespace or columns[0], labels["name"])
            newest[release] = max(newest.get(release, 0), int(labels["version"]))
    return newest


def revisions_after(kubectl: Kubectl, release: ReleaseName, number: int) -> list[Revision]:
    """Read the revisions with a higher number, oldest first.

    They are asked for by label, because a looping operator deletes a revision before its name can be used.
    """
    namespace, name = release
    selector = f"--selector=owner=helm,name={name},version>{max(number, 0)}"
    records = kubectl.objects(_kind(), f"--namespace={namespace}", selector)
    return sorted((_decode(record, name) for record in records), key=lambda revision: revision.number)


def _kind() -> str:
    driver = os.environ.get("HELM_DRIVER") or "secret"
    if driver.removesuffix("s") not in ("secret", "configmap"):
        raise HelmidemError(
            f"HELM_DRIVER is {driver}, and only releases in Secrets or ConfigMaps can be read. "
            "Save two revisions with `helm get manifest --revision`, and give them to `helmidem diff`"
        )
    return driver.removesuffix("s") + "s"


def _decode(record: Resource, name: str) -> Revision:
    try:
        packed = base64.b64decode(record.body["data"]["release"])
        stored = json.loads(gzip.decompress(base64.b64decode(packed) if record.kind == "Secret" else packed))
        return _revision(stored, record, name)
    except (KeyError, TypeError, ValueError, EOFError, OSError, zlib.error):
        raise HelmidemError(f"{record.label} in {record.namespace} is not a release as Helm 3 or 4 stores it") from None


def _revision(stored: dict[str, Any], record: Resource, name: str) -> Revision:
    chart, info, metadata = stored["chart"], stored["info"], record.body["metadata"]
    listed = [*(chart.get("templates") or ()), *(chart.get("files") or ())]
    files = {file["name"]: base64.b64decode(file["data"] or "") for file in listed}
    if chart.get("schema"):
        files["values.schema.json"] = base64.b64decode(chart["schema"])
    owners = (f"{owner['kind']}/{owner['name']}" for owner in metadata.get("ownerReferences") or ())
    return Revision(
        name=name,
        namespace=record.namespace,
        number=int(stored["version"]),
        status=str(info.get("status")),
        is_rollback=str(info.get("description")).startswith("Rollback"),
        first_deployed=_instant(info["first_deployed"]) if info.get("first_deployed") else None,
        deployed=_instant(info.get("last_deployed") or metadata["creationTimestamp"]),
        chart_metadata=chart["metadata"],
        chart_files=files,
        chart_values=chart.get("values") or {},
        values=stored.get("config") or {},
        manifest=stored.get("manifest") or "",
        hooks="".join(f"---\n# Source: {hook['path']}\n{hook['manifest']}\n" for hook in stored.get("hooks") or ()),
        writers=frozenset(str(dig(entry, "manager")) for entry in metadata.get("managedFields") or ()),
        owner=next(owners, ""),
        description=str(info.get("description") or ""),
    )


def _instant(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)
