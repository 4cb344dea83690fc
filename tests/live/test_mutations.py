import json

import jq
import pytest
import yaml

from helmidem.manifests import pointers
from tests.harness.releases import WEB, details, rules
from tests.harness.run import manifest
from tests.harness.webhook import mutating_webhook

POD = "/spec/template/spec"
MIRRORED = "mirror.example/web:1"


def policy(resource):
    """Mirrors the image, and adds a first container, a toleration and a label."""
    if resource["kind"] != "Deployment":
        return []
    pod = resource["spec"]["template"]["spec"]
    containers = [{**each, "image": MIRRORED} for each in pod["containers"] if each["name"] == "web"]
    return [
        {"op": "add", "path": f"{POD}/containers", "value": [{"name": "proxy", "image": "proxy:1"}, *containers]},
        {"op": "add", "path": f"{POD}/tolerations", "value": [{"key": "spot", "operator": "Exists"}]},
        {"op": "add", "path": "/metadata/labels/team", "value": "platform"},
    ]


def resource_versions(site):
    kinds = "secrets,configmaps,services,deployments,events"
    return {each["metadata"]["uid"]: each["metadata"]["resourceVersion"] for each in site.get(kinds)["items"]}


def test_a_webhook_that_rewrites_and_adds(site, helm):
    with mutating_webhook(site.cluster, site.namespace, site.folder, policy) as requests:
        site.deploy(site.chart(WEB))
        before = resource_versions(site)
        requests.clear()
        release = site.live("web", status=1)
    assert requests and all(request["dryRun"] for request in requests)
    assert resource_versions(site) == before

    (finding,) = release["findings"]
    assert (finding["rule"], finding["severity"]) == ("mutated-by-cluster", "error")
    assert details(finding) == {
        f"{POD}/containers": "the cluster adds the entry proxy",
        f"{POD}/containers/0/image": f"the cluster changes registry.example/web:1 to {MIRRORED}",
        f"{POD}/tolerations": "the cluster adds the entry spot",
    }
    assert "policy.example.com" in finding["consequences"][1]
    assert f"Set the value image to {MIRRORED} (proven by rendering)." in finding["advice"]
    assert "plain-text-token" not in json.dumps(release)

    (rule,) = release["ignore_differences"]
    assert (rule["group"], rule["kind"], rule["name"]) == ("apps", "Deployment", "web")
    ignoring = jq.compile(" | ".join(f"del({expression})" for expression in rule["jqPathExpressions"]))
    pod = pointers.resolve(ignoring.input_value(site.get("deployment", "web")).first(), POD)
    assert [(each["name"], "image" in each) for each in pod["containers"]] == [("web", False)]
    (flux,) = yaml.safe_load(finding["advice"][-1].partition("\n")[2])["spec"]["driftDetection"]["ignore"]
    assert set(flux["paths"]) == {f"{POD}/containers", f"{POD}/tolerations/0"}


def test_a_dry_run_stores_nothing_where_it_would_change_something(site):
    site.deploy(site.chart(WEB))
    site.kubectl("scale", "deployment", "web", "--replicas=7")
    before = resource_versions(site)
    with mutating_webhook(site.cluster, site.namespace, site.folder, policy):
        release = site.live("web", "--watch=1", status=1)
    assert resource_versions(site) == before
    assert rules(release) == ["mutated-by-cluster"]
    assert any("changed with kubectl" in note and "/spec/replicas" in note for note in release["notes"])


def test_with_read_only_rights_the_stored_object_tells(site):
    with mutating_webhook(site.cluster, site.namespace, site.folder, policy):
        site.deploy(site.chart(WEB))
    site.grant_reader("get,list", "secrets,deployments")
    release = site.live("web", "--watch=1", user="reader", status=2)
    (finding,) = release["findings"]
    assert (finding["rule"], finding["severity"], len(finding["fields"])) == ("mutated-by-cluster", "warning", 3)
    assert {note.partition(", which")[0] for note in release["notes"]} >= {
        "skipped the dry run of Deployment/web: no permission to patch",
        "skipped the Services outside the release: no permission to list them",
    }
    assert "Service/web: no permission to get" in release["error"] and "watch of Deployment/web" in release["error"]


def test_a_rewrite_at_creation_alone_settles(site):
    with mutating_webhook(site.cluster, site.namespace, site.folder, policy, ["CREATE"]):
        site.deploy(site.chart(WEB))
        release = site.live("web", status=0)
    assert release["findings"] == [] and "differs from the chart" in release["notes"][0]


@pytest.mark.parametrize("refuses", [False, True])
def test_a_secret_is_not_shown(site, refuses):
    def rewrite(resource):
        if resource["metadata"]["name"] != "login":
            return []
        replacement = [{"op": "replace", "path": "/data/password", "value": "dmF1bHQtdmFsdWU="}]
        return "chart-value is too short" if refuses else replacement

    site.deploy(site.chart({"templates/secret.yaml": manifest("Secret", "login", password="chart-value")}))
    with mutating_webhook(site.cluster, site.namespace, site.folder, rewrite):
        release = site.live("web", status=0 if refuses else 1)
    for secret in ("chart-value", "Y2hhcnQtdmFsdWU", "vault-value", "dmF1bHQtdmFsdWU"):
        assert secret not in json.dumps(release)
    if refuses:
        assert "skipped the dry run of Secret/login: the webhook policy.example.com refuses it" in release["notes"]
    else:
        assert list(details(release["findings"][0])) == ["/stringData/password"]
        assert release["ignore_differences"][0]["jsonPointers"] == ["/data", "/stringData/password"]


@pytest.mark.parametrize("helm", ["helm3"], indirect=True)
def test_a_field_that_the_api_server_drops(site, helm):
    misplaced = WEB["templates/deployment.yaml"].replace("hostNetwork: false", "imagePullPolicy: Always")
    site.deploy(site.chart(WEB | {"templates/deployment.yaml": misplaced}))
    (finding,) = site.live("web", status=1)["findings"]
    assert details(finding) == {f"{POD}/imagePullPolicy": "the cluster drops it"}
    assert "templates/deployment.yaml" in finding["advice"][0]
