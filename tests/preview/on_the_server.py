"""What an upgrade really does, seen with Helm and an API server alone, and where a preview says otherwise.

No pods run there, so hooks are left out on both sides. A field that changes on an upgrade to the same chart says
nothing about the change, so it counts for neither side.
"""

import base64
import json
import re
import subprocess
from typing import NamedTuple

import yaml

_SERVERS_OWN = re.compile(
    r"/status|/metadata/(managedFields|resourceVersion|generation|uid|creationTimestamp)"
    r"|/metadata/annotations/deprecated.daemonset.template.generation"
)
_RUN_PODS = ("Deployment", "StatefulSet", "DaemonSet")
_INVALID = re.compile(r'(\w+)(?:\.[\w.]+)? "([^"]+)" (?:is invalid|in namespace "[^"]*" exists and cannot be imported)')
THE_CHART = "the chart"


class Outcome(NamedTuple):
    changes: set  # "added Kind/name", and likewise "removed" and "changed"
    restarts: set
    credentials: set  # "Secret/name key"
    refusals: set  # of objects, or THE_CHART


class Upgrade(NamedTuple):
    outcome: Outcome
    noise: dict  # by object, the pointers that change on any upgrade


def capabilities(cluster):
    version = json.loads(cluster.kubectl("version", "-o", "json").stdout)["serverVersion"]["gitVersion"]
    rows = [line.split() for line in cluster.kubectl("api-resources", "--no-headers").stdout.splitlines()]
    return ["--kube-version", version, *(f"--api-versions={row[-3]}/{row[-1]}" for row in rows)]


def upgraded(cluster, helm, namespace, old, new):
    """Install `old`, upgrade it to itself twice, then to `new`. Returns Helm's error if the old one fails."""
    manifests = []

    def deploy(chart):
        done = cluster.run(helm, "upgrade", "--install", "rel", chart, "-n", namespace, "--no-hooks", check=False)
        manifests.append(cluster.run(helm, "get", "manifest", "rel", "-n", namespace, check=False).stdout)
        return done.stderr if done.returncode else ""

    try:
        states = []
        for _ in range(3):
            if error := deploy(old):
                return " ".join(error.split())
            states.append(_stored(cluster, namespace, manifests[-1]))
        _, settled, before = states
        error = deploy(new)
        refusals = {f"{kind}/{name}" for kind, name in _INVALID.findall(error)}
        if error and not refusals:
            refusal = THE_CHART if re.search("execution error|the schema", error) else " ".join(error.split())
            return Upgrade(Outcome(set(), set(), set(), {refusal}), {})
        if refusals:  # clear the way, to see the rest of the upgrade
            cluster.kubectl("delete", "-n", namespace, *refusals)
            if error := deploy(new):
                refusals.add(" ".join(error.split()))
        after = _stored(cluster, namespace, "\n---\n".join(manifests))
    finally:
        cluster.run(helm, "uninstall", "rel", "-n", namespace, "--no-hooks", check=False)
    noise = {label: _differing(settled.get(label, {}), fields) for label, fields in before.items()}
    moved = {label: _differing(before[label], after[label]) - noise[label] for label in before.keys() & after.keys()}
    changes = {f"changed {label}" for label, pointers in moved.items() if pointers}
    changes |= {f"added {label}" for label in after.keys() - before.keys()}
    changes |= {f"removed {label}" for label in before.keys() - after.keys()}
    restarts = {label for label, pointers in moved.items() if _restarts(label, pointers, after[label])}
    return Upgrade(Outcome(changes, restarts, _lost(_generated(helm, old), before, after, noise), refusals), noise)


def _stored(cluster, namespace, manifest):
    """Each object of the manifest that the server has, as its leaves by their pointers."""
    objects = [body for body in yaml.safe_load_all(manifest) if body]
    for body in objects:
        body["metadata"] = {
            "name": body["metadata"]["name"],
            "namespace": body["metadata"].get("namespace") or namespace,
        }
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, default=str)
    found = json.loads(cluster.kubectl("get", "-f", "-", "-o", "json", "--ignore-not-found", input=listed).stdout)
    return {f"{body['kind']}/{body['metadata']['name']}": dict(_leaves(body)) for body in found.get("items", [found])}


def _leaves(node, pointer=""):
    if _SERVERS_OWN.fullmatch(pointer):
        return
    if node and isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}")
    else:
        yield pointer, node


def _differing(one, other):
    return {pointer for pointer in one.keys() | other.keys() if one.get(pointer, ...) != other.get(pointer, ...)}


def _restarts(label, pointers, fields):
    rolls = label.partition("/")[0] in _RUN_PODS and fields.get("/spec/updateStrategy/type") != "OnDelete"
    return rolls and any(pointer.startswith("/spec/template/") for pointer in pointers)


def _generated(helm, chart):
    """The keys of Secrets that differ between two renders."""
    renders = []
    for _ in range(2):
        text = subprocess.run([helm, "template", "rel", chart, "--no-hooks"], capture_output=True, text=True).stdout
        secrets = [body for body in yaml.safe_load_all(text) if body and body["kind"] == "Secret"]
        renders.append(
            {
                (f"Secret/{body['metadata']['name']}", key, value)
                for body in secrets
                for key, value in {**(body.get("data") or {}), **(body.get("stringData") or {})}.items()
            }
        )
    return {(label, key) for label, key, _ in renders[0] - renders[1]}


def _lost(generated, before, after, noise):
    """The generated values that are deleted, or that upgrades had kept and this one replaces."""
    held = {
        value for label, fields in after.items() if label.startswith("Secret/") for value in map(str, fields.values())
    }
    lost = set()
    for label, key in generated:
        pointer = f"/data/{key}"
        was, now = before.get(label, {}).get(pointer), after.get(label, {}).get(pointer)
        is_replaced = now and now != was and pointer not in noise[label] and b"\n" not in base64.b64decode(was).strip()
        if was and (is_replaced or (not now and was not in held)):
            lost.add(f"{label} {key}")
    return lost


def predicted(release, noise):
    """The same facts from a preview's JSON."""
    changes, restarts = set(), set()
    for change in release["changes"]:
        label = f"{change['kind']}/{change['name']}"
        pointers = {pointer.replace("/stringData/", "/data/") for pointer in change["pointers"]} - noise.get(
            label, set()
        )
        if not change["hook"] and (pointers or change["change"] != "changed"):
            changes.add(f"{change['change']} {label}")
        if change["restarts"] and any(pointer.startswith("/spec/template") for pointer in pointers):
            restarts.add(label)
    fields = {rule: [] for rule in ("credential-lost", "upgrade-refused")}
    for finding in release["findings"]:
        fields.get(finding["rule"], []).extend(finding["fields"] or [None])
    credentials = {
        f"Secret/{one['name']} {one['pointer'].split('/')[-1]}" for one in fields["credential-lost"] if not one["hook"]
    }
    refusals = {f"{one['kind']}/{one['name']}" if one else THE_CHART for one in fields["upgrade-refused"]}
    return Outcome(changes, restarts, credentials, refusals)


def disagreements(release, real):
    if release["error"]:
        return [f"not compared: {release['error']}"]
    said = predicted(release, real.noise)
    return [
        f"{what} {how}: {sorted(items)}"
        for what, ours, theirs in zip(Outcome._fields, said, real.outcome, strict=True)
        for how, items in (("missed", theirs - ours), ("made up", ours - theirs))
        if items
    ]
