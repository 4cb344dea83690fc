"""Input that is wrong gets one clear message and exit 2; input that is merely unusual gets the usual answer."""

import io
import json
import os
import shutil
import subprocess
import tarfile

import pytest

from helmidem.support import limits
from tests.checks.render.support import examined
from tests.harness.programs import CHARTS
from tests.harness.run import chart, checked, helmidem, manifest, report, write

MOVING = manifest(
    "Secret", "a", password="{{ .Values.password | default (randAlphaNum 12) }}", note="{{ .Values.note }}"
)
FILES = {"values.yaml": "password: ''\nnote: plain\n", "templates/a.yaml": MOVING}


def refusal(*arguments, **options):
    done = helmidem("check", *arguments, **options)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    return done.stdout + done.stderr


def archive(path, members):
    with tarfile.open(path, "w:gz", compresslevel=1) as packed:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            packed.addfile(header, io.BytesIO(content))
    return path


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"Chart.yaml": "name: [a"}, "Chart.yaml:2: not valid YAML"),
        ({"Chart.yaml": ""}, "Chart.yaml: it must be a map"),
        ({"Chart.yaml": "apiVersion: v2\nname: a\n"}, "version is required"),
        ({"values.yaml": "a: [b"}, "values.yaml"),
        ({"templates/a.yaml": "{{ if }}"}, "missing value for if"),
        ({"templates/a.yaml": "a: b\n c: {{ now }}: d"}, "YAML parse error on app/templates/a.yaml"),
        (
            {"templates/a.yaml": '{{ required "who?" .Values.owner.name }}', "values.yaml": "owner: {}"},
            "--set owner.name=VALUE",
        ),
        ({"Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\ndependencies: [{name: db}]"}, "db is not in charts/"),
    ],
)
def test_a_broken_chart(files, said, helm, tmp_path):
    assert said in refusal(chart(tmp_path / "app", files))


def test_paths_that_hold_no_chart(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent")
    assert "no chart here" in refusal(tmp_path)
    assert "not a chart archive" in refusal(write(tmp_path, {"a.tgz": "text"}) / "a.tgz")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"ok: 1\npassword: 'hunter2\n", "my.yaml:3: not valid YAML"),
        (b"- a", "must be a map"),
        (b"a: \xe9t\xe9", "UTF-8"),
    ],
)
def test_a_broken_values_file_is_named_and_not_quoted(content, said, tmp_path):
    message = refusal(CHARTS / "mesh", "-f", write(tmp_path, {"my.yaml": content}) / "my.yaml")
    assert said in message and "hunter2" not in message


@pytest.mark.parametrize(("program", "said"), [("/absent/helm", "not a program"), ("true", "is not Helm 3 or 4")])
def test_a_helm_that_is_none(program, said):
    assert said in refusal(CHARTS / "mesh", "--helm", program)


def test_a_tree_reports_every_chart_once_and_the_worst_status(helm, tmp_path):
    library = "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n"
    chart(tmp_path / "broken", {"templates/a.yaml": "{{"})
    chart(tmp_path / "deep/lib", {"Chart.yaml": library})
    shutil.copytree(CHARTS / "subchart-password", tmp_path / "parent")
    subprocess.run(
        [helm, "package", CHARTS / "stable-sorted-keys", "-d", tmp_path / "zipped"], check=True, capture_output=True
    )
    releases = report("check", "--no-fix", cwd=tmp_path)["releases"]
    assert [(each["chart"].partition("/")[0], each["status"]) for each in releases] == [
        ("broken", "error"),
        ("deep", "skipped"),
        ("parent", "unstable"),
        ("zipped", "stable"),
    ]
    assert helmidem("check", "--no-fix", cwd=tmp_path).returncode == 2


def test_the_values_flags_have_helms_precedence(tmp_path):
    app = chart(tmp_path / "app", {"templates/a.yaml": '{{ if ne .Values.a "file" }}{{ fail .Values.a }}{{ end }}'})
    write(tmp_path, {"a.txt": "file", "v.yaml": "a: values"})
    flags = [
        "--set-file",
        "a=a.txt",
        "--set-string",
        "a=string",
        "--set",
        "a=set",
        "--set-json",
        'a="json"',
        "-f",
        "v.yaml",
    ]
    assert checked(app, *flags, cwd=tmp_path)["status"] == "stable"
    assert "): literal" in checked(app, "--set-literal", "a=literal", *flags, cwd=tmp_path)["error"]


def test_values_from_a_pipe_reach_every_render():
    assert checked(CHARTS / "subchart-password", "-f", "-", input="store: {auth: {password: x}}")["status"] == "stable"


