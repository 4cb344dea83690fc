"""No text of the values reaches a report or a log through a program's message, and the message still helps."""

import base64
import functools
import http.server
import json
import os
import random
import string
import threading
from pathlib import Path

import pytest

from tests.harness.programs import program
from tests.harness.run import chart, helmidem, manifest, write
from tests.support.support import CANARY, application, checked_here, every_format, failing

QUOTES = '{{ fail (printf "bad %s" .Values.pwd) }}'
# Each gives the text in `$it` to Helm's message in another form.
MISTAKES = [
    'fail (printf "bad %s" $it)',
    'fail (printf "bad %q" $it)',
    'fail (printf "bad %q" (quote $it))',
    'fail (printf "bad %x" $it)',
    'fail (printf "bad%send" $it)',
    "fail (toJson $it)",
    "fail (toYaml (dict `a` $it))",
    "fail (toToml (dict `a` $it))",
    "fail (b64enc $it)",
    "fail (b64enc (print `user:` $it))",
    "fail (urlquery $it)",
    "fail (html $it)",
    "fail (js $it)",
    "fail (upper $it)",
    "fail (trunc 9 $it)",
    "fail (nindent 4 $it)",
    "range $it }}{{ end",
    "tpl (print $it `{{ .Values.no.such }}`) $",
    "include $it $",
    "semver $it",
    "mustRegexMatch (print $it `(`) ``",
    "mustToDate `2006` $it",
    "urlParse (print `http://u:` $it `%zz@h`)",
]


def planted(chance):
    """A secret, and the pieces of it that must not show."""
    pieces = ["".join(chance.choices(string.ascii_letters + string.digits, k=chance.randint(7, 12))) for _ in range(3)]
    between = [*"\"'\\,<>&=:/ #%$é", "\n", "\t", ": ", "\u2028"]
    return "".join(piece + chance.choice(between) for piece in pieces) + "z", pieces


def handed_over(chance, folder, path, secret):
    """The chart's files and the options that put the secret at `path`, in one of the ways that there are."""
    outer, inner = path.split(".")
    as_yaml = json.dumps({outer: {inner: secret}})
    write(folder, {"own.yaml": as_yaml, "secret": secret.encode()})
    subchart = {
        f"charts/{outer}/Chart.yaml": f"apiVersion: v2\nname: {outer}\nversion: 1.0.0",
        f"charts/{outer}/values.yaml": json.dumps({inner: secret}),
    }
    escaped = secret.replace("\\", "\\\\").replace(",", "\\,")
    return chance.choice(
        [
            ({"values.yaml": as_yaml}, {}),
            (subchart, {}),
            ({}, {"values": [folder / "own.yaml"]}),
            ({}, {"set": [f"{path}={escaped}"]}),
            ({}, {"set_string": [f"{path}={escaped}"]}),
            ({}, {"set_literal": [f"{path}={secret}"]}),
            ({}, {"set_json": [f"{path}={json.dumps(secret)}"]}),
            ({}, {"set_file": [f"{path}={folder / 'secret'}"]}),
        ]
    )


