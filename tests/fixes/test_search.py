"""The kinds of fix that the search finds, each in several spellings."""

import logging

import pytest

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Chart
from helmidem.fixes.values.influences import named_by
from helmidem.model.release import Release
from tests.fixes.support import complete, pod, searched, unless
from tests.harness.run import manifest

DRAWN = manifest("Secret", "db", password="{{ randAlpha 9 }}")
CERTIFICATE = "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: c}\nspec: {secretName: db}\n"


def config(value):
    return manifest("ConfigMap", "a", it=f'"{value}"')


def test_two_switches_that_the_chart_refuses_to_have_on_together(tmp_path):
    text = (
        '{{ if and .Values.selfSigned .Values.useCertManager }}{{ fail "choose one" }}{{ end }}\n'
        + unless("(not .Values.selfSigned)", DRAWN)
        + unless("(not .Values.useCertManager)", CERTIFICATE)
        + pod("volumes: [{name: v, secret: {secretName: db} }]")
    )
    report = searched(tmp_path, "selfSigned: true\nuseCertManager: false", text)
    assert complete(report) == {"selfSigned": False, "useCertManager": True}


def test_a_companion_that_only_a_template_names(tmp_path):
    name = "{{ if .Values.auth.generate }}db{{ else }}{{ .Values.database.login }}{{ end }} "
    text = unless("(not .Values.auth.generate)", DRAWN) + pod(
        container=f"env: [{{name: PW, valueFrom: {{secretKeyRef: {{key: password, name: {name} }} }} }}]"
    )
    report = searched(tmp_path, "auth: {generate: true}\ndatabase: {login: ''}", text)
    assert complete(report) == {"auth.generate": False, "database.login": "my-rel-database-login-secret"}
    assert report.fix.secrets == (("my-rel-database-login-secret", ("password",)),)


def test_a_refusal_that_names_a_sibling_by_its_key_alone(tmp_path):
    text = (
        '{{ with .Values.db }}{{ if and .external (not .from) }}{{ fail "external needs from" }}{{ end }}{{ end }}\n'
        + unless(".Values.db.external", DRAWN)
        + pod(container='envFrom: [{secretRef: {name: {{ ternary .Values.db.from "db" .Values.db.external }} } }]')
    )
    report = searched(tmp_path, "db: {external: false, from: ''}", text)
    assert complete(report) == {"db.external": True, "db.from": "my-rel-db-from-secret"}


@pytest.mark.parametrize(
    "user",
    [
        pod(container='args: [--login={{ .Values.login | default "db" }} ]'),
        pod(container="args: [{{ with .Values.login }}--tls-secret, {{ . }}{{ end }} ]"),
        "apiVersion: x.example/v1\nkind: Store\nmetadata: {name: a}\n"
        "spec: { {{ with .Values.login }}usersSecretRef: {name: {{ . }} }{{ end }} }",
    ],
    ids=["in-place-of-the-old-name", "after-a-flag", "in-a-custom-resource"],
)
def test_a_value_that_ends_up_as_a_name_is_a_secret_that_the_user_needs(user, tmp_path):
    report = searched(tmp_path, "login: ''", unless(".Values.login", DRAWN) + user)
    assert report.fix.secrets == ((complete(report)["login"], ("password",)),)


@pytest.mark.parametrize(
    ("settings", "password", "supply"),
    [
        (
            "db: {users: [{name: a}, {name: b, pw: ''}]}",
            "{{ range .Values.db.users }}{{ .pw | default (randAlpha 9) }}{{ end }}",
            ("db.users[0].pw", "db.users[1].pw"),
        ),
        ("nodes: [{id: 1}]", "{{ (index .Values.nodes 0).token | default (randAlpha 9) }}", ("nodes[0].token",)),
        ("keys: []", '{{ .Values.keys | join "," | default (randAlpha 9) }}', ("keys[0]",)),
    ],
    ids=["each-entry", "by-index", "the-list-itself"],
)
def test_a_value_inside_a_list(settings, password, supply, tmp_path):
    fix = searched(tmp_path, settings, manifest("Secret", "db", password=password)).fix
    assert (fix.complete, fix.supply) == (True, supply)


def test_the_users_own_list_is_not_shown_if_it_holds_a_secret(tmp_path):
    (tmp_path / "my.yaml").write_text("users: [{password: hunter2-of-mine}, {name: b}]")
    password = "{{ range .Values.users }}{{ .password | default (randAlpha 9) }}{{ end }}"
    report = searched(tmp_path, "", manifest("Secret", "db", password=password), values=[tmp_path / "my.yaml"])
    assert report.fix is None
    assert any(note.startswith("setting users[1].password in your own list") for note in report.notes)
    assert "hunter2" not in repr(report)


@pytest.mark.parametrize(
    ("default", "test", "drawn", "wanted"),
    [
        ("'0 3 * * *'", 'eq .Values.it "0 3 * * *"', "{{ randInt 1 59 }} 3 * * *", "17 3 * * *"),
        ("changeme", '.Values.it | eq "changeme"', "{{ randAlpha 9 }}", "REPLACE-ME"),
        ("0", "eq (int .Values.it) 0", "{{ randInt 2000 3000 }}", "2000"),
    ],
    ids=["schedule", "word", "number"],
)
def test_any_other_value_where_the_chart_draws_only_at_its_default(default, test, drawn, wanted, tmp_path):
    text = config(f"{{{{ if {test} }}}}{drawn}{{{{ else }}}}{{{{ .Values.it }}}}{{{{ end }}}}")
    assert str(complete(searched(tmp_path, f"it: {default}", text))["it"]).startswith(wanted)