def essence(release):
    findings = [(each["id"], each["cause"], each["fields"], each["verdicts"]) for each in release["findings"]]
    return release["status"], findings, release["fix"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda name, text: "\ufeff" + text,
        lambda name, text: text.replace("\n", "\r\n"),
        lambda name, text: text + "# größer, 大きい, 🙂\n",
        lambda name, text: "---\n" + text + "---\n" if name == "values.yaml" else text + "---\n",
        lambda name, text: text.replace("note: plain", "first: &a plain\nnote: *a"),
    ],
    ids=["bom", "crlf", "non-ascii", "several-documents", "anchors"],
)
def test_files_as_they_are_really_saved(saved, helm, tmp_path):
    files = {"Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", **FILES}
    clean = write(tmp_path / "clean", files)
    odd = write(tmp_path / "odd", {name: saved(name, text).encode() for name, text in files.items()})
    own = write(tmp_path, {"own.yaml": saved("values.yaml", "note: plain\n").encode(), "empty.yaml": ""})
    assert essence(examined(odd, values=[own / "own.yaml", own / "empty.yaml"])) == essence(examined(clean))


def test_odd_paths_locales_and_a_read_only_chart(tmp_path):
    clean = checked(chart(tmp_path / "app", FILES))
    odd = shutil.copytree(tmp_path / "app", tmp_path / "-my chärt, too")
    (tmp_path / "link").symlink_to(odd)
    subprocess.run(["chmod", "-R", "a-w", odd], check=True)
    before = {path: path.stat().st_mtime_ns for path in [odd, *odd.rglob("*")]}
    environment = {"LC_ALL": "C", "TZ": "Pacific/Kiritimati", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for name in (odd.name, "link"):
        done = helmidem("check", "--", name, cwd=tmp_path, env=environment)
        assert (done.returncode, done.stderr) == (1, "")
    assert essence(checked(odd, env=environment)) == essence(checked(tmp_path / "link")) == essence(clean)
    assert before == {path: path.stat().st_mtime_ns for path in [odd, *odd.rglob("*")]}


def test_an_archive_cannot_leave_its_folder(tmp_path):
    (tmp_path / "in").mkdir()
    packed = archive(tmp_path / "in/a.tgz", {"a/Chart.yaml": b"name: a", "a/../../escaped": b"x"})
    assert "leaves its folder" in refusal(packed, cwd=tmp_path / "in")
    assert not list(tmp_path.rglob("escaped"))


def test_the_limits_on_size_and_nesting(tmp_path):
    large = archive(tmp_path / "a.tgz", {"a/Chart.yaml": b"name: a", "a/zeros": bytes(limits.CHART_BYTES)})
    assert "limit of 100 MiB" in refusal(large)
    nested = {f"{'charts/a/' * depth}Chart.yaml": "name: a" for depth in range(limits.SUBCHART_DEPTH + 2)}
    assert "nested deeper than the limit" in refusal(write(tmp_path / "nested", nested))
    deep = write(tmp_path, {"deep.yaml": "a: " + "[" * 300 + "]" * 300}) / "deep.yaml"
    assert "nested more than 200 deep" in refusal(CHARTS / "mesh", "-f", deep)


def test_a_progress_bar_is_drawn_on_a_terminal_only():
    charts = [CHARTS / "stable-sorted-keys", CHARTS / "stable-dead-random"]
    assert helmidem("check", *charts).stderr == ""
    ours, theirs = os.openpty()
    subprocess.run(
        [helmidem("--version").args[0], "check", *charts], stderr=theirs, stdout=subprocess.DEVNULL, check=True
    )
    assert "2/2" in os.read(ours, 4096).decode()


def test_a_password_with_a_comma_is_not_quoted_back():
    message = refusal(CHARTS / "mesh", "--set", "password=abc,hunter2")
    assert "has no value" in message and "hunter2" not in message


def test_true_is_not_one(tmp_path):
    write(
        tmp_path, {name: f"{{kind: A, metadata: {{name: a}}, spec: [{it}]}}" for name, it in (("a", "true"), ("b", 1))}
    )
    assert helmidem("diff", "a", "b", cwd=tmp_path).returncode == 1


def test_an_application_saved_as_json_is_found_in_a_tree(tmp_path):
    source = {"repoURL": "https://git.example/absent", "path": "absent"}
    body = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a"}}
    write(tmp_path, {"apps/a.json": json.dumps({**body, "spec": {"source": {**source, "helm": {"releaseName": "r"}}}})})
    assert checked(cwd=tmp_path)["origin"]["file"] == "apps/a.json"
