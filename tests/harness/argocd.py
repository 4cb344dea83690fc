"""A real Argo CD on a real API server, with the controllers that need no pods.

All of it runs in a network namespace with only loopback, since Argo CD's controller cannot be told where to listen.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.harness.apiserver import Cluster, running_cluster, running_server
from tests.harness.clock import write_zone
from tests.harness.programs import program
from tests.harness.run import HELMIDEM, valid

_REFRESH = "argocd.argoproj.io/refresh"
_PATIENCE_SECONDS = 600
_LONGEST_LAG_SECONDS = 60
# SIOCSIFFLAGS with IFF_UP. The namespace then lasts until stdin closes.
_HOLD_NAMESPACE = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
print("up", flush=True)
sys.stdin.read()
"""
# No pod ever runs, so a sync would wait for these for ever.
_TAKEN_AS_HEALTHY = """apps_Deployment apps_StatefulSet apps_DaemonSet batch_Job Pod PersistentVolumeClaim Service
    networking.k8s.io_Ingress autoscaling_HorizontalPodAutoscaler""".split()  # noqa: SIM905


@dataclass
class Application:
    """A chart folder as an Application. Change a field, and the next sync or refresh has the change."""

    name: str  # also of its release and of its namespace
    chart: Path
    values: dict = field(default_factory=dict)
    sync_options: list = field(default_factory=list)
    ignore_differences: list = field(default_factory=list)
    annotations: dict = field(default_factory=dict)


class Result(NamedTuple):
    """What Argo CD says of an Application."""

    error: str | None  # why the comparison failed
    out_of_sync: list  # as Kind/name, without hooks


