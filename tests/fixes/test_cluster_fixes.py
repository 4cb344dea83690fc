"""The line and the value behind a fault, and the values and patches that take it out."""

import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

import helmidem
from tests.harness.gitops import application, flux_source, git_source, helm_release, save
from tests.harness.programs import program
from tests.harness.run import chart

WEB = """
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
    spec:
      SPEC
      template:
        spec:
          containers:
            - name: main
              CONTAINER
"""
HPA = """
    {{- if and .Values.autoscaling.enabled (gt (int .Values.autoscaling.most) 1) }}
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: web
    spec:
      scaleTargetRef: {kind: Deployment, name: web}
      maxReplicas: {{ .Values.autoscaling.most }}
    {{- end }}
"""
JOB = """
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: seed
      annotations:
        team: a
        {{- if .Values.asHook }}
        helm.sh/hook: post-install,post-upgrade
        {{- end }}
    spec:
      ttlSecondsAfterFinished: 60
"""
WEBHOOK = """
    {{- $ca := genCA "gate" 1 }}
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata:
      name: gate
      {{- if .Values.certManager.enabled }}
      annotations:
        cert-manager.io/inject-ca-from: default/gate
      {{- end }}
    webhooks:
      - name: gate.example.com
        clientConfig:
          caBundle: {{ if .Values.certManager.enabled }}Cg=={{ else }}{{ $ca.Cert | b64enc }}{{ end }}
          service: {name: gate, namespace: default}
"""
DEFINITION = """
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: NAME.example.com
    spec:
      preserveUnknownFields: false
      group: example.com
"""
AUTOSCALING = "autoscaling: {enabled: true, most: 5}\nreplicas: 2\n"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def web(spec="paused: false", container="image: web"):
    return WEB.replace("SPEC", spec).replace("CONTAINER", container)


def checked(files, **options):
    folder = chart(Path("charts/echo"), files)
    (release,) = helmidem.check(folder, options=helmidem.Options(**options)).releases
    assert not release.error
    return release


def patched(release):
    """The release, once `git apply` has made each finding's patch."""
    for patch in {finding.patch for finding in release.findings}:
        subprocess.run(["git", "apply", "--directory=charts/echo", "-"], input=patch.encode(), check=True)
    return checked({})


def render(*flags):
    return subprocess.check_output([program("helm4"), "template", "charts/echo", *flags], text=True)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_replicas_get_the_autoscalers_own_condition(line_end):
    text = dedent(web("replicas: {{ .Values.replicas }}")).lstrip().replace("\n", line_end).encode()
    release = checked({"templates/web.yaml": text, "templates/hpa.yaml": HPA, "values.yaml": AUTOSCALING})
    (finding,) = release.findings
    assert (finding.cause.file, finding.cause.line, finding.value) == ("templates/web.yaml", 6, "replicas")
    assert release.fix is None  # null is still a value, and turning autoscaling off is no fix
    assert patched(release).status == "stable"
    assert "replicas: 2" in render("--set", "autoscaling.enabled=false")


def test_a_value_that_leaves_the_field_out_is_the_fix():
    spec = "{{- with .Values.replicas }}\n      replicas: {{ . }}\n      {{- end }}"
    release = checked({"templates/web.yaml": web(spec), "templates/hpa.yaml": HPA, "values.yaml": AUTOSCALING})
    assert (release.fix.complete, release.fix.values) == (True, {"replicas": None})


def test_a_switch_that_drops_the_object_is_no_fix():
    template = "{{- if .Values.enabled }}" + dedent(web(container="stray: 1")) + "{{- end }}"
    assert checked({"templates/web.yaml": template, "values.yaml": "enabled: true"}).fix is None


def test_a_misplaced_map_goes_if_its_place_is_taken():
    lines = ["selector:", "  matchLabels: {app: other}", "{{- if true }}", "image: web", "{{- end }}"]
    text = web("selector: {matchLabels: {app: web}}", ("\n" + " " * 14).join(lines))
    release = checked({"templates/web.yaml": text})
    assert release.findings[0].fields[0].detail.endswith("/spec/selector, which is set already")
    assert patched(release).status == "stable"
    assert "image: web" in render() and "other" not in render()


def test_a_switch_makes_the_job_a_hook():
    assert checked({"templates/job.yaml": JOB, "values.yaml": "asHook: false"}).fix.values == {"asHook": True}


def test_a_patch_makes_the_job_a_hook():
    assert patched(checked({"templates/job.yaml": JOB})).status == "stable"


def test_a_job_that_pods_may_wait_for_becomes_a_hook_for_argo_cd_alone():
    job = dedent(JOB).replace("team: a", "{{- toYaml .Values.jobAnnotations | nindent 4 }}")
    job = "{{- if .Values.enabled }}" + job.replace("name: seed", "name: seed-{{ .Release.Revision }}") + "{{- end }}"
    files = {
        "templates/job.yaml": job,
        "templates/web.yaml": web(),
        "values.yaml": "enabled: true\njobAnnotations: {a: b}",
    }
    fix = checked(files, deployers=("argocd",)).fix
    assert (fix.complete, fix.values) == (True, {"jobAnnotations": {"argocd.argoproj.io/hook": "Sync"}})
    (patch,) = (
        finding.patch for finding in checked({"templates/job.yaml": JOB}, deployers=("argocd",), details=True).findings
    )
    assert "+    argocd.argoproj.io/hook: Sync" in patch and "+    helm.sh/hook" not in patch


