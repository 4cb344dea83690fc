"""The judge within the search, on small charts."""

import json
import subprocess

import pytest

from tests.fixes.support import complete, pod, searched, unless
from tests.harness.run import chart, helmidem, manifest, write

SHARED_CA = '{{- define "ca" }}{{ if not .ca }}{{ $_ := set . "ca" (genCA "mesh" 365) }}{{ end }}{{ end }}'
CA_SECRET = """
{{- if or (eq .Values.hubble.tls.method "helm") (eq .Values.clustermesh.tls.method "helm") }}
{{- include "ca" . }}
apiVersion: v1
kind: Secret
metadata: {name: mesh-ca}
data: {ca.crt: {{ b64enc .ca.Cert }}, ca.key: {{ b64enc .ca.Key }} }
{{- end }}
"""
PART = """
{{- range $name := list "PART-server" "PART-client" }}
---
{{- if eq $.Values.PART.tls.method "helm" }}
{{- include "ca" $ }}
{{- $pair := genSignedCert $name nil (list $name) 365 $.ca }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }} }
type: kubernetes.io/tls
data: {ca.crt: {{ b64enc $.ca.Cert }}, tls.crt: {{ b64enc $pair.Cert }}, tls.key: {{ b64enc $pair.Key }} }
{{- else if eq $.Values.PART.tls.method "certmanager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }} }
spec:
  secretName: {{ $name }}
  dnsNames: [{{ $name }}]
  issuerRef: {{ required "PART.tls.issuerRef is needed" $.Values.PART.tls.issuerRef | toJson }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }} }
spec:
  selector: {matchLabels: {app: {{ $name }} } }
  template:
    metadata: {labels: {app: {{ $name }} } }
    spec:
      containers: [{name: main, image: mesh, volumeMounts: [{name: tls, mountPath: /tls}]}]
      volumes:
        - name: tls
          projected:
            sources:
              - secret:
                  name: {{ $name }}
                  optional: true
                  items: [{key: tls.crt, path: own.crt}, {key: tls.key, path: own.key}, {key: ca.crt, path: ca.crt}]
{{- end }}
"""
METHOD = "  tls:\n    # helm or certmanager\n    method: helm\n    issuerRef: {}\n"
PASSWORD = manifest("Secret", "db", password="{{ .Values.password | default (randAlphaNum 16) }}")


def job(name="seed", metadata="", spec=""):
    template = '{spec: {restartPolicy: Never, containers: [{name: a, image: "{{ .Values.image }}"}] } }'
    return f"apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: {name}\n{metadata}\nspec:\n{spec}\n  template: {template}\n"


def test_two_parts_that_share_a_ca_both_go_over_to_cert_manager(tmp_path):
    parts = {f"templates/{part}.yaml": PART.replace("PART", part) for part in ("hubble", "clustermesh")}
    settings = f"hubble:\n{METHOD}clustermesh:\n{METHOD}"
    report = searched(tmp_path, settings, CA_SECRET, {"templates/_ca.tpl": SHARED_CA, **parts})
    fix = complete(report)
    assert (fix["hubble.tls.method"], fix["clustermesh.tls.method"]) == ("certmanager", "certmanager")
    (added,) = (caution for caution in report.fix.cautions if caution.startswith("the values add"))
    assert "Certificate/hubble-server" in added and "Certificate/clustermesh-client" in added


@pytest.mark.parametrize("unset", ["", "backedUp: ''", "backedUp: false"])
def test_the_question_that_a_chart_asks_before_an_upgrade_is_left_to_the_user(unset, tmp_path):
    question = '{{ if and .Release.IsUpgrade (not .Values.backedUp) }}{{ fail "Back up, then set backedUp" }}{{ end }}'
    fix = searched(tmp_path, f"password: ''\n{unset}", f"{question}\n{PASSWORD}").fix
    assert not fix or (list(fix.values) == ["password"] and not fix.complete)


