"""Deploys charts twice on the real cluster, and plays the other writers in between. It asks helmidem nothing."""

import base64
import json
import subprocess
import time
from dataclasses import dataclass

import yaml

from tests.harness.argocd import Application
from tests.harness.controllers import eventually
from tests.harness.programs import program
from tests.harness.run import chart

ARGO_MODES = {
    "argocd": ([], {}),
    "argocd-ssa": (["ServerSideApply=true"], {}),
    "argocd-ssd": (["ServerSideApply=true"], {"argocd.argoproj.io/compare-options": "ServerSideDiff=true"}),
}
CLUSTER_SCOPED = ("ClusterRole", "CustomResourceDefinition", "WebhookConfiguration")
KINDS = """deploy,sts,job,svc,cm,secret,hpa,clusterrole,validatingwebhookconfigurations,mutatingwebhookconfigurations,\
crd,routes,scaledobjects"""


@dataclass
class Batch:
    """Charts that are deployed as one release, which is far cheaper. Each has a namespace of its own."""

    name: str
    objects: dict  # by the chart's name

    @classmethod
    def of(cls, name, mode, folders):
        return cls(name, {folder.name: _rendered(folder, f"{mode}-{folder.name}") for folder in folders})

    def write(self, parent):
        text = "\n---\n".join(json.dumps(body) for bodies in self.objects.values() for body in bodies)
        return chart(parent / self.name, {"templates/all.yaml": text})

    def outcomes(self, unsettled):
        """`unsettled` holds what `identity` gives."""
        return {
            name: "unsettled" if unsettled & set(map(identity, bodies)) else "settled"
            for name, bodies in self.objects.items()
        }


def identity(body):
    is_global = body["kind"].endswith(CLUSTER_SCOPED)
    return body["kind"], "" if is_global else body["metadata"]["namespace"], body["metadata"]["name"]


def _rendered(folder, name):
    text = subprocess.check_output([program("helm4"), "template", name, folder, "-n", name], text=True)
    bodies = list(filter(None, yaml.safe_load_all(text)))
    for body in bodies:
        if not body["kind"].endswith(CLUSTER_SCOPED):
            body["metadata"]["namespace"] = name
    return bodies


def make_namespaces(cluster, batches):
    names = {identity(body)[1] for batch in batches for bodies in batch.objects.values() for body in bodies}
    names = (names | {batch.name for batch in batches}) - {""}
    cluster.apply(*({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in names))


def by_argocd(cluster, mode, batches, folder):
    """The first batch holds the charts that are not refused."""
    options, annotations = ARGO_MODES[mode]
    apps = [Application(batch.name, batch.write(folder), {}, options, [], annotations) for batch in batches]
    errors = cluster.sync(*apps)
    assert not errors[apps[0].name], errors
    play(cluster, mode)
    wait_for_argo_cds_view(cluster)
    compared = cluster.refresh(*(app for app in apps if not errors[app.name]))
    statuses = {app["metadata"]["name"]: app["status"] for app in cluster.objects("applications", "argocd")}
    outcomes = {}
    for batch in batches:
        rows = (row for row in statuses[batch.name].get("resources", ()) if not row.get("hook"))
        differing = {
            (row["kind"], row.get("namespace", ""), row["name"]) for row in rows if row.get("status") != "Synced"
        }
        refused = errors[batch.name] or compared[batch.name].error
        outcomes |= dict.fromkeys(batch.objects, "refused") if refused else batch.outcomes(differing)
    cluster.kubectl("delete", "applications", "-n", "argocd", *(app.name for app in apps))
    return outcomes


def wait_for_argo_cds_view(cluster):
    """It takes in changes to CRDs one by one, slowly, and sees nothing else meanwhile."""
    log = cluster.folder / "argocd.log"
    seen = None
    while (events := log.read_text().count("due to CRD event")) != seen:
        seen = events
        time.sleep(5)


def by_helm(cluster, mode, batches, folder):
    def upgrade(batch):
        flags = ["-n", batch.name, "--no-hooks"] if len(batch.objects) > 1 else ["-n", batch.name, "--timeout", "2s"]
        done = cluster.run(program(mode), "upgrade", "--install", batch.name, folder / batch.name, *flags, check=False)
        # No pod runs, so a hook that was accepted never ends.
        refusal = (
            done.stderr
            if done.returncode and not any(word in done.stderr for word in ("timed out", "deadline"))
            else None
        )
        assert not refusal or len(batch.objects) == 1, refusal
        return refusal

    def state():
        bodies = cluster.objects(KINDS)
        content = ({key: part for key, part in body.items() if key not in ("metadata", "status")} for body in bodies)
        return {
            (identity(body), body["metadata"]["uid"], json.dumps(part))
            for body, part in zip(bodies, content, strict=True)
        }

    for batch in batches:
        batch.write(folder)
    installed = [batch for batch in batches if not upgrade(batch)]
    play(cluster, mode)
    before = state()
    upgraded = [batch for batch in installed if not upgrade(batch)]
    written = {which for which, _, _ in before ^ state()}
    outcomes = {name: "refused" for batch in batches for name in batch.objects}
    for batch in upgraded:
        outcomes |= batch.outcomes(written)
    return outcomes


def play(cluster, mode):
    """Jobs run and finish, autoscalers scale, and bundles and keys are filled. TTLs and aggregation are real."""
    filled = base64.b64encode((cluster.folder / "certs/apiserver.crt").read_bytes()).decode()

    def patch(body, manager, change, *flags):
        kind, namespace, name = identity(body)
        style = "json" if isinstance(change, list) else "merge"
        named = [kind, name, "-n", namespace or "default", "--field-manager", manager]
        cluster.kubectl("patch", *named, "--type", style, "-p", json.dumps(change), *flags)

    def inject(body, pointer):
        patch(body, "injector", [{"op": "add", "path": f"{pointer}/clientConfig/caBundle", "value": filled}])

    for body in cluster.objects(KINDS):
        kind, namespace, name = identity(body)
        spec = body.get("spec", {})
        if not (namespace or name).removeprefix("cogs.").startswith(mode):
            continue
        if "scaleTargetRef" in spec:
            target = {"kind": "Deployment", "metadata": {**body["metadata"], "name": spec["scaleTargetRef"]["name"]}}
            most = spec.get("maxReplicas") or spec["maxReplicaCount"]
            patch(target, "autoscaler", {"spec": {"replicas": most}}, "--subresource", "scale")
        elif kind == "Secret" and body.get("data", {}).get("tls.crt") == "":
            patch(body, "program", {"data": {"tls.crt": filled, "tls.key": filled}})
        elif kind == "Job" and (command := spec["template"]["spec"]["containers"][0].get("command")):
            cluster.kubectl(*command[1:])
        elif "webhook" in spec.get("conversion", {}):
            inject(body, "/spec/conversion/webhook")
        for index in range(len(body.get("webhooks", ()))):
            inject(body, f"/webhooks/{index}")
    cluster.finish_jobs()
    eventually(lambda: not any(map(_awaits_a_controller, cluster.objects("jobs,clusterroles"))))


def _awaits_a_controller(body):
    """Whether it is a finished Job that its TTL will delete, or a role whose rules are still to be aggregated."""
    if body["kind"] == "Job":
        return "ttlSecondsAfterFinished" in body["spec"]
    return "aggregationRule" in body and not body.get("rules")
