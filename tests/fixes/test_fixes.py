"""The search for values, what it refuses, and what is offered where it finds none."""

import base64
import json
import shutil
from textwrap import dedent

import pytest

from helmidem.support import limits, values
from tests.checks.render.support import deployment, examined, example, made
from tests.harness.programs import CHARTS, program
from tests.harness.run import helmidem, manifest

FROM_DB = "envFrom: [{secretRef: {name: db}}]"


def fix_for(tmp_path, settings, password, more=None, **options):
    files = {"values.yaml": settings, "templates/a.yaml": manifest("Secret", "db", password=password), **(more or {})}
    return made(tmp_path, files, fix=True, **options)["fix"]


def paths(fix):
    return [values.dotted(path) for path, _ in values.leaves(fix["values"])]


@pytest.mark.parametrize(
    ("settings", "password", "path"),
    [
        ("auth: {}\n# auth: {password: x}", "{{ default (randAlpha 9) .Values.auth.password }}", "auth.password"),
        ("my-db: {pw: ''}", '{{ coalesce (index .Values "my-db" "pw") (randAlpha 9) }}', "my-db.pw"),
        ("a: {pw: '', x: 1}", "{{ with .Values.a }}{{ .pw | default (randAlpha 9) }}{{ end }}", "a.pw"),
        ("a: {pw: ''}", "{{ $a := .Values.a }}{{ $new := randAlpha 9 }}{{ $a.pw | default $new }}", "a.pw"),
        ("global: {}", '{{ dig "db" "pw" (randAlpha 9) .Values.global }}', "global.db.pw"),
        ("# password:", '{{ index .Values (print "pass" "word") | default (randAlpha 9) }}', "password"),
        ("a: {pw: ''}", '{{ include "given" (dict "of" .Values.a) }}', "a.pw"),
        ("a: {pw: ''}", '{{ include "named" (dict "path" "a.pw" "root" .) }}', "a.pw"),
    ],
)
def test_the_value_is_found_however_it_is_read(settings, password, path, tmp_path):
    helpers = """
        {{ define "given" }}{{ if .of.pw }}{{ .of.pw }}{{ else }}{{ randAlpha 9 }}{{ end }}{{ end }}
        {{ define "named" }}{{ $it := .root.Values }}{{ range splitList "." .path }}{{ $it = index $it . }}{{ end }}
        {{- $it | default (randAlpha 9) }}{{ end }}"""
    fix = fix_for(tmp_path, settings, password, {"templates/_h.tpl": helpers})
    assert (fix["complete"], paths(fix), fix["supply"]) == (True, [path], [path])


def test_a_placeholder_has_the_length_and_encoding_that_the_chart_wants(tmp_path):
    check = '{{ if and .Values.key (ne 32 (len .Values.key)) }}{{ fail "key must have 32 characters" }}{{ end }}'
    key = fix_for(tmp_path, "key: ''", check + "{{ .Values.key | default (randAlpha 32) }}")["values"]["key"]
    assert len(key) == 32 and key.startswith("REPLACE-ME")

    text = manifest("Secret", "db", password="{{ .Values.key | default (randBytes 6) }}").replace("stringData", "data")
    encoded = made(tmp_path, {"templates/a.yaml": text}, fix=True)["fix"]["values"]["key"]
    assert base64.b64decode(encoded).startswith(b"REPLACE-ME")


def test_a_certificate_and_its_key_are_supplied_together(tmp_path):
    text = """
        {{- $ca := genCA "ca" 1 }}
        {{- if and .Values.ca.cert .Values.ca.key }}{{ $ca = buildCustomCert .Values.ca.cert .Values.ca.key }}{{ end }}
        apiVersion: v1
        kind: Secret
        metadata: {name: ca}
        data: {ca.crt: {{ b64enc $ca.Cert }} }
        """
    fix = made(tmp_path, {"values.yaml": "ca: {cert: '', key: ''}", "templates/a.yaml": text}, fix=True)["fix"]
    assert (fix["complete"], paths(fix)) == (True, ["ca.cert", "ca.key"])


def test_a_switch_brings_the_values_that_take_the_place_of_what_it_generated(tmp_path):
    password = '"{{ if .Values.generate }}{{ randAlpha 9 }}{{ else }}{{ .Values.ownKey }}{{ end }}"'
    fix = fix_for(tmp_path, "generate: true", password)
    assert (paths(fix), fix["values"]["generate"], fix["supply"]) == (["generate", "ownKey"], False, ["ownKey"])


