"""An existing Secret is no fix if a text that also held the password is left without it."""

import pytest

from tests.fixes.support import complete, pod, searched, unless
from tests.harness.run import manifest

VALUES = '{existingSecret: "", password: ""}'
DRAWN = '{{ $pw := ternary (.Values.password | default (randAlphaNum 16)) "" (empty .Values.existingSecret) }}\n'
OWN_SECRET = unless(".Values.existingSecret", manifest("Secret", "db", password="{{ $pw }}"))
REFERENCE = '{name: {{ .Values.existingSecret | default "db" }}, key: password}'
GIVEN_THE_SECRET = f"env: [{{name: DB_PASSWORD, valueFrom: {{secretKeyRef: {REFERENCE} }} }}]"
VOLUME = "volumes: [{name: conf, secret: {secretName: conf} }]"
MOUNT = "volumeMounts: [{name: conf, mountPath: /etc/app}]"
ONE_READER = pod(VOLUME, f"{MOUNT}, {GIVEN_THE_SECRET}")
ANOTHER_POD = "---\n" + pod(container=GIVEN_THE_SECRET).replace("{name: app}", "{name: db}")
TWO_READERS = pod(VOLUME, MOUNT) + ANOTHER_POD
BESIDE_THE_READER = pod(f"{VOLUME}, initContainers: [{{name: exporter, image: app, {GIVEN_THE_SECRET} }}]", MOUNT)
A_LINE = '"save yes\\n{{ with $pw }}requirepass {{ . }}\\n{{ end }}"'


def url(otherwise):
    return f'"postgres://app:{{{{ $pw | default `{otherwise}` }}}}@db/app"'


CASES = {
    "a line goes": (A_LINE, TWO_READERS, "password"),
    "a line goes, and a variable comes": (A_LINE, ONE_READER, "existingSecret"),
    "a line goes, and another container gets the variable": (A_LINE, BESIDE_THE_READER, "password"),
    "emptied between tags": ('"<password>{{ $pw }}</password>"', ONE_READER, "password"),
    "emptied": (url(""), ONE_READER, "password"),
    "fixed": (url("changeme"), ONE_READER, "password"),
    "a whole key is fixed": ("{{ $pw | default `changeme` }}", ONE_READER, "password"),
    "in base64": ('"Basic {{ print `admin:` $pw | b64enc }}"', ONE_READER, "password"),
    "hashed": ('"hash: {{ sha256sum $pw }}"', ONE_READER, "password"),
    "expanded": (url("${DB_PASSWORD}"), ONE_READER, "existingSecret"),
    "read by the program": (url("os.environ/DB_PASSWORD"), ONE_READER, "existingSecret"),
    "expanded from another variable": (url("${OTHER}"), ONE_READER, "password"),
    "replaced by its name": (url("__DB_PASSWORD__"), ONE_READER, "existingSecret"),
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
    client = pod(VOLUME, MOUNT).replace("{name: app}", "{name: client}")
    template = (
        f"{{{{ $ca := .Values.tls.caBundle }}}}{own}{manifest('Secret', 'conf', it=trust)}---\n{server}---\n{client}"
    )
    report = searched(tmp_path, 'tls: {existingSecret: "", caBundle: ""}', template)
    assert sorted(complete(report)) == ["tls.caBundle", "tls.existingSecret"]


OTHER_COPIES = {
    "an argument": pod(container="args: [serve{{ with $pw }}, --requirepass, {{ . }}{{ end }}]"),
    "an annotation": "apiVersion: a.io/v1\nkind: Route\nmetadata: {name: a, annotations: {a: Bearer {{ $pw }} } }\n",
    "a URL in an annotation": "apiVersion: a.io/v1\nkind: Probe\nmetadata: {name: a, annotations: {a: "
    + url("")
    + "} }\n",
    "a key among variables": manifest("Secret", "conf", MODE="a")
    + "  {{ with $pw }}URL: postgres://app:{{ . }}@db{{ end }}\n---\n"
    + pod(container="envFrom: [{secretRef: {name: conf} }]"),
}


@pytest.mark.parametrize("copy", OTHER_COPIES.values(), ids=OTHER_COPIES)
def test_a_copy_outside_a_file_keeps_the_password(copy, tmp_path):
    assert list(complete(searched(tmp_path, VALUES, DRAWN + OWN_SECRET + copy + ANOTHER_POD))) == ["password"]


def test_a_custom_resource_may_take_the_password_from_a_variable(tmp_path):
    spec = f"{{ {GIVEN_THE_SECRET}, url: {url('${DB_PASSWORD}')} }}"
    resource = f"apiVersion: a.io/v1\nkind: Collector\nmetadata: {{name: a}}\nspec: {spec}\n"
    assert list(complete(searched(tmp_path, VALUES, DRAWN + OWN_SECRET + resource))) == ["existingSecret"]
