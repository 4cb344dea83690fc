"""What an Application's settings, and Argo CD's own in the repository, do to a verdict."""

from pathlib import Path

import pytest

import helmidem
from helmidem.manifests import argo_globs
from tests.checks.render.judging.support import RANDOM, RESPECT, chart_of, thing, workload
from tests.harness.gitops import GIT_URL, application, checkout, deployed, git_source, save
from tests.harness.run import write

STAMPED = thing("ConfigMap", annotations={"stamp": RANDOM})
STAMP_RULE = "jsonPointers: [/metadata/annotations/stamp]"
CLAIM = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"]}}
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"}
SCALED = (
    workload(replicas=1),
    thing("HorizontalPodAutoscaler", spec={"scaleTargetRef": TARGET, "maxReplicas": 5})
    | {"apiVersion": "autoscaling/v2"},
)
SERVER_SIDE_DIFF = thing("ConfigMap", "argocd-cmd-params-cm", data={"controller.diff.server.side": "true"})


def checked(*objects, source=None, options=(RESPECT,), **spec):
    chart_of(Path("charts/echo"), *objects)
    save("app.yaml", application(source or git_source(), syncPolicy={"syncOptions": list(options)}, **spec))
    releases = helmidem.check(".", options=helmidem.Options(fix=False)).releases
    return next(release for release in releases if release.release.chart.endswith("charts/echo"))


def verdict(*objects, **settings):
    release = checked(*objects, **settings)
    assert not release.error
    shown = [finding.verdicts.get("argocd") for finding in release.findings if not finding.ignored]
    return next(filter(None, shown), "stable")


def argocd_cm(**data):
    return thing("ConfigMap", "argocd-cm", data={key.replace("__", "."): text for key, text in data.items()})


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        ("{ConfigMap,Service}", "Service", True),
        ("{*.yaml}", "deep/a.yaml", True),
        ("*.{y{a,}ml,json}", "a.yml", True),
        ("[!a-c]?", "dx", True),
        ("[!a-c]?", "bx", False),
        ("a,b", "a", False),
        ("a.b", "axb", False),
        ("{open", "{open", False),
    ],
)
def test_globs(pattern, text, matches):
    assert argo_globs.matches(pattern, text) == matches


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"resource__customizations__ignoreDifferences__ConfigMap": STAMP_RULE}, "stable"),
        ({"resource__customizations__ignoreDifferences__all": STAMP_RULE}, "stable"),
        ({"resource__customizations__ignoreDifferences__apps_ConfigMap": STAMP_RULE}, "out-of-sync"),
        ({"resource__customizations__ignoreResourceUpdates__all": STAMP_RULE}, "out-of-sync"),
        ({"resource__customizations": f"ConfigMap:\n  ignoreDifferences: '{STAMP_RULE}'"}, "stable"),
        ({"resource__exclusions": "[{apiGroups: [''], kinds: [ConfigMap], clusters: ['*']}]"}, "stable"),
        ({"resource__exclusions": "[{kinds: [ConfigMap], clusters: ['https://other']}]"}, "out-of-sync"),
        ({"resource__inclusions": "[{apiGroups: [apps]}]"}, "stable"),
        ({"resource__inclusions": "[{kinds: ['*']}]"}, "out-of-sync"),
    ],
)
def test_argocd_cm(data, expected):
    save("argocd-cm.yaml", argocd_cm(**data))
    assert verdict(STAMPED) == expected


@pytest.mark.parametrize(("manager", "expected"), [("kube-controller-manager", "stable"), ("other", "out-of-sync")])
def test_a_rule_for_all_kinds_must_name_the_writer(manager, expected):
    rule = f"managedFieldsManagers: [{manager}]"
    save("argocd-cm.yaml", argocd_cm(resource__customizations__ignoreDifferences__all=rule))
    assert verdict(*SCALED) == expected


def test_a_setting_on_which_two_copies_disagree_is_not_applied():
    save("dev/argocd-cm.yaml", argocd_cm(resource__customizations__ignoreDifferences__all=STAMP_RULE))
    save("prod/argocd-cm.yaml", argocd_cm(url="https://argocd.example"))
    release = checked(STAMPED)
    assert release.status == "unstable"
    assert any("disagree on resource.customizations.ignoreDifferences.all" in note for note in release.notes)


def test_a_broken_setting_is_named():
    save("argocd-cm.yaml", argocd_cm(resource__exclusions="kinds: no list"))
    save("app.yaml", application(git_source()))
    chart_of(Path("charts/echo"), thing("ConfigMap"))
    assert helmidem.check(".").exit_status() == 2


