import json
from pathlib import Path

import pytest

from helmidem.inputs.discover import find_releases
from helmidem.model.gap import Gap
from helmidem.reports.gap_words import gap_in_words
from tests.harness.gitops import GIT_URL, checkout, deployed, flux_source, helm_release, save, session_at, thing
from tests.harness.run import write


@pytest.fixture(autouse=True)
def base(echo):
    checkout(".", GIT_URL)
    release = helm_release(namespace=None, values={"a": "base", "b": "base"})
    save("base/release.yaml", release, flux_source(namespace=None))
    save("base/kustomization.yaml", {"resources": ["release.yaml"], "namespace": "base"})


def overlay(name, **spec):
    save(f"{name}/kustomization.yaml", {"resources": ["../base"], **spec})


def applier(**spec):
    spec = {"path": "./base", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, **spec}
    return thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "flux-system", spec=spec)


def not_checked():
    with session_at(["."]) as session:
        entries = find_releases(["."], session).passed_over
    return [f"{entry.file}:{entry.line}: {gap_in_words(entry.gap)}" for entry in entries if entry.deploys]


def test_each_overlay_is_a_release_and_neither_base_nor_patch_is():
    patch = thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", spec={"values": {"a": None, "b": "prod"}})
    save("prod/values.yaml", patch)
    overlay("prod", namespace="prod", patches=[{"path": "values.yaml"}])
    operations = "- {op: add, path: /spec/values/b, value: stage}"
    overlay("stage", patches=[{"patch": operations, "target": {"kind": "HelmRelease", "name": "a.*"}}])
    assert [(found.namespace, found.values, found.release.origin.file) for found in deployed(".")] == [
        ("prod", {"b": "prod"}, "prod/values.yaml"),
        ("base", {"a": "base", "b": "stage"}, "base/release.yaml"),
    ]
    assert [found.namespace for found in deployed("prod")] == ["prod"]


@pytest.mark.parametrize(
    ("selector", "value"), [("!tier", "patched"), ("tier=web", "base"), ("x notin (a,b)", "patched")]
)
def test_a_patch_by_label(selector, value):
    patch = "{kind: HelmRelease, metadata: {name: any}, spec: {values: {a: patched}}}"
    overlay("prod", patches=[{"patch": patch, "target": {"labelSelector": selector, "kind": "HelmRelease"}}])
    assert [(found.name, found.values["a"]) for found in deployed(".")] == [("app", value)]


def test_generated_values():
    save("base/release.yaml", helm_release(valuesFrom=[{"kind": "ConfigMap", "name": "v"}]), flux_source())
    for name in ("prod", "stage"):
        write(name, {"mine.yaml": f"env: {name}"})
    generator = {"name": "v", "files": ["values.yaml=mine.yaml"]}
    places = [{"kind": "HelmRelease", "path": "spec/valuesFrom/name"}]
    save("prod/references.yaml", {"nameReference": [{"kind": "ConfigMap", "version": "v1", "fieldSpecs": places}]})
    overlay("prod", namespace="apps", configMapGenerator=[generator], configurations=["references.yaml"])
    overlay("stage", namespace="apps", configMapGenerator=[generator | {"options": {"disableNameSuffixHash": True}}])
    assert [found.values for found in deployed(".")] == [{"env": "prod"}, {"env": "stage"}]


def test_a_reference_does_not_find_a_generated_name_that_has_a_hash():
    save("base/release.yaml", helm_release(valuesFrom=[{"kind": "ConfigMap", "name": "v"}]), flux_source())
    overlay("prod", namespace="apps", configMapGenerator=[{"name": "v", "literals": ["values.yaml=a: 1"]}])
    (found,) = deployed(".")
    assert found.values == {} and "kustomize names it v-" in gap_in_words(found.release.unresolved[0])


@pytest.mark.parametrize(("files", "rules"), [({".sourceignore": "old/"}, None), ({}, "/base/old")])
def test_what_flux_leaves_out_of_the_artifact_is_no_release(files, rules):
    Path("base/kustomization.yaml").unlink()
    save("base/old/release.yaml", helm_release(values={"a": "old"}))
    save(
        "cluster.yaml",
        applier(novel=1, prune=True),
        flux_source(name="flux-system", namespace="flux-system", ignore=rules),
    )
    write(".", files)
    (found,) = deployed(".")
    assert found.values["a"] == "base" and set(files) <= set(found.release.read_from)
    assert [gap.subject for gap in found.release.unresolved] == ["Kustomization's novel"]


