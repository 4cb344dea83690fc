import json
import socket
from pathlib import Path

import pytest

from tests.harness.apiserver import Cluster, free_port
from tests.harness.run import helmidem, manifest

STEADY = {"templates/settings.yaml": manifest("ConfigMap", "settings", mode="fast")}


def refused(done, *words):
    assert (done.returncode, done.stdout) == (2, "") and "Traceback" not in done.stderr
    return all(word in done.stderr for word in words)


def test_no_cluster(site):
    closed = Cluster(site.folder, f"https://127.0.0.1:{free_port()}")
    done = helmidem("live", "web", "--kubeconfig", closed.kubeconfig())
    assert refused(done, "cannot reach the cluster of context local", "refused")


def test_a_cluster_that_does_not_answer(site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        stuck = Cluster(site.folder, f"https://127.0.0.1:{silent.getsockname()[1]}")
        assert refused(helmidem("live", "web", "--kubeconfig", stuck.kubeconfig(), "--timeout=2"), "no answer in 2 s")


@pytest.mark.parametrize(
    ("content", "words"), [("", "no kubeconfig with a current context"), ("users: [", "cannot use the kubeconfig")]
)
def test_a_kubeconfig_that_names_no_cluster(site, monkeypatch, content, words):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    (site.folder / "config").write_text(content)
    assert refused(helmidem("live", "web", "--kubeconfig", site.folder / "config"), words)


def test_no_such_release_context_or_permission(site):
    name = f"in-{site.namespace}"
    site.deploy(site.chart(STEADY), name=name)
    assert refused(site.run("wbe"), f"no release wbe in namespace {site.namespace}", f"It has {name}")
    elsewhere = helmidem("live", name, "--kubeconfig", site.cluster.kubeconfig())
    assert refused(elsewhere, f"There is one in {site.namespace}")
    assert refused(site.run(name, "--kube-context=absent"), "context absent")
    assert refused(site.run("web,owner!=x"), "not the name of a release")
    assert refused(site.run(name, user="nobody"), 'User "nobody" cannot list resource "secrets"')
    assert refused(site.run("--all", user="nobody"), 'User "nobody" cannot list resource "secrets"')


@pytest.mark.parametrize("arguments", [(), ("web", "--all"), ("-A", "--watch=5"), ("web", "--version=1.0.0")])
def test_wrong_usage(tmp_path, arguments):
    assert refused(helmidem("live", *arguments, "--kubeconfig", tmp_path / "unused"), "Usage:")


def test_helms_variables_and_the_contexts_namespace(site):
    site.deploy(site.chart(STEADY))
    config = json.loads(Path(site.cluster.kubeconfig("nobody")).read_text())
    config["users"].append({"name": "admin", "user": {"token": "admin"}})
    context = {"cluster": "local", "user": "admin", "namespace": site.namespace}
    config["contexts"].append({"name": "other", "context": context})
    (site.folder / "config").write_text(json.dumps(config))
    for variables in ({"HELM_KUBECONTEXT": "other"}, {"HELM_NAMESPACE": site.namespace, "HELM_KUBETOKEN": "admin"}):
        done = helmidem("live", "web", env={"KUBECONFIG": str(site.folder / "config"), **variables})
        assert done.returncode == 0 and f"{site.namespace}/web" in done.stdout, done.stderr
