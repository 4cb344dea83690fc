"""Small repositories of charts, and the snippets in the docs."""

import re
import subprocess
from pathlib import Path

import yaml

from tests.harness.programs import ROOT
from tests.harness.run import chart, manifest, report, write

RANDOM = "{{ randAlphaNum 12 | quote }}"
PUBLIC_URL = "https://github.com/OWNER/helmidem"


def stable(folder, files=None):
    return chart(folder, {"templates/app.yaml": manifest("ConfigMap", "app", token="fixed"), **(files or {})})


def unstable(folder, files=None):
    """The call is on line 6 of templates/app.yaml."""
    return stable(folder, {"templates/app.yaml": manifest("ConfigMap", "app", token=RANDOM), **(files or {})})


def guarded(folder, files=None):
    """Unstable until the value `token` is set."""
    token = "{{ .Values.token | default (randAlphaNum 12) | quote }}"
    return stable(folder, {"templates/app.yaml": manifest("ConfigMap", "app", token=token), **(files or {})})


def depending(name, *dependencies):
    entries = "".join(
        f"  - {{name: {each}, version: 1.0.0, repository: 'file://../{each}'}}\n" for each in dependencies
    )
    return {"Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\ndependencies:\n{entries}"}


def git(folder, *arguments):
    return subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder, files=None):
    """Commit everything in the folder, which becomes a repository if it is none."""
    write(folder, files or {})
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message=Change")
    return git(folder, "rev-parse", "HEAD").strip()


def check(folder, *arguments, **options):
    return report("check", "--no-fix", *arguments, cwd=folder, **options)


def charts_in(data):
    return [release["chart"] for release in data["releases"]]


def reasons(data):
    return [finding["ignored"] for release in data["releases"] for finding in release["findings"]]


def stale(data):
    return [note for note in data["notes"] if "stale" in note]


def snippets(page, heading):
    """The code blocks of one section of a page in docs/."""
    section = re.split(r"\n#+ ", (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2])[0]
    return re.findall(r"(?ms)^```\w+\n(.*?)^```", section)


def shell(script, folder, **options):
    return subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, text=True, **options)


def lend_libraries(folder):
    """Let the one virtual environment two levels under the folder import the libraries that the tests run with."""
    (packages,) = {path.resolve() for path in folder.glob("*/*/lib/python*/site-packages")}
    (packages / "lent.pth").write_text(str(Path(yaml.__file__).parents[1]))