@pytest.mark.parametrize("place", ["file", "patch", "generator", "chart", "opted out", "nowhere"])
@pytest.mark.parametrize("named", [".", "app.yaml"])
def test_server_side_diff_for_all_applications(place, named):
    checkout(".", GIT_URL)
    remote = {"resources": ["https://git.example/argo-cd/install.yaml"]}
    if place in ("file", "patch", "opted out"):
        save("argocd/params.yaml", SERVER_SIDE_DIFF)
    if place == "patch":
        save("argocd/kustomization.yaml", remote | {"patches": [{"path": "params.yaml"}]})
    if place == "generator":
        made = {"name": "argocd-cmd-params-cm", "behavior": "merge", "literals": ['controller.diff.server.side="true"']}
        save("argocd/kustomization.yaml", remote | {"configMapGenerator": [made]})
    if place == "chart":
        template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cmd-params-cm}\ndata: {{ toJson .Values }}"
        chart_of(Path("argocd"), template)
        save("argocd.yaml", application(git_source("argocd", valuesObject=SERVER_SIDE_DIFF["data"]), "argocd"))
    chart_of(Path("charts/echo"), workload("StatefulSet", volumeClaimTemplates=[CLAIM]))
    app = application(git_source(), syncPolicy={"syncOptions": ["ServerSideApply=true"]})
    if place == "opted out":
        app["metadata"]["annotations"] = {"argocd.argoproj.io/compare-options": "ServerSideDiff=false"}
    save("app.yaml", app)
    releases = helmidem.check(named, options=helmidem.Options(fix=False)).releases
    (status,) = (release.status for release in releases if release.release.chart == "charts/echo")
    assert status == ("unstable" if place in ("opted out", "nowhere") else "stable")


@pytest.mark.parametrize("later", ["directory", "kustomization", "chart"])
@pytest.mark.parametrize(("namespace", "expected"), [("apps", "stable"), ("other", "out-of-sync")])
def test_a_later_source_replaces_an_object(later, namespace, expected):
    fixed = {**STAMPED, "metadata": {"name": "app", "namespace": namespace}}
    if later == "chart":
        chart_of(Path("later"), fixed)
    else:
        save("later/fixed.yaml", fixed)
    if later == "kustomization":
        save("later/kustomization.yaml", {"resources": ["fixed.yaml"]})
    assert verdict(STAMPED, sources=[git_source(), git_source("later")]) == expected


def test_an_earlier_source_replaces_nothing():
    save("earlier/fixed.yaml", thing("ConfigMap"))
    assert verdict(STAMPED, sources=[git_source("earlier"), git_source()]) == "out-of-sync"


def test_the_hydrator_renders_once_for_each_commit():
    hydrator = {"drySource": git_source(), "syncSource": {"targetBranch": "hydrated", "path": "app"}}
    assert verdict(STAMPED, sourceHydrator=hydrator) == "every-upgrade"


@pytest.mark.parametrize(("skips", "expected"), [(True, "stable"), (False, "every-upgrade")])
def test_skip_tests(skips, expected):
    hook = thing("Secret", "a", {"helm.sh/hook": "test", "argocd.argoproj.io/hook": "Sync"}, stringData={"a": RANDOM})
    assert verdict(hook, thing("ConfigMap"), source=git_source(skipTests=skips)) == expected


@pytest.mark.parametrize(
    ("settings", "moving"),
    [
        ({"commonAnnotations": {"stamp": "$ARGOCD_APP_NAME"}, "commonAnnotationsEnvsubst": True}, STAMPED),
        ({"commonLabels": {"a": "b"}}, thing("ConfigMap") | {"metadata": {"name": "app", "labels": {"a": RANDOM}}}),
        ({"images": ["app=registry.example:5000/app:1"]}, workload(container={"image": "app:" + RANDOM})),
        ({"images": ["app:1"]}, workload(container={"image": "app:" + RANDOM})),
        (
            {"kubeVersion": "1.29.0"},
            thing(
                "ConfigMap", data={"a": f"{{{{ if ne .Capabilities.KubeVersion.Minor `29` }}}}{RANDOM}{{{{ end }}}}"}
            ),
        ),
    ],
)
def test_kustomize_settings(settings, moving):
    save("site/kustomization.yaml", {"helmGlobals": {"chartHome": "../charts"}, "helmCharts": [{"name": "echo"}]})
    assert verdict(moving, source=git_source("site") | {"kustomize": settings}) == "stable"


def test_a_section_that_sets_nothing_leaves_a_chart_a_chart():
    assert verdict(STAMPED, source=git_source() | {"directory": {"recurse": False}}) == "out-of-sync"


def test_only_unknown_keys_are_named(echo):
    policy = {"automated": {"prune": True}, "retry": {"limit": 3}, "syncOptions": ["CreateNamespace=true"]}
    source = git_source(valuesFiles=["a.yaml"], passCredentials=True, version="v3")
    save("app.yaml", application(source, syncPolicy=policy, revisionHistoryLimit=3, project="default", newer=False))
    (found,) = deployed(".")
    assert [gap.subject for gap in found.release.unresolved] == ["newer", "helm.valuesFiles"]


@pytest.mark.parametrize(("is_new", "names"), [("true", ["a"]), ("false", ["a", "deep"])])
def test_the_new_globbing_of_git_files(echo, is_new, names):
    write(".", {"envs/a/config.json": "{}", "envs/a/deep/config.json": "{}"})
    key = "applicationsetcontroller.enable.new.git.file.globbing"
    generator = {"git": {"repoURL": git_source()["repoURL"], "files": [{"path": "envs/*/config.json"}]}}
    template = {"metadata": {"name": "{{path.basename}}"}, "spec": application(git_source())["spec"]}
    app_set = application(name="set") | {"kind": "ApplicationSet"}
    app_set["spec"] = {"generators": [generator], "template": template}
    save("set.yaml", app_set, thing("ConfigMap", "argocd-cmd-params-cm", data={key: is_new}))
    assert [found.name for found in deployed("set.yaml")] == names
