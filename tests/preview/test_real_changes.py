"""A preview holds the change and nothing else, however the chart generates things."""

from pathlib import Path

import pytest

from helmidem.reports.render import render_report
from tests.harness.run import manifest, write
from tests.preview.support import APP, changes, committed, edit, previewed, restarting

TEMPLATE = "app/templates/it.yaml"
CHECKSUM = "Deployment/app/spec/template/metadata/annotations/checksum~1config"
CERTIFICATES = """
    {{- $ca := genCA "ca" 365 }}
    {{- $cert := genSignedCert "web" nil (list "a.example.com") 90 $ca }}
    apiVersion: v1
    kind: Secret
    metadata: {name: tls}
    data:
      ca.crt: {{ b64enc $ca.Cert }}
      tls.crt: {{ b64enc $cert.Cert }}
      tls.key: {{ b64enc $cert.Key }}
"""
SETTINGS = manifest("Secret", "it", **{"app.ini": '"user = {{ $a }}\\nadmin = {{ $b }}"'})
VARIABLES = """
    apiVersion: v1
    kind: Pod
    metadata: {name: it, annotations: {helm.sh/hook: pre-upgrade}}
    spec:
      containers:
        - name: it
          env:
            - {name: A, value: {{ randAlpha 12 }} }
            - {name: B, value: {{ randAlpha 12 }} }
"""
A, B = "{{ $a := randAlpha 12 }}\n", "{{ $b := randAlpha 12 }}\n"


@pytest.mark.parametrize("deployer", ["helm", "argocd"])
def test_a_replica_count_is_one_line(deployer):
    committed()
    edit("app/values.yaml", "replicas: 1", "replicas: 3")
    report = previewed(deployers=[deployer])
    assert (changes(report), restarting(report), report.exit_status()) == (["Deployment/app/spec/replicas"], [], 0)
    lines = render_report(report).splitlines()
    assert lines[:2] == [f"app 1.0.0 under {deployer}: 1 object changed", "  ~ Deployment/app  spec.replicas: 1 → 3"]
    assert ["on any deployment" in line for line in lines[2:]] == ([True] if deployer == "argocd" else [])


def test_a_checksum_changes_only_with_its_input(helm):
    committed()
    edit("app/values.yaml", "info", "debug")
    report = previewed()
    assert (changes(report), restarting(report)) == (["ConfigMap/app/data/level", CHECKSUM], ["app"])
    assert "Deployment/app restarts: the checksum of ConfigMap/app" in render_report(report)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(A + B + SETTINGS, "{{ $_ := randAlpha 12 }}\n" + B + A + SETTINGS, id="calls-change-places"),
        pytest.param(
            A + B + SETTINGS,
            A + B + SETTINGS.replace("$a", "$x").replace("$b", "$a").replace("$x", "$b"),
            id="variables-are-swapped",
        ),
        pytest.param(
            manifest("Secret", "it", a="{{ randAlpha 12 | sha256sum }}", b="{{ randAlpha 12 | upper }}"),
            '{{ define "new" }}{{ randAlpha 12 }}{{ end }}\n'
            + manifest("Secret", "it", b='{{ include "new" . | upper }}', a='{{ include "new" . | sha256sum }}'),
            id="calls-go-into-a-helper",
        ),
        pytest.param(
            manifest("Secret", "it", a="{{ randAlpha 12 }}"),
            manifest("Secret", "it", a="{{ randAlpha 12 | b64enc }}").replace("stringData", "data"),
            id="string-data-becomes-data",
        ),
        pytest.param(CERTIFICATES, '\n    {{ $_ := genCA "other" 1 }}' + CERTIFICATES, id="certificates"),
        pytest.param(
            *(
                start
                + manifest(
                    "ConfigMap",
                    "it",
                    at="{{ now | quote }}",
                    keys='{{ keys .Values | join "," }}',
                    hash='{{ bcrypt "a" }}',
                    revision="r{{ .Release.Revision }}",
                    port="p{{ randInt 1 9999 }}",
                )
                for start in ("", "{{ $_ := now }}\n")
            ),
            id="the-clock-an-order-a-salt-and-the-revision",
        ),
    ],
)
def test_an_edit_that_changes_nothing(before, after):
    committed({"values.yaml": "a: 1\nb: 2\nc: 3\n", "templates/it.yaml": before})
    write(".", {TEMPLATE: after})
    report = previewed()
    assert (changes(report), report.exit_status()) == ([], 0)


def test_an_entry_that_is_inserted_shifts_no_other():
    committed({"templates/it.yaml": VARIABLES})
    edit(TEMPLATE, "        - {name: A", "        - {name: NEW, value: {{ randAlpha 12 }} }\n        - {name: A")
    assert changes(previewed()) == ["Pod/it/spec/containers/0/env/0"]