@pytest.mark.parametrize("seed", range(2 * len(MISTAKES)))
def test_a_secret_under_a_random_key_is_in_no_format(seed, tmp_path, caplog):
    chance = random.Random(seed)
    path = ".".join("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(2))
    secret, pieces = planted(chance)
    files, options = handed_over(chance, tmp_path, path, secret)
    template = f"{{{{ $it := .Values.{path} }}}}\n{{{{ {MISTAKES[seed % len(MISTAKES)]} }}}}"
    with caplog.at_level("DEBUG", "helmidem"):
        report = checked_here(chart(tmp_path / "app", {"templates/a.yaml": template, **files}), **options)
    shown = (every_format(report) + caplog.text).lower()
    assert "templates/a.yaml:2" in report.releases[0].error
    forms = [form for piece in pieces for form in (piece[:7], piece.encode().hex())]
    forms += [base64.b64encode(f"{lead}{secret}".encode()).decode()[8:20] for lead in ("", "user:")]
    assert [form for form in forms if form.lower() in shown] == []


def test_a_tpl_mistake_keeps_its_reason_line_and_path(helm, tmp_path):
    config = "config: |\n  # an error here is nil: no pointer\n  db = swordfish\n  x = {{ .Values.absent.port }}\n"
    error = failing(tmp_path, "#\n{{ tpl .Values.config . }}", {"values.yaml": config})
    assert "swordfish" not in error
    for kept in ("app/templates/a.yaml:2", "<tpl .Values.config .>", "<.Values.absent.port>", "nil pointer evaluating"):
        assert kept in error


def test_the_charts_own_words_and_harmless_values_stay(tmp_path):
    template = '{{ fail (printf "mode must be standalone or replicated: %v %v %v" .Values.a .Values.b .Values.c) }}'
    error = failing(tmp_path, template, {"values.yaml": "{mode: standalone, name: app, a: 8080, b: 512Mi, c: true}"})
    assert "(app/templates/a.yaml:1:3): mode must be standalone or replicated: 8080 512Mi true" in error


@pytest.mark.parametrize(
    ("given", "secret"),
    [("pwd: 1234", "1234"), ("pwd: default", "default"), ("pwd: '!#%&('", "!#%&("), ("pwd: 98765432", "876543")],
)
def test_a_short_everyday_or_numeric_password(given, secret, tmp_path):
    own = write(tmp_path, {"own.yaml": given}) / "own.yaml"
    error = failing(tmp_path, '{{ fail (printf "bad %v" .Values.pwd) }}', values=[own])
    assert "bad <hidden>" in error and secret not in error


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"set_json": [f"pwd={CANARY}"]}, "failed parsing --set-json data pwd="),
        ({"set_json": [f'{{"pwd": "{CANARY}"']}, "--set-json"),
        ({"set_json": [f'a=1,pwd={{"b": {CANARY}}}']}, "--set-json"),
        ({"set": [f"pwd=abc,{CANARY}"]}, "has no value"),
        ({"set_string": [f"pwd=abc,{CANARY}.x"]}, "has no value"),
        ({"set": [f"pwd={{{CANARY},b"]}, "failed parsing --set"),
    ],
)
def test_a_malformed_flag(options, kept, tmp_path):
    error = failing(tmp_path, QUOTES, **options)
    assert kept in error and CANARY not in error


@pytest.mark.parametrize("rest", ["Qz==", "Qz", "Qz.Qz=1", f"Qz{CANARY}=x", "x[Qz]=1"])
@pytest.mark.parametrize("schema", ["{}", '{"properties": {"dsn": {}}, "additionalProperties": false}'])
def test_the_text_after_a_comma_is_in_no_message_or_note(rest, schema, tmp_path):
    files = {"values.yaml": "dsn: ''", "values.schema.json": schema, "templates/a.yaml": manifest("Secret", "a", a="b")}
    shown = every_format(checked_here(chart(tmp_path / "app", files), set=[f"dsn=ab,{rest}"]))
    assert "Qz" not in shown and ("<hidden>" in shown or "after a comma in --set dsn=" in shown)


def test_a_map_that_yaml_quotes(helm, tmp_path):
    error = failing(tmp_path, "{{ `{{ a: ` }}{{ randAlpha 8 | print `made` }}{{ ` }}: b` }}")
    assert "invalid map key" in error and "made" not in error


def test_what_a_schema_quotes(helm, tmp_path):
    schema = json.dumps({"properties": {"dsn": {"pattern": "^postgres"}}})
    error = failing(tmp_path, "", {"values.schema.json": schema}, set=[f"dsn=mysql:{CANARY}"])
    assert "dsn" in error and "does not match pattern" in error and CANARY not in error


def test_an_applications_parameter_with_a_comma(tmp_path):
    chart(tmp_path / "app", {"templates/a.yaml": QUOTES})
    write(tmp_path, {"a.yaml": application(f"{{parameters: [{{name: pwd, value: '{CANARY},b'}}]}}"), ".git/HEAD": ""})
    assert "bad <hidden>\n" in checked_here(tmp_path).releases[0].error + "\n"


