"""Flags and YAML that Helm takes are taken in the same way."""

import json
import subprocess
import tempfile

import pytest

from helmidem import HelmidemError
from helmidem.support import yamlio
from tests.checks.render.support import template
from tests.harness.run import HELMIDEM, chart, manifest, write
from tests.support.support import CANARY, checked_here, failing

# Every render, of the chart or of a copy, must have both values.
NEEDS_BOTH = {
    "templates/a.yaml": '{{ if ne (print .Values.a .Values.b) "onetwo" }}{{ fail (print "got " .Values.a) }}{{ end }}\n'
    + manifest("ConfigMap", "a", v="{{ randAlpha 8 }}")
}


def in_bash(flags, folder):
    chart(folder / "app", NEEDS_BOTH)
    write(folder, {"a.yaml": "{a: one, b: early}", "b.yaml": "b: two", "b,c.yaml": "b: two", "two": "two"})
    (folder / "t,m p").mkdir()
    script = f'export TMPDIR="$PWD/t,m p"; "$0" check app --no-fix --format json {flags}'
    done = subprocess.run(["bash", "-c", script, HELMIDEM], cwd=folder, capture_output=True, text=True, input="one")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["releases"][0]


@pytest.mark.parametrize(
    "flags",
    [
        "--set-file a=-,b=two",
        "--set-file a=/dev/stdin --set-file b=<(printf two)",
        "-f a.yaml,b.yaml",
        "-f 'a.yaml,\"b,c.yaml\"' -f ''",
        "-f a.yaml -f b,c.yaml",
    ],
)
def test_values_flags_with_a_comma_in_tmpdir(flags, tmp_path):
    release = in_bash(flags, tmp_path)
    assert (release["status"], release["notes"]) == ("unstable", [])
    assert [finding["cause"]["function"] for finding in release["findings"]] == ["randAlpha"]


def test_a_piped_file_is_hidden_too(tmp_path):
    assert "got <hidden>" in in_bash(f"--set-file a=<(echo {CANARY})", tmp_path)["error"]


def test_helm_3_takes_the_quoted_paths(helm, tmp_path, monkeypatch):
    folder = write(tmp_path / 'a,"b', {"v.yaml": "{a: one, b: two}"})
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    (release,) = checked_here(chart(tmp_path / "app", NEEDS_BOTH), values=[folder / "v.yaml"]).releases
    assert release.status == "unstable"


def test_a_schema_that_cannot_be_fetched_can_be_skipped(helm, tmp_path):
    schema = json.dumps({"properties": {"a": {"$ref": "http://127.0.0.1:9/schema.json"}}})
    files = {
        "values.schema.json": schema,
        "charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0",
        "charts/db/values.schema.json": schema,
    }
    moving = manifest("Secret", "a", token="{{ .Values.token | default (randAlpha 8) }}")
    assert "127.0.0.1:9/schema.json" in failing(tmp_path, moving, files)
    (release,) = checked_here(tmp_path / "app", skip_schema_validation=True, fix=True).releases
    assert release.status == "unstable" and release.fix.complete


@pytest.mark.parametrize(
    "text",
    [
        "a: &x 1\nb: *x\nc: &x [2]\nd: *x",
        "a: &x {k: &x 1, l: *x}\nb: *x",
        "a: &x {k: 1}\nb: &x {<<: {l: 2}}\nc: {<<: *x, m: 3}",
        "a: 1\na: 2",
        "a:\t1\nb: [c,\td]",
        "a: !custom text\nb: =\nc: 2001-01-01",
        "a: {b: http://c:1/d, e: f:g}",
    ],
)
def test_yaml_means_what_it_means_to_helm(text, tmp_path):
    app = chart(tmp_path / "app", {"values.yaml": text, "templates/a.yaml": "v: {{ toJson .Values }}"})
    assert yamlio.load(text) == json.loads(template(app).partition("\nv: ")[2])


def test_an_undefined_alias_is_not_quoted():
    with pytest.raises(HelmidemError, match=r"v\.yaml:2: not valid YAML: found undefined alias$"):
        yamlio.load(f"a: [&x 1, &x 2]\npwd: *{CANARY}", "v.yaml")