def test_a_mode_from_the_schema_and_the_other_proven_route(tmp_path):
    mesh = shutil.copytree(CHARTS / "mesh", tmp_path / "app")
    job = """
        {{- if and .Values.tls.enabled (hasSuffix "Job" .Values.tls.method) }}
        {apiVersion: batch/v1, kind: CronJob, metadata: {name: certgen},
         spec: {schedule: {{ required "tls.schedule is needed" .Values.tls.schedule | quote }} }}
        {{- end }}"""
    modes = {"properties": {"tls": {"properties": {"method": {"enum": ["helm", "none", "cronJob", "certmanager"]}}}}}
    (mesh / "templates/job.yaml").write_text(job)
    (mesh / "values.schema.json").write_text(json.dumps(modes))
    fix = examined(mesh, details=True)["fix"]
    assert fix["values"]["tls"]["method"] == "certmanager"
    assert (fix["supply"], fix["needs"]) == (["tls.issuerRef.name"], ["cert-manager, with an issuer"])
    assert [other["values"] for other in fix["alternatives"]] == [
        {"tls": {"method": "cronJob", "schedule": "0 0 1 */4 *"}}
    ]


def test_an_existing_secret_comes_first_with_its_keys_and_the_literal_second():
    fix = example("lookup-wrong-key", program("helm4"))["fix"]
    assert fix["values"] == {"database": {"existingSecret": "my-rel-database-secret"}}
    assert fix["secrets"] == [{"name": "my-rel-database-secret", "keys": ["password"]}]
    assert [paths(other) for other in fix["alternatives"]] == [["database.password"]]


def test_an_existing_secret_that_leaves_a_pod_without_its_own_is_refused(tmp_path):
    files = {
        "values.yaml": "existingSecret: ''\npassword: ''",
        "templates/a.yaml": "{{ if not .Values.existingSecret }}\n"
        + manifest("Secret", "db", password="{{ .Values.password | default (randAlpha 9) }}")
        + "{{ end }}",
        "templates/b.yaml": deployment(
            "db", container=FROM_DB.replace("db", '{{ .Values.existingSecret | default "db" }} ')
        ),
        "templates/c.yaml": deployment("client", container=FROM_DB),
    }
    assert paths(made(tmp_path, files, fix=True)["fix"]) == ["password"]


@pytest.mark.parametrize(
    ("settings", "password"),
    [
        ("random: true", "{{ if .Values.random }}{{ randAlpha 9 }}{{ else }}{{ sha256sum .Release.Name }}{{ end }}"),
        ("random: true", '"{{ if .Values.random }}{{ randAlpha 9 }}{{ end }}"'),
        ("length: 9", '"{{ randAlpha (int .Values.length) }}"'),
        ("allowEmptyPassword: false", "{{ if .Values.allowEmptyPassword }}none{{ else }}{{ randAlpha 9 }}{{ end }}"),
    ],
    ids=["derived", "emptied", "no-length", "weakened"],
)
def test_stable_but_harmful_values_are_not_offered(settings, password, tmp_path):
    assert not (fix_for(tmp_path, settings, password) or {}).get("values")


def test_a_secret_that_only_the_api_reads_is_not_simply_dropped(tmp_path):
    text = "{{ if .Values.create }}\n" + manifest("Secret", "db", password="{{ uuidv4 }}") + "{{ end }}"
    fix = made(tmp_path, {"values.yaml": "create: true", "templates/a.yaml": text}, fix=True)["fix"]
    assert (fix["complete"], fix["values"], [miss["values"] for miss in fix["unproven"]]) == (
        False,
        {},
        [{"create": False}],
    )


def test_the_schema_has_the_last_word(tmp_path):
    schema = json.dumps({"properties": {"password": {"pattern": "^[0-9]*$"}}})
    fix = fix_for(
        tmp_path,
        "password: ''\nseed: ''",
        "{{ coalesce .Values.password .Values.seed (randAlpha 9) }}",
        {"values.schema.json": schema},
    )
    assert paths(fix) == ["seed"]


@pytest.mark.parametrize("name", ["fix-uncovers-timestamp", "guarded-password-in-url", "mesh"])
def test_no_value_of_a_fix_can_be_left_out(name, tmp_path):
    fix = example(name, program("helm4"))["fix"]
    ((top, settings),) = fix["values"].items()
    assert len(settings) == 2
    for key in settings:
        rest = {top: {other: value for other, value in settings.items() if other != key}}
        (tmp_path / "rest.json").write_text(json.dumps(rest))
        assert examined(CHARTS / name, values=[tmp_path / "rest.json"], fix=False)["status"] != "stable"