def test_a_job_keeps_its_time_to_live(tmp_path):
    ttl = "  {{ with .Values.ttl }}ttlSecondsAfterFinished: {{ . }}{{ end }}"
    assert searched(tmp_path, "{ttl: 900, image: 'a:1'}", job(spec=ttl)).fix is None


def test_a_job_keeps_one_name_only_as_a_hook(tmp_path):
    name = "seed{{ if .Values.unique }}-{{ randAlpha 5 | lower }}{{ end }}"
    assert searched(tmp_path, "{unique: true, image: 'a:1'}", job(name)).fix is None
    annotated = job(name, "  {{ with .Values.annotations }}annotations: {{ toJson . }}{{ end }}")
    fix = searched(
        tmp_path / "hook", "{unique: true, image: 'a:1', annotations: {} }", annotated, deployers=("argocd",)
    ).fix
    assert fix.values == {"unique": False, "annotations": {"argocd.argoproj.io/hook": "Sync"}}


def test_a_fix_adds_no_job_that_would_refuse_the_next_image(tmp_path):
    def fix_with(name):
        maker = job(name).replace("name: a,", "name: a, args: [--secret, db],")
        reader = pod(container="envFrom: [{secretRef: {name: db} }]")
        template = unless(".Values.job", PASSWORD.replace(".Values.password | default ", ""))
        template += f"{{{{ if .Values.job }}}}\n{maker}{{{{ end }}}}\n---\n{reader}"
        return searched(tmp_path / str(len(name)), "{job: false, image: 'a:1'}", template).fix

    assert fix_with("seed") is None
    assert fix_with("seed-{{ sha256sum .Values.image | trunc 6 }}").values == {"job": True}


def test_a_key_that_nothing_reads_is_said_to_go(tmp_path):
    secret = manifest("Secret", "db", password="{{ randAlpha 9 }}", spare="{{ randAlpha 9 }}")
    reference = '{name: {{ .Values.existingSecret | default "db" }}, key: password}'
    reader = pod(container=f"env: [{{name: PW, valueFrom: {{secretKeyRef: {reference} }} }}]")
    fix = searched(tmp_path, "existingSecret: ''", unless(".Values.existingSecret", secret) + reader).fix
    assert fix.keep[-1] == "# Secret/db /stringData/spare goes away; no object of the release reads it"


@pytest.mark.parametrize(("given", "is_fixed"), [(".Values", True), ('(set (deepCopy .Values) "user" "b")', False)])
def test_one_value_may_set_what_one_helper_draws_twice_for_the_same_arguments(given, is_fixed, tmp_path):
    helper = {"templates/_pw.tpl": '{{ define "pw" }}{{ .password | default (randAlphaNum 16) }}{{ end }}'}
    secret = manifest("Secret", "db", a='{{ include "pw" .Values | quote }}', b=f'{{{{ template "pw" {given} }}}}')
    assert bool(searched(tmp_path, "password: ''", secret, helper).fix) == is_fixed


def test_a_random_text_that_a_program_reads_stays_out_of_git_whatever_it_is_called(tmp_path):
    reader = pod(container='env: [{name: X, value: "{{ .Values.x | default (randAlphaNum 16) }}"}]')
    folder = chart(tmp_path / "app", {"values.yaml": "x: ''", "templates/a.yaml": reader})
    write(tmp_path, {"mine.yaml": "a: 1\n"})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    supply = ["--supply", "x=my-own-text-1234", "--write", "--secrets-ready"]
    done = helmidem("fix", folder, "-f", "mine.yaml", *supply, cwd=tmp_path)
    assert (done.returncode, (tmp_path / "mine.yaml").read_text()) == (1, "a: 1\n")
    assert "git" in done.stderr.lower()


