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
    assert [(each.namespace, each.values, each.release.origin.file) for each in deployed(".")] == [
        ("prod", {"b": "prod"}, "prod/values.yaml"),
        ("base", {"a": "base", "b": "stage"}, "base/release.yaml"),
    ]
    assert [each.namespace for each in deployed("prod")] == ["prod"]


@pytest.mark.parametrize(
    ("selector", "value"), [("!tier", "patched"), ("tier=web", "base"), ("x notin (a,b)", "patched")]
)
def test_a_patch_by_label(selector, value):
    patch = "{kind: HelmRelease, metadata: {name: any}, spec: {values: {a: patched}}}"
    overlay("prod", patches=[{"patch": patch, "target": {"labelSelector": selector, "kind": "HelmRelease"}}])
    assert [(each.name, each.values["a"]) for each in deployed(".")] == [("app", value)]


def test_generated_values():
    save("base/release.yaml", helm_release(valuesFrom=[{"kind": "ConfigMap", "name": "v"}]), flux_source())
    for name in ("prod", "stage"):
        write(name, {"mine.yaml": f"env: {name}"})
        overlay(name, namespace="apps", configMapGenerator=[{"name": "v", "files": ["values.yaml=mine.yaml"]}])
    assert [each.values for each in deployed(".")] == [{"env": "prod"}, {"env": "stage"}]


def test_a_flux_kustomization_sets_the_namespace_and_substitutes():
    values = {"count": "${COUNT}", "host": "a.${DOMAIN}", "tier": "${TIER:=web}", "kept": "$${HOME}"}
    save("base/release.yaml", helm_release(values=values), flux_source())
    post_build = {"substitute": {"COUNT": "2"}, "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    save("clusters/apps.yaml", applier(targetNamespace="web", postBuild=post_build))
    (found,) = deployed("clusters")
    assert any("DOMAIN" in each and "ConfigMap vars" in each for each in found.release.unresolved)
    save("clusters/vars.yaml", thing("v1", "ConfigMap", "vars", "flux-system", data={"DOMAIN": "example"}))
    (found,) = deployed(".")
    assert (found.namespace, found.release.unresolved) == ("web", ())
    assert found.values == {"count": 2, "host": "a.example", "tier": "web", "kept": "${HOME}"}


def test_a_flux_kustomization_of_another_repository_changes_nothing():
    other = applier(path="./", targetNamespace="web", sourceRef={"kind": "GitRepository", "name": "other"})
    save("clusters/apps.yaml", other, flux_source(name="other", url="https://git.example/other"))
    assert [each.namespace for each in deployed(".")] == ["base"]


@pytest.mark.parametrize(
    ("spec", "reason"),
    [({"resources": ["../base", "."]}, "takes itself in"), ({"patches": [{"path": "gone"}]}, "prod/gone")],
)
def test_a_broken_kustomization_is_an_error(spec, reason):
    overlay("prod", **spec)
    assert any(reason in str(each.release.error) for each in deployed("."))