def test_a_partial_fix_says_what_it_leaves_and_the_argo_rules_cover_that(tmp_path):
    more = {"templates/b.yaml": manifest("Secret", "other", salt="{{ uuidv4 }}")}
    files = {"templates/a.yaml": manifest("Secret", "db", password="{{ .Values.password | default (randAlpha 9) }}")}
    release = made(tmp_path, files | more, fix=True)
    (left,) = [finding for finding in release["findings"] if finding["cause"]["function"] == "uuidv4"]
    assert (release["fix"]["complete"], release["fix"]["remaining"]) == (False, [left["id"]])
    assert release["fix"]["leaves"] == ["Secret/other (uuidv4 at templates/b.yaml:6)"]
    assert release["ignore_differences"] == [
        {"kind": "Secret", "name": "other", "jsonPointers": ["/data", "/stringData/salt"]}
    ]


def test_only_what_matters_to_the_deployer_is_fixed(tmp_path):
    kept = '{{ .Values.kept | default (dig "data" "kept" "" (lookup "v1" "Secret" "ns" "b") | b64dec) | default (randAlpha 9) }}'
    more = {"templates/b.yaml": manifest("Secret", "b", kept=kept)}
    password = "{{ .Values.lost | default (randAlpha 9) }}"
    assert paths(fix_for(tmp_path, "", password, more)) == ["kept", "lost"]
    assert paths(fix_for(tmp_path, "", password, more, deployers=["flux"])) == ["lost"]


def test_the_search_says_when_its_budget_runs_out(monkeypatch):
    monkeypatch.setattr(limits, "FIX_RENDERS", 1)
    release = examined(CHARTS / "mesh")
    assert release["fix"] is None
    assert any("stopped at its budget of 1 renders" in note for note in release["notes"])


def test_no_checksum_is_offered_for_an_immutable_field():
    (finding,) = example("job-template-timestamp", program("helm4"))["findings"]
    assert finding["patch"] is None
    assert "remove it" in finding["advice"][0]


def test_written_values_pass_and_are_never_overwritten_in_silence(tmp_path):
    file, mesh = tmp_path / "fix.yaml", CHARTS / "mesh"
    assert helmidem("check", mesh, "--write-values", file).returncode == 1
    written = file.read_text()
    assert "# Needs cert-manager" in written and "name: my-issuer  # replace with your issuer's name" in written
    assert helmidem("check", mesh, "-f", file).returncode == 0

    file.write_text("mine: true\n")
    refused = helmidem("check", mesh, "--write-values", file)
    assert (refused.returncode, file.read_text()) == (2, "mine: true\n")
    assert "--force" in refused.stderr
    helmidem("check", mesh, "--write-values", file, "--force")
    assert file.read_text() == written


def unless(condition, text):
    return f"{{{{ if not {condition} }}}}\n{text}{{{{ end }}}}"


def test_a_chart_under_two_aliases_gets_a_value_and_a_command_for_each(tmp_path):
    aliases = "[{name: db, version: 1.0.0, alias: one}, {name: db, version: 1.0.0, alias: two}]"
    files = {
        "Chart.yaml": f"apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: {aliases}",
        "charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n",
        "charts/db/templates/a.yaml": manifest(
            "Secret", "{{ .Chart.Name }}", pw="{{ .Values.pw | default (randAlpha 9) }}"
        ),
    }
    for name, command in zip(("one", "two"), made(tmp_path, files, fix=True)["fix"]["keep"], strict=True):
        assert f"kubectl get secret {name} -n ns -o 'jsonpath={{.data.pw}}'" in command
        assert command.endswith(f"# {name}.pw")


def test_a_credential_that_cannot_be_kept_is_named(tmp_path):
    fix = fix_for(tmp_path, "", "{{ with .Values.pw }}{{ sha256sum . }}{{ else }}{{ randAlpha 9 }}{{ end }}")
    assert fix["keep"] == ["# Secret/db /stringData/password cannot be carried over, and changes once"]


def test_one_value_is_no_fix_for_two_passwords(tmp_path):
    password = "{{ .Values.pw | default (randAlpha 9) }}"
    fix = fix_for(tmp_path, "", password, {"templates/b.yaml": manifest("Secret", "redis", password=password)})
    assert not fix["values"]
    assert "would get the same value in the key password" in fix["unproven"][0]["reason"]