class ArgoCluster(Cluster):
    """The cluster that Argo CD deploys to. Only what its methods start can reach it."""

    def helmidem(self, *arguments, **options):
        environment = {**os.environ, "KUBECONFIG": self.kubeconfig()}
        command = [*self.enter, HELMIDEM, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, env=environment, **options)

    def report(self, *arguments, **options):
        done = self.helmidem(*arguments, "--format", "json", **options)
        assert done.stdout and "Traceback" not in done.stderr, done.stderr
        return valid(json.loads(done.stdout))

    def objects(self, kinds, namespace=None):
        where = ["-n", namespace] if namespace else ["-A"]
        return json.loads(self.kubectl("get", kinds, *where, "-o", "json").stdout)["items"]

    def apply(self, *objects):
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", input=listed)

    def sync(self, *applications):
        """Deploys them all at once, with pruning, and gives for each why that failed, or None.

        It writes the render of the last refresh, as Argo CD does. A sync ends before Argo CD compares again, so the
        status may still be the earlier one: see `compare_after_sync`.
        """
        self.apply(*(_object("v1", "Namespace", app.name) for app in applications))
        manifests = [self.manifest(app) for app in applications]
        for manifest, app in zip(manifests, applications, strict=True):
            manifest["operation"] = {"sync": {"prune": True, "syncOptions": app.sync_options}}
        operations = {name: status["operationState"] for name, status in self._ask(manifests).items()}
        return {name: None if done["phase"] == "Succeeded" else done["message"] for name, done in operations.items()}

    def compare_after_sync(self, *applications):
        """Compares the render that was synced with the cluster. A difference counts if it outlasts the watch's lag."""
        deadline = time.monotonic() + _LONGEST_LAG_SECONDS
        results = self._compare(applications, "normal")
        while time.monotonic() < deadline and any(result.out_of_sync for result in results.values()):
            results |= self._compare([app for app in applications if results[app.name].out_of_sync], "normal")
        return results

    def refresh(self, *applications):
        """A hard refresh: renders anew and compares."""
        time.sleep(1 + len(applications) / 5)  # Argo CD learns of the cluster through a watch, which lags
        return self._compare(applications, "hard")

    def manifest(self, app):
        """The Application object. The chart is committed to a repository of its own the first time."""
        repository = self.folder / "repositories" / app.name
        if not repository.exists():
            shutil.copytree(app.chart, repository / "chart")
            for command in ("init -b main", "add -Af", "-c user.name=x -c user.email=x@example.com commit -m chart"):
                git = ["git", "-C", repository, *command.split()]
                subprocess.run(git, check=True, capture_output=True, env=_environment(self.folder))
        source = {"repoURL": f"file://{repository}", "path": "chart", "targetRevision": "main"}
        spec = {
            "project": "default",
            "source": {**source, "helm": {"values": json.dumps(app.values)}},
            "destination": {"name": "local", "namespace": app.name},
            "syncPolicy": {"syncOptions": app.sync_options},
            "ignoreDifferences": app.ignore_differences,
        }
        metadata = {"namespace": "argocd", "annotations": dict(app.annotations)}
        return _object("argoproj.io/v1alpha1", "Application", app.name, metadata, spec=spec)

    def generate(self, *application_sets):
        """What the real ApplicationSet controller makes of each: its Applications by name, or None if it refuses."""
        definition = _definition("ApplicationSet")
        definition["spec"]["versions"][0]["subresources"] = {"status": {}}
        self.apply(definition)
        self.kubectl("wait", "--for=condition=Established", "--timeout=100s", "crd", "--all")
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": application_sets})
        self.kubectl("create", "-f", "-", input=listed)  # an apply would drop the nulls
        flags = """--argocd-repo-server 127.0.0.1:8081 --repo-server-plaintext --namespace argocd
            --metrics-addr 127.0.0.1:8090 --probe-addr 127.0.0.1:8091 --webhook-addr 127.0.0.1:8092"""
        own = {"KUBECONFIG": self.kubeconfig(), "ARGOCD_BINARY_NAME": "argocd-applicationset-controller"}
        command, log = [*self.enter, program("argocd"), *flags.split()], self.folder / "applicationsets.log"
        with running_server(command, log, env=_environment(self.folder) | own):
            waiting = ["--for=jsonpath={.status.conditions}", "--timeout=100s", "--all", "-n", "argocd"]
            self.kubectl("wait", "applicationsets", *waiting)
        made = {}
        for found in self.objects("applicationsets", "argocd"):
            conditions = {condition["type"]: condition["status"] for condition in found["status"]["conditions"]}
            made[found["metadata"]["name"]] = None if conditions["ErrorOccurred"] == "True" else {}
        for app in self.objects("applications", "argocd"):
            for owner in app["metadata"].get("ownerReferences", ()):
                made[owner["name"]][app["metadata"]["name"]] = app
        self.kubectl("delete", "applicationsets", "--all", "-n", "argocd", "--wait=false")
        if names := [name for applications in made.values() for name in applications or ()]:
            self.kubectl("delete", "applications", *names, "-n", "argocd", "--ignore-not-found", "--wait=false")
        return made

    def set_days_ahead(self, days):
        """Moves the date that charts see in later renders."""
        write_zone(self.folder / "zone", days)

    def finish_jobs(self, namespace=None):
        """As if each Job had succeeded, long enough ago for any TTL."""
        then = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 10**6))
        met = [{"type": t, "status": "True", "lastTransitionTime": then} for t in ("SuccessCriteriaMet", "Complete")]
        patch = json.dumps({"status": {"startTime": then, "completionTime": then, "succeeded": 1, "conditions": met}})
        for job in self.objects("jobs", namespace):
            if not job["status"].get("succeeded"):
                named = ["job", job["metadata"]["name"], "-n", job["metadata"]["namespace"]]
                self.kubectl("patch", *named, "--subresource", "status", "--type", "merge", "-p", patch)

    def _compare(self, applications, refresh):
        manifests = [self.manifest(app) for app in applications]
        for manifest in manifests:
            manifest["metadata"]["annotations"][_REFRESH] = refresh
        results = {}
        for name, status in self._ask(manifests).items():
            error = None if status["sync"]["status"] in ("Synced", "OutOfSync") else str(status.get("conditions"))
            results[name] = Result(error, _out_of_sync(status))
        return results

    def _ask(self, manifests):
        """Applies Applications that hold a request, and gives the status of each once all are answered."""
        self.apply(*manifests)
        names = {manifest["metadata"]["name"] for manifest in manifests}
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            time.sleep(1)
            asked = [app for app in self.objects("applications", "argocd") if app["metadata"]["name"] in names]
            waiting = [app for app in asked if "operation" in app or _REFRESH in app["metadata"].get("annotations", {})]
            if not waiting:
                return {app["metadata"]["name"]: app["status"] for app in asked}
            assert time.monotonic() < deadline, (waiting[0], (self.folder / "argocd.log").read_text()[-2000:])


