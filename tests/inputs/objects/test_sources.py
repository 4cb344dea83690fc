"""Flux Kustomizations whose source is an artifact: a generated one, or one that the repository is pushed as."""

from pathlib import Path

import pytest

from helmidem.model.options import Mirror
from tests.harness.gitops import GIT_URL, checkout, deployed, flux_source, helm_release, save, thing
from tests.harness.run import write

OWN = {"alias": "repo", "kind": "GitRepository", "name": "source"}


@pytest.fixture(autouse=True)
def apps(echo):
    checkout(".", GIT_URL)
    save("clusters/source.yaml", flux_source(namespace=None))
    save("apps/Web/base/release.yaml", helm_release(values={"a": "base"}))
    save("apps/Web/base/kustomization.yaml", {"resources": ["release.yaml"]})


def apply(path, kind, name):
    spec = {"path": path, "sourceRef": {"kind": kind, "name": name}, "targetNamespace": "applied"}
    save("clusters/web.yaml", thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "web", spec=spec))


def generate(*rules, name="web", sources=(OWN,), **spec):
    copy = [{"from": origin, "to": f"@artifact/{to}", **dict(more)} for origin, to, *more in rules]
    spec |= {"sources": list(sources), "artifacts": [{"name": name, "copy": copy}]}
    save("clusters/made.yaml", thing("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "made", spec=spec))


def applied(**options):
    found = [found for found in deployed(".", **options) if found.namespace == "applied"]
    return [(each.release.origin.file, each.values) for each in found]


WEB = [("apps/Web/base/release.yaml", {"a": "base"})]


@pytest.mark.parametrize(
    ("rule", "path"),
    [
        (("@repo/apps/Web/base/**", "inner/"), "./inner"),
        (("@repo/apps/Web/base/**", ""), "./"),
        (("@repo/apps/Web/base/", "inner/"), "inner/base"),
        (("@repo/**", ""), "./apps/Web/base"),
        (("@repo/apps/*/base/*.yaml", "x/"), "x/apps/Web/base"),  # such a glob keeps the whole path
        (("@repo/apps/Web/base/release.yaml", "x/renamed.yaml"), "x"),
        (("@repo/apps/Web/**", "", ("exclude", ["kustomization.*"])), "."),
    ],
)
def test_a_copy_rule_leads_to_the_users_own_files(rule, path):
    generate(rule)
    apply(path, "ExternalArtifact", "web")
    assert applied() == WEB


def test_an_overlay_finds_its_base_where_the_artifact_has_it():
    patch = "{kind: HelmRelease, metadata: {name: any}, spec: {values: {a: prod}}}"
    spec = {"resources": ["../base"], "patches": [{"patch": patch, "target": {"kind": "HelmRelease"}}]}
    save("envs/prod/web/kustomization.yaml", spec)
    generate(("@repo/apps/Web/base/**", "base/"), ("@repo/envs/prod/web/**", "overlay/"))
    apply("./overlay", "ExternalArtifact", "web")
    assert [(found.namespace, found.values) for found in deployed(".")] == [("applied", {"a": "prod"})]


@pytest.mark.parametrize(("strategy", "values"), [("Merge", {"a": "base", "b": "prod"}), ("Overwrite", {"b": "prod"})])
def test_a_later_rule_merges_or_overwrites(strategy, values):
    save("envs/prod.yaml", helm_release(values={"b": "prod"}))
    generate(("@repo/apps/Web/base/**", ""), ("@repo/envs/prod.yaml", "release.yaml", ("strategy", strategy)))
    apply("./", "ExternalArtifact", "web")
    assert [values for _, values in applied()] == [values]


def test_a_path_pattern_makes_an_artifact_of_each_folder():
    generate(("@repo/apps/{app}/{env}/**", ""), name="{app}-{env}", pathPattern="@repo/apps/{app}/{env}")
    apply("./", "ExternalArtifact", "web-base")
    assert applied() == WEB


def test_a_folder_of_another_repository_is_not_taken_for_the_local_one():
    save("clusters/other.yaml", flux_source(name="other", url="https://git.example/other/theirs"))
    generate(("@repo/apps/Web/base/**", ""), sources=[OWN | {"name": "other"}])
    apply("./", "ExternalArtifact", "web")
    assert applied() == []


PUSH = 'run: |\n  flux push artifact \\\n    oci://%s:$(git rev-parse HEAD) \\\n    --path="%s" --source=x\n'


@pytest.mark.parametrize(
    ("url", "path", "push", "found"),
    [
        ("r.example/team/manifests", "./apps/Web/base", None, WEB),
        ("r.example/team/manifests", "./", ("r.example/${{ github.owner }}/manifests", "./apps/Web/base"), WEB),
        (
            "r.example/team/gitops/base",
            "./",
            ("r.example/$REPO/${{ matrix.part }}", "apps/Web/${{ matrix.part }}"),
            WEB,
        ),
        ("r.example/team/gitops/base", "./", None, WEB),
        ("r.example/team/web", "./base", None, WEB),
        ("r.example/others/base", "./", None, []),
        ("r.example/others/theirs", "./", ("$URL", "./apps/Web/base"), []),
    ],
)
def test_the_folder_that_is_published(url, path, push, found):
    write(".", {".github/workflows/push.yaml": PUSH % push} if push else {})
    save("clusters/oci.yaml", flux_source("OCIRepository", "published", None, url=f"oci://{url}"))
    apply(path, "OCIRepository", "published")
    assert applied() == found


def test_a_mirror_says_which_folder_is_published():
    save("clusters/oci.yaml", flux_source("OCIRepository", "published", None, url="oci://r.example/any"))
    apply("./", "OCIRepository", "published")
    assert applied(mirrors=[Mirror("oci://r.example/any", folder=Path("apps/Web/base").resolve())]) == WEB


def release_of_the_artifact():
    spec = {"chartRef": {"kind": "ExternalArtifact", "name": "web"}}
    save("clusters/release.yaml", thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "made", spec=spec))
    write(".", {"envs/prod.yaml": "size: big", "charts/echo/values.yaml": "default: 1"})
    (found,) = deployed("clusters")
    return found.values, [gap.subject for gap in found.release.unresolved]


@pytest.mark.parametrize("origin", ["@repo/charts/echo/", "@chart/"])
@pytest.mark.parametrize(
    ("to", "strategy", "wanted"),
    [
        ("echo/values.yaml", "Merge", ({"default": 1, "size": "big"}, [])),
        ("echo/values.yaml", "Overwrite", ({"size": "big"}, [])),
        ("echo/templates/more.yaml", "Overwrite", ({"default": 1}, ["copy echo/templates/more.yaml"])),
    ],
)
def test_a_chart_in_an_artifact_has_the_values_that_are_copied_into_it(server, origin, to, strategy, wanted):
    save(
        "clusters/oci.yaml",
        flux_source("OCIRepository", "echo", None, url=f"{server.registry}/echo", ref={"tag": "1.0.0"}),
    )
    sources = [OWN, {"alias": "chart", "kind": "OCIRepository", "name": "echo"}]
    generate((origin, ""), ("@repo/envs/prod.yaml", to, ("strategy", strategy)), sources=sources)
    assert release_of_the_artifact() == wanted
