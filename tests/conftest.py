import os
import uuid
from pathlib import Path

import pytest

from helmidem.tools.commands import QUICK_START
from tests.harness.apiserver import running_cluster
from tests.harness.argocd import running_argocd
from tests.harness.programs import program
from tests.harness.run import HELMIDEM


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Helm 4 by default, and nothing of the user's own Helm set-up or clusters."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("HELM_", "GITHUB_", "PYTHONDONTWRITE"))]:
            patch.delenv(name)
        patch.setenv("HELM_BIN", program("helm4"))
        patch.setenv("GOGC", "400")  # by default a short run of Helm or kubectl spends a third of its time on garbage
        patch.setenv("LC_MESSAGES", QUICK_START["LC_MESSAGES"])  # for kubectl too
        patch.setenv("PIP_COMPILE", "false")
        for tool in (program("kustomize"), HELMIDEM):
            patch.setenv("PATH", str(Path(tool).parent), prepend=os.pathsep)
        for name in (
            "HELM_CONFIG_HOME",
            "HELM_CACHE_HOME",
            "HELM_DATA_HOME",
            "KUBECONFIG",
            "KUBECACHEDIR",
            "HELMIDEM_CHART_CACHE",
        ):
            patch.setenv(name, str(home / name.lower()))
        yield


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since the tests of servers often wait."""
    return min(os.cpu_count() or 1, 7) + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        servers = sorted({"cluster", "argocd"} & set(item.fixturenames))
        if servers or "published" in item.fixturenames:
            item.add_marker("slow")
        # Tests that share a server, a module's fixtures or the examples' reports go to one worker.
        if item.path.name in ("test_examples.py", "test_real_cluster.py"):
            item.add_marker(pytest.mark.xdist_group("examples"))
        else:
            item.add_marker(pytest.mark.xdist_group(servers[0] if servers else item.module.__name__))
    # A slow module that came last would leave the other workers idle.
    slow_modules = {item.module for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.module not in slow_modules)


@pytest.fixture(autouse=True)
def chart_cache(isolated, monkeypatch):
    """A cache of the test's own, since servers of different tests can get the same port."""
    folder = Path(os.environ["HELMIDEM_CHART_CACHE"], uuid.uuid4().hex)
    monkeypatch.setenv("HELMIDEM_CHART_CACHE", str(folder))
    return folder


@pytest.fixture(params=["helm3", "helm4"])
def helm(request, monkeypatch):
    """Runs the test once with each Helm, which is also HELM_BIN."""
    monkeypatch.setenv("HELM_BIN", program(request.param))
    return program(request.param)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(scope="session")
def argocd(tmp_path_factory):
    with running_argocd(tmp_path_factory.mktemp("argocd")) as started:
        yield started


@pytest.fixture
def namespace(cluster):
    name = f"test-{uuid.uuid4().hex[:8]}"
    cluster.kubectl("create", "namespace", name)
    return name
