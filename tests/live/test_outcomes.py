"""What `live` says of a release as a whole, and that it agrees with `check`."""

import json
import os
import re
import shlex
import subprocess

import pytest

from helmidem.live.failing import without_values
from helmidem.model.release import Release
from tests.harness.programs import CHARTS, program
from tests.harness.releases import WEB, rules
from tests.harness.run import manifest, report

KEYED = {"templates/keyed.yaml": manifest("ConfigMap", "keyed", **{"{{ .Values.key | quote }}": "x"})}
AUTOSCALER = """
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 9
    """
READS_SECRETS = """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers:
            - name: web
              envFrom:
                - secretRef: {name: absent}
                - secretRef: {name: extras, optional: true}
              env:
                - name: PASSWORD
                  valueFrom: {secretKeyRef: {name: login, key: password}}
              image: web
    """


def fail_to_upgrade(site, chart, *flags):
    arguments = ["upgrade", "web", chart, "-n", site.namespace, "--set=key=hunter2 is no key", *flags]
    assert site.cluster.run(os.environ["HELM_BIN"], *arguments, check=False).returncode


def test_upgrades_that_keep_failing(site, helm):
    chart = site.chart(KEYED)
    site.deploy(chart, "--set=key=fine")
    fail_to_upgrade(site, chart)
    fail_to_upgrade(site, chart, "--atomic")
    release = site.live("web", status=1)
    (finding,) = release["findings"]
    assert (finding["message"], release["verdicts"]) == ("the last 2 upgrades have failed", {"helm": "fails"})
    assert "is invalid" in finding["consequences"][0] and "hunter2" not in json.dumps(release)
    _, *arguments = shlex.split(finding["advice"][-1].partition(": ")[2])
    assert "hunter2" in subprocess.run([program("helm4"), *arguments], capture_output=True, text=True).stdout

    site.deploy(chart, "--set=key=mended")
    fail_to_upgrade(site, chart)
    assert "is failed; `helm history web --namespace=" in site.live("web", status=0)["notes"][0]


@pytest.mark.parametrize(
    "quoted", ['"made-up \\" here"', 'v1.Selector{Labels:map[string]string{"a":"made-up"}}', '{"a":["made-up"]}']
)
def test_a_value_that_the_server_quotes_is_hidden_though_no_file_has_it(quoted):
    shown = without_values(f"spec.selector: Invalid value: {quoted}: field is immutable", Release(chart="web"), [])
    assert re.fullmatch(r"spec.selector: Invalid value: \S+: field is immutable", shown) and "made-up" not in shown


def test_a_chart_that_does_not_render_is_not_stable(site):
    site.kubectl("create", "configmap", "elsewhere", "--from-literal=id=7")
    needed = '{{ (lookup "v1" "ConfigMap" .Release.Namespace "elsewhere").data | required "no id" | len | quote }}'
    site.deploy(site.chart({"templates/id.yaml": manifest("ConfigMap", "id", id=needed)}))
    release = site.live("web", status=2)
    assert (release["status"], release["verdicts"]) == ("error", {})
    assert "no id" in release["error"] and "--set" not in release["error"]


def test_subcharts_that_helm_did_not_store_fail_the_run_until_they_are_accepted_or_skipped(site):
    site.deploy(CHARTS / "subchart-password")
    site.deploy(site.chart(KEYED), "--set=key=fine", name="calm")
    release = site.live("web", status=2)
    assert (release["status"], release["verdicts"]) == ("error", {}) and "--chart" in release["error"]
    assert site.live("web", f"--accept-partial={site.namespace}/w*", status=0)["error_accepted"]
    survey = site.run("--all", "--accept-partial=other")
    assert survey.returncode == 2 and "--skip NAME" in survey.stdout
    assert site.live("--all", "--skip=web", status=0)["name"] == "calm"


def test_a_secret_that_the_release_needs_must_be_in_the_cluster(site):
    site.kubectl("create", "secret", "generic", "login", "--from-literal=user=hunter2")
    site.deploy(site.chart({"templates/app.yaml": READS_SECRETS}))
    release = site.live("web", status=1)
    assert {finding["message"]: finding["cause"]["line"] for finding in release["findings"]} == {
        f"Secret {site.namespace}/absent is not in the cluster": 14,
        f"Secret {site.namespace}/login has no key password": 18,
    }
    assert "hunter2" not in json.dumps(release)
    site.kubectl("create", "secret", "generic", "absent")
    site.kubectl("patch", "secret", "login", "--patch", '{"stringData": {"password": "x"}}')
    assert site.live("web", status=0)["findings"] == []


def test_the_verdicts_and_the_fix_are_those_of_check(site):
    site.deploy(CHARTS / "mesh", times=2)
    live = site.live("web", status=1)
    flags = ["--deployer=helm", "--release=web", "-n", site.namespace]
    (checked,) = report("check", CHARTS / "mesh", *flags)["releases"]
    assert live["verdicts"] == checked["verdicts"] == {"helm": "every-upgrade"}
    assert (live["fix"]["values"], live["fix"]["complete"]) == (checked["fix"]["values"], True)


@pytest.mark.parametrize("in_subchart", [False, True])
def test_a_fault_that_both_the_manifest_and_the_cluster_show_is_one_finding(site, in_subchart):
    files = WEB | {"templates/autoscaler.yaml": AUTOSCALER}
    if in_subchart:
        files = {f"charts/inner/{name}": text for name, text in files.items()}
        files["charts/inner/Chart.yaml"] = "apiVersion: v2\nname: inner\nversion: 0.1.0\n"
    site.deploy(site.chart(files))
    site.kubectl("patch", "deployment", "web", "--field-manager=scaler", "--patch", '{"spec": {"replicas": 5}}')
    release = site.live("web", "--no-fix", status=2 if in_subchart else 1)
    assert (rules(release), release["verdicts"]) == (["autoscaled-replicas"], {"helm": "fails"})
    (finding,) = release["findings"]
    assert finding["consequences"][-1] == "seen in Deployment/web: scaler changes 2 to 5"
    assert (finding["cause"] is None) == in_subchart


def test_a_scalar_that_keeps_the_end_of_its_document_is_no_difference(site, helm):
    ending = "  text: |+\n    line  \n\n\n"
    files = {f"templates/{kind}.yaml": manifest(kind, "text", mode="fast") + ending for kind in ("ConfigMap", "Secret")}
    site.deploy(site.chart(files), times=2)
    release = site.live("web", status=0)
    assert release["findings"] == [] and not [note for note in release["notes"] if "differs" in note]
