"""Changes for a chart's author: they apply, they stop what moves, and they change nothing else."""

import base64
import json
import shutil
import subprocess

import pytest

from tests.checks.render.support import deployment, examined, made, objects, template
from tests.fixes.templates.support import patch
from tests.harness.programs import CHARTS
from tests.harness.run import chart, helmidem, manifest

PASSWORD = {"templates/a.yaml": manifest("Secret", "db", password="{{ .Values.password | default (randAlpha 9) }}")}
PAIR = """{{- $ca := genCA "ca" 365 }}
{{- $pair := genSignedCert "app" nil (list "app") 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}-tls"}
data:
  tls.crt: {{ $pair.Cert | b64enc }}
  tls.key: {{ $pair.Key | b64enc }}
"""
MOUNT = 'envFrom:\n            - secretRef:\n                name: "{{ .Release.Name }}-tls"'


def apply_each(release, folder):
    for diff in sorted({finding["patch"] for finding in release["findings"]}):
        subprocess.run(["git", "apply"], input=diff.encode(), cwd=folder, check=True)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("keys-env-order", []),
        ("revision-job-name", []),
        ("date-label-daily", []),
        ("salts-in-json-config", ["salt=a", "sealKey=b"]),
    ],
)
def test_the_patches_of_check_apply_and_stop_the_findings(name, settings, tmp_path):
    copy = shutil.copytree(CHARTS / name, tmp_path / name)
    apply_each(examined(copy), copy)
    assert examined(copy, set=settings)["status"] == "stable"


def test_a_patch_can_be_copied_from_the_text_report(tmp_path):
    copy = shutil.copytree(CHARTS / "keys-env-order", tmp_path / "app")
    subprocess.run(["git", "apply"], input=helmidem("check", copy, "--details").stdout, text=True, cwd=copy, check=True)
    assert examined(copy)["status"] == "stable"


