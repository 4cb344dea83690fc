"""What helmidem makes of Flux's files, beside what the flux program makes of them."""

import subprocess
import tarfile
from pathlib import Path

import pytest

from helmidem.chart.session import open_session
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects import envsubst
from helmidem.inputs.objects.deployed import DeployedObjects
from helmidem.inputs.objects.flux_keys import unknown_keys
from helmidem.inputs.objects.source_ignore import SourceIgnore
from helmidem.inputs.sources.checkouts import Checkouts
from helmidem.model.options import Options
from helmidem.support import yamlio
from helmidem.support.boundary import UNRESTRICTED
from tests.harness.gitops import deployed, flux_source, helm_release, save, thing
from tests.harness.programs import program
from tests.harness.run import write
from tests.inputs.test_whole_repositories import copy_of

DEFINITION = """
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
    spec:
      group: helm.toolkit.fluxcd.io
      scope: Namespaced
      names: {kind: HelmRelease, plural: helmreleases}
      versions:
        - name: v2
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


def flux(*arguments, **options):
    done = subprocess.run([program("flux"), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def built_by_flux(applier, root, scratch):
    """The HelmReleases that a Kustomization leads to, through those that it applies."""
    (scratch / "ks.yaml").write_text(yamlio.dump(applier))
    metadata, path = applier["metadata"], Path(root, applier["spec"]["path"])
    arguments = [metadata["name"], "-n", metadata["namespace"], "--path", path, "--dry-run"]
    for body in yamlio.load_all(flux("build", "ks", *arguments, "--kustomization-file", scratch / "ks.yaml")):
        if body and body["kind"] == "Kustomization":
            yield from built_by_flux(body, root, scratch)
        elif body and body["kind"] == "HelmRelease":
            yield body


def agree(file, root, scratch):
    def essence(body):
        return body["metadata"]["name"], body["metadata"].get("namespace"), body["spec"]

    with open_session(Options()) as session:
        files = sorted(Path().rglob("*.yaml"))
        manifests = DeployedObjects(files, FileCache(session.boundary), Checkouts([Path()], session), session)
        ours = [essence(document.root.value) for document in manifests.of_kinds("HelmRelease")]
    theirs = list(map(essence, built_by_flux(yamlio.load(Path(file).read_text()), root, scratch)))
    assert ours == theirs and ours


@pytest.mark.parametrize(
    ("name", "file", "root"),
    [
        ("flux-substitution", "ks.yaml", "."),
        ("flux-root-patches-children", "root.yaml", "."),
        ("flux-path-from-subfolder", "kubernetes/ks.yaml", "kubernetes"),
    ],
)
def test_a_repository_is_built_as_flux_builds_it(name, file, root, tmp_path):
    copy_of(name)
    agree(file, root, tmp_path)


def applier(name, path, **spec):
    spec = {"path": path, "interval": "1m", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, **spec}
    return thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


def test_variables_in_a_childs_path_with_components_prefixes_and_no_variables_at_all(tmp_path):
    save("root.yaml", applier("root", "./tree", postBuild={"substitute": {"ENV": "prod"}}))
    child = applier("child", "./apps/${ENV}", components=["../../extra"], namePrefix="x-", targetNamespace="web")
    save("tree/deep/child.yaml", child)
    save("apps/prod/release.yaml", helm_release(values={"kept": "${NO_VARIABLES}"}))
    patch = {"target": {"kind": "HelmRelease"}, "patch": "- {op: copy, from: /spec/values/kept, path: /spec/values/b}"}
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": [patch]}
    save("extra/kustomization.yaml", component)
    agree("root.yaml", ".", tmp_path)


def test_variables_are_replaced_as_flux_replaces_them():
    variables = {"A": "Hello.World.txt", "E": "", "P": "a/b/a"}
    text = (
        r"$A $$ $${A} $$${A} ${A} ${E:=d} ${E=d} ${U:-x${A}y} ${U:=${U:=${P}}} ${A:+z} ${U:?z} ${#A} ${A,} ${A,,} "
        r"${P^} ${P^^} ${A:6} ${A:6:3} ${A: -3} ${A:99} ${A#*.} ${A##*.} ${A%.*} ${A%%.*} ${P/a/x} ${P//a/x} "
        r"${P//\//-} ${P/#a/x} ${P/%a/x} ${P/a/} ${U:=a$$b} ${U:=a:b}"
    )
    theirs = flux("envsubst", input=text, env=variables)
    assert envsubst.substitute(text, lambda name, _: variables.get(name, "")) == theirs.rstrip("\n")


@pytest.mark.parametrize("expression", ["${U}", "${U:=}", "${U=d}", "${U:-d}", "${U:+d}"])
def test_a_variable_is_named_where_strict_flux_refuses_it(expression, echo):
    save("root.yaml", applier("root", "./apps", postBuild={"substituteStrategy": "Always"}))
    save("apps/all.yaml", helm_release(values={"a": f"x{expression}"}), flux_source())
    theirs = subprocess.run([program("flux"), "envsubst", "--strict"], input=expression, capture_output=True, text=True)
    (ours,) = deployed(".")
    assert any("variable U has no value" in note for note in ours.release.notes) == bool(theirs.returncode)
    assert ours.values == {"a": "x" + flux("envsubst", input=expression).rstrip("\n")}


@pytest.mark.parametrize(
    "rules",
    [
        "old/",
        "/*\n!/apps/prod/",
        "# *\n*.md\n!/README.md",
        "apps/*/b.yaml\n/old",
        "apps/**/old\n**/deep/*.md",
        "apps/\n!a.yaml",
    ],
)
def test_files_are_ignored_as_flux_ignores_them(rules, tmp_path):
    names = [
        "README.md",
        "old",
        "apps/a.yaml",
        "apps/old/a.yaml",
        "apps/prod/a.yaml",
        "apps/prod/b.yaml",
        "apps/prod/deep/c.md",
    ]
    write(".", dict.fromkeys(names, "a"))
    flux("build", "artifact", "--path=.", f"--output={tmp_path}/a.tgz", "--ignore-paths", rules.replace("\n", ","))
    with tarfile.open(tmp_path / "a.tgz") as archive:
        theirs = {member.name for member in archive if member.isfile()}
    write(".", {".sourceignore": rules})
    ours = SourceIgnore(Path(), None, FileCache(UNRESTRICTED))
    assert {name for name in names if not ours.ignores(Path(name))} == theirs


def test_every_key_of_the_real_definitions_is_known():
    def everything(schema):
        if "properties" in schema:
            return {key: everything(child) for key, child in schema["properties"].items()}
        return [everything(schema["items"])] if "items" in schema else "set"

    specs = {
        body["spec"]["names"]["kind"]: everything(body["spec"]["versions"][0]["schema"]["openAPIV3Schema"])["spec"]
        for body in yamlio.load_all(flux("install", "--export"))
        if body and body["kind"] == "CustomResourceDefinition"
    }
    assert {"HelmRelease", "Kustomization", "HelmChart", "GitRepository", "OCIRepository"} <= specs.keys()
    for kind, spec in specs.items():
        assert unknown_keys(DeployerObject(YamlNode({"kind": kind, "spec": spec}, Path()))) == []


def at(path, key="text"):
    return {"kind": "ConfigMap", "name": "c", "valuesKey": key, "targetPath": path}


FILE = {"kind": "ConfigMap", "name": "c"}
ORDERS = [
    ([FILE | {"valuesKey": "two"}], {}),
    ([at("top")], {"top": "inline"}),
    ([at("map.a")], {"map": {"a": "inline"}}),
    ([at("map.a"), FILE], {}),
    ([FILE, at("map.a")], {}),
    ([FILE, at("map.a")], {"map": {"a": "inline"}}),
    ([at("map.a"), FILE], {"map": {"a": "inline"}}),
    ([at("map.a"), FILE], {"map": {"b": "inline"}}),
    ([at("list[0].a")], {"list": [{"a": "inline", "b": "inline"}]}),
    ([at("list[1]")], {"list": ["inline"]}),
    ([at("top", "quoted"), at("top")], {}),
    ([at("top"), at("top", "quoted")], {}),
    ([at("new.a"), at("new.b", "quoted")], {"new": {"b": "inline"}}),
]


def test_values_are_merged_as_flux_merges_them(echo, cluster, namespace, tmp_path):
    data = {"text": "7", "quoted": "'8'", "values.yaml": "map: {a: file, c: file}", "two": "---\na: 1\n---\nb: 2"}
    releases = [
        helm_release(f"r{index}", namespace, valuesFrom=references, values=inline)
        for index, (references, inline) in enumerate(ORDERS)
    ]
    save("all.yaml", thing("v1", "ConfigMap", "c", namespace, data=data), *releases)
    save("source.yaml", flux_source(namespace=namespace))
    cluster.kubectl("apply", "-f", write(tmp_path, {"crd.yaml": DEFINITION}) / "crd.yaml")
    cluster.kubectl("wait", "--for=condition=Established", "crd/helmreleases.helm.toolkit.fluxcd.io")
    cluster.kubectl("apply", "-f", "all.yaml")
    found = deployed(".")
    assert len(found) == len(ORDERS)
    for ours in found:
        shown = cluster.run(program("flux"), "debug", "hr", ours.name, "-n", namespace, "--show-values")
        assert ours.values == yamlio.load(getattr(shown, "stdout", shown)), ours.name
