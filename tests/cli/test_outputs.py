"""An output replaces a report of helmidem's, and nothing of the user's."""

import subprocess
from pathlib import Path

import pytest

from helmidem.reports.render import FORMATS
from tests.harness.run import HELMIDEM, chart, helmidem, manifest, write


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chart("app", {"values.yaml": "", "templates/a.yaml": manifest("ConfigMap", "a", v="{{ .Values.v | default now }}")})


@pytest.mark.parametrize("flags", [["--explore"], ["--set", "v=1"]], ids=["findings", "none"])
def test_every_format_can_be_written_twice(flags):
    also = [f"--also={name}=report.{name}" for name in FORMATS]
    first, second = (helmidem("check", "app", *flags, *also, "-o", "app/report.txt") for _ in range(2))
    assert (second.returncode, second.stderr) == (first.returncode, "") and first.returncode < 2


@pytest.mark.parametrize("format_name", ["text", "json"])
def test_so_can_a_list(format_name):
    assert [helmidem("list", "app", "--format", format_name, "-o", "list").returncode for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("check app -o mine", "is not a report"),
        ("check app --also sarif=other.sarif", "is not a report"),
        ("check app --format gitlab -o link", "is not a report"),
        ("list app -o mine", "is not a report"),
        ("diff empty mine -o empty", "is read by this run"),
        ("check app -f empty -o empty", "is read by this run"),
        ("check app -o app/values.yaml", "is read by this run"),
        ("check app -f empty --write-baseline empty", "is read by this run"),
        ("check app -f mine --write-values mine --force", "is read by this run"),
        ("check app --write-values mine", "pass --force"),
        ("check app -o new --also json=./new", "is named for two outputs"),
    ],
)
def test_a_file_of_the_users_is_refused_before_helm_runs(arguments, said):
    write(".", {"mine": "a: 1\n", "empty": "", "other.sarif": '{"runs": [{"tool": {"driver": {"name": "lint"}}}]}'})
    Path("link").symlink_to("mine")
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    no_helm = [] if arguments.startswith("diff") else ["--helm", "false"]
    done = helmidem(*arguments.split(), *no_helm)
    assert done.returncode == 2 and said in done.stderr
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before


def test_a_report_that_the_user_has_added_to_is_theirs():
    arguments = ("check", "app", "--no-fix", "--format", "markdown", "-o", "page.md")
    helmidem(*arguments)
    page = Path("page.md")
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    assert helmidem(*arguments).returncode < 2
    page.write_text("# Mine\n" + page.read_text())
    assert helmidem(*arguments).returncode == 2 and page.read_text().startswith("# Mine")


def test_a_redirection_and_the_job_summary_are_added_to():
    write(".", {"log": "earlier\n", "summary": "earlier\n"})
    command = f"{HELMIDEM} check app --no-fix -o /dev/stdout --also markdown=summary >> log"
    subprocess.run(["sh", "-c", f"GITHUB_STEP_SUMMARY=summary {command}"], check=False)
    assert Path("log").read_text().startswith("earlier\n") and "idempotent" in Path("log").read_text()
    assert Path("summary").read_text().startswith("earlier\n## helmidem")