@pytest.mark.parametrize("settings", ["", "demo: 'off'"], ids=["unset", "at-its-default"])
def test_a_value_that_the_chart_only_tests_is_no_place_for_a_password(settings, tmp_path):
    password = '{{ if eq (.Values.demo | default "off") "off" }}{{ randAlpha 9 }}{{ else }}well-known{{ end }}'
    assert searched(tmp_path, settings, manifest("Secret", "db", password=password)).fix is None


def test_a_password_that_goes_in_as_a_hash_is_one(tmp_path):
    password = "{{ .Values.password | default (randAlpha 9) | sha256sum }}"
    assert list(complete(searched(tmp_path, "", manifest("Secret", "db", password=password)))) == ["password"]


@pytest.mark.parametrize(
    "text",
    [
        pod().replace("a: b", "a: {{ $id }}"),
        "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\n"
        "spec: {template: {spec: {containers: [{name: a, env: [{name: RUN, value: {{ $id }} }] }] } } }",
    ],
    ids=["selector", "job"],
)
def test_a_value_is_a_fix_in_an_immutable_field_too(text, tmp_path):
    report = searched(tmp_path, "id: ''", "{{ $id := .Values.id | default (randAlpha 9) }}\n" + text)
    assert list(complete(report)) == ["id"]
    assert any("delete the object before the upgrade" in caution for caution in report.fix.cautions)
    assert "jsonpath={.spec." in report.fix.keep[0]


def test_a_job_that_gets_another_secret_must_be_deleted_first(tmp_path):
    job = (
        "apiVersion: batch/v1\nkind: Job\nmetadata: {name: init}\nspec: {template: {spec: {containers: "
        '[{name: a, envFrom: [{secretRef: {name: {{ .Values.existingSecret | default "db" }} } }] }] } } }'
    )
    fix = searched(tmp_path, "existingSecret: ''", unless(".Values.existingSecret", DRAWN) + job).fix
    assert any("an immutable part of Job/init" in caution for caution in fix.cautions)


def test_a_placeholder_in_a_name_or_a_label_is_valid_there(tmp_path):
    stamp = '{{ .Values.stamp | default (now | date "20060102150405") }}'
    text = manifest("ConfigMap", f'a\n  labels: {{built: "{stamp}"}}', it="x")
    assert complete(searched(tmp_path, "stamp: ''", text)) == {"stamp": "2024-01-01"}


@pytest.mark.parametrize("flag", [{"set": ["roll=true"]}, {"set_json": ["roll=true"]}])
def test_a_flag_that_blocks_the_fix_is_named(flag, tmp_path):
    report = searched(tmp_path, "roll: false", config("{{ if .Values.roll }}{{ uuidv4 }}{{ else }}no{{ end }}"), **flag)
    assert report.fix is None
    assert any(note.startswith("--set gives roll, which blocks a fix") for note in report.notes)


@pytest.mark.parametrize(
    "made",
    [
        '{{ $ca := genSelfSignedCert "a" nil nil 1 }}{{ $own := $ca }}',
        '{{ $ca := genCA "ca" 1 }}{{ $own := genSignedCert "a" nil nil 1 $ca }}',
    ],
    ids=["self-signed", "signed"],
)
def test_a_certificate_is_not_pinned_without_its_ca(made, tmp_path):
    text = f"""{made}
apiVersion: v1
kind: Secret
metadata: {{name: tls}}
data:
  tls.crt: {{{{ .Values.cert | default $own.Cert | b64enc }}}}
  tls.key: {{{{ .Values.key | default $own.Key | b64enc }}}}
  password: {{{{ .Values.password | default (randAlpha 9) | b64enc }}}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {{name: v1.a}}
spec: {{caBundle: {{{{ $ca.Cert | b64enc }}}} }}
"""
    fix = searched(tmp_path, "cert: ''\nkey: ''\npassword: ''", text).fix
    assert (fix.complete, list(fix.values)) == (False, ["password"])


def test_a_chart_that_checks_the_characters_gets_them_and_its_comment_is_quoted(tmp_path):
    check = '{{ if and .Values.key (not (regexMatch "^[0-9a-f]{40}$" .Values.key)) }}{{ fail "bad key" }}{{ end }}'
    text = manifest("Secret", "db", key=f'"{check}{{{{ .Values.key | default (randAlpha 9 | sha1sum) }}}}"')
    fix = searched(tmp_path, "# Signs cookies. Make it with openssl rand -hex 20.\nkey: ''", text).fix
    assert fix.formats == {"key": '40 hexadecimal characters; the chart says "Make it with openssl rand -hex 20."'}


def test_the_log_has_each_rejected_fix_with_its_reason_and_no_secret(tmp_path, caplog):
    refusal = '{{ if .Values.own }}{{ fail (print "not beside " .Values.adminPassword) }}{{ end }}\n'
    text = refusal + unless("(or .Values.own .Values.quiet)", DRAWN)
    with caplog.at_level(logging.DEBUG, "helmidem.fixes"):
        searched(tmp_path, "own: false\nquiet: false", text, set=["adminPassword=hunter2-of-mine"])
    assert "rejected quiet=True: Secret/db would lose the key password, and nothing would take its place" in caplog.text
    assert "not beside <hidden>" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_value_that_a_refusal_spells_out_is_not_looked_for_beside_the_switch():
    templates = TemplateSet(Chart({"Chart.yaml": b"name: app", "values.yaml": b"tls: {}"}), Release(chart="app"))
    assert list(named_by("set .Values.tls.issuerName", templates, beside=("tls",))) == [("tls", "issuerName")]
