"""What a container or an object sees before and after a change, and what the judge says of the difference."""

import pytest

from helmidem.model.values_fix import Role, Setting
from tests.fixes.judge.test_harms import LITERAL, NAME, SECRET, SWITCH, other, worst_harm
from tests.fixes.support import pod
from tests.harness.run import manifest

PEM = '"-----BEGIN CERTIFICATE-----\\ndrawn\\n-----END CERTIFICATE-----"'
TLS = manifest("Secret", "tls", **{"tls.crt": PEM, "tls.key": "drawnKey"}) + "---\n"
TWO = manifest("Secret", "db", admin="drawnA", reader="drawnB") + "---\n"
ISSUED = other("Certificate", "spec: {secretName: tls}")
ROLE = other("Role", "rules: [{resources: [secrets], resourceNames: [db], verbs: [get]}]").replace(
    "example.com", "rbac.authorization.k8s.io"
)
SECOND_NAME = Setting(("clientSecret",), "yours", Role.SECRET_NAME)


def key(variable, secret, name="password", more=""):
    return f"{{name: {variable}, valueFrom: {{secretKeyRef: {{name: {secret}, key: {name}, {more} }} }} }}"


def env(*variables, more=""):
    return pod(container=f"env: [{', '.join(variables)}], {more}")


def text(variable, value):
    return f"{{name: {variable}, value: '{value}'}}"


def files(secret, items="", mount="mountPath: /run", more=""):
    volume = f"volumes: [{{name: v, secret: {{secretName: {secret}, items: [{items}] }} }}]"
    return pod(volume, f"volumeMounts: [{{name: v, {mount} }}], {more}")


def client(deployment):
    return "---\n" + deployment.replace("{name: app}", "{name: client}")


def annotated(annotations, container=""):
    return pod(container=container).replace("metadata: {labels:", f"metadata: {{annotations: {annotations}, labels:")


def webhook(annotations, config):
    return other("Webhooks", f"  annotations: {annotations}\nwebhooks: [{{name: a, clientConfig: {config} }}]")


def ingress(secret):
    return other("Ingress", f"spec: {{tls: [{{hosts: [a], secretName: {secret} }}] }}")


