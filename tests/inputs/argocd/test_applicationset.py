from pathlib import Path

import pytest

from helmidem.reports.gap_words import gap_in_words
from helmidem.support import values, yamlio
from tests.harness.gitops import GIT_URL, application, deployed, echo_chart, git_source, save, thing
from tests.harness.passed_over import passed_over
from tests.harness.run import checked, write


def save_set(generator, name, source, **spec):
    template = {"metadata": {"name": name}, "spec": application(source)["spec"]}
    spec = {"generators": [generator], "template": template, **spec}
    save("set.yaml", thing("argoproj.io/v1alpha1", "ApplicationSet", "set", "argocd", spec=spec))


def generated(*arguments, **spec):
    save_set(*arguments, **spec)
    found = deployed("set.yaml")
    assert [release.error for release in found] == [None] * len(found)
    return {release.name: release.values for release in found}


def listing(*elements):
    return {"list": {"elements": list(elements)}}


def test_list(echo):
    generator = listing({"env": "dev", "values": {"n": "1"}}, {"env": "prod", "values": {"n": "3"}})
    source = git_source(values="count: {{ values.n }}\nalert: '{{ $labels.job }}'\n")
    assert generated(generator, "app-{{env}}", source) == {
        "app-dev": {"count": 1, "alert": "{{ $labels.job }}"},
        "app-prod": {"count": 3, "alert": "{{ $labels.job }}"},
    }


def test_go_templates_and_a_template_patch(echo, helm):
    generator = listing({"env": "Dev_1", "big": False}, {"env": "prod", "big": True})
    patch = "{{ if .big }}spec: {source: {helm: {valuesObject: {size: 9}}}}{{ end }}"
    source = git_source(valuesObject={"env": "{{ .env | upper }}"})
    assert generated(generator, "{{ .env | normalize }}", source, goTemplate=True, templatePatch=patch) == {
        "dev-1": {"env": "DEV_1"},
        "prod": {"env": "PROD", "size": 9},
    }


@pytest.mark.parametrize(
    ("is_go", "name", "path"),
    [(False, "{{path[0]}}-{{path.basename}}", "{{path}}"), (True, '{{join "-" .path.segments}}', "{{.path.path}}")],
)
def test_git_directories(is_go, name, path):
    for folder in ("a", "b", "left-out", "deep/er"):
        echo_chart(Path("apps", folder))
    directories = [{"path": "apps/left-*", "exclude": True}, {"path": "apps/*"}]
    generator = {"git": {"repoURL": GIT_URL, "directories": directories}}
    assert list(generated(generator, name, git_source(path), goTemplate=is_go)) == ["apps-a", "apps-b"]


def test_git_files(echo):
    write(".", {"envs/dev/config.json": '{"db": {"size": 1}}', "envs/eu/prod/config.json": '[{"db": {"size": 2}}]'})
    git = {"repoURL": GIT_URL, "files": [{"path": "envs/*/config.json"}], "values": {"file": "{{path.filename}}"}}
    source = git_source(values="{size: {{db.size}}, file: {{values.file}} }")
    assert generated({"git": git}, "{{path.basename}}", source) == {
        "dev": {"size": 1, "file": "config.json"},
        "prod": {"size": 2, "file": "config.json"},
    }


def test_matrix_merge_and_selector(echo):
    merge = [listing({"env": "dev", "n": "1"}, {"env": "prod", "n": "1"}), listing({"env": "prod", "n": "3"})]
    second = listing({"app": "a-{{env}}", "on": "yes"}, {"app": "b-{{env}}", "on": "no"})
    matrix = {"generators": [{"merge": {"mergeKeys": ["env"], "generators": merge}}, second]}
    generator = {"matrix": matrix, "selector": {"matchLabels": {"on": "yes"}}}
    found = generated(generator, "{{app}}", git_source(values="count: {{n}}"))
    assert found == {"a-dev": {"count": 1}, "a-prod": {"count": 3}}


def test_a_generators_own_template_wins(echo):
    generator = listing({"env": "dev"})
    generator["list"]["template"] = {"metadata": {}, "spec": {"source": {"path": "charts/echo", "repoURL": ""}}}
    assert list(generated(generator, "{{env}}", git_source("gone"))) == ["dev"]


@pytest.mark.parametrize(
    ("generator", "path"), [("clusters", "charts/echo"), ("pullRequest", "charts/{{ .branch }}"), ("plugin", "{{.p}}")]
)
def test_a_generator_that_needs_more_than_files_never_passes(echo, generator, path):
    save_set({generator: {}}, "app-{{ .name }}", git_source(path), goTemplate=True)
    release = checked("set.yaml")
    assert release["status"] == "error" and f"its {generator} generator" in release["error"]


def test_a_broken_template_is_named_without_its_text(echo):
    source = git_source(values="password: hunter2-hunter2\nname: {{ .env | nosuch }}")
    save_set(listing({"env": "dev"}), "app", source, goTemplate=True)
    error = checked("set.yaml")["error"]
    assert "nosuch" in error and "hunter2" not in error


def cluster_secret(name, server=None, **labels):
    secret = thing("v1", "Secret", name, stringData={"name": name, "server": server or f"https://{name}.example"})
    secret["metadata"] |= {"labels": {"argocd.argoproj.io/secret-type": "cluster", **labels}}
    secret["metadata"] |= {"annotations": {"region": f"{name}-1"}}
    return secret


