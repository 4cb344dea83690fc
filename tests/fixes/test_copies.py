"""An existing Secret is no fix if a text that also held the password is left without it."""

import pytest

from tests.fixes.support import complete, pod, searched, unless
from tests.support.run import manifest

VALUES = '{existingSecret: "", password: ""}'
DRAWN = '{{ $pw := ternary (.Values.password | default (randAlphaNum 16)) "" (empty .Values.existingSecret) }}\n'
OWN_SECRET = unless(".Values.existingSecret", manifest("Secret", "db", password="{{ $pw }}"))
REFERENCE = '{name: {{ .Values.existingSecret | default "db" }}, key: password}'
GIVEN_THE_SECRET = f"env: [{{name: DB_PASSWORD, valueFrom: {{secretKeyRef: {REFERENCE} }} }}]"
READS_THE_TEXT = "volumes: [{name: conf, secret: {secretName: conf} }]"
ONE_READER = pod(READS_THE_TEXT, GIVEN_THE_SECRET)
TWO_READERS = pod(READS_THE_TEXT) + "---\n" + pod(container=GIVEN_THE_SECRET).replace("{name: app}", "{name: db}")
A_LINE = '"save yes\\n{{ with $pw }}requirepass {{ . }}\\n{{ end }}"'


def url(otherwise):
    return f'"postgres://app:{{{{ $pw | default `{otherwise}` }}}}@db/app"'


CASES = {
    "a line goes": (A_LINE, TWO_READERS, "password"),
    "a line goes, and a variable comes": (A_LINE, ONE_READER, "existingSecret"),
    "emptied": (url(""), ONE_READER, "password"),
    "fixed": (url("changeme"), ONE_READER, "password"),
    "a whole key is fixed": ("{{ $pw | default `changeme` }}", ONE_READER, "password"),
    "in base64": ('"Basic {{ print `admin:` $pw | b64enc }}"', ONE_READER, "password"),
    "hashed": ('"hash: {{ sha256sum $pw }}"', ONE_READER, "password"),
    "expanded": (url("${DB_PASSWORD}"), ONE_READER, "existingSecret"),
    "replaced by its name": (url("DB_PASSWORD"), ONE_READER, "existingSecret"),
    "expanded by a pod without the Secret": (url("${DB_PASSWORD}"), TWO_READERS, "password"),
}


@pytest.mark.parametrize(("text", "readers", "fix"), CASES.values(), ids=CASES)
def test_the_reader_of_a_copy_keeps_the_password(text, readers, fix, tmp_path):
    template = DRAWN + OWN_SECRET + manifest("Secret", "conf", it=text) + "---\n" + readers
    assert list(complete(searched(tmp_path, VALUES, template))) == [fix]


def test_a_client_keeps_the_ca_that_it_verifies_with(tmp_path):
    made = "{{ $made := genSelfSignedCert `app` nil nil 365 }}{{ $ca = $made.Cert }}\n"
    own = unless(".Values.tls.existingSecret", made + manifest("Secret", "tls", key="{{ quote $made.Key }}"))
    trust = "|\n    {{ if $ca }}ca: {{ quote $ca }}{{ else }}skipVerify: true{{ end }}"
    server = pod('volumes: [{name: tls, secret: {secretName: {{ .Values.tls.existingSecret | default "tls" }} } }]')
    client = pod(READS_THE_TEXT).replace("{name: app}", "{name: client}")
    template = (
        f"{{{{ $ca := .Values.tls.caBundle }}}}{own}{manifest('Secret', 'conf', it=trust)}---\n{server}---\n{client}"
    )
    report = searched(tmp_path, 'tls: {existingSecret: "", caBundle: ""}', template)
    assert sorted(complete(report)) == ["tls.caBundle", "tls.existingSecret"]


def test_a_server_keeps_the_argument_that_sets_its_password(tmp_path):
    server = pod(container="args: [serve{{ with $pw }}, --requirepass, {{ . }}{{ end }}]")
    client = pod(container=GIVEN_THE_SECRET).replace("{name: app}", "{name: client}")
    assert list(complete(searched(tmp_path, VALUES, f"{DRAWN}{OWN_SECRET}{server}---\n{client}"))) == ["password"]