def test_a_flux_kustomization_sets_the_namespace_and_substitutes():
    values = {"count": "${COUNT}", "host": "a.${DOMAIN}", "tier": "${TIER:=web}", "kept": "$${HOME}"}
    save("base/release.yaml", helm_release(values=values), flux_source())
    post_build = {"substitute": {"COUNT": "2"}, "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    save("clusters/apps.yaml", applier(targetNamespace="web", postBuild=post_build))
    (found,) = deployed("clusters")
    assert any("DOMAIN" in gap and "ConfigMap vars" in gap for gap in map(gap_in_words, found.release.unresolved))
    save("clusters/vars.yaml", thing("v1", "ConfigMap", "vars", "flux-system", data={"DOMAIN": "example"}))
    (found,) = deployed(".")
    assert (found.namespace, found.release.unresolved) == ("web", ())
    assert found.values == {"count": 2, "host": "a.example", "tier": "web", "kept": "${HOME}"}


def test_a_flux_kustomization_of_another_repository_changes_nothing():
    other = applier(path="./", targetNamespace="web", sourceRef={"kind": "GitRepository", "name": "other"})
    save("clusters/apps.yaml", other, flux_source(name="other", url="https://git.example/other"))
    assert [found.namespace for found in deployed(".")] == ["base"]


@pytest.mark.parametrize(
    ("spec", "reason"),
    [({"resources": ["../base", "."]}, "takes itself in"), ({"patches": [{"path": "gone"}]}, "prod/gone")],
)
def test_a_broken_kustomization_fails_the_run_and_its_releases_are_still_named(spec, reason):
    overlay("prod", **spec)
    (broken,) = not_checked()
    assert reason in broken
    assert [bool(found.release.unresolved) for found in deployed(".")] == ["patches" in spec]


def test_replacements_prefixes_and_builtin_transformers_apply():
    save("prod/facts.yaml", thing("v1", "ConfigMap", "facts", data={"b": "copied"}))
    target = {"select": {"kind": "HelmRelease"}, "fieldPaths": ["spec.values.b"]}
    save("prod/copy.yaml", [{"source": {"kind": "ConfigMap", "fieldPath": "data.b"}, "targets": [target]}])
    save("prod/ops.yaml", [{"op": "move", "from": "/spec/values/a", "path": "/spec/values/c"}])
    save("prod/t.yaml", thing("builtin", "PatchTransformer", "t", path="ops.yaml", target={"kind": "HelmRelease"}))
    overlay("prod", resources=["../base", "facts.yaml"], replacements=[{"path": "copy.yaml"}], transformers=["t.yaml"])
    assert [(found.values, found.release.unresolved) for found in deployed(".")] == [({"b": "copied", "c": "base"}, ())]


def test_a_plugin_is_named_and_not_run():
    function = {"annotations": {"config.kubernetes.io/function": "exec: {path: ./run.sh}"}, "name": "t"}
    save("prod/t.yaml", {"apiVersion": "example.com/v1", "kind": "Mine", "metadata": function})
    overlay("prod", transformers=["t.yaml"])
    assert deployed(".")[0].release.unresolved == (Gap("transformer", "Mine", "prod/kustomization.yaml"),)


def test_no_url_is_fetched_and_what_builds_on_a_remote_base_is_let_be(server):
    save("prod/theirs.yaml", thing("apps/v1", "Deployment", "theirs", spec={"replicas": 2}))
    merging = [{"name": "theirs", "behavior": "merge", "literals": ["a=b"]}]
    spec = {"patches": [{"path": "theirs.yaml"}], "configMapGenerator": merging}
    overlay("prod", resources=["../base", f"{server.url}/all.yaml"], **spec)
    overlay("odd", Resources=[f"{server.url}/a"], Replacements=[{"Path": f"{server.url}/b"}])
    odd, found = deployed(".")
    assert (found.name, found.release.unresolved) == ("app", ())
    assert "is not downloaded" in gap_in_words(*odd.release.unresolved)
    assert not server.requests


def test_a_cluster_that_applies_itself_has_its_own_variables():
    save("base/release.yaml", helm_release(values={"env": "${ENV}"}), flux_source())
    for name in ("prod", "stage"):
        itself = applier(path=f"./clusters/{name}")
        itself["metadata"]["name"] = "flux-system"
        save(f"clusters/{name}/flux-system/sync.yaml", itself)
        save(f"clusters/{name}/apps.yaml", applier(postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "v"}]}))
        settings = applier(path=f"./settings/{name}")
        settings["metadata"]["name"] = "settings"
        save(f"clusters/{name}/settings.yaml", settings)
        save(f"settings/{name}/v.yaml", thing("v1", "ConfigMap", "v", "flux-system", data={"ENV": name}))
    assert [found.values for found in deployed(".")] == [{"env": "prod"}, {"env": "stage"}]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"kustomization.yaml": "- a"}, "prod/kustomization.yaml:1: the document must be a map"),
        ({"kustomization.yaml": "{resources: [../base], secretGenerator: [{literals: [hunter2]}]}"}, "KEY=VALUE"),
        (
            {"kustomization.yaml": "resources: [../base, s.yaml]", "s.yaml": "{kind: Secret, data: {a: hunter2}}"},
            "'prod/s.yaml': missing metadata.name",
        ),
    ],
)
def test_a_broken_overlay_costs_itself_alone_and_quotes_no_secret(files, reason):
    write("prod", files)
    overlay("stage")
    (broken,) = not_checked()
    assert (deployed(".")[-1].release.unresolved, reason in broken, "hunter2" in broken) == ((), True, False)


@pytest.mark.parametrize(
    ("files", "named_too"),
    [
        ({}, []),
        ({"bad/a.yaml": "a: ["}, []),
        ({"bad/kustomization.yaml": "resources: [gone]"}, []),
        ({"bad/kustomization.yaml": "resources: ["}, []),
        (
            {
                "bad/kustomization.yaml": "{resources: [a.yaml], patches: [{patch: '{kind: A, metadata: {name: b}}'}]}",
                "bad/a.yaml": json.dumps(helm_release("other")),
            },
            ["other"],
        ),
    ],
)
def test_what_lies_beside_a_broken_part_is_built(files, named_too):
    write(".", {"bad/kustomization.yaml": "resources: [a.yaml]"} | files)
    overlay("prod", resources=["../bad", "../base"], namespace="prod")
    beside, *others = deployed(".")
    assert (beside.name, beside.namespace, beside.release.unresolved) == ("app", "prod", ())
    assert [(found.name, found.namespace) for found in others if found.release.unresolved] == [
        (name, "prod") for name in named_too
    ]
    assert len(not_checked()) == 1