def for_clusters(generator, name, source, **spec):
    save_set({"clusters": generator}, name, source, **spec)
    document = yamlio.load(Path("set.yaml").read_text())
    server = "{{ .server }}" if spec.get("goTemplate") else "{{server}}"
    save("set.yaml", values.merge(document, values.nest(("spec", "template", "spec", "destination", "server"), server)))


@pytest.mark.parametrize(("is_go", "dot"), [(False, ""), (True, ".")])
def test_clusters_come_from_their_secrets(echo, is_go, dot):
    save(
        "clusters.yaml", cluster_secret("EU_1", env="prod"), cluster_secret("us", env="dev"), thing("v1", "Secret", "x")
    )
    generator = {
        "selector": {"matchLabels": {"env": "prod"}},
        "values": {"at": f"{{{{{dot}metadata.annotations.region}}}}"},
    }
    source = git_source(values=f"at: {{{{{dot}values.at}}}}\nenv: {{{{{dot}metadata.labels.env}}}}")
    for_clusters(generator, f"app-{{{{{dot}nameNormalized}}}}", source, goTemplate=is_go)
    (found,) = deployed(".")
    assert (found.name, found.values, found.release.unresolved) == ("app-eu-1", {"at": "EU_1-1", "env": "prod"}, ())
    assert found.release.cluster == "https://EU_1.example" and "clusters.yaml" in found.release.read_from
    assert "set.yaml serves other releases too" in found.release.values_target.refusal


def test_argo_cds_own_cluster_needs_no_secret(echo):
    save("clusters.yaml", cluster_secret("eu", env="prod"))
    for_clusters({}, "{{name}}", git_source())
    assert [found.name for found in deployed(".")] == ["in-cluster", "eu"]
    write(".", {"charts/echo/prod.yaml": "a: 1"})
    for_clusters({}, "{{name}}", git_source(valueFiles=["{{metadata.labels.env}}.yaml"]))
    assert [found.name for found in deployed(".")] == ["eu"]
    assert "own cluster" in gap_in_words(passed_over(".")[0].gap)
    save("clusters.yaml", cluster_secret("home", "https://kubernetes.default.svc", env="prod"))
    assert [found.name for found in deployed(".")] == ["home"] and passed_over(".") == []


def test_clusters_come_from_the_configuration(echo):
    save("clusters.yaml", cluster_secret("eu") | {"sops": {}})
    for_clusters({"selector": {"matchLabels": {"addon": "true"}}}, "{{name}}", git_source())
    assert "clusters.yaml is encrypted" in checked(".")["error"]
    write(".", {".helmidem.yaml": "clusters: [{name: eu, labels: {addon: true}}, {name: us}]"})
    release = checked(".")
    assert (release["name"], release["status"]) == ("eu", "stable")


def test_a_flat_list_of_clusters(echo):
    save("clusters.yaml", cluster_secret("eu", env="prod"), cluster_secret("us", env="prod"))
    generator = {"clusters": {"flatList": True, "selector": {"matchLabels": {"env": "prod"}}}}
    save_set(generator, "app", git_source(values="all: {{ range .clusters }}{{ .name }}{{ end }}"), goTemplate=True)
    assert deployed(".")[0].values == {"all": "euus"}


def test_a_set_that_says_nothing_without_its_clusters_is_passed_over(echo):
    for_clusters({}, "app", git_source("{{metadata.annotations.path}}"))
    assert ".helmidem.yaml" in gap_in_words(passed_over("set.yaml")[0].gap)
    for_clusters({}, "app", git_source(), goTemplate=True)
    Path("set.yaml").write_text(Path("set.yaml").read_text().replace(": apps", ': "{{ .metadata.labels.team }}"'))
    assert ".helmidem.yaml" in gap_in_words(passed_over("set.yaml")[0].gap)
    save("clusters.yaml", cluster_secret("eu"))
    for_clusters({"selector": {"matchLabels": {"env": "prod"}}}, "app", git_source())
    assert "generates nothing" in gap_in_words(passed_over(".")[0].gap)


@pytest.mark.parametrize(
    ("call", "moves"),
    [("randAlphaNum 12", True), ('now | date "2006"', True), ("randInt 0 9", True), ('"now" | upper', False)],
)
def test_a_random_call_in_the_template_is_a_finding(echo, call, moves):
    save_set(listing({"env": "dev"}), "app", git_source(valuesObject={"key": f"{{{{ {call} }}}}"}), goTemplate=True)
    release = checked("set.yaml")
    assert release["verdicts"] == {"argocd": "out-of-sync" if moves else "stable"}
    assert all(finding["message"].endswith("valuesObject.key") for finding in release["findings"])


def test_a_random_call_in_a_generators_values_is_one_too(echo):
    git = {"repoURL": GIT_URL, "directories": [{"path": "charts/*"}], "values": {"id": "{{ uuidv4 }}"}}
    save_set({"git": git}, "app", git_source(values="id: {{ .values.id }}"), goTemplate=True)
    assert deployed("set.yaml")[0].release.moving_values == ("spec.source.helm.values",)