def test_a_field_that_comes_with_a_subcharts_value():
    container = "securityContext: {{- toYaml .Values.security | nindent 12 }}"
    files = {
        "charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0",
        "charts/db/templates/web.yaml": web(container=container),
        "charts/db/values.yaml": "security: {enabled: true, runAsUser: 1}",
    }
    release = checked(files)
    (finding,) = release.findings
    assert (finding.cause.file, finding.cause.line) == ("charts/db/templates/web.yaml", 11)
    assert finding.value == "db.security.enabled"
    assert release.fix.values == {"db": {"security": {"enabled": None}}}


def test_the_line_that_ran_is_named_among_several_with_the_key():
    helpers = """
        {{- define "port" -}}
        {{- if .Values.fixed -}}
        nodePort: 30000
        {{- else -}}
        nodePort: {{ .Values.nodePort }}
        {{- end }}
        {{- end }}
    """
    service = """
        apiVersion: v1
        kind: Service
        metadata:
          name: web
        spec:
          type: NodePort
          ports:
            - port: 1
              nodePort: 30001
            - port: 2
              {{- include "port" . | nindent 6 }}
    """
    (finding,) = checked({"templates/_helpers.tpl": helpers, "templates/service.yaml": service}, fix=False).findings
    assert (finding.cause.file, finding.cause.line) == ("templates/_helpers.tpl", 5)
    assert (finding.cause.via, finding.value) == (("templates/service.yaml", 11), "nodePort")


@pytest.mark.parametrize(
    ("container", "expected"),
    [
        ("imagePullpolicy: Never", "imagePullPolicy: Never"),
        ("nodeSelector:\n                disk: ssd", "    spec:\n      nodeSelector:\n        disk: ssd\n"),
        ("env:\n                - name: A\n                - name: B\n                - name: A", "- name: B\n"),
    ],
)
def test_a_patch_keeps_what_was_meant(container, expected):
    assert patched(checked({"templates/web.yaml": web(container=container)})).status == "stable"
    assert expected in render()


def test_a_key_with_no_value_keeps_its_key():
    secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\ndata:\n  token: {{ .Values.token | b64enc }}\n"
    assert patched(checked({"templates/secret.yaml": secret, "values.yaml": 'token: ""'})).status == "stable"
    assert 'token: ""' in render()


def test_a_fix_that_brings_a_placeholder_bundle_in_is_not_complete():
    files = {"templates/webhook.yaml": WEBHOOK, "values.yaml": "certManager: {enabled: false}"}
    fix = checked(files).fix
    assert not (fix and fix.complete)
    release = checked({"values.yaml": "certManager: {enabled: true}"})
    assert patched(release).status == "stable"
    assert "caBundle: LS0t" in render("--set", "certManager.enabled=false")


def test_the_crds_folder_counts_where_it_is_applied_again():
    both = "---".join(dedent(DEFINITION).replace("NAME", name) for name in ("cogs", "gears"))
    release = checked({"crds/all.yaml": both})
    assert [(finding.cause.line, dict(finding.verdicts)) for finding in release.findings] == [
        (6, {"argocd": "out-of-sync"}),
        (14, {"argocd": "out-of-sync"}),
    ]
    assert [rule["name"] for rule in release.ignore_differences] == ["cogs.example.com", "gears.example.com"]
    subprocess.run(["git", "init", "-q"], check=True)
    save("apps.yaml", application(git_source(skipCrds=True)))
    assert helmidem.check("apps.yaml").releases[0].status == "stable"
    assert patched(release).status == "stable"


def test_the_deployers_own_rules_count():
    checked(
        {"templates/web.yaml": web("replicas: 1"), "templates/hpa.yaml": HPA, "values.yaml": AUTOSCALING}, fix=False
    )
    subprocess.run(["git", "init", "-q"], check=True)
    rule = {"group": "apps", "kind": "Deployment", "managedFieldsManagers": ["kube-controller-manager"]}
    respect = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    watching, ignoring = helm_release("c"), helm_release("d")
    watching["spec"]["driftDetection"] = {"mode": "enabled"}
    ignoring["spec"]["driftDetection"] = {"mode": "enabled", "ignore": [{"paths": ["/spec/replicas"]}]}
    covered = application(git_source(), "b", ignoreDifferences=[rule], syncPolicy=respect)
    save("apps.yaml", application(git_source(), "a"), covered, flux_source(), watching, ignoring)
    report = helmidem.check("apps.yaml", options=helmidem.Options(fix=False))
    assert {release.release.name: dict(release.verdicts) for release in report.releases} == {
        "a": {"argocd": "out-of-sync"},
        "b": {"argocd": "stable"},
        "c": {"flux": "out-of-sync"},
        "d": {"flux": "every-upgrade"},
    }
