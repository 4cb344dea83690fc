import os
from pathlib import Path

import pytest

from tests.harness.chart_servers import serving
from tests.harness.gitops import echo_chart
from tests.harness.programs import program


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """An empty working directory, and a Helm with no repositories or logins."""
    (tmp_path / "gitops").mkdir()
    monkeypatch.chdir(tmp_path / "gitops")
    for name in ("HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELMFILE_CACHE_HOME", "DOCKER_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.delenv("HELMFILE_ENVIRONMENT", raising=False)


@pytest.fixture
def echo():
    return echo_chart(Path("charts/echo"))


@pytest.fixture
def server(tmp_path):
    """Holds echo 1.0.0 and 1.1.0."""
    files = {"values.yaml": "default: 1\n", "values-big.yaml": "size: big\n", "ci/ha-values.yaml": "ha: true\n"}
    with serving(*(echo_chart(tmp_path / version, files, version) for version in ("1.0.0", "1.1.0"))) as started:
        yield started


@pytest.fixture
def helmfile(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/helmfile").symlink_to(program("helmfile"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
