from pathlib import Path

import pytest

from helmidem.reports.gap_words import gap_in_words
from tests.harness.gitops import GIT_URL, application, checkout, deployed, echo_chart, git_source, save
from tests.harness.run import write


def one(source, **spec):
    save("app.yaml", application(source, **spec))
    (found,) = deployed(".")
    return found


def test_parameters_beat_inline_values_which_beat_files_in_their_order(echo, helm):
    write(echo, {"values.yaml": "{a: chart, b: chart}", "1.yaml": "{b: one, c: one}", "2.yaml": "{c: two, d: two}"})
    inline, parameters = {"d": "inline", "e": "inline"}, [{"name": "e", "value": "parameter"}]
    found = one(git_source(valueFiles=["1.yaml", "2.yaml"], valuesObject=inline, parameters=parameters))
    assert found.values == {"a": "chart", "b": "one", "c": "two", "d": "inline", "e": "parameter"}
    assert (found.name, found.namespace, found.release.deployers) == ("app", "apps", ("argocd",))


def test_values_object_replaces_values(echo):
    found = one(git_source(values="a: 1\n", valuesObject={"b": 2}))
    assert found.values == {"b": 2}
    assert found.release.inline_values_at == ("spec", "source", "helm", "valuesObject")


def test_a_fix_goes_into_values_where_a_values_object_would_switch_them_off(echo):
    found = one(git_source(values="a: 1\n"))
    assert (found.values, found.release.inline_values_at[-1]) == ({"a": 1}, "values")


def test_parameters_are_typed_escaped_and_expanded(echo):
    write(echo, {"text.txt": "from a file"})
    texts = {"number": "1", "commas": "a,b", "list": "{a,b}", "name": "$ARGOCD_APP_NAME-$$x$HOME", "file": "lost"}
    parameters = [{"name": name, "value": value} for name, value in texts.items()]
    parameters.append({"name": "text", "value": "1", "forceString": True})
    found = one(git_source(parameters=parameters, fileParameters=[{"name": "file", "path": "text.txt"}]))
    assert found.values == {
        "number": 1,
        "text": "1",
        "commas": "a,b",
        "list": ["a", "b"],
        "name": "app-$x",
        "file": "from a file",
    }


def test_the_helm_section_names_the_release(echo):
    found = one(git_source(releaseName="other", namespace="elsewhere", kubeVersion="1.29.0"))
    assert (found.name, found.namespace, found.kube_version) == ("other", "elsewhere", "v1.29.0")


def test_a_glob_is_sorted_and_leaves_a_file_that_is_also_named_in_its_own_place(echo):
    write(".", {"env/a.yaml": "{x: a, z: a}", "env/b.yaml": "{x: b, z: b}", "env/c.yaml": "{x: c}"})
    assert one(git_source(valueFiles=["/env/*.yaml"])).values == {"x": "c", "z": "b"}
    assert one(git_source(valueFiles=["/env/c.yaml", "../../env/**/*.yaml"])).values == {"x": "b", "z": "b"}


@pytest.mark.parametrize("entry", ["gone.yaml", "gone/*.yaml", "$nope/a.yaml", "../../../outside.yaml"])
def test_a_values_file_that_cannot_be_read_is_named(echo, entry):
    write("..", {"outside.yaml": "a: 1"})
    found = one(git_source(valueFiles=[entry]))
    assert entry in gap_in_words(found.release.unresolved[0]) and not found.values


def test_a_missing_values_file_can_be_allowed(echo):
    assert one(git_source(valueFiles=["gone.yaml"], ignoreMissingValueFiles=True)).release.unresolved == ()


def test_sources_replace_source_and_refer_to_each_other(server):
    write(".", {"env/prod.yaml": "env: prod"})
    helm = {"valueFiles": ["values-big.yaml", "$values/env/prod.yaml"]}
    remote = {"repoURL": server.url, "chart": "echo", "targetRevision": "1.0.0", "helm": helm}
    found = one(git_source("gone"), sources=[remote, {"repoURL": GIT_URL, "ref": "values"}])
    assert (found.version, found.values) == ("1.0.0", {"default": 1, "size": "big", "env": "prod"})
    assert server.requests.count("/echo-1.0.0.tgz") == 1
    assert found.release.read_from == ("app.yaml", "env/prod.yaml")


@pytest.mark.parametrize("form", [{"repoURL": "{}/charts", "chart": "echo"}, {"repoURL": "oci://{}/charts/echo"}])
def test_both_ways_to_name_a_registry(server, form):
    source = {**form, "repoURL": form["repoURL"].format(server.address), "targetRevision": "1.0.*"}
    assert one(source).version == "1.0.0"


def test_overrides_in_the_charts_folder(echo):
    write(echo, {".argocd-source-app.yaml": "helm: {parameters: [{name: tag, value: new}]}"})
    assert one(git_source(parameters=[{"name": "tag", "value": "old"}])).values == {"tag": "new"}


def test_schema_validation_can_be_skipped(echo):
    write(echo, {"values.schema.json": '{"required": ["absent"]}'})
    assert one(git_source(skipSchemaValidation=True)).name == "app"


def test_flags_go_on_top(echo):
    save("app.yaml", application(git_source(valuesObject={"a": 1, "b": 1})))
    (found,) = deployed("app.yaml", set=["b=2"], deployers=["helm"])
    assert (found.values, found.release.deployers) == ({"a": 1, "b": 2}, ("helm",))


def test_sources_that_are_no_charts_are_passed_over(echo):
    write(".", {"plain/a.yaml": "kind: Namespace"})
    others = [git_source("plain"), git_source("elsewhere") | {"kustomize": {}}]
    assert one(None, sources=[*others, git_source()]).release.chart == "charts/echo"


def test_a_git_source_that_is_not_here_is_reported():
    assert "not in the local checkout" in one(git_source("charts/gone")).error


@pytest.mark.parametrize(
    ("remote", "trusted"),
    [("git@git.example:Team/gitops", True), ("https://git.example/me/gitops", True), ("https://git.example/x", False)],
)
def test_another_repositorys_path_is_not_trusted(echo, remote, trusted):
    checkout(".", remote)
    assert bool(one(git_source()).release.unresolved) != trusted


def test_a_second_checkout_can_be_named():
    checkout(".", "https://git.example/team/deploy")
    checkout("../other", GIT_URL)
    echo_chart(Path("../other/charts/echo"))
    save("app.yaml", application(git_source() | {"targetRevision": "refs/heads/v2"}))
    (found,) = deployed(".", "../other")
    assert (found.release.chart, found.release.unresolved) == ("../other/charts/echo", ())
    assert "not at the revision v2" in found.release.notes[0]
