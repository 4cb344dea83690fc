"""helmidem's values and verdicts, beside what the real Helm provider does on a real API server."""

import json
import re
from pathlib import Path

import helmidem
from helmidem.checks.deployers import worst
from helmidem.support import yamlio
from tests.harness import opentofu
from tests.harness.gitops import ECHO, session_at
from tests.harness.run import chart, write

SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}\n  annotations: {%s}\ndata:\n  a: %s\n"
RANDOM = "{{ randAlphaNum 12 | b64enc }}"
KEPT = '{{ dig "data" "a" (randAlphaNum 12 | b64enc) (lookup "v1" "Secret" .Release.Namespace .Release.Name) }}'
REPEATED_VARIABLE = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web, env: [{name: A, value: a}, {name: A, value: b}]}]}
"""
NAMED = 'metadata: {name: "{{ .Release.Name }}"}\n'
JOB = "spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}"
CLAIM = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
CHARTS = {
    "job": f"apiVersion: batch/v1\nkind: Job\n{NAMED}{JOB}",
    "claim": f"apiVersion: v1\nkind: PersistentVolumeClaim\n{NAMED}{CLAIM}",
    "service": f"apiVersion: v1\nkind: Service\n{NAMED}spec: {{ports: [{{port: 80}}]}}",
    "constant": SECRET % ("", "YQ=="),
    "random": SECRET % ("", RANDOM),
    "kept": SECRET % ("", KEPT),
    "revision": SECRET % ("", "{{ .Release.Revision | toString | b64enc }}"),
    "hook": SECRET % ('helm.sh/hook: "pre-install,pre-upgrade"', RANDOM),
    "repeated": REPEATED_VARIABLE,
}
VERDICTS = {
    "plain-constant": "stable",
    "plain-random": "every-upgrade",
    "plain-kept": "stable",
    "plain-revision": "every-upgrade",
    "plain-repeated": "stable",
    "plain-job": "stable",
    "forced-job": "fails",
    "forced-claim": "fails",
    "forced-service": "stable",
    "manifest-constant": "stable",
    "manifest-random": "fails",
    "manifest-kept": "fails",
    "manifest-revision": "out-of-sync",
    "manifest-hook": "every-upgrade",
    "manifest-repeated": "fails",
}
WAYS = {"plain": "", "forced": "force_update = true", "manifest": "provider = helm.manifest"}
WRITE_ONLY = 'set_wo = [{name = "a", value = "hidden"}]\n'
SETTINGS = {
    "mixed": r"""
      values = ["a: 1\n---\nb: 2", "# comment\n---\nc: {d: 1, e: 2}\n"]
      set = [
        {name = "x.y", value = "[1, no]", type = "literal"}, {name = "c.d", value = 3},
        {name = "c", value = "{f: 4}", type = "literal"}, {name = "c.g", value = 5},
        {name = "s", value = "1", type = "string"}, {name = "l[0]", value = "0", type = "string"},
      ]
      set_list = [{name = "l", value = ["1", "b"]}]
      set_sensitive = [{name = "s", value = "2"}]""",
    "no-revision": WRITE_ONLY + 'values = ["b: 1"]',
    "write-only": WRITE_ONLY + "set_wo_revision = 1",
    "reused": WRITE_ONLY + 'set_wo_revision = 1\nreuse_values = true\nvalues = ["b: 1"]',
    "lost": WRITE_ONLY + 'set_wo_revision = 1\nset_sensitive = [{name = "a", value = "other"}]',
}


def configuration(cluster, namespace):
    connection = f'kubernetes = {{config_path = "{cluster.kubeconfig()}"}}'
    blocks = [
        'variable "run" { default = 1 }',
        f'provider "helm" {{\n{connection}\n}}',
        f'provider "helm" {{\nalias = "manifest"\n{connection}\nexperiments = {{manifest = true}}\n}}',
    ]
    bodies = {name: f'chart = "./values"\n{body}' for name, body in SETTINGS.items()}
    for name in VERDICTS:
        way, folder = name.split("-")
        bodies[name] = f'chart = "./{folder}"\n{WAYS[way]}'
    shared = f'namespace = "{namespace}"\nwait = false\ndescription = "run ${{var.run}}"'
    blocks += [f'resource "helm_release" "{name}" {{\nname = "{name}"\n{shared}\n{bodies[name]}\n}}' for name in bodies]
    return "\n".join(blocks) + "\n"


def events(*arguments):
    return [json.loads(line) for line in opentofu.run(*arguments, "-json", check=False).splitlines()]


def failed_in(said):
    errors = json.dumps([event for event in said if event["@level"] == "error"])
    return set(re.findall(r"helm_release\.([\w-]+)", errors))


def test_values_and_verdicts_are_the_providers(cluster, namespace):
    for name, template in CHARTS.items():
        chart(Path(name), {"templates/a.yaml": template.encode()})
    chart(Path("values"), {"templates/a.yaml": ECHO.replace("name: echo", 'name: "{{ .Release.Name }}"')})
    write(".", {"main.tf": configuration(cluster, namespace).encode()})
    checked = {found.release.name: found for found in helmidem.check(".", options=helmidem.Options(fix=False)).releases}

    def objects():
        listed = json.loads(cluster.kubectl("get", "secrets,configmaps", "-n", namespace, "-o=json").stdout)["items"]
        return {found["metadata"]["name"]: found["data"] for found in listed}

    opentofu.init()
    said = events("plan", "-target=helm_release.manifest-repeated")
    rest = "-exclude=helm_release.manifest-repeated"  # it cannot even be planned, which would stop all the others
    said += events("apply", "-auto-approve", rest)
    installed = objects()
    cluster.kubectl("patch", "pvc", "forced-claim", "-n", namespace, '-p={"spec": {"volumeName": "bound"}}')
    planned = {event["change"]["resource"]["resource_name"] for event in events("plan", rest) if "change" in event}
    said += events("apply", "-auto-approve", "-var=run=2", rest)
    upgraded = objects()

    theirs = {name: "stable" if installed.get(name) == upgraded.get(name) else "every-upgrade" for name in VERDICTS}
    theirs |= dict.fromkeys(planned, "out-of-sync") | dict.fromkeys(failed_in(said), "fails")
    assert theirs == VERDICTS
    assert {name: worst(f.verdicts["terraform"] for f in checked[name].findings) for name in VERDICTS} == VERDICTS
    for name in SETTINGS:
        release = checked[name].release
        assert values_seen(release) == json.loads(installed[name]["seen"])[2], name
        assert bool(release.unresolved) == (installed[name] != upgraded[name]) == (name == "lost"), name


def values_seen(release):
    with session_at(["."]) as session:
        return json.loads(yamlio.load(session.helm.template(release))["data"]["seen"])[2]
