import pytest

from tests.support.gitops import deployed, flux_source, helm_release, save, thing
from tests.support.run import write


@pytest.fixture(autouse=True)
def base(echo):
    release = helm_release(namespace=None, values={"a": "base", "b": "base"})
    save("base/release.yaml", release, flux_source(namespace=None))
    save("base/kustomization.yaml", {"resources": ["release.yaml"], "namespace": "base"})


def overlay(name, **spec):
    save(f"{name}/kustomization.yaml", {"resources": ["../base"], **spec})


def applier(**spec):
    spec = {"path": "./base", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, **spec}
    return thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "flux-system", spec=spec)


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
        overlay(name, namespace="apps", configMapGenerator=[{"name": "v", "files": ["values.yaml=mine.yaml"]}])
    assert [found.values for found in deployed(".")] == [{"env": "prod"}, {"env": "stage"}]


def test_a_flux_kustomization_sets_the_namespace_and_substitutes():
    values = {"count": "${COUNT}", "host": "a.${DOMAIN}", "tier": "${TIER:=web}", "kept": "$${HOME}"}
    save("base/release.yaml", helm_release(values=values), flux_source())
    post_build = {"substitute": {"COUNT": "2"}, "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    save("clusters/apps.yaml", applier(targetNamespace="web", postBuild=post_build))
    (found,) = deployed("clusters")
    assert any("DOMAIN" in gap and "ConfigMap vars" in gap for gap in found.release.unresolved)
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
def test_a_broken_kustomization_is_an_error(spec, reason):
    overlay("prod", **spec)
    assert any(reason in str(found.release.error) for found in deployed("."))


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
    assert deployed(".")[0].release.unresolved == ("the transformer Mine of prod/kustomization.yaml is not run",)


def test_no_url_is_fetched_and_what_builds_on_a_remote_base_is_let_be(server):
    save("prod/theirs.yaml", thing("apps/v1", "Deployment", "theirs", spec={"replicas": 2}))
    merging = [{"name": "theirs", "behavior": "merge", "literals": ["a=b"]}]
    spec = {"patches": [{"path": "theirs.yaml"}], "configMapGenerator": merging}
    overlay("prod", resources=["../base", f"{server.url}/all.yaml"], **spec)
    overlay("odd", Resources=[f"{server.url}/a"], Replacements=[{"Path": f"{server.url}/b"}])
    found, broken = deployed(".")
    assert (found.name, found.release.unresolved) == ("app", ()) and "is not downloaded" in broken.release.error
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


def test_a_path_in_a_generated_artifact():
    made = {"artifacts": [{"name": "apps", "copy": [{"from": "@repo/base/**", "to": "@artifact/inner/"}]}]}
    generator = thing("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", spec=made)
    source = {"kind": "ExternalArtifact", "name": "apps"}
    save("clusters/apps.yaml", generator, applier(path="./inner", sourceRef=source, targetNamespace="web"))
    assert [found.namespace for found in deployed(".")] == ["web"]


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
    good, broken = deployed(".")
    assert good.name == "app" and reason in broken.release.error and "hunter2" not in broken.release.error
