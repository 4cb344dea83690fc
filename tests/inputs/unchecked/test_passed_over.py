"""`helmidem list`, and what is named as passed over."""

import json

import pytest

from helmidem.reports.gap_words import gap_in_words
from tests.harness.gitops import GIT_URL, application, deployed, git_source, save, thing
from tests.harness.passed_over import passed_over
from tests.harness.run import helmidem, write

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
        ("dsf.yaml", "namespaces: {a: {}}\napps:\n  a:\n    chart: ./a", 4, "Helmsman"),
        ("dsf.toml", '[apps]\n  [apps.a]\n  chart = "./a"', 3, "Helmsman"),
        ("own.yaml", "install:\n- {chart: a/b, version: 1.0.0}", 2, "a tool that is not read"),
        ("Tiltfile", "k8s_yaml(helm('./a'))", 1, "Tiltfile"),
        ("app.yaml.j2", "apiVersion: argoproj.io/v1alpha1\nkind: Application", 1, "in a template"),
        ("set.yaml", "kind: ResourceSet\nspec:\n  r:\n  - apiVersion: helm.toolkit.fluxcd.io/v2", 4, "another object"),
        ("kustomization.yaml", "resources:\n- a.yaml\n- https://me:token@git.example/a//b?ref=1", 3, "git.example/a"),
    ],
)
def test_what_may_deploy_a_chart_is_named(name, text, line, what):
    write(".", {name: text, "a.yaml": "", "notes.sh": "echo 'helm install is not run here'"})
    (entry,) = passed_over(".")
    assert (
        (entry.file, entry.line) == (name, line)
        and what in gap_in_words(entry.gap)
        and "token" not in gap_in_words(entry.gap)
    )


@pytest.mark.parametrize(
    "text",
    [
        "kind: ResourceSet\nspec:\n  dependsOn:\n  - apiVersion: helm.toolkit.fluxcd.io/v2\n    kind: HelmRelease",
        "kind: Check\nspec:\n  target: {apiVersion: helm.cattle.io/v1, kind: HelmChart, name: a}",
        "kind: Service\nmetadata:\n  labels: {chart: a-1.0.0, version: v1}",
    ],
)
def test_a_mere_reference_is_not_named(text):
    write(".", {"a.yaml": text})
    assert not passed_over(".")


def test_sources_in_other_repositories():
    save("argo.yaml", application({"repoURL": GIT_URL, "path": "far", "kustomize": {}}))
    spec = {"path": "./far", "sourceRef": {"kind": "OCIRepository", "name": "vendor"}}
    save("flux.yaml", thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "k", spec=spec))
    assert [(entry.file, "not in the local checkout" in gap_in_words(entry.gap)) for entry in passed_over(".")] == [
        ("argo.yaml", True),
        ("flux.yaml", True),
    ]


def test_a_suffix_in_capitals_is_read(echo):
    save("APP.YAML", application(git_source()))
    assert [found.name for found in deployed(".")] == ["app"]


def test_a_bug_in_a_reader_costs_that_file_alone(echo, monkeypatch):
    save("a.yaml", application(git_source(), "a"))
    save("b.yaml", application(git_source(valueFiles=["*.yaml"]), "b"))
    monkeypatch.setattr("helmidem.inputs.argocd.values._matching", None)
    first, second = deployed("a.yaml", "b.yaml")
    assert first.name == "a" and second.release.chart == "b.yaml" and "bug in helmidem" in second.error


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
    assert (done.returncode, done.stdout.splitlines()[-1]) == (2, "1 release to check, 1 place not checked")
    assert not server.requests


def test_another_deployers_chart_fails_the_run_unless_its_file_is_excluded(echo):
    write(".", {"k3s.yaml": K3S})
    assert [helmidem("check", *flags).returncode for flags in ((), ("--strict",))] == [2, 2]
    write(".", {".helmidem.yaml": "strict: true\nexclude: [k3s.yaml]"})
    assert helmidem("check").returncode == 0
