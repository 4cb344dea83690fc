"""`helmidem list`, and what is named as passed over."""

import json

import pytest

from tests.support.gitops import GIT_URL, application, deployed, git_source, save, thing
from tests.support.passed_over import passed_over
from tests.support.run import helmidem, write

K3S = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nspec: {chart: a}"


@pytest.mark.parametrize(
    ("name", "text", "line", "what"),
    [
        ("k3s.yaml", K3S, 2, "k3s"),
        ("x.yml", "kind: Release\napiVersion: helm.crossplane.io/v1beta1", 1, "Crossplane"),
        ("skaffold.yaml", "apiVersion: skaffold/v4\ndeploy: {helm: {releases: [{chartPath: a}]}}", 2, "Skaffold"),
        ("play.yaml", "- kubernetes.core.helm:\n    chart_ref: a/b", 2, "Ansible"),
        ("Makefile", "# helm install a b\nup:\n\t$(HELM) upgrade --install a ./b", 3, "Helm command"),
        (".argo/apps/a.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Application", 2, "hidden folder"),
        (".helm/Chart.yaml", "name: a", 1, "a chart in a hidden folder"),
        ("terragrunt.hcl", '# helm\nterraform {\n  source = "../helm-release"\n}', 3, "Terragrunt"),
        ("Tiltfile", "k8s_yaml(helm('./a'))", 1, "Tiltfile"),
        ("app.yaml.j2", "apiVersion: argoproj.io/v1alpha1\nkind: Application", 1, "in a template"),
        ("set.yaml", "kind: ResourceSet\nspec:\n  r:\n  - apiVersion: helm.toolkit.fluxcd.io/v2", 4, "another object"),
        ("kustomization.yaml", "resources:\n- a.yaml\n- https://me:token@git.example/a//b?ref=1", 3, "git.example/a"),
    ],
)
def test_what_may_deploy_a_chart_is_named(name, text, line, what):
    write(".", {name: text, "a.yaml": "", "notes.sh": "echo 'helm install is not run here'"})
    (entry,) = passed_over(".")
    assert (entry.file, entry.line) == (name, line) and what in entry.reason and "token" not in entry.reason


def test_sources_in_other_repositories():
    save("argo.yaml", application({"repoURL": GIT_URL, "path": "far", "kustomize": {}}))
    spec = {"path": "./far", "sourceRef": {"kind": "OCIRepository", "name": "vendor"}}
    save("flux.yaml", thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "k", spec=spec))
    assert [(entry.file, "not in the local checkout" in entry.reason) for entry in passed_over(".")] == [
        ("argo.yaml", True),
        ("flux.yaml", True),
    ]


def test_a_suffix_in_capitals_is_read(echo):
    save("APP.YAML", application(git_source()))
    assert [found.name for found in deployed(".")] == ["app"]


def test_a_bug_in_a_reader_costs_that_file_alone(echo, monkeypatch):
    save("a.yaml", application(git_source(), "a"))
    save("b.yaml", application(git_source(valueFiles=["*.yaml"]), "b"))
    monkeypatch.setattr("helmidem.inputs.argocd_values._matching", None)
    first, second = deployed("a.yaml", "b.yaml")
    assert first.name == "a" and second.release.chart == "b.yaml" and "bug in helmidem" in second.release.error


def test_list_names_both_and_downloads_nothing(server):
    source = {"repoURL": server.url, "chart": "echo", "helm": {"valueFiles": ["values-big.yaml"]}}
    save("app.yaml", application(source))
    write(".", {"k3s.yaml": K3S})
    data = json.loads(helmidem("list", "--format", "json").stdout)
    (release,) = data["releases"]
    assert (release["name"], release["namespace"], release["deployers"]) == ("app", "apps", ["argocd"])
    assert (release["origin"]["file"], release["unresolved"], data["passed_over"][0]["file"]) == (
        "app.yaml",
        [],
        "k3s.yaml",
    )
    done = helmidem("list", "--strict")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (2, "1 release to check, 1 passed over")
    assert not server.requests


def test_passing_over_fails_only_a_strict_run_and_not_for_an_excluded_file(echo):
    write(".", {"k3s.yaml": K3S})
    assert [helmidem("check", *flags).returncode for flags in ((), ("--strict",))] == [0, 2]
    write(".", {".helmidem.yaml": "strict: true\nexclude: [k3s.yaml]"})
    assert helmidem("check").returncode == 0
