"""However a run ends, it leaves no process, no copy of the user's values and no half-written file."""

import json
import os
import resource
import signal
import subprocess
import time
from functools import partial

import pytest

from tests.harness.programs import CHARTS
from tests.harness.run import HELMIDEM, chart, helmidem, write

ENDLESS = {
    "templates/a.yaml": "{{ $a := until 100000 }}{{ range $a }}{{ range $a }}{{ range $a }}{{ end }}{{ end }}{{ end }}"
}


def renders_of(process):
    """The ids of its children, once two of them are rendering."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        listed = subprocess.run(
            ["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], capture_output=True, text=True, check=True
        ).stdout
        rows = (line.split() for line in listed.splitlines())
        if len(found := [int(row[0]) for row in rows if row[1] == str(process.pid) and "template" in row]) == 2:
            return found
        time.sleep(0.05)
    raise AssertionError("Helm did not start")


def is_running(process_id):
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def start(tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    started = []

    def run(*flags):
        command = [HELMIDEM, "check", chart(tmp_path / "endless", ENDLESS), *flags]
        environment = {**os.environ, "TMPDIR": str(scratch)}
        # A test run in the background inherits an ignored SIGINT.
        allow = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=environment, cwd=tmp_path, preexec_fn=allow, **pipes))
        return started[-1]

    yield run
    for process in started:
        process.terminate()
        process.wait()
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt(number, start, tmp_path):
    write(tmp_path, {"my.yaml": "password: hunter2"})
    helmidem("check", CHARTS / "stable-sorted-keys", "-o", tmp_path / "report.txt")
    earlier = (tmp_path / "report.txt").read_text()
    process = start("-f", "my.yaml", "-o", "report.txt", "-j", "2")
    children = renders_of(process)
    process.send_signal(number)
    assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 128 + number
    assert not any(map(is_running, children))
    assert (tmp_path / "report.txt").read_text() == earlier


def test_a_killed_helm(start):
    process = start("-j", "2")
    for child in renders_of(process):
        os.kill(child, signal.SIGKILL)
    assert "killed by signal 9" in process.communicate(timeout=60)[0]
    assert process.returncode == 2


def test_a_template_that_never_ends_costs_its_own_report_alone(start):
    process = start(CHARTS / "stable-sorted-keys", "--timeout", "3", "--format", "json", "-j", "4")
    endless, other = json.loads(process.communicate(timeout=120)[0])["releases"]
    assert "did not finish in 3 s" in endless["error"]
    assert (other["status"], process.returncode) == ("stable", 2)


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([HELMIDEM, "check", CHARTS / "mesh", "--no-fix"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def with_a_full_disk(*arguments, **environment):
    """Writes past 1000 bytes fail. Python would leave its bytecode cut off there, so it writes none."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1000, 1000))
    return helmidem("check", *arguments, env={"PYTHONDONTWRITEBYTECODE": "1", **environment}, preexec_fn=limit)


def test_a_full_disk_under_the_report_leaves_the_old_one(tmp_path):
    output = write(tmp_path, {"out/report.html": ""}) / "out/report.html"
    helmidem("check", CHARTS / "stable-sorted-keys", "--format", "html", "-o", output)
    earlier = output.read_text()
    done = with_a_full_disk(chart(tmp_path / "app", {}), "--format", "html", "-o", output)
    assert done.returncode == 2 and f"cannot write {output}" in done.stderr
    assert [(path, path.read_text()) for path in output.parent.iterdir()] == [(output, earlier)]


def test_a_full_disk_under_the_copy_is_no_verdict(tmp_path):
    done = with_a_full_disk(CHARTS / "date-label-daily", TMPDIR=str(tmp_path))
    assert done.returncode == 2 and "cannot write a temporary file" in done.stdout
    assert list(tmp_path.iterdir()) == []