@pytest.mark.parametrize(
    "url", ["oci://u:{}@127.0.0.1:9/x", "http://u:{}@127.0.0.1:9/x.tgz", "http://127.0.0.1:9/x.tgz?token={}"]
)
def test_a_login_in_a_charts_url(url):
    shown = every_format(checked_here(url.format(CANARY)))
    assert "127.0.0.1:9/x" in shown and CANARY not in shown


def test_a_login_in_the_url_of_a_dependency_or_of_values(tmp_path):
    listed = f"apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{{name: db, repository: 'oci://u:{CANARY}@127.0.0.1:9'}}]"
    assert CANARY not in failing(tmp_path / "a", "", {"Chart.yaml": listed})
    error = failing(tmp_path / "b", "", values=[f"http://u:{CANARY}@127.0.0.1:9/v.yaml"])
    assert "connection refused" in error and CANARY not in error


TEMPLATED_SET = f"""apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: s}}
spec:
  goTemplate: true
  generators: [{{list: {{elements: [{{pwd: {CANARY}}}]}}}}]
  template:
    metadata: {{name: '{{{{ range .pwd }}}}{{{{ end }}}}'}}
    spec: {{destination: {{namespace: ns}}, source: {{repoURL: 'http://127.0.0.1:9/r.git', path: app}}}}
"""
PATCH = f"- {{op: replace, path: /spec/no/such, value: {CANARY}}}"


@pytest.mark.parametrize(
    "files",
    [
        {"s.yaml": TEMPLATED_SET},
        {
            "a.yaml": application(f"{{valuesObject: {{pwd: {CANARY}}}}}"),
            "kustomization.yaml": json.dumps(
                {"resources": ["a.yaml"], "patches": [{"target": {"name": "a"}, "patch": PATCH}]}
            ),
        },
        {"helmfile.yaml": f"releases:\n- name: a\n  chart: ./app\n  values: [{{pwd: {CANARY}}}]\n  wait: [x]\n"},
        {"helmfile.yaml.gotmpl": f"releases:\n- {{name: a, values: [{{pwd: {CANARY}}}]}}\n- {{{{ .No.such }}}}"},
        {"main.tf": f'resource "helm_release" "a" {{\n  chart = "./app"\n  values = ["pwd: {CANARY}" "b"]\n}}'},
    ],
    ids=["applicationset", "kustomize", "helmfile", "helmfile-template", "terraform"],
)
def test_a_broken_deployers_file(files, tmp_path, monkeypatch):
    for name in ("kustomize", "helmfile"):
        monkeypatch.setenv("PATH", str(Path(program(name)).parent), prepend=os.pathsep)
    chart(tmp_path / "app", {})
    report = checked_here(write(tmp_path, {**files, ".git/HEAD": ""}), strict=True, trust=True)
    assert report.exit_status("never") == 2 and CANARY not in every_format(report)


def test_values_that_helm_alone_has_fetched(tmp_path):
    write(tmp_path, {"v.yaml": f"pwd: {CANARY}"})
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            error = failing(tmp_path, QUOTES, values=[f"http://127.0.0.1:{server.server_port}/v.yaml"])
        finally:
            server.shutdown()
    assert "templates/a.yaml:1:3): bad <hidden>" in error


def test_the_log_of_a_fix_search_holds_no_secret(tmp_path):
    template = "{{ if .Values.token }}" + QUOTES + "{{ end }}\n"
    template += manifest("Secret", "a", token="{{ .Values.token | default (randAlpha 8) }}")
    app = chart(tmp_path / "app", {"templates/a.yaml": template, "values.yaml": f"token: ''\npwd: {CANARY}"})
    done = helmidem("check", app, "-v", "--set", f"other={CANARY}2")
    assert done.returncode == 1 and "helmidem: helm template" in done.stderr
    assert CANARY not in done.stdout + done.stderr


def test_a_long_line_is_cut_around_its_call(tmp_path):
    line = "a" * 60_000 + "{{ randAlpha 8 }}" + "b" * 60_000
    report = checked_here(chart(tmp_path / "app", {"templates/a.yaml": manifest("ConfigMap", "a", v=line)}), fix=True)
    shown = every_format(report)
    assert len(shown) < 100_000 and "a{{ randAlpha 8 }}b" in shown
