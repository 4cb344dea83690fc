"""Whatever goes wrong around a run, it gives one message and never exits with 1."""

import json
import os
import subprocess
import sys

import pytest

from helmidem.pipeline import one_release as pipeline
from tests.ci.support import stable, unstable
from tests.harness.run import HELMIDEM, helmidem, write
from tests.support.support import CANARY, checked_here


def in_shell(script, folder):
    stable(folder / "app")
    return subprocess.run(["bash", "-c", script, HELMIDEM], cwd=folder, capture_output=True, text=True)


def after(prelude, *arguments, **options):
    """Runs the program once this Python code has run."""
    command = [sys.executable, "-c", f"{prelude}\nfrom helmidem.cli.main import main\nmain()", *map(str, arguments)]
    return subprocess.run(command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options})


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ('"$0" check app >&-', "standard output is closed"),
        ('"$0" check app -f - <&-', "standard input is closed"),
        ('"$0" check app --set-file a=- <&-', "standard input is closed"),
        ('top=$PWD; mkdir gone; cd gone; rmdir ../gone; "$0" check "$top/app"', "working directory has been deleted"),
        (f'"$0" check app --set {".".join("a" * 3000)}=1', "nested more than 200 deep"),
    ],
    ids=["stdout", "stdin", "set-file", "directory", "deep"],
)
def test_one_message(script, said, tmp_path):
    done = in_shell(script, tmp_path)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 2 and message.startswith("error: ") and said in message


def test_closed_streams_that_are_not_needed(tmp_path):
    assert in_shell('"$0" check app -v -o report <&- >&- 2>&-', tmp_path).returncode == 0
    assert "idempotent" in (tmp_path / "report").read_text()


def test_a_nul_in_a_value(tmp_path):
    assert "holds a NUL character" in checked_here(stable(tmp_path / "app"), set=["a=\0"]).releases[0].error


@pytest.mark.parametrize("most", [6, 8, 10, 12, 14])
def test_few_file_descriptors(most, tmp_path):
    done = in_shell(f'ulimit -n {most}; "$0" check app', tmp_path)
    assert "Traceback" not in done.stderr and len(done.stderr.splitlines()) <= 1
    assert done.returncode == 0 or (done.returncode == 2 and "too many open files" in (done.stdout + done.stderr))


def test_infinity_in_a_baseline(tmp_path):
    finding = {"id": "a", "rule": "r", "severity": "error", "helm": float("inf"), "verdicts": {}, "fields": []}
    release = {"source": "./app", "variant": "", "name": "a", "namespace": "b", "findings": [finding]}
    write(tmp_path, {"b.json": json.dumps({"version": 1, "releases": [release]})})
    done = in_shell('"$0" check app --baseline b.json', tmp_path)
    assert done.returncode == 2 and "b.json is not a helmidem baseline" in done.stderr


def test_a_bug_outside_any_release(tmp_path):
    prelude = f"""
from helmidem.ci import config_file
secret = {CANARY!r}
def planted(*_, **__):
    raise KeyError(secret)
config_file.load = planted
"""
    quiet, verbose = (after(prelude, "check", *flags, cwd=tmp_path) for flags in ([], ["-v"]))
    (message,) = quiet.stderr.splitlines()
    assert "a bug in helmidem (KeyError)" in message and "-v" in message
    assert "Traceback" in verbose.stderr and "in planted" in verbose.stderr and CANARY not in verbose.stderr
    assert quiet.returncode == verbose.returncode == 2


def test_a_bug_in_one_release_costs_that_release_alone(tmp_path, monkeypatch, caplog):
    assess = pipeline.assess

    def planted(helm, chart, release, **options):
        if chart.name == "first":
            raise ValueError(f"cannot take {chart.defaults['pwd']}")
        return assess(helm, chart, release, **options)

    monkeypatch.setattr(pipeline, "assess", planted)
    with caplog.at_level("DEBUG", "helmidem"):
        report = checked_here(stable(tmp_path / "first", {"values.yaml": f"pwd: {CANARY}"}), stable(tmp_path / "other"))
    first, other = report.releases
    assert "a bug in helmidem (ValueError)" in first.error
    assert (other.status, report.exit_status("never")) == ("stable", 2)
    assert "in planted" in caplog.text and "ValueError: cannot take <hidden>" in caplog.text


def test_kept_charts_are_private_and_can_be_rendered(tmp_path):
    done = helmidem("check", unstable(tmp_path / "app"), "--no-fix", "-v", "--keep", "kept", cwd=tmp_path)
    assert done.returncode == 1 and "secrets included" in done.stderr
    assert (tmp_path / "kept").stat().st_mode & 0o077 == 0
    first = min((tmp_path / "kept").iterdir())
    assert f"kept in {first.name}" in done.stderr
    assert b"ConfigMap" in subprocess.check_output([os.environ["HELM_BIN"], "template", first / "chart.tgz"])
