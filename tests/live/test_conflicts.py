import re

from tests.harness.controllers import controller, request
from tests.harness.releases import WEB, details, rules

POOL = "/metadata/annotations/example.com~1pool"
INGRESS = "/status/loadBalancer/ingress"


def service(site):
    return f"/api/v1/namespaces/{site.namespace}/services/web"


def test_a_controller_that_takes_a_field_is_named(site, helm):
    chart = site.chart(WEB)
    site.deploy(chart)
    scale = f"/apis/apps/v1/namespaces/{site.namespace}/deployments/web/scale"
    with controller(site.cluster, "autoscaler", scale, "/spec/replicas", 5):
        release = site.live("web", status=1)
        (finding,) = release["findings"]
        assert finding["rule"] == "field-conflict"
        assert details(finding) == {"/spec/replicas": "autoscaler changes 2 to 5"}
        assert finding["advice"][0].startswith("Set the value replicas to null")
        assert "driftDetection" in finding["advice"][-1]
        assert release["ignore_differences"][0]["jsonPointers"] == ["/spec/replicas"]
        site.deploy(chart, "--set=replicas=null")
    assert site.live("web", status=0)["findings"] == []


def test_a_value_that_renders_the_field_as_null_is_not_advised(site):
    always_rendered = WEB["templates/deployment.yaml"].replace("with .Values.replicas", "range list .Values.replicas")
    site.deploy(site.chart(WEB | {"templates/deployment.yaml": always_rendered}))
    site.kubectl("patch", "deployment", "web", "--field-manager=autoscaler", "--patch", '{"spec": {"replicas": 5}}')
    (finding,) = site.live("web", status=1)["findings"]
    assert finding["advice"][0].startswith("Drop /spec/replicas from templates/deployment.yaml")


def test_a_label_that_something_removes_is_a_finding_with_its_line(site):
    account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n  labels:\n    tier: edge\n    team: a\n"
    site.deploy(site.chart({"templates/account.yaml": account}))
    removal = '{"metadata": {"labels": {"tier": null}}}'
    site.kubectl("patch", "serviceaccount", "web", "--field-manager=operator", "--patch", removal)
    release = site.live("web", status=1)
    (finding,) = release["findings"]
    assert (finding["rule"], list(details(finding))) == ("field-conflict", ["/metadata/labels/tier"])
    assert (finding["cause"]["file"], finding["cause"]["line"]) == ("templates/account.yaml", 6)
    assert finding["advice"][0].startswith("Drop /metadata/labels/tier from templates/account.yaml")
    assert release["verdicts"]["helm"] == "every-upgrade"


def test_what_only_a_controller_sets_is_no_finding(site):
    site.deploy(site.chart(WEB))
    identifier = {"annotations": {"kubernetes.digitalocean.com/load-balancer-id": site.namespace}}
    request(site.cluster, f"{service(site)}?fieldManager=cloud", {"metadata": {**identifier, "finalizers": ["a.b/c"]}})
    sidecar = '{"spec": {"template": {"spec": {"containers": [{"name": "agent", "image": "agent:1"}]}}}}'
    site.kubectl("patch", "deployment", "web", "--field-manager=injector", "--patch", sidecar)
    with controller(site.cluster, "cloud", f"{service(site)}/status", INGRESS, [{"hostname": "lb.example.com"}]):
        release = site.live("web", "--watch=1", status=0)
    assert (release["findings"], release["notes"]) == ([], ["nothing wrote to the watched objects in 1 s"])


def test_watching_shows_controllers_taking_turns(site):
    site.deploy(site.chart(WEB))
    status = f"{service(site)}/status"
    with (
        controller(site.cluster, "helm-operator", service(site), POOL, "blue"),
        controller(site.cluster, "pool-manager", service(site), POOL, "green"),
        controller(site.cluster, "balancer", status, INGRESS, [{"hostname": "lb.example.com"}]),
        controller(site.cluster, "tunnel", status, INGRESS, [{"hostname": "tunnel.example.com"}]),
    ):
        release = site.live("web", "--watch=2", status=1)
    assert rules(release) == ["field-conflict"] * 2
    over_the_chart, over_status = release["findings"]
    assert details(over_the_chart) == {POOL: "pool-manager sets another value"}
    assert "helm-operator → pool-manager → helm-operator" in over_the_chart["consequences"][0]
    assert "balancer → tunnel → balancer" in over_status["consequences"][0]
    assert re.fullmatch(r"balancer \d+ times, tunnel \d+ times", details(over_status)[f"{INGRESS}/0/hostname"])
    assert "loadBalancerClass" in over_status["advice"][1]
    assert re.search(rf"{POOL}: helm-operator \d+ times, pool-manager \d+ times", release["notes"][0])


def test_a_writer_that_only_removes_is_seen_without_the_right_to_read_secrets(site):
    site.deploy(site.chart(WEB))
    site.grant_reader("get,list,watch", "services,deployments")
    status = f"{service(site)}/status"
    with (
        controller(site.cluster, "balancer", status, INGRESS, [{"hostname": "lb.example.com"}]),
        controller(site.cluster, "cleaner", status, INGRESS, None),
    ):
        release = site.live("web", "--watch=2", user="reader", status=2)
    assert 'cannot list resource "secrets"' in release["error"] and "skipped the history" in release["notes"][0]
    (finding,) = release["findings"]
    assert finding["message"] == "a writer that only removes and balancer keep undoing each other's writes"
