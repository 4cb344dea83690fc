"""The manual's commands and figures, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helmidem import __version__, limits
from helmidem.rules import RULES
from tests.gate.support import shell, snippets
from tests.support.programs import ROOT
from tests.support.run import HELMIDEM, helmidem

README = (ROOT / "README.md").read_text()


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(HELMIDEM).parent}{os.pathsep}{os.environ['PATH']}")


def test_the_readme_shows_real_output():
    shown = re.findall(r"(?s)```console\n\$ (.*?)\n(.*?)```", README)
    assert [command.split()[1] for command, _ in shown] == ["check", "fix"]
    for command, output in shown:
        assert shell(command, ROOT).stdout.rstrip() == output.rstrip()


def test_make_demo_and_make_check():
    demo = shell(re.search(r"make demo", README)[0], ROOT)
    assert demo.returncode == 0, demo.stderr
    assert (
        "is not idempotent" in demo.stdout and "\ncharts-under-test/mesh is idempotent (version 1.0.0)\n" in demo.stdout
    )
    assert "is idempotent" in shell("make check CHART=charts-under-test/stable-sorted-keys", ROOT).stdout


def test_the_snippets_for_values_and_for_python(tmp_path):
    (tmp_path / "charts-under-test").symlink_to(ROOT / "charts-under-test")
    assert shell(snippets("fixes.md", "Fixes")[0], tmp_path).returncode == 0
    program = [sys.executable, "-c", snippets("check.md", "From Python")[0]]
    assert subprocess.run(program, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines() == [
        "generated-certificate templates/relay-tls.yaml 4",
        "{'argocd': 'out-of-sync'} True",
        "1",
    ]


@pytest.mark.parametrize(
    ("typed", "offered"), [("ch", "check"), ("check --deployer flu", "flux"), ("explain map", "map-order")]
)
def test_completion_in_bash(typed, offered):
    setup = re.search(r"`(eval .*bash_source.*?)`", (ROOT / "docs/check.md").read_text())[1]
    words = f"COMP_WORDS=(helmidem {typed}); COMP_CWORD={len(typed.split())}"
    assert (
        shell(f'{setup}; {words}; _helmidem_completion helmidem; echo "${{COMPREPLY[@]}}"', ROOT).stdout
        == f"{offered}\n"
    )


def test_the_rules_page_is_current_and_explain_knows_every_rule():
    assert shell(f"{sys.executable} docs/generate_rules.py", ROOT).stdout == (ROOT / "docs/rules.md").read_text()
    assert [line.split()[0] for line in helmidem("explain").stdout.splitlines()] == list(RULES)
    assert "What to do: Pipe `keys` through `sortAlpha`" in helmidem("explain", "map-order").stdout
    assert helmidem("explain", "no-such-rule").returncode == 2
    assert helmidem("--version").stdout == f"helmidem, version {__version__}\n"


def test_the_limits_page_has_the_real_limits():
    stated = re.findall(r"(?m)^\|[^|]*\| (\d[\d,]*)", (ROOT / "docs/limits.md").read_text())
    sizes = (size // limits.MIB for size in (limits.OUTPUT_BYTES, limits.PROGRAM_MEMORY_BYTES, limits.CHART_BYTES))
    counts = (limits.SUBCHART_DEPTH, limits.YAML_DEPTH, limits.YAML_ALIASED_VALUES, limits.JQ_SECONDS)
    counts += (limits.CAUSES_PER_FIELD, limits.FIX_RENDERS, limits.EXPLORE_RENDERS)
    assert [int(number.replace(",", "")) for number in stated] == [limits.RENDER_SECONDS, *sizes, *counts]


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            titles = re.findall(r"(?m)^#+ (.*)", ((page.parent / file) if file else page).read_text())
            assert not heading or heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles]