def _out_of_sync(status):
    differing = [row for row in status.get("resources", []) if row.get("status") == "OutOfSync" and not row.get("hook")]
    return sorted(f"{row['kind']}/{row['name']}" for row in differing)


def _object(api_version, kind, name, metadata=None, **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **body}


def _environment(folder):
    """Nothing of the user's own: no proxy, no git configuration. Argo CD finds Helm on PATH."""
    path = f"{Path(program('helm3')).parent}{os.pathsep}{os.environ['PATH']}"
    for_speed = {name: os.environ[name] for name in ("GOGC", "LC_MESSAGES")}
    return {"PATH": path, "HOME": str(folder), "TMPDIR": str(folder), **for_speed}


@contextmanager
def _network_namespace():
    """Gives the command that leads into it."""
    command = ["unshare", "--net", "--map-root-user", sys.executable, "-c", _HOLD_NAMESPACE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), "the tests of Argo CD need `unshare --net --map-root-user` to work"
        yield ("nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials")


def _definition(kind):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "argoproj.io",
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
    }
    return _object("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.argoproj.io", spec=spec)


def _configure(cluster):
    cluster.apply(_definition("Application"), _definition("AppProject"), _object("v1", "Namespace", "argocd"))
    cluster.kubectl("wait", "--for=condition=Established", "--timeout=100s", "crd", "--all")
    own = {"namespace": "argocd", "labels": {"app.kubernetes.io/part-of": "argocd"}}
    destination = {"namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "cluster"}}
    login = json.dumps({"bearerToken": "admin", "tlsClientConfig": {"insecure": True}})
    healthy = {f"resource.customizations.health.{kind}": 'return {status = "Healthy"}' for kind in _TAKEN_AS_HEALTHY}
    anything = {
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    cluster.apply(
        _object("v1", "ConfigMap", "argocd-cm", own, data={"cluster.inClusterEnabled": "false", **healthy}),
        _object("v1", "Secret", "argocd-secret", own, stringData={"server.secretkey": "local"}),
        _object(
            "v1", "Secret", "local", destination, stringData={"name": "local", "server": cluster.url, "config": login}
        ),
        _object("argoproj.io/v1alpha1", "AppProject", "default", {"namespace": "argocd"}, spec=anything),
    )


@contextmanager
def running_argocd(folder):
    with ExitStack() as stack:
        enter = stack.enter_context(_network_namespace())
        cluster = ArgoCluster(folder, stack.enter_context(running_cluster(folder, enter)).url, enter)
        _configure(cluster)
        environment = {
            **_environment(folder),
            "KUBECONFIG": cluster.kubeconfig(),
            "TZ": str(write_zone(folder / "zone", 0)),
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_ASK_PASS_SOCK": "ask-pass.sock",  # by default every Argo CD takes the same one, in /tmp
            "ARGOCD_SYNC_WAVE_DELAY": "0",
            "ARGOCD_K8S_CLIENT_QPS": "500",
            **dict.fromkeys(["ARGOCD_PLUGINSOCKFILEPATH", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH"], str(folder)),
        }

        def start(log, name, flags, **variables):
            command = [*enter, program(name), *flags.split()]
            stack.enter_context(running_server(command, folder / f"{log}.log", cwd=folder, env=environment | variables))

        controllers = "clusterrole-aggregation,ttl-after-finished,garbagecollector,namespace"
        flags = f"--kubeconfig admin.kubeconfig --secure-port 0 --leader-elect=false --controllers {controllers}"
        start("controllers", "kube-controller-manager", flags)
        start("redis", "redis-server", "--bind 127.0.0.1")
        flags = "--address 127.0.0.1 --metrics-address 127.0.0.1 --redis 127.0.0.1:6379 --disable-tls"
        start("repo-server", "argocd", flags, ARGOCD_BINARY_NAME="argocd-repo-server")
        _wait_for_line(folder / "repo-server.log", "is listening on")
        flags = """--redis 127.0.0.1:6379 --repo-server 127.0.0.1:8081 --repo-server-plaintext
            --commit-server 127.0.0.1:8086 --app-resync 3600 -n argocd"""
        start("argocd", "argocd", flags, ARGOCD_BINARY_NAME="argocd-application-controller")
        yield cluster


def _wait_for_line(log, words):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while words not in log.read_text():
        assert time.monotonic() < deadline, log.read_text()[-2000:]
        time.sleep(0.2)