def test_two_supplied_values_for_what_was_one_password_must_be_equal(tmp_path):
    keys = {name: f"{{{{ .Values.{name}.token | default $token }}}}" for name in ("agent", "server")}
    template = "{{ $token := randAlphaNum 32 }}\n" + manifest("Secret", "a", **keys)
    folder = chart(
        tmp_path / "app", {"values.yaml": "{agent: {token: ''}, server: {token: ''}}", "templates/a.yaml": template}
    )
    write(tmp_path, {"mine.yaml": "a: 1\n"})

    def fixed_with(token):
        supply = ["--supply", "agent.token=first-own-text", "--supply", f"server.token={token}"]
        return helmidem("fix", folder, "-f", "mine.yaml", *supply, "--write", "--secrets-ready", cwd=tmp_path)

    refused = fixed_with("second-own-text")
    assert refused.returncode == 1 and "would no longer get the same value" in " ".join(refused.stderr.split())
    assert "own-text" not in refused.stderr
    assert fixed_with("first-own-text").returncode == 0


def webhook_chart(folder, values, *, bundle, annotation="", otherwise=""):
    """Unless `own` is set, it makes a certificate and puts its CA into the webhook."""
    webhook = (
        '{{ $pair := genSelfSignedCert "hook" nil nil 365 }}\n'
        "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n"
        f"metadata:\n  name: hook\n  {{{{ if .Values.own }}}}annotations: {{ {annotation} }}{{{{ end }}}}\n"
        "webhooks:\n  - name: hook.example.com\n    clientConfig:\n"
        f"      caBundle: {{{{ if .Values.own }}}}{bundle}{{{{ else }}}}{{{{ b64enc $pair.Cert }}}}{{{{ end }}}}\n"
        "---\n{{ if not .Values.own }}\napiVersion: v1\nkind: Secret\nmetadata: {name: hook}\n"
        "data: {tls.crt: {{ b64enc $pair.Cert }}, tls.key: {{ b64enc $pair.Key }} }\n"
        f"{{{{ else }}}}\n{otherwise}\n{{{{ end }}}}\n"
    )
    server = (
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: hook}\nspec:\n  template:\n    spec:\n"
        "      containers: [{name: hook, image: hook, volumeMounts: [{name: tls, mountPath: /tls}]}]\n"
        "      volumes: [{name: tls, secret: {secretName: hook}}]\n"
    )
    files = {"values.yaml": values, "templates/hook.yaml": webhook, "templates/server.yaml": server}
    return json.loads(helmidem("check", chart(folder, files), "--format=json").stdout)["releases"][0]["fix"]


@pytest.mark.parametrize(("is_injected", "reason"), [(True, "injected-ca-bundle"), (False, "would have nothing in")])
def test_a_blank_ca_bundle_is_refused_for_the_right_reason(is_injected, reason, tmp_path):
    certificate = "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: hook}\nspec: {secretName: hook}"
    annotation = "cert-manager.io/inject-ca-from: default/hook" if is_injected else ""
    fix = webhook_chart(tmp_path, "own: false", bundle="Cg==", annotation=annotation, otherwise=certificate)
    assert fix["values"] == {} and reason in fix["unproven"][0]["reason"]


def test_a_ca_bundle_comes_from_a_value_that_only_the_template_names(tmp_path):
    fix = webhook_chart(tmp_path, "own: false", bundle="{{ .Values.caBundle }}")
    assert (fix["complete"], sorted(fix["values"])) == (True, ["caBundle", "own"])


@pytest.mark.parametrize(("version", "kind"), [("networking.k8s.io/v1", "Ingress"), ("v1", "Service")])
def test_a_token_in_a_controllers_annotation_is_not_taken_for_a_stamp(version, kind, tmp_path):
    token = '"{{ if .Values.generate }}{{ randAlphaNum 20 }}{{ end }}"'
    text = f"apiVersion: {version}\nkind: {kind}\nmetadata:\n  name: a\n  annotations:\n    example.com/a: {token}\n"
    folder = chart(tmp_path, {"values.yaml": "generate: true", "templates/a.yaml": text})
    fix = json.loads(helmidem("check", folder, "--format=json").stdout)["releases"][0]["fix"]
    assert fix["values"] == {} and f"{kind}/a would have nothing in" in fix["unproven"][0]["reason"]