@pytest.mark.parametrize("saved", [lambda text: b"\xef\xbb\xbf" + text, lambda text: text.replace(b"\n", b"\r\n")], ids=["bom", "crlf"])  # fmt: skip
def test_a_patch_keeps_the_way_that_a_file_was_saved(saved, tmp_path):
    text = b"{{- $p := randAlpha 8 }}\n" + manifest("Secret", "s", password="{{ $p }}").encode()
    path = chart(tmp_path / "app", {"templates/a.yaml": saved(text), "values.yaml": saved(b"a: 1\n")})
    apply_each(examined(path), path)
    for name in ("templates/a.yaml", "values.yaml"):
        content = (path / name).read_bytes()
        assert content == saved(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    assert examined(path, set=["password=mine"])["status"] == "stable"


@pytest.mark.parametrize(
    "values", ["pwd: planted-text\n", "a: 1\npwd: planted-text\nb: 2\n", "a: 1\npwd: planted-text\n"]
)
def test_a_patch_in_a_report_shows_no_value_and_still_applies(values, tmp_path):
    path = chart(
        tmp_path / "app", {"templates/a.yaml": manifest("Secret", "db", token="{{ uuidv4 }}"), "values.yaml": values}
    )
    release = examined(path)
    assert "planted-text" not in json.dumps(release)
    if release["findings"][0]["patch"] or values.count("\n") > 1:
        apply_each(release, path)
        assert (path / "values.yaml").read_text().startswith(values)


def test_a_new_value_is_declared_in_values_and_in_the_schema(tmp_path):
    schema = {"properties": {"image": {"properties": {}}}, "additionalProperties": False}
    files = {
        "templates/a.yaml": manifest("Secret", "db", token="{{ uuidv4 }}"),
        "values.schema.json": json.dumps(schema),
    }
    path = chart(tmp_path / "app", files | {"values.yaml": "{}\n"})
    assert list(patch(path).fix.values) == ["token"]
    assert (path / "values.yaml").read_text().startswith("# Generated if empty")
    assert json.loads((path / "values.schema.json").read_text())["properties"].keys() == {"token", "image"}
    assert examined(path, set=["token=mine"])["status"] == "stable"


@pytest.mark.parametrize(
    "name", ["checksum-reincludes-secret", "helper-included-twice", "htpasswd-salt", "upgrade-demands-password", "subchart-password"]
)  # fmt: skip
def test_a_chart_becomes_stable_under_helm_and_keeps_its_values_for_the_rest(name, tmp_path):
    path = shutil.copytree(CHARTS / name, tmp_path / name)
    result = patch(path)
    assert examined(path, deployers=["helm"], fix=False)["status"] == "stable"
    assert (result.verdicts["helm"], result.verdicts["argocd"], result.fix.leaves) == ("stable", "out-of-sync", ())
    assert patch(path).files == ()


def test_the_user_can_bring_the_secret_and_a_stamp_still_loads_it(tmp_path):
    stamped = deployment(annotations="{restart: {{ randAlpha 6 | quote }} }", container=MOUNT)
    path = chart(tmp_path / "app", {"templates/tls.yaml": PAIR, "templates/app.yaml": stamped})
    result = patch(path)
    assert (result.verdicts["helm"], list(result.fix.values)) == ("stable", ["existingSecret"])
    first, second = (objects(template(path))["Deployment", "app"] for _ in range(2))
    assert first != second  # with no lookup the certificate is new, so the pods must restart
    brought = objects(template(path, "--set", "existingSecret=mine"))
    assert list(brought) == [("Deployment", "app")] and "'name': 'mine'" in str(brought)


def test_a_key_that_only_a_checksum_shows_is_no_stamp(tmp_path):
    kept = '{{ with (lookup "v1" "Secret" "ns" "db").data }}{{ .key }}{{ else }}{{ include "key" . | b64enc }}{{ end }}'
    files = {
        "templates/_h.tpl": '{{ define "key" }}{{ genPrivateKey "ed25519" }}{{ end }}',
        "templates/a.yaml": manifest("Secret", "db", key=kept).replace("stringData", "data"),
        "templates/b.yaml": deployment(annotations='{sum: {{ include "app/templates/a.yaml" . | sha256sum }} }'),
    }
    path = chart(tmp_path / "app", files)
    release = examined(path, deployers=["helm"])
    apply_each(release, path)
    assert examined(path, deployers=["helm"])["status"] == "stable"
    assert b"PRIVATE KEY" in base64.b64decode(objects(template(path))["Secret", "db"]["data"]["key"])


def test_a_guard_that_quotes_only_a_new_password(tmp_path):
    kept = '{{ with (lookup "v1" "Secret" "ns" "db").data }}{{ .key }}{{ else }}{{ randAlpha 9 | b64enc | quote }}{{ end }}'
    files = {
        "templates/a.yaml": manifest("Secret", "db", key=kept).replace("stringData", "data"),
        "templates/b.yaml": deployment(annotations='{sum: {{ include "app/templates/a.yaml" . | sha256sum }} }'),
    }
    assert patch(chart(tmp_path / "app", files)).verdicts["helm"] == "stable"


def test_no_existing_secret_where_another_spelling_of_its_name_would_dangle(tmp_path):
    other = deployment("worker", container='envFrom: [{secretRef: {name: {{ printf "%s-tls" .Release.Name }} }}]')
    files = {"templates/tls.yaml": PAIR, "templates/app.yaml": deployment(container=MOUNT)}
    path = chart(
        tmp_path / "app", files | {"templates/worker.yaml": f"{{{{ if .Values.worker }}}}\n{other}{{{{ end }}}}"}
    )
    result = patch(path)
    assert (result.verdicts["helm"], result.fix) == ("stable", None)


@pytest.mark.parametrize("length", ["9", "(int (.Values.length | default 9))"])
def test_two_passwords_from_one_helper_stay_different(length, tmp_path):
    secret = manifest("Secret", "db", root='{{ include "pw" . }}', user='{{ include "pw" . }}')
    path = chart(
        tmp_path / "app",
        {
            "templates/a.yaml": secret,
            "templates/_h.tpl": f'{{{{ define "pw" }}}}{{{{ randAlpha {length} }}}}{{{{ end }}}}',
        },
    )
    assert patch(path).verdicts["helm"] == ("stable" if length == "9" else "every-upgrade")
    assert len(set(objects(template(path))["Secret", "db"]["stringData"].values())) == 2


def test_a_refusal_stays_where_nothing_else_keeps_the_password(tmp_path):
    refusing = '{{ if .Release.IsUpgrade }}{{ fail "pass the password" }}{{ end }}'
    secret = manifest("Secret", "db") + '{{ range list "a" "b" }}\n  {{ . }}: {{ randAlpha 9 }}{{ end }}'
    result = patch(chart(tmp_path / "app", {"templates/a.yaml": secret, "templates/NOTES.txt": refusing}))
    assert (result.files, result.verdicts["helm"]) == ((), "fails")


@pytest.mark.parametrize(
    "text",
    [
        manifest("Secret", "db") + '{{ range list "admin" "reader" }}\n  {{ . }}: {{ randAlpha 9 }}{{ end }}',
        "{{ range until 2 }}\n---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j-{{ uuidv4 }} }}{{ end }}",
        deployment(annotations='{expires: {{ now | dateModify "24h" | date "2006-01-02" | quote }} }'),
    ],
    ids=["passwords-would-be-equal", "names-would-be-equal", "an-expiry-is-no-checksum"],
)
def test_no_patch_where_it_would_change_the_meaning(text, tmp_path):
    (finding,) = made(tmp_path, {"templates/a.yaml": text}, fix=True)["findings"]
    assert finding["advice"] and finding["patch"] is None


def test_a_token_in_an_annotation_becomes_a_value_and_no_checksum(tmp_path):
    files = {"templates/a.yaml": deployment(annotations="{auth-token: {{ randAlpha 9 }} }")}
    (finding,) = made(tmp_path, files, fix=True)["findings"]
    assert ".Values.authToken" in finding["patch"] and "(randAlpha 9)" in finding["patch"]
    assert "toJson .Values" not in finding["patch"]


def test_an_installed_release_keeps_its_password_and_can_still_change_it(cluster, namespace, helm, tmp_path):
    hashed = manifest("Secret", "login", line='{{ htpasswd "me" (.Values.login | default "a") | quote }}')
    path = chart(tmp_path / "app", PASSWORD | {"templates/b.yaml": hashed})

    def deploy(*flags):
        cluster.run(helm, "upgrade", "--install", "rel", path, "-n", namespace, *flags)
        secrets = json.loads(cluster.kubectl("get", "secret", "db", "login", "-n", namespace, "-o", "json").stdout)
        return [base64.b64decode(text) for secret in secrets["items"] for text in secret["data"].values()]

    password, _ = deploy()
    patch(path)
    after_the_patch = deploy()
    assert after_the_patch[0] == password and deploy() == after_the_patch
    changed = deploy("--set", "password=mine,login=b")
    assert changed[0] == b"mine" and changed[1] != after_the_patch[1]


KEPT = (
    '{{- with (lookup "v1" "Secret" "ns" "db").data }}\n  user: {{ .user }}\n  password: {{ .password }}\n{{- else }}\n'
)
DRAWN_PAIR = "  user: {{ randAlpha 9 | b64enc | quote }}\n  password: {{ randAlpha 9 | b64enc | quote }}\n{{- end }}\n"
HELPERS = {
    "both halves of a pair": ("", KEPT + DRAWN_PAIR, ["password", "user"]),
    "a helper that takes a scalar": (
        '{{ define "pw" }}{{ if . }}{{ b64enc . }}{{ else }}{{ randAlpha 9 | b64enc }}{{ end }}{{ end }}',
        '  user: {{ template "pw" .Values.a }}\n  password: {{ include "pw" .Values.b }}\n',
        ["a", "b"],
    ),
    "a helper that builds it in a loop": (
        '{{ define "hex" }}{{ range until . }}{{ randInt 0 16 | printf "%x" }}{{ end }}{{ end }}',
        '  user: {{ include "hex" 32 | b64enc }}\n  password: {{ include "hex" 32 | b64enc }}\n',
        ["password", "user"],
    ),
}


@pytest.mark.parametrize(("helpers", "data", "settings"), HELPERS.values(), ids=HELPERS)
def test_each_text_is_kept_under_helm_and_has_a_value_for_the_rest(helpers, data, settings, tmp_path):
    secret = f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n{data}"
    path = chart(tmp_path / "app", {"templates/a.yaml": secret, "templates/_h.tpl": helpers})
    result = patch(path)
    assert (result.verdicts["helm"], sorted(result.fix.values), result.fix.leaves) == ("stable", settings, ())
    assert len(set(objects(template(path))["Secret", "db"]["data"].values())) == 2


def test_a_patch_is_written_as_the_chart_is(tmp_path):
    values = (
        "auth:\n  # -- Who logs in.\n  user_name: me\n\n# -- Not for logging in.\ntls:\n  existing_secret_name: ''\n"
    )
    auth = {"properties": {"user_name": {"type": "string"}}, "additionalProperties": False}
    schema = {"properties": {"auth": {"$ref": "#/definitions/auth"}}, "definitions": {"auth": auth}}
    reader = "envFrom: [{secretRef: {name: db}}]"
    files = {
        "values.yaml": values,
        "values.schema.json": json.dumps(schema, indent=4),
        "templates/_names.tpl": '{{- define "shop.name" }}shop{{ end }}\n',
        "templates/a.yaml": manifest("Secret", "db", user="{{ .Values.auth.user_name }}", password="{{ uuidv4 }}"),
        "templates/b.yaml": deployment(container=reader) + "---\n" + deployment("worker", container=reader),
    }
    path = chart(tmp_path / "app", files)
    assert {edit.file for edit in patch(path).files} == files.keys()
    comment = "Name of an existing Secret with user and password. If empty, the chart generates one."
    entry = f'me\n  # -- {comment}\n  existing_secret_name: ""\n'
    assert (path / "values.yaml").read_text() == values.replace("me\n", entry)
    auth["properties"]["existing_secret_name"] = {"type": "string", "description": comment}
    assert (path / "values.schema.json").read_text() == json.dumps(schema, indent=4)
    assert (path / "templates/b.yaml").read_text().count('{{ include "shop.auth_secret_name" . }}') == 2
    assert '{{ get $installed "password" | b64dec | default uuidv4 }}' in (path / "templates/a.yaml").read_text()


def test_no_existing_secret_for_a_certificate_whose_ca_stays_in_a_webhook(tmp_path):
    service = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1.a}\n"
    tls = f"{PAIR}---\n{service}spec:\n  caBundle: {{{{ $ca.Cert | b64enc }}}}\n"
    result = patch(
        chart(tmp_path / "app", {"templates/tls.yaml": tls, "templates/a.yaml": deployment(container=MOUNT)})
    )
    assert (result.verdicts["helm"], [edit.file for edit in result.files]) == ("stable", ["templates/tls.yaml"])