def test_a_switch_that_stops_creating_a_secret_renames_it_in_its_own_namespace(tmp_path):
    secret = manifest("Secret", "{{ .Values.secret.name }}\n  namespace: other", password="{{ uuidv4 }}")
    files = {
        "values.yaml": "secret: {create: true, name: db}",
        "templates/a.yaml": unless("(not .Values.secret.create)", secret),
        "templates/b.yaml": deployment(container=FROM_DB.replace("db", "{{ .Values.secret.name }} ")).replace(
            "metadata:\n", "metadata:\n  namespace: other\n", 1
        ),
    }
    fix = made(tmp_path, files, fix=True)["fix"]
    assert fix["values"] == {"secret": {"create": False, "name": "my-rel-secret"}}
    assert fix["needs"] == ["a Secret my-rel-secret in the namespace other with the key password"]


def test_a_secret_key_ref_gets_its_name_and_its_key(tmp_path):
    reference = '{{ .Values.secretKeyRef | default (dict "name" "db" "key" "password") | toJson }}'
    files = {
        "values.yaml": "secretKeyRef: {}",
        "templates/a.yaml": unless(".Values.secretKeyRef", manifest("Secret", "db", password="{{ uuidv4 }}")),
        "templates/b.yaml": deployment(container=f"env: [{{name: PW, valueFrom: {{secretKeyRef: {reference} }} }}]"),
    }
    assert paths(made(tmp_path, files, fix=True)["fix"]) == ["secretKeyRef.key", "secretKeyRef.name"]


def test_each_entry_of_a_map_that_is_ranged_over(tmp_path):
    text = (
        manifest("Secret", "db")
        + "{{ range $k, $v := .Values.secrets }}\n  {{ $k }}: {{ $v | default (randAlpha 9) }}{{ end }}"
    )
    release = made(tmp_path, {"values.yaml": "secrets: {jwt: '', cookie: ''}", "templates/a.yaml": text}, fix=True)
    assert paths(release["fix"]) == ["secrets.cookie", "secrets.jwt"]


@pytest.mark.parametrize(
    "text",
    [
        deployment(container="args: [serve{{ if .Values.guard }}, --token={{ randAlpha 9 }}{{ end }}]"),
        manifest(
            "ConfigMap",
            "a",
            token="{{ if .Values.guard }}{{ randAlpha 9 }}{{ else }}{{ sha256sum .Release.Name }}{{ end }}",
        )
        + "---\n"
        + dedent(deployment(container="envFrom: [{configMapRef: {name: a} }]")),
    ],
    ids=["dropped", "derived"],
)
def test_a_credential_outside_a_secret_is_not_switched_away(text, tmp_path):
    assert made(tmp_path, {"values.yaml": "guard: true", "templates/a.yaml": text}, fix=True)["fix"]["values"] == {}


def test_each_source_of_a_projected_volume_keeps_its_own_keys(tmp_path):
    names = ("cache", "db")
    sources = ", ".join(
        f'{{secret: {{name: {{{{ .Values.{name}.existingSecret | default "{name}" }}}} }} }}' for name in names
    )
    files = {
        "values.yaml": "cache: {existingSecret: ''}\ndb: {existingSecret: ''}",
        "templates/app.yaml": deployment() + f"      volumes: [{{name: all, projected: {{sources: [{sources}] }} }}]",
    }
    for name in names:
        files[f"templates/{name}.yaml"] = unless(
            f".Values.{name}.existingSecret", manifest("Secret", name, **{name: "{{ uuidv4 }}"})
        )
    assert made(tmp_path, files, fix=True)["fix"]["secrets"] == [
        {"name": f"my-rel-{name}-secret", "keys": [name]} for name in names
    ]


def test_only_the_call_in_a_value_is_replaced_and_never_beside_the_users_own_text(tmp_path):
    url = "url: https://example.com/?v={{ randAlpha 9 }}"
    files = {"values.yaml": url, "templates/a.yaml": manifest("ConfigMap", "a", it="{{ tpl .Values.url . }}")}
    assert made(tmp_path, files, fix=True)["fix"]["values"]["url"].startswith("https://example.com/?v=REPLACE-ME")
    (tmp_path / "my.yaml").write_text(url)
    assert made(tmp_path, files, fix=True, values=[tmp_path / "my.yaml"])["fix"] is None
