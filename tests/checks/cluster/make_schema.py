"""Writes the table of Kubernetes' schemas from a real API server: python -m tests.checks.cluster.make_schema"""

import json
import tempfile
from pathlib import Path

from helmidem.manifests import schema
from tests.harness.apiserver import running_cluster

KEPT = ("type", "default", "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type")
MERGE_KEY = "x-kubernetes-patch-merge-key"


def table(kubectl):
    """`kubectl` takes arguments and returns what it prints."""

    def get(path):
        return json.loads(kubectl("get", "--raw", path))

    published = {}
    for path in get("/openapi/v3")["paths"]:
        *lead, version = path.split("/")
        built_in = lead == ["api"] or (len(lead) == 2 and lead[0] == "apis" and schema.is_built_in(lead[1]))
        if built_in and version.startswith("v"):
            published |= get(f"/openapi/v3/{path}")["components"]["schemas"]
    kinds, types = {}, {}

    def reference(name):
        short = ".".join(name.split(".")[-3:])
        if short not in types:
            types[short] = {}
            types[short] = reduced(published[name])
        return short

    def reduced(node):
        small = {key: node[key] for key in (*KEPT, MERGE_KEY) if key in node}
        if target := node.get("allOf", [node])[0].get("$ref"):
            small["$ref"] = reference(target.rpartition("/")[2])
        for key in ("items", "additionalProperties"):
            if key in node:
                small[key] = reduced(node[key])
        if "properties" in node:
            fields = node["properties"].items()
            small["properties"] = {name: {} if name == "status" else reduced(field) for name, field in fields}
        return small

    for name, node in published.items():
        if "ObjectMeta" in json.dumps(node.get("properties", {}).get("metadata", {}).get("allOf")):
            for kind in node.get("x-kubernetes-group-version-kind", ()):
                kinds[f"{kind['group']}/{kind['version']}/{kind['kind']}".lstrip("/")] = reference(name)
    version = get("/version")
    return {"version": [int(version["major"]), int(version["minor"])], "kinds": kinds, "types": types}


def as_text(made):
    """A line for each type, so that a new version's diff can be read."""

    def lines(entries):
        compact = {"separators": (",", ":"), "sort_keys": True}
        return ",\n".join(f"{json.dumps(key)}:{json.dumps(entries[key], **compact)}" for key in sorted(entries))

    kinds, types = lines(made["kinds"]), lines(made["types"])
    return f'{{"version":{made["version"]},\n"kinds":{{\n{kinds}}},\n"types":{{\n{types}}}}}\n'


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder)) as cluster:
        schema.TABLE.write_text(as_text(table(lambda *arguments: cluster.kubectl(*arguments).stdout)))
