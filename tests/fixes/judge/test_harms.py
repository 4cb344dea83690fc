"""The judge, on pairs of renders. Each word that starts with "drawn" stands for a random result."""

import pytest

from helmidem.fixes.judge.before import Before
from helmidem.fixes.judge.harms import harms_between
from helmidem.manifests.render import Render
from helmidem.model.harm import HarmKind
from helmidem.model.values_fix import Role, Setting
from tests.fixes.support import pod
from tests.harness.run import manifest

SECRET = manifest("Secret", "db", password="drawn") + "---\n"
NAME = Setting(("existingSecret",), "mine", Role.SECRET_NAME)
LITERAL = Setting(("password",), "REPLACE-ME", Role.PLACEHOLDER)
SWITCH = Setting(("create",), False)


def mounting(*secrets):
    volumes = ", ".join(f"{{name: v{index}, secret: {secret} }}" for index, secret in enumerate(secrets))
    return pod(f"volumes: [{volumes}]")


def variable(reference):
    return pod(container=f"env: [{{name: PW, valueFrom: {{secretKeyRef: {reference} }} }}]")


def other(kind, rest):
    return f"---\napiVersion: example.com/v1\nkind: {kind}\nmetadata:\n  name: db\n{rest}\n"


NAMING_THE_SECRET = [
    other("ServiceMonitor", "spec: {basicAuth: {password: {name: db, key: password} } }"),
    other("Ingress", "  annotations: {example.com/auth-secret: ns/db}"),
    other("Job", "script: P=$(kubectl get secret -n ns db -o json)"),
    other("Job", "args: [--tls-secret, db]"),
    other("Job", "env: [{name: ADMIN_SECRET, value: db}]"),
]
NAMING_SOMETHING_ELSE = [
    other("Job", "env: [{name: HOST, value: db}]"),
    other("Job", "args: [--password-file, /run/secrets/db/password]"),
    other("Job", "script: redis-cli -a $REDIS_SECRET -h db ping"),
    other("ServiceAccount", "secrets: [{name: db}]"),
]
DB, MINE = "{secretName: db}", "{secretName: mine}"
CASES = [
    (None, SECRET + mounting(DB), mounting(MINE), NAME),
    (None, SECRET, SECRET.replace("drawn", "REPLACE-ME"), LITERAL),
    (None, SECRET + mounting(DB), mounting(DB), SWITCH._replace(role=Role.HANDOVER)),
    (HarmKind.NOBODY_MAKES, SECRET + mounting(DB), mounting(DB), SWITCH),
    (HarmKind.NOBODY_MAKES, SECRET + mounting(DB, DB), mounting(MINE, DB), NAME),
    *((HarmKind.NOBODY_MAKES, SECRET + mounting(DB) + rest, mounting(MINE) + rest, NAME) for rest in NAMING_THE_SECRET),
    *((None, SECRET + mounting(DB) + rest, mounting(MINE) + rest, NAME) for rest in NAMING_SOMETHING_ELSE),
    (HarmKind.NO_SUCCESSOR, SECRET, "", SWITCH._replace(role=Role.HANDOVER)),
    (HarmKind.EMPTIES_REFERENCE, SECRET + mounting(DB, DB), mounting(MINE, "null"), NAME),
    (HarmKind.EMPTIES_REFERENCE, SECRET + mounting(DB, DB), mounting(MINE, "{defaultMode: 256}"), NAME),
    (HarmKind.EMPTIES_REFERENCE, SECRET + variable("{name: db, key: password}"), variable("{key: password}"), SWITCH),
    (HarmKind.NAMES_NO_KEY, SECRET + variable("{name: db, key: password}"), variable("{name: mine}"), NAME),
    (HarmKind.DROPS_OBJECT, SECRET + pod(), SECRET, SWITCH),
    (HarmKind.CHANGES_MORE, pod(), pod().replace("name: app}", "name: other}", 1), SWITCH),
    (HarmKind.ONLY_RENAMES, SECRET + mounting(DB), SECRET.replace("db", "mine") + mounting(MINE), NAME),
    (HarmKind.NAME_UNUSED, SECRET, "", NAME),
    (HarmKind.TAKEN_FOR_A_NAME, SECRET + mounting(DB), mounting("{secretName: REPLACE-ME}"), LITERAL),
    (HarmKind.TAKEN_FOR_THE_SECRET, SECRET, SECRET.replace("drawn", "mine"), NAME),
    (HarmKind.INVALID_NAME, SECRET, SECRET.replace("db", "db-REPLACE-ME"), LITERAL),
    (HarmKind.INVALID_NAME, pod().replace("a: b", "a: drawn"), pod().replace("a: b", "a: 'REPLACE-ME:x'"), LITERAL),
    (HarmKind.NOT_BASE64, SECRET, SECRET.replace("stringData", "data").replace("drawn", "REPLACE-ME"), LITERAL),
    (HarmKind.EMPTIES, SECRET, SECRET.replace("drawn", "''"), SWITCH),
    (HarmKind.FIXED_CREDENTIAL, SECRET, SECRET.replace("drawn", "admin"), SWITCH),
    (HarmKind.CHANGES_MORE, pod(container="args: [a]"), pod(container="args: [b]"), SWITCH),
]


def worst_harm(before, after, *settings):
    def redrawn(text):
        return Render(text.replace("drawn", "other"))

    marked = Before(Render(before), redrawn(before), Render(before.replace("2024", "2025")), Render(before))
    return next(iter(harms_between(marked, Render(after), settings, lambda: redrawn(after))), None)


@pytest.mark.parametrize(("kind", "before", "after", "setting"), CASES, ids=[str(case[0]) for case in CASES])
def test_the_worst_harm_is_named(kind, before, after, setting):
    harm = worst_harm(before, after, setting)
    assert (harm and harm.kind) is kind