@pytest.mark.parametrize(
    ("old", "new", "keys", "words"),
    [
        ('"a.example.com"', '"a.example.com" "b.example.com"', ["tls.crt"], "now also for b.example.com"),
        (" 90 ", " 30 ", ["tls.crt"], "valid for 30 days, was 90"),
        ('"ca"', '"root"', ["ca.crt", "tls.crt"], "signed by another CA"),
    ],
)
def test_a_certificate_differs_only_in_what_it_is_made_for(old, new, keys, words):
    committed({"templates/it.yaml": CERTIFICATES})
    edit(TEMPLATE, old, new)
    report = previewed()
    assert (changes(report), report.exit_status()) == ([f"Secret/tls/data/{key}" for key in keys], 0)
    assert words in render_report(report)


def test_a_template_for_another_program_is_printed_as_it_is():
    text = manifest("ConfigMap", "it", alert="{{ quote .Values.alert }}", id="{{ tpl .Values.id . | quote }}")
    committed({"values.yaml": "id: '{{ uuidv4 }}'\nalert: '{{ now }} down'\n", "templates/it.yaml": text})
    edit("app/values.yaml", "down", "up")
    assert "data.alert: {{ now }} down → {{ now }} up" in render_report(previewed())


def test_a_job_with_a_new_name_each_time_is_not_refused():
    job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: 'run-{{ randAlpha 8 | lower }}'}\n"
    committed({"templates/it.yaml": job + "spec: {template: {spec: {containers: [{name: a, image: 'a:1'}]}}}"})
    edit(TEMPLATE, "a:1", "a:2")
    report = previewed()
    assert (changes(report), report.exit_status()) == (["Job/run-*/spec/template/spec/containers/0/image"], 0)


def test_version_labels_are_one_line_and_a_file_is_shown_by_its_lines():
    file = "".join(f"\n    setting{number} on" for number in range(9))
    committed({**APP, "templates/it.yaml": manifest("ConfigMap", "it", **{"app.conf": "|" + file})})
    edit("app/Chart.yaml", "1.0.0", "1.1.0")
    edit(TEMPLATE, "setting4 on", "setting4 off")
    assert render_report(previewed()).splitlines() == [
        "app 1.0.0 → 1.1.0 under helm: 2 objects changed",
        "  ~ ConfigMap/it",
        "  ~     data.app.conf:",
        "  ~       line 5:",
        "  -       setting4 on",
        "  +       setting4 off",
        "  ~ the labels with the chart's version, on Deployment/app",
    ]


@pytest.mark.parametrize(
    ("old", "new", "restarts", "words"),
    [
        ("name: app\n  labels", "name: app\n  labels", False, "is not restarted, although ConfigMap/app changes"),
        ("  labels: {chart", "  annotations: {reloader.stakater.com/auto: 'true'}\n  labels: {chart", True, "Reloader"),
    ],
)
def test_pods_whose_template_stays(old, new, restarts, words):
    committed()
    edit("app/templates/deployment.yaml", "/config.yaml", "/secret.yaml")
    edit("app/templates/deployment.yaml", old, new)
    committed({})
    edit("app/values.yaml", "info", "debug")
    report = previewed()
    assert (restarting(report), words in render_report(report)) == (["app"] * restarts, True)


@pytest.mark.parametrize(
    ("deployer", "wanted"), [("helm", []), ("argocd", ["CustomResourceDefinition/a.b.c/spec/group"])]
)
def test_only_argo_cd_applies_the_crds_folder_again(deployer, wanted):
    crd = (
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a.b.c}\nspec: {group: b}"
    )
    committed({"crds/a.yaml": crd})
    edit("app/crds/a.yaml", "group: b", "group: c")
    report = previewed(deployers=[deployer])
    assert (changes(report), "apply these yourself: a.b.c" in render_report(report)) == (wanted, not wanted)


@pytest.mark.parametrize(
    ("hook", "under_helm", "under_argo_cd"),
    [("pre-install", False, True), ("post-upgrade", True, True), ("pre-delete", False, False), ("test", False, False)],
)
def test_a_hook_changes_only_if_it_runs(hook, under_helm, under_argo_cd):
    committed({"templates/it.yaml": VARIABLES.replace("pre-upgrade", hook)})
    edit(TEMPLATE, "- name: it", "- image: new\n      name: it")
    report = previewed(deployers=["helm", "argocd"])
    changed = {name: bool(release.preview.objects) for release in report.releases for name in release.preview.deployers}
    assert (changed, report.exit_status()) == ({"helm": under_helm, "argocd": under_argo_cd}, 0)
    assert len(report.releases) <= 2


def test_what_differs_for_no_known_reason_is_not_passed_off_as_compared():
    files = {f"{folder}/same": folder for folder in "abcdefgh"}
    config = (
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: it}\ndata: {{ (.Files.Glob `*/same`).AsConfig | nindent 2 }}"
    )
    committed({**files, "templates/it.yaml": config})
    for folder in "abcdefgh":
        Path("app", folder, "same").write_text(folder * 2)
    report = previewed()
    assert report.exit_status() == 2 and "the change to ConfigMap/it" in report.releases[0].error
