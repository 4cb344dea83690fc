import os
import re
import shutil
from pathlib import Path

import pytest

from tests.ci.support import commit, git
from tests.harness.programs import ROOT
from tests.harness.run import HELMIDEM

SHIPPED = ("README.md", "LICENSE", "action.yml", "plugin.yaml", ".pre-commit-hooks.yaml")


@pytest.fixture(scope="package", autouse=True)
def plain_environment():
    """None of the user's git settings, and helmidem on PATH for the snippets in the docs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GIT_", "PRE_COMMIT", "INPUT_"))]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        patch.setenv("PATH", f"{Path(HELMIDEM).parent}{os.pathsep}{os.environ['PATH']}")
        yield


def publish(folder, pyproject):
    for name in ("helmidem", "scripts"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in SHIPPED:
        shutil.copy(ROOT / name, folder)
    commit(folder, {"pyproject.toml": pyproject})
    git(folder, "tag", "REVISION")
    return folder


@pytest.fixture(scope="package")
def published(tmp_path_factory, plain_environment):
    """The project as a tagged repository. The Action installs from it, which shows that every library is declared."""
    return publish(tmp_path_factory.mktemp("published") / "helmidem.git", (ROOT / "pyproject.toml").read_text())


@pytest.fixture(scope="package")
def published_alone(tmp_path_factory, plain_environment):
    """The same without its libraries, which take long to install. `lend_libraries` supplies them afterwards."""
    pyproject = re.sub(r"(?ms)^dependencies = \[.*?^\]", "", (ROOT / "pyproject.toml").read_text())
    return publish(tmp_path_factory.mktemp("published") / "helmidem.git", pyproject)


@pytest.fixture
def no_helm(tmp_path_factory):
    """An environment in which looking for Helm is an error."""
    return {"HELM_BIN": str(tmp_path_factory.mktemp("empty") / "helm")}
