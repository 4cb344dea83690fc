"""Rehearsals on a real API server: a right fix passes, and each kind of wrong one fails at its step."""

import itertools
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from helmidem.apply.rehearsal.rehearse import rehearse_on
from helmidem.apply.rehearsal.server import throwaway_server
from helmidem.ci.config import Config
from helmidem.ci.request import Request
from helmidem.ci.run import run_in, session_for
from helmidem.model.options import Options
from helmidem.model.values_fix import CarryOver
from helmidem.reports import rehearsal as steps
from tests.apply.support import DEPLOYMENT, SECRET, token_chart, web_chart
from tests.harness.programs import CHARTS, program
from tests.harness.run import helmidem, manifest, valid, write

pytestmark = pytest.mark.slow
NAMESPACES = (f"rehearsal-{number}" for number in itertools.count())
HOOK = """
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: migrate
      annotations: {helm.sh/hook: "pre-install,post-upgrade"}
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: migrate, image: web}]
"""
WEBHOOK = """
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: {{ .Release.Namespace }} }
    webhooks:
      - name: all.web.example
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {service: {name: web, namespace: {{ .Release.Namespace }} }}
        rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]
"""


@pytest.fixture(scope="module", autouse=True)
def programs_on_path():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("etcd", "kube-apiserver", "kubectl"):
            patch.setenv("PATH", str(Path(program(name)).parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def server(programs_on_path, tmp_path_factory):
    with throwaway_server(tmp_path_factory.mktemp("server")) as started:
        yield started


def rehearsed(server, chart, spoil=lambda fix: fix, **options):
    """The steps by name."""
    request = Request(Config(), [str(chart)])
    with session_for(request, Options(release="web", namespace=next(NAMESPACES), **options)) as session:
        (outcome,) = run_in(session, request).outcomes
        rehearsal = rehearse_on(server, session, outcome.release, spoil(outcome.remedy.fix))
    assert rehearsal.passed == all(step.passed for step in rehearsal.steps)
    return {step.name: step for step in rehearsal.steps}


def failures(by_name):
    return {name: step.detail for name, step in by_name.items() if not step.passed}


def test_a_password_is_carried_over_past_hooks_and_webhooks(server, helm, tmp_path):
    chart = web_chart(tmp_path / "web", {"templates/hook.yaml": HOOK, "templates/webhook.yaml": WEBHOOK})
    done = rehearsed(server, chart)
    assert failures(done) == {}
    assert done[steps.CREDENTIALS].detail == "1 credential"
    assert "marked as done: Job/migrate; webhooks not called" in done[steps.LEFT_OUT].detail


def test_a_finished_job_that_reads_the_password_makes_way(server, tmp_path):
    job = """
        apiVersion: batch/v1
        kind: Job
        metadata: {name: init}
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: init
                  image: web
                  envFrom: [{secretRef: {name: {{ .Values.auth.existingSecret | default "web" }} }}]
    """
    done = rehearsed(server, web_chart(tmp_path / "web", {"templates/job.yaml": job}))
    assert failures(done) == {}
    assert done[steps.NEW_IMAGE].detail == "1 image; deleted first, as it must be without the fix too: Job/init"


@pytest.mark.parametrize(("ttl", "failing"), [(60, []), (None, [steps.NEW_IMAGE])])
def test_a_job_must_have_expired_before_a_new_image(ttl, failing, server, tmp_path):
    job = """
        apiVersion: batch/v1
        kind: Job
        metadata: {name: seed{{ if not .Values.once }}-{{ randAlpha 5 | lower }}{{ end }} }
        spec:
          {{ with .Values.ttl }}ttlSecondsAfterFinished: {{ . }}{{ end }}
          template: {spec: {restartPolicy: Never, containers: [{name: seed, image: "seed:{{ .Chart.Version }}"}] } }
    """
    chart = web_chart(tmp_path / "web", {"templates/job.yaml": job})
    done = rehearsed(server, chart, lambda fix: replace(fix, values={**fix.values, "once": True, "ttl": ttl}))
    assert list(failures(done)) == failing


def test_it_says_that_cert_manager_did_not_run(server):
    done = rehearsed(server, CHARTS / "mesh")
    assert failures(done) == {}
    assert "cert-manager did not run" in done[steps.LEFT_OUT].detail


def test_a_placeholder_gets_the_installed_value(server, tmp_path):
    done = rehearsed(server, token_chart(tmp_path / "web", ".Values.token | default (randAlphaNum 16)"))
    assert failures(done) == {}
    assert "this install generated: token" in done[steps.LEFT_OUT].detail


def test_placeholders_inside_a_file_of_settings(server, tmp_path):
    line = "{password: %s}"
    both = " ".join(line % f"{{{{ .Values.{name}.password | default (randAlphaNum 9) }}}}" for name in ("db", "queue"))
    files = {
        "values.yaml": 'db: {password: ""}\nqueue: {password: ""}\n',
        "templates/secret.yaml": manifest("Secret", "web", settings=f'"{both}"'),
    }
    done = rehearsed(server, write(token_chart(tmp_path / "web"), files))
    assert failures(done) == {}
    assert "this install generated: db.password, queue.password" in done[steps.LEFT_OUT].detail


def test_a_secret_that_nobody_makes(server, tmp_path):
    done = rehearsed(server, web_chart(tmp_path / "web"), lambda fix: replace(fix, carry_over=CarryOver()))
    assert "Deployment/web gets nothing for PASSWORD" in failures(done)[steps.CREDENTIALS]


def test_a_key_that_is_copied_from_the_wrong_place(server, tmp_path):
    def from_the_user_key(fix):
        (secret,) = fix.carry_over.secrets
        keys = {"password": secret.keys["password"]._replace(key="user")}
        return replace(fix, carry_over=replace(fix.carry_over, secrets=(secret._replace(keys=keys),)))

    chart = web_chart(
        tmp_path / "web", {"templates/secret.yaml": SECRET.replace("password:", "user: bWU=\n      password:")}
    )
    done = rehearsed(server, chart, from_the_user_key)
    assert "gets another value for PASSWORD" in failures(done)[steps.CREDENTIALS]


def test_an_upgrade_that_the_server_refuses(server, tmp_path):
    selector = DEPLOYMENT.replace("{app: web}", "{app: {{ .Values.app | default `web` }} }")
    chart = web_chart(tmp_path / "web", {"templates/deployment.yaml": selector})
    done = rehearsed(server, chart, lambda fix: replace(fix, values={**fix.values, "app": "other"}))
    assert "immutable" in failures(done)[steps.UPGRADE]


def test_a_failed_rehearsal_writes_nothing_and_leaves_the_users_kubeconfig_alone(tmp_path, cluster, namespace):
    web_chart(tmp_path / "web", {"templates/stamp.yaml": manifest("ConfigMap", "stamp", at="{{ uuidv4 }}")})
    write(tmp_path, {"values.yaml": "a: 1\n"})
    users = {"KUBECONFIG": cluster.kubeconfig(), "HELM_KUBEAPISERVER": cluster.url, "HELM_KUBETOKEN": "admin"}
    arguments = [
        "web",
        "-f",
        "values.yaml",
        "-n",
        namespace,
        "--release",
        "shop",
        "--write",
        "--secrets-ready",
        "--script",
        "keep.sh",
        "--format",
        "json",
    ]
    done = helmidem("fix", *arguments, "--rehearse", cwd=tmp_path, env=users)
    (release,) = valid(json.loads(done.stdout))["releases"]
    failed = [step["detail"] for step in release["fix"]["rehearsal"]["steps"] if not step["passed"]]
    assert (done.returncode, failed) == (1, ["it wrote ConfigMap/stamp"])
    assert (tmp_path / "values.yaml").read_text() == "a: 1\n"
    assert not (tmp_path / "keep.sh").exists()
    assert cluster.kubectl("get", "secrets,deployments", "-n", namespace, "-o", "name").stdout == ""


def test_an_upgrade_to_a_patched_chart_keeps_the_password(tmp_path):
    web_chart(tmp_path / "web")
    done = helmidem("fix", "web", "--templates", "--deployer", "helm", "--rehearse", "--write", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert f"{steps.CREDENTIALS}: 1 credential" in done.stderr