URL = text("DATABASE_URL", "pg://app:drawn@host")
EXPANDED = text("DATABASE_URL", "pg://app:$(PW)@host")
PW_FILE = "env: [{name: PW_FILE, value: /run/password}]"
SERVER_PEM = manifest("Secret", "tls", **{"server.pem": PEM}) + "---\n"
READS_ITS_STAMP = "env: [{name: T, valueFrom: {fieldRef: {fieldPath: \"metadata.annotations['a']\"} } }]"
HARMLESS = {
    "a variable is expanded": (env(URL), env(key("PW", "mine"), EXPANDED), NAME),
    "a variable becomes a file": (SECRET + env(key("PW", "db")), files("mine", more=PW_FILE), NAME),
    "a key has another name": (SECRET + files("db"), files("mine", "{key: pw, path: password}"), NAME),
    "one file of a Secret": (
        SECRET + files("db", mount="mountPath: /pw, subPath: password"),
        files("mine", mount="mountPath: /pw, subPath: password"),
        NAME,
    ),
    "all keys as variables": (
        SECRET + pod(container="envFrom: [{prefix: DB_, secretRef: {name: db} }]"),
        pod(container="envFrom: [{prefix: DB_, secretRef: {name: mine} }]"),
        NAME,
    ),
    "cert-manager makes the files": (TLS + files("tls"), files("tls") + ISSUED, SWITCH),
    "cert-manager's file has another name, which the program is told": (
        SERVER_PEM + files("tls", more="args: [--cert=/run/server.pem]"),
        files("tls", more="args: [--cert=/run/tls.crt]") + ISSUED,
        SWITCH,
    ),
    "cert-manager injects the CA": (
        webhook("{}", "{url: a, caBundle: drawn000}"),
        webhook("{cert-manager.io/inject-ca-from: ns/db}", "{url: a}"),
        SWITCH,
    ),
    "an Ingress asks cert-manager": (
        TLS + ingress("tls"),
        ingress("tls").replace("spec:", "  annotations: {cert-manager.io/issuer: a}\nspec:"),
        SWITCH,
    ),
    "a key that only came along is still asked for by name": (
        SECRET + env(key("PW", "db"), more="envFrom: [{secretRef: {name: db} }]"),
        env(key("PW", "mine")),
        NAME,
    ),
    "an Ingress takes the user's Secret": (TLS + ingress("tls"), ingress("mine"), NAME),
    "an argument names the user's Secret": (
        SECRET + pod(container="args: [--from=ns/db]"),
        pod(container="args: [--from=ns/mine]"),
        NAME,
    ),
    "a stamp goes": (annotated("{a: drawn}"), pod(), SWITCH),
    "a time goes": (env(text("AT", "2024")), pod(), SWITCH),
    "a stamp becomes a checksum": (annotated("{a: drawn}"), annotated("{sum: abc}"), SWITCH),
}
HARMFUL = {
    "would lose the generated value in the variable DATABASE_URL": [
        (env(URL), env(key("PW", "mine")), NAME),
        (SECRET + env(URL), env(EXPANDED, key("PW", "mine")), NAME),
        (SECRET + env(key("PW", "db"), URL), env(key("PW", "mine")), NAME),
        (SECRET + env(key("PW", "db"), URL), env(key("PW", "mine"), text("DATABASE_URL", "pg://app@host")), NAME),
    ],
    "would have a value that anyone can know in the variable T": [
        (env(text("T", "drawn")), env(text("T", "changeme")), SWITCH),
        (annotated("{a: drawn}", READS_ITS_STAMP), annotated("{a: b}", READS_ITS_STAMP), SWITCH),
    ],
    "would get the same value in the variable A as in the variable R": [
        (TWO + env(key("A", "db", "admin"), key("R", "db", "reader")), env(key("A", "mine"), key("R", "mine")), NAME),
        (
            env(text("A", "drawnA"), text("R", "drawnB")),
            env(text("A", "REPLACE-ME"), text("R", "REPLACE-ME")),
            LITERAL,
        ),
    ],
    "would no longer get the same value in the variable": [
        (SECRET + env(key("PW", "db")) + client(env(URL)), env(key("PW", "mine")) + client(env(URL)), NAME),
        (
            SECRET + env(key("PW", "db")) + client(env(key("PW", "db"))),
            env(key("PW", "mine")) + client(env(key("PW", "yours"))),
            NAME,
            SECOND_NAME,
        ),
    ],
    "would show in the clear": [
        (SECRET + env(key("PW", "db")), env(text("PW", "REPLACE-ME")), LITERAL),
        (SECRET + pod(), SECRET.replace("drawn", "REPLACE-ME") + annotated("{a: UkVQTEFDRS1NRQ==}"), LITERAL),
    ],
    "would lose the generated value in the file /run/server.pem": [
        (SERVER_PEM + files("tls"), files("tls") + ISSUED, SWITCH),
    ],
    "would get the same value in the variable PW as in the variable USER": [
        (
            manifest("Secret", "db", user="admin", password="drawn")
            + "---\n"
            + env(key("PW", "db"), key("USER", "db", "user")),
            env(key("PW", "mine", "user"), key("USER", "mine", "user")),
            NAME,
        ),
    ],
    "would get the same value in the key password as Secret/cache": [
        (
            SECRET
            + manifest("Secret", "cache", password="drawnB")
            + "---\n"
            + pod(container="args: [--a=db, --b=cache]"),
            pod(container="args: [--a=mine, --b=mine]"),
            NAME,
        ),
    ],
    "would go on allowing the Secret db": [(SECRET + files("db") + ROLE, files("mine") + ROLE, NAME)],
    "would also change in the file /run/password": [
        (SECRET + files("db"), files("mine", "{key: password, path: password, mode: 256}"), NAME),
    ],
    "would lose the generated value in the field spec.template.metadata.annotations.snippet": [
        (annotated("{snippet: 'deny unless token is drawn'}"), pod(), SWITCH),
    ],
    "would also change in the variable SETTINGS": [
        (env(text("SETTINGS", "at 2024 tls on, audit on, port http")), env(text("SETTINGS", "at 1970")), SWITCH),
    ],
    "would lose the generated value in the file v/password": [
        (SECRET + pod("volumes: [{name: v, secret: {secretName: db} }]"), pod(), SWITCH),
    ],
    "would lose the CA in": [(webhook("{}", "{url: a, caBundle: drawn000}"), webhook("{}", "{url: a}"), SWITCH)],
    "would need Secret/tls": [(TLS + files("tls") + ingress("tls"), files("mine") + ingress("tls"), NAME)],
    "would need Secret/db": [
        (
            SECRET + env(key("PW", "db"), more="args: [--from=ns/db]").replace("app", "web"),
            env(key("PW", "mine"), more="args: [--from=ns/db]").replace("app", "web"),
            NAME,
        ),
    ],
    "would lose the variable TLS": [(SECRET + env(key("PW", "db"), text("TLS", "on")), env(key("PW", "mine")), NAME)],
    "would also change in the variable TLS": [
        (SECRET + env(key("PW", "db"), text("TLS", "on")), env(key("PW", "mine"), text("TLS", "off")), NAME),
        (annotated("{a: drawn}"), env(text("TLS", "off")), SWITCH),
    ],
}


@pytest.mark.parametrize("case", HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_change_is_accepted(case):
    assert worst_harm(*case) is None


@pytest.mark.parametrize(("said", "case"), [(said, case) for said, cases in HARMFUL.items() for case in cases])
def test_a_refusal_says_what_would_differ_and_holds_no_secret(said, case):
    reason = worst_harm(*case).reason
    assert said in reason
    assert "drawn" not in reason and "REPLACE-ME" not in reason


def test_a_line_with_many_random_words_is_judged_at_once():
    salts = ",".join(f"drawn{number}" for number in range(40))
    assert worst_harm(env(text("SALTS", f"{salts};a")), env(text("SALTS", "x," * 80)), SWITCH)
