"""What a deployer's own file changes about a verdict."""

from pathlib import Path

import pytest

from tests.checks.render.judging.support import RANDOM, RESPECT, chart_of, release_of, thing, workload
from tests.harness.gitops import application, flux_source, git_source, helm_release, save

TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"}
AUTOSCALER = thing("HorizontalPodAutoscaler", spec={"scaleTargetRef": TARGET, "minReplicas": 2, "maxReplicas": 5})
SCALED = (workload(replicas=1), AUTOSCALER | {"apiVersion": "autoscaling/v2"})
DEPLOYMENTS = {"group": "apps", "kind": "Deployment"}


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def under_flux(*objects, **spec):
    chart_of(Path("charts/echo"), *objects)
    save("release.yaml", flux_source(), helm_release(**spec))
    return release_of("release.yaml")


def under_argo_cd(*objects, rules, options=(RESPECT,)):
    chart_of(Path("charts/echo"), *objects)
    save("app.yaml", application(git_source(), ignoreDifferences=rules, syncPolicy={"syncOptions": list(options)}))
    return release_of("app.yaml")


@pytest.mark.parametrize(("action", "verdict"), [("upgrade", "stable"), ("install", "every-upgrade")])
def test_a_hook_that_flux_does_not_run_changes_nothing(action, verdict):
    hook = thing("Secret", "a", {"helm.sh/hook": "pre-install,pre-upgrade"}, stringData={"a": RANDOM})
    assert under_flux(hook, **{action: {"disableHooks": True}}).verdicts == {"flux": verdict}


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ({"paths": ["/spec/replicas"]}, "every-upgrade"),
        ({"paths": [""], "target": {"kind": "(Deployment|StatefulSet)", "name": "a.*"}}, "every-upgrade"),
        ({"paths": ["/spec/replicas"], "target": {"name": "a"}}, "out-of-sync"),
        ({"paths": ["/spec/replicas"], "target": {"labelSelector": "tier=web"}}, "out-of-sync"),
        ({"paths": ["/spec/template"]}, "out-of-sync"),
    ],
)
def test_drift_detection_overlooks_what_its_rules_name(rule, verdict):
    assert under_flux(*SCALED, driftDetection={"mode": "enabled", "ignore": [rule]}).verdicts == {"flux": verdict}


@pytest.mark.parametrize(
    ("rule", "options", "verdict"),
    [
        ({"jsonPointers": ["/spec/replicas"]}, [RESPECT], "stable"),
        ({"jsonPointers": ["/spec/replicas"]}, [], "every-upgrade"),
        ({"managedFieldsManagers": ["kube-controller-manager"]}, [RESPECT], "stable"),
        ({"managedFieldsManagers": ["argocd-controller"]}, [RESPECT], "out-of-sync"),
    ],
)
def test_an_applications_rules_count_for_what_the_cluster_changes(rule, options, verdict):
    release = under_argo_cd(*SCALED, rules=[DEPLOYMENTS | rule], options=options)
    assert release.verdicts == {"argocd": verdict}
    suggested = [DEPLOYMENTS | {"name": "app", "jsonPointers": ["/spec/replicas"]}]
    assert list(release.ignore_differences) == (suggested if verdict == "out-of-sync" else [])


def test_a_manager_does_not_cover_what_the_chart_itself_moves():
    rules = [DEPLOYMENTS | {"managedFieldsManagers": ["kube-controller-manager"]}]
    assert under_argo_cd(workload(on_pods={"a": RANDOM}), rules=rules).verdicts == {"argocd": "out-of-sync"}


def test_a_rule_of_the_users_that_freezes_a_list_gets_a_note():
    rules = [DEPLOYMENTS | {"jsonPointers": ["/spec/template/spec/containers/0/args/0"]}]
    release = under_argo_cd(workload(container={"args": [RANDOM, "b"]}), rules=rules)
    assert any("any change to /spec/template/spec/containers/0/args" in note for note in release.notes)


def under_fleet(*objects, **options):
    chart_of(Path("echo"), *objects)
    save("echo/fleet.yaml", options)
    return release_of("echo/fleet.yaml")


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "fails"),
        ({"helm": {"takeOwnership": True}}, "stable"),
        ({"correctDrift": {"enabled": True, "force": True}}, "stable"),
    ],
)
def test_fleet_applies_server_side_unless_told_otherwise(options, verdict):
    repeated = workload(container={"env": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]})
    assert under_fleet(repeated, **options).verdicts == {"fleet": verdict}


@pytest.mark.parametrize(
    ("helm", "lines"),
    [({"values": {"asks": True}}, [10]), ({"values": {"asks": True}, "disableDNS": True}, []), ({}, [])],
)
def test_a_host_name_that_fleet_looks_up(helm, lines):
    asking = thing("ConfigMap", data={"a": "{{ if .Values.asks }}{{ getHostByName `localhost` }}{{ end }}"})
    findings = under_fleet(asking, helm=helm).findings
    assert [(found.rule, found.anchor.line) for found in findings] == [("host-lookup", line) for line in lines]
