"""Charts on which a fix once did harm, or was missed."""

import shutil
import subprocess

import pytest
import yaml

from helmidem import check
from helmidem.reports.fix_words import values_to_paste
from tests.fixes.support import ADVICE, complete, report_on, searched
from tests.harness.run import helmidem, manifest


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("volume-loses-its-secret", {"caSecret": "my-rel-ca-secret", "tls.existingSecret": "my-rel-tls-secret"}),
        ("secret-name-in-resource", {"secrets.tls.cluster": "my-rel-secrets-tls-cluster-secret"}),
        ("two-switches", {"tls.generate.enabled": False, "tls.certManager.enabled": True}),
        ("skip-switch", {"stats.skipInstallStamp": True}),
    ],
)
def test_the_fix_is_the_right_one(name, wanted):
    fix = (report := report_on(ADVICE / name)).fix
    assert complete(report) == wanted
    assert {secret.name for secret in fix.secrets} == {value for value in wanted.values() if isinstance(value, str)}
    assert all(secret.keys == ("tls.crt", "tls.key") for secret in fix.secrets)


@pytest.mark.parametrize(
    ("name", "deployers"),
    [("fix-adds-a-fault", []), ("fix-leaves-placeholder-bundle", ["argocd"]), ("install-job-made-permanent", ["helm"])],
)
def test_no_fix_is_better_than_a_harmful_one(name, deployers):
    assert report_on(ADVICE / name, deployers=deployers).fix is None


def test_a_host_name_is_no_secret():
    report = report_on(ADVICE / "host-is-no-secret")
    assert complete(report)["host"].startswith("my-app-")
    assert not report.fix.secrets


def test_a_switch_gets_the_companion_that_the_chart_asks_for_and_leaves_its_secret_to_the_user():
    report = report_on(ADVICE / "switch-with-companion")
    assert list(complete(report)) == ["alpha.ownSecret", "alpha.ca"]
    assert report.fix.secrets == (("alpha-tls", ("tls.crt", "tls.key")),)
    assert "helm.sh/resource-policy=keep" in report.fix.keep[0]


def test_a_list_comes_whole_with_its_placeholder_marked():
    report = report_on(ADVICE / "value-in-a-list")
    assert report.fix.supply == ("users[0].password",)
    pasted = values_to_paste(report)
    assert yaml.safe_load(pasted) == report.fix.values
    assert report.fix.values["users"][0]["name"] == "reporting"
    assert pasted.endswith("  # replace with your own: 16 letters and digits\n")


def test_a_trimmed_certificate_is_carried_over_and_its_end_is_told():
    fix = report_on(ADVICE / "trimmed-pem").fix
    assert [command.rpartition("# ")[2] for command in fix.keep] == ["cert", "key"]
    assert any("tls.crt of Secret/app expires 365 days after" in caution for caution in fix.cautions)


def test_a_placeholder_says_its_format():
    assert report_on(ADVICE / "hexadecimal-value").fix.formats == {"key": "64 hexadecimal characters"}


MARKS = {
    "digits": ("randNumeric 9", "REPLACE-ME", "9 digits, in quotes"),
    "a small number": ("randInt 30000 32767", "30000", "a whole number"),
    "a large number": ("randInt 1 9999999", '"1"', "a whole number, in quotes"),
    "a Unix time": ("now | unixEpoch", '"1704067200"', "10 digits, in quotes"),
    "a UUID": ("uuidv4", "00000000-", "a UUID"),
    "made from a UUID": ("uuidv4 | b64enc | trunc 22", "00000000-", "22 letters and digits"),
    "several": ("include `two` .", "REPLACE-ME", "2 values with commas between them, each 10 letters and digits"),
}


@pytest.mark.parametrize(("drawn", "placeholder", "mark"), MARKS.values(), ids=MARKS)
def test_the_mark_says_what_to_write(drawn, placeholder, mark, tmp_path):
    two = "{{ define `two` }}{{ range $i := until 2 }}{{ if $i }},{{ end }}{{ randAlphaNum 10 }}{{ end }}{{ end }}"
    template = manifest("Secret", "a", it=f'"{{{{ .Values.id | default ({drawn}) }}}}"')
    pasted = values_to_paste(searched(tmp_path, "id: null", template, {"templates/_two.tpl": two}))
    assert f"id: {placeholder}" in pasted and pasted.endswith(f"# replace with your own: {mark}\n")


def test_two_values_that_were_one_text_must_stay_the_same(tmp_path):
    keys = {name: f"{{{{ .Values.{name}.token | default $token }}}}" for name in ("agent", "server")}
    other = "{{ .Values.other | default (randAlphaNum 32) }}"
    template = "{{ $token := randAlphaNum 32 }}\n" + manifest("Secret", "a", **keys, other=other)
    formats = searched(tmp_path, '{agent: {token: ""}, other: "", server: {token: ""} }', template).fix.formats
    assert [name for name, form in formats.items() if "the same as" in form] == ["server.token"]
    assert formats["server.token"] == "32 letters and digits; the same as agent.token"


def test_one_password_is_no_fix_for_two_users(tmp_path):
    passwords = '.Values.passwords | default (print (randAlpha 9) "," (randAlpha 9)) | splitList ","'
    keys = (
        f"{{{{- range $user, $password := {passwords} }}}}\n  user{{{{ $user }}}}: {{{{ $password }}}}\n{{{{- end }}}}"
    )
    template = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData:\n{keys}"
    assert searched(tmp_path, 'passwords: ""', template).fix is None


def test_two_releases_get_secrets_of_their_own_and_values_in_a_string_stay_one(tmp_path):
    repository = shutil.copytree(ADVICE / "two-releases-one-secret-name", tmp_path / "repository")
    subprocess.run(["git", "init", "-q", repository], check=True)
    reports = check(repository).releases
    assert [report.fix.secrets[0].name for report in reports] == ["my-one-auth-secret", "my-two-auth-secret"]
    inline = yaml.safe_load(values_to_paste(reports[0]))["spec"]["source"]["helm"]["values"]
    assert yaml.safe_load(inline) == reports[0].fix.values


def test_beside_an_ignored_finding_the_fix_is_complete_and_the_rule_is_for_that_finding_alone():
    printed = helmidem("check", ADVICE / "ignore-beside-a-fix", "--details").stdout
    values, _, rules = printed.partition("what is ignored here stays out of sync")
    assert "These values fix all that is not ignored" in values
    assert "kind: ConfigMap" in rules and "kind: Secret" not in rules
