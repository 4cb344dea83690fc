"""A kustomization's `helmCharts`, beside what kustomize itself renders of them."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import helmidem
from helmidem.reports.gap_words import gap_in_words
from helmidem.support import yamlio
from tests.harness.gitops import application, deployed, echo_chart, git_source, save, thing
from tests.harness.passed_over import passed_over
from tests.harness.programs import program
from tests.harness.run import chart, manifest, write

MOVING = {"templates/a.yaml": manifest("ConfigMap", "a", token="{{ randAlphaNum 12 | quote }}", other="x")}
REMOVAL = {"target": {"kind": "ConfigMap", "name": "a"}, "patch": "- {op: remove, path: /data/token}"}


def check(*paths):
    return helmidem.check(*paths, options=helmidem.Options(fix=False)).releases


@pytest.mark.parametrize(
    "entry",
    [
        {"valuesFile": "v.yaml", "releaseName": "mine", "namespace": "own"},
        {"valuesFile": "v.yaml", "valuesInline": {"a": "inline", "c": "inline"}, "additionalValuesFiles": ["w.yaml"]},
        {"valuesFile": "v.yaml", "valuesInline": {"a": "inline", "d": "inline"}, "valuesMerge": "merge"},
        {"valuesInline": {"a": "inline", "d": "inline"}, "valuesMerge": "merge"},
        {"valuesFile": "v.yaml", "valuesInline": {"a": "inline"}, "valuesMerge": "replace"},
        {"valuesInline": {"a": None, "c": None, "env": [{"name": "B"}]}},
        {"valuesFile": "two.yaml", "valuesInline": {"a": False}},
        {"valuesFile": "two.yaml", "kubeVersion": "1.29.0", "nameTemplate": "named"},
        {"valuesfile": "v.yaml", "ReleaseName": "mine", "valuesinline": {"b": 0}},
    ],
)
def test_helm_is_given_what_kustomize_gives_it(entry):
    echo_chart(Path("base/vendor/echo"), {"values.yaml": "{a: chart, b: false, env: [{name: A}]}"})
    write("base", {"v.yaml": "{a: file, b: file}", "w.yaml": "c: more", "two.yaml": "c: 1\n---\nd: 2"})
    spec = {"helmGlobals": {"chartHome": "vendor"}, "helmCharts": [{"name": "echo", **entry}]}
    save("base/kustomization.yaml", spec)
    save("prod/kustomization.yaml", {"resources": ["../base"], "namespace": "prod"})
    command = [program("kustomize"), "build", "--enable-helm", "--helm-command", os.environ["HELM_BIN"], "prod"]
    theirs = json.loads(yamlio.load(subprocess.check_output(command))["data"]["seen"])
    (ours,) = deployed(".")
    assert [ours.name, ours.namespace, ours.values, ours.version, ours.kube_version] == theirs


@pytest.mark.parametrize("taken_in_by", ["generators", "components"])
def test_a_chart_in_a_generator_or_a_component(taken_in_by):
    echo_chart(Path("charts/echo" if taken_in_by == "generators" else "part/charts/echo"), {"values.yaml": "b: 2"})
    entry = {"name": "echo", "releaseName": "mine", "valuesInline": {"a": 1}}
    if taken_in_by == "generators":
        save("part", thing("builtin", "HelmChartInflationGenerator", "any") | entry)
    else:
        save("part/kustomization.yaml", {"kind": "Component", "helmCharts": [entry]})
    save("kustomization.yaml", {taken_in_by: ["part"], "namespace": "prod"})
    command = [program("kustomize"), "build", "--enable-helm", "--helm-command", os.environ["HELM_BIN"]]
    theirs = json.loads(yamlio.load(subprocess.check_output(command))["data"]["seen"])
    (ours,) = deployed(".")
    assert [ours.name, ours.namespace, ours.values] == theirs[:3]


@pytest.mark.parametrize(("skip", "status"), [(True, "stable"), (False, "unstable")])
def test_skipped_hooks_are_not_rendered(skip, status):
    hook = thing("v1", "Secret", "token", stringData={"token": "TOKEN"})
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-upgrade"}
    echo_chart(Path("charts/echo"), {"templates/hook.yaml": yamlio.dump(hook).replace("TOKEN", "x{{ randAlpha 9 }}")})
    save("kustomization.yaml", {"helmCharts": [{"name": "echo", "skipHooks": skip}]})
    assert [found.status for found in check(".")] == [status]


def test_an_unknown_key_is_named_and_never_reaches_kustomize(echo, server):
    save("kustomization.yaml", {"helmCharts": [{"name": "echo", "debug": True, "setfile": f"{server.url}/a"}]})
    (found,) = deployed(".")
    assert [gap.subject for gap in found.release.unresolved] == ["setfile"] and not server.requests


def test_a_remote_chart_is_pulled_and_nothing_is_written_beside_the_kustomization(server):
    save("kustomization.yaml", {"helmCharts": [{"name": "echo", "repo": server.url, "version": "1.0.0"}]})
    assert [found.version for found in deployed(".")] == ["1.0.0"]
    assert list(Path().iterdir()) == [Path("kustomization.yaml")]


def test_each_overlays_patches_are_its_post_renderer():
    chart(Path("base/charts/web"), MOVING)
    save("base/kustomization.yaml", {"helmCharts": [{"name": "web", "releaseName": "web"}]})
    save("calm/kustomization.yaml", {"resources": ["../base"], "patches": [REMOVAL]})
    save("loud/other.yaml", thing("v1", "ConfigMap", "a", data={"other": "y"}))
    save("loud/kustomization.yaml", {"resources": ["../base"], "patches": [{"path": "other.yaml"}], "namePrefix": "x-"})
    calm, loud = check(".")
    assert (calm.release.variant, calm.status, loud.status) == ("calm", "stable", "unstable")
    (finding,) = loud.findings
    assert (finding.cause.file, finding.cause.line, finding.fields[0].name) == ("templates/a.yaml", 6, "x-a")


@pytest.mark.parametrize(
    ("behavior", "key", "status"),
    [("merge", "token", "stable"), ("merge", "b", "unstable"), ("replace", "b", "stable")],
)
def test_a_generator_can_overwrite_what_a_chart_renders(behavior, key, status):
    chart(Path("base/charts/web"), MOVING | {"values.yaml": ""})
    save("base/kustomization.yaml", {"helmCharts": [{"name": "web"}]})
    generator = {"name": "a", "behavior": behavior, "literals": [f"{key}=mine"]}
    save("prod/kustomization.yaml", {"resources": ["../base"], "configMapGenerator": [generator]})
    command = [program("kustomize"), "build", "--enable-helm", "--helm-command", os.environ["HELM_BIN"], "prod"]
    assert (subprocess.check_output(command) == subprocess.check_output(command)) == (status == "stable")
    (found,) = check(".")
    assert found.status == status and all(finding.cause for finding in found.findings)


def test_a_patch_of_one_chart_does_not_fail_another():
    chart(Path("charts/web"), MOVING)
    echo_chart(Path("charts/echo"))
    save("patch.yaml", thing("v1", "ConfigMap", "a", data={"token": "fixed"}))
    save("kustomization.yaml", {"helmCharts": [{"name": "web"}, {"name": "echo"}], "patches": [{"path": "patch.yaml"}]})
    assert [found.status for found in check(".")] == ["stable", "stable"]


def test_the_application_that_deploys_it_can_ignore_a_field():
    chart(Path("web/charts/web"), MOVING)
    save("web/kustomization.yaml", {"helmCharts": [{"name": "web"}]})
    rules = [{"kind": "ConfigMap", "jsonPointers": ["/data/token"]}]
    sync = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    save("app.yaml", application(git_source("web"), ignoreDifferences=rules, syncPolicy=sync))
    (found,) = check(".")
    assert [bool(finding.ignored) for finding in found.findings] == [True]


def test_an_entry_that_cannot_be_read_is_passed_over(echo):
    save("kustomization.yaml", {"helmCharts": [{"name": "echo", "valuesFile": "gone.yaml"}]})
    (entry,) = passed_over(".")
    assert (entry.file, entry.line) == ("kustomization.yaml", 2) and "gone.yaml" in gap_in_words(entry.gap)
