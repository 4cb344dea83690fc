"""Fixes that take many values, or a value of another type, and what is said where none is safe."""

import pytest

from tests.checks.render.support import deployment
from tests.fixes.support import complete, pod, searched, unless
from tests.harness.run import helmidem, manifest

PAIR = manifest("Secret", "db", main="{{ randAlpha 9 }}", report="{{ randAlpha 9 }}")


def reading(key, name, given_key):
    """A variable that reads the chart's own key or, with `own.enabled`, the user's."""
    users = f"name: {{{{ {name} }}}} , key: {{{{ {given_key} }}}}"
    source = f"{{{{ if .Values.own.enabled }}}}{users}{{{{ else }}}}name: db, key: {key}{{{{ end }}}}"
    return f"{{name: {key.upper()}, valueFrom: {{secretKeyRef: {{ {source} }} }} }}"


@pytest.mark.parametrize("written", [".Values.own.{0}", 'required "own.{0} is needed" .Values.own.{0}'])
def test_a_switch_with_two_names_and_two_keys_whatever_they_are_called(written, tmp_path):
    variables = [reading(key, *map(written.format, names)) for key, names in {"main": "ab", "report": "cd"}.items()]
    text = unless(".Values.own.enabled", PAIR) + pod(container=f"env: [{', '.join(variables)}]")
    report = searched(tmp_path, "own: {enabled: false, a: '', b: '', c: '', d: ''}", text)
    names = {"own.a": "my-rel-own-a-secret", "own.c": "my-rel-own-c-secret"}
    assert complete(report) == {"own.enabled": True, "own.b": "main", "own.d": "report", **names}
    assert report.fix.secrets == ((names["own.a"], ("main",)), (names["own.c"], ("report",)))


def test_a_secret_for_each_service(tmp_path):
    services = ("auth", "broker", "front", "store", "web")
    files = {}
    for name in services:
        source = f'envFrom: [{{secretRef: {{name: {{{{ .Values.{name}.login | default "{name}" }}}} }} }}]'
        made = unless("(not .Values.generate)", manifest("Secret", name, token="{{ $token }}"))
        files[f"templates/{name}.yaml"] = "{{ $token := uuidv4 }}\n" + made + deployment(name, container=source)
    settings = "generate: true\n" + "".join(f"{name}: {{login: ''}}\n" for name in services)
    report = searched(tmp_path, settings, "", files)
    assert complete(report) == {"generate": False} | {
        f"{name}.login": f"my-rel-{name}-login-secret" for name in services
    }


@pytest.mark.parametrize(
    ("name", "wanted", "secret"),
    [
        (
            '{{ .Values.secret.nameOverride | default "db" }} ',
            ["secret.enabled", "secret.nameOverride"],
            "my-rel-secret",
        ),
        ("db", ["secret.enabled"], "db"),
    ],
    ids=["with-a-name", "under-the-charts-name"],
)
def test_the_users_own_secret_comes_before_a_literal(name, wanted, secret, tmp_path):
    made = manifest("Secret", name, cookie="{{ .Values.cookie | default (randAlpha 9) }}")
    text = unless("(not .Values.secret.enabled)", made) + pod(container=f"envFrom: [{{secretRef: {{name: {name} }} }}]")
    report = searched(tmp_path, "cookie: ''\nsecret: {enabled: true, nameOverride: ''}", text, details=True)
    assert (list(complete(report)), report.fix.secrets) == (wanted, ((secret, ("cookie",)),))
    assert [list(other.values) for other in report.fix.alternatives] == [["cookie"]]


@pytest.mark.parametrize("test", ['eq (toJson .Values.it) "true"', 'kindIs "bool" .Values.it'])
def test_true_asks_for_a_generated_text_and_a_text_is_the_value(test, tmp_path):
    token = f"{{{{ if {test} }}}}{{{{ randAlpha 9 }}}}{{{{ else }}}}{{{{ .Values.it }}}}{{{{ end }}}}"
    text = unless("(not .Values.it)", manifest("Secret", "db", token=token))
    assert complete(searched(tmp_path, "it: true", text))["it"].startswith("REPLACE-ME")
    (finding,) = searched(tmp_path / "unset", "", text, explore=True, fix=False).findings
    assert finding.reached_with.values == {"it": True}


def test_a_value_is_not_ruled_out_by_its_name(tmp_path):
    text = manifest("Secret", "db", key="{{ .Values.secretAccessKey | default (randAlpha 9) }}")
    assert list(complete(searched(tmp_path, "secretAccessKey: ''", text))) == ["secretAccessKey"]


def test_the_nearest_miss_is_told_and_never_written(tmp_path):
    text = manifest("Secret", "db", password="{{ if .Values.randomize }}{{ uuidv4 }}{{ else }}hunter2{{ end }}")
    report = searched(tmp_path, "randomize: true", text)
    (miss,) = report.unproven
    assert (report.fix, miss.values) == (None, {"randomize": False})
    assert "Secret/db" in miss.reason and "hunter2" not in miss.reason
    printed = helmidem("check", tmp_path / "app", "--write-values", tmp_path / "fix.yaml").stdout
    assert "randomize=false" in printed and not (tmp_path / "fix.yaml").exists()


def test_an_upgrades_question_is_left_to_the_user(tmp_path):
    asks = '{{ if and .Release.IsUpgrade (not .Values.backedUp) }}{{ fail "set backedUp after a backup" }}{{ end }}\n'
    report = searched(tmp_path, "", asks + pod())
    assert (report.fix, [miss.values for miss in report.unproven]) == (None, [{"backedUp": True}])


def test_a_search_that_finds_nothing_says_so(tmp_path):
    report = searched(tmp_path, "", manifest("Secret", "db", password="{{ uuidv4 }}"))
    assert (report.fix, report.unproven) == (None, ())
    assert "the search found no values that fix it" in report.notes


def test_what_a_workload_loses_with_a_switch_comes_back_with_the_secrets_name(tmp_path):
    has_tls = "{{ if or .Values.generateTLS .Values.mine }}"
    volume = f'{has_tls}volumes: [{{name: tls, secret: {{secretName: {{{{ .Values.mine | default "db" }}}} }} }}]{{{{ end }}}}'
    mount = f"{has_tls}args: [--tls], volumeMounts: [{{name: tls, mountPath: /tls}}]{{{{ end }}}}"
    report = searched(
        tmp_path, "generateTLS: true\nmine: ''", unless("(not .Values.generateTLS)", PAIR) + pod(volume, mount)
    )
    assert complete(report) == {"generateTLS": False, "mine": "my-rel-mine-secret"}
