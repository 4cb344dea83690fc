"""The manual's commands and figures, run as they are written."""

import re
import subprocess
import sys

import pytest

from helmidem import __version__
from helmidem.checks.rules.catalog import RULES
from helmidem.model.options import RENDER_SECONDS
from helmidem.support import limits
from tests.ci.support import shell, snippets
from tests.harness.programs import ROOT
from tests.harness.run import helmidem

README = (ROOT / "README.md").read_text()
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def test_the_readme_shows_real_output():
    (check, checked), (preview, previewed) = re.findall(r"(?s)```console\n\$ (.*?)\n(.*?)```", README)
    assert shell(check, ROOT).stdout == checked
    assert f"{preview}\n```\n\n```text\n{previewed}```" in TUTORIAL


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    for name in ("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"):
        monkeypatch.setenv(name, "reader@example.com")
    steps = re.findall(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", TUTORIAL)
    assert len(steps) == 5
    for number, (commands, shown) in enumerate(steps):
        assert shell(f"set +e; exec 2>&1\n{commands}", tmp_path / "shop" if number else tmp_path).stdout == shown


def test_the_architecture_page_names_real_files():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "docs/architecture.md").read_text())
    assert named and [path for path in named if not any((ROOT / "helmidem").glob(f"**/{path}"))] == []


def test_make_demo_and_make_check():
    demo = shell(re.search(r"make demo", README)[0], ROOT)
    assert demo.returncode == 0, demo.stderr
    assert "is not idempotent" in demo.stdout and "\ncharts-under-test/mesh 1.0.0 is idempotent" in demo.stdout
    assert "is idempotent" in shell("make check CHART=charts-under-test/stable-sorted-keys", ROOT).stdout


def test_the_snippets_for_values_and_for_python(tmp_path):
    (tmp_path / "charts-under-test").symlink_to(ROOT / "charts-under-test")
    assert shell(snippets("reference/fixes.md", "Fixes")[0], tmp_path).returncode == 0
    program = [sys.executable, "-c", snippets("reference/check.md", "From Python")[0]]
    assert subprocess.run(program, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines() == [
        "generated-certificate templates/relay-tls.yaml 4",
        "{'argocd': 'out-of-sync'} True",
        "1",
    ]


@pytest.mark.parametrize(
    ("typed", "offered"), [("ch", "check"), ("check --deployer flu", "flux"), ("explain map", "map-order")]
)
def test_completion_in_bash(typed, offered):
    setup = re.search(r"`(eval .*bash_source.*?)`", (ROOT / "docs/install.md").read_text())[1]
    words = f"COMP_WORDS=(helmidem {typed}); COMP_CWORD={len(typed.split())}"
    assert (
        shell(f'{setup}; {words}; _helmidem_completion helmidem; echo "${{COMPREPLY[@]}}"', ROOT).stdout
        == f"{offered}\n"
    )


def test_the_rules_page_is_current_and_explain_knows_every_rule():
    assert (
        shell(f"{sys.executable} docs/generate_rules.py", ROOT).stdout == (ROOT / "docs/reference/rules.md").read_text()
    )
    assert [line.split()[0] for line in helmidem("explain").stdout.splitlines()] == list(RULES)
    assert "What to do: Pipe `keys` through `sortAlpha`" in helmidem("explain", "map-order").stdout
    assert helmidem("explain", "no-such-rule").returncode == 2
    assert helmidem("--version").stdout == f"helmidem, version {__version__}\n"


def test_the_limits_page_has_the_real_limits():
    stated = re.findall(r"(?m)^\|[^|]*\| (\d[\d,]*)", (ROOT / "docs/reference/limits.md").read_text())
    sizes = (size // limits.MIB for size in (limits.OUTPUT_BYTES, limits.PROGRAM_MEMORY_BYTES, limits.CHART_BYTES))
    counts = (limits.SUBCHART_DEPTH, limits.YAML_DEPTH, limits.YAML_ALIASED_VALUES, limits.JQ_SECONDS)
    counts += (limits.CAUSES_PER_FIELD, limits.FORCED_RENDERS, limits.FIX_RENDERS, limits.EXPLORE_RENDERS)
    assert [int(number.replace(",", "")) for number in stated] == [RENDER_SECONDS, *sizes, *counts]


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            titles = re.findall(r"(?m)^#+ (.*)", ((page.parent / file) if file else page).read_text())
            assert not heading or heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles]
