"""`helmidem render`."""

import base64
import re
import subprocess
from pathlib import Path

import yaml

from helmidem.preview.snapshot import LABEL
from tests.harness.gitops import application, git_source, save
from tests.harness.run import chart, helmidem, manifest, write
from tests.preview.support import APP, CLAIM, edit

EVERYTHING = {
    **APP,
    "templates/claim.yaml": CLAIM,
    "templates/keys.yaml": "{{ $ca := genCA `ca` 9 }}\n"
    + manifest(
        "Secret",
        "keys",
        crt="{{ (genSignedCert `a` nil nil 9 $ca).Cert | quote }}",
        key="{{ genPrivateKey `ecdsa` | quote }}",
        hash="{{ htpasswd `me` `x` }}",
        cipher="{{ encryptAES `k` `x` }}",
    ),
    "templates/stamps.yaml": manifest(
        "ConfigMap", "stamps", at="{{ now | quote }}", id="{{ uuidv4 }}", keys="{{ keys .Values | join `,` }}"
    ),
    "templates/test.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: test-{{ randAlpha 5 | lower }}\n"
    "  annotations: {helm.sh/hook: test}",
    "templates/chosen.yaml": manifest("Secret", "chosen", password="CANARY-1")
    + "---\n"
    + manifest("ConfigMap", "url", url="postgres://app:CANARY-1@db"),
}


def rendered(*arguments):
    done = helmidem("render", *arguments, cwd=Path.cwd())
    assert done.returncode == 0, done.stderr
    return done.stdout


def by_label(text):
    return {f"{body['kind']}/{body['metadata']['name']}": body for body in yaml.safe_load_all(text)}


def test_the_same_bytes_on_every_run_and_after_an_unrelated_call(helm):
    chart("app", EVERYTHING)
    first = rendered("app", "--show-secrets")
    write("app", {"templates/a.yaml": "{{ $_ := randAlphaNum 20 }}"})
    edit("app/templates/secret.yaml", "{{- $old", "{{- $_ := uuidv4 }}{{- $old")
    assert rendered("app", "--show-secrets") == first
    assert len(base64.b64decode(by_label(first)["Secret/app"]["data"]["password"])) == 20


def test_secrets_are_hidden_unless_asked_for():
    chart("app", EVERYTHING)
    objects = by_label(rendered("app"))
    assert objects["Secret/app"]["data"] == objects["Secret/chosen"]["stringData"] == {"password": "REDACTED"}
    assert objects["ConfigMap/url"]["data"] == {"url": "postgres://app:REDACTED@db"}
    shown = by_label(rendered("app", "--show-secrets"))["Secret/chosen"]
    assert (shown["stringData"], shown["metadata"]) == ({"password": "CANARY-1"}, {"name": "chosen"})


def test_the_api_server_refuses_each_object_with_a_stand_in_or_a_hidden_secret(cluster, namespace):
    chart("app", EVERYTHING)
    for flags, accepted in (
        ([], {"configmap/app", "persistentvolumeclaim/data"}),
        (["--show-secrets"], {"configmap/app", "persistentvolumeclaim/data", "secret/chosen", "configmap/url"}),
    ):
        text = rendered("app", *flags)
        done = cluster.kubectl("create", "-n", namespace, "--dry-run=server", "-oname", "-f-", input=text, check=False)
        assert set(done.stdout.split()) == accepted
        assert len(re.findall(r"metadata.labels: Invalid value", done.stderr)) == text.count(LABEL)


def test_a_chart_without_secrets_is_as_helm_prints_it(helm):
    alert = manifest("ConfigMap", "it", alert="{{ tpl `{{ .Values.alert | quote }}` . }}  # a comment")
    chart("app", {"values.yaml": "alert: '{{ now }}'", "templates/it.yaml": alert, "templates/claim.yaml": CLAIM})
    own = subprocess.run([helm, "template", "app"], capture_output=True, text=True).stdout
    assert rendered("app").split() == own.split()


def test_a_repository_with_the_values_and_crds_of_each_deployer():
    crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a.b.c}\n"
    chart("app", {**APP, "crds/a.yaml": crd})
    given = {"replicas": 2, "level": None, "db": {"password": "CANARY", "host": "db"}}
    one = git_source("app", valuesObject=given, parameters=[{"name": "list[1]", "value": "b"}])
    save("apps.yaml", application(one, "one"), application(git_source("app", skipCrds=True), "two"))
    assert re.findall(r"# Release (\S+):|kind: (Custom)", rendered()) == [
        ("apps/one", ""),
        ("", "Custom"),
        ("apps/two", ""),
    ]
    wanted = given | {"list": [None, "b"]}
    assert yaml.safe_load(rendered("--only=one", "--values-only", "--show-secrets")) == wanted
    hidden = wanted | {"db": {"password": "REDACTED", "host": "db"}}
    assert list(yaml.safe_load_all(rendered("--values-only"))) == [hidden, {}]


def test_a_release_that_does_not_render_costs_that_release_alone():
    chart("good", {"templates/claim.yaml": CLAIM})
    chart("bad", {"templates/it.yaml": "{{ fail .Values.password }}", "values.yaml": "password: CANARY"})
    done = helmidem("render", cwd=Path.cwd())
    assert (done.returncode, list(by_label(done.stdout))) == (2, ["PersistentVolumeClaim/data"])
    assert done.stderr.startswith("error: bad: ") and "CANARY" not in done.stderr
