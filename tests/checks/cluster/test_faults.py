"""Faults of releases that render the same each time."""

from pathlib import Path

import pytest

from helmidem.checks.cluster.claims import claims_of, contested
from helmidem.checks.cluster.metadata import findings_in
from helmidem.manifests.render import Render, Resource
from helmidem.support import yamlio
from tests.harness.gitops import application, git_source, save, thing
from tests.harness.run import chart, checked, report

POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
CUSTOM = "apiVersion: mesh.example/v1\nkind: Mesh\nmetadata: {name: a}\nspec:\n"
NAME = {"service.beta.kubernetes.io/do-loadbalancer-name": "front"}
ID = {"kubernetes.digitalocean.com/load-balancer-id": "1234"}
ADDRESS, KEY = {"metallb.io/loadBalancerIPs": "192.0.2.1"}, {"metallb.universe.tf/allow-shared-ip": "k"}
SCALEWAY = {"service.beta.kubernetes.io/scw-loadbalancer-id": "fr-par-1/1"}
EXTERNAL = SCALEWAY | {"service.beta.kubernetes.io/scw-loadbalancer-externally-managed": "true"}
CILIUM = {"lbipam.cilium.io/ips": "192.0.2.1", "lbipam.cilium.io/sharing-key": "k"}


def local(app):
    return {"externalTrafficPolicy": "Local", "selector": {"app": app}}


def faults(text):
    found = findings_in(Render(text), "ns", lambda _: None)
    return [(finding.severity, field.pointer) for finding in found for field in finding.fields]


@pytest.mark.parametrize(
    "value",
    [
        "1",
        "1.5",
        "1e3",
        "true",
        "yes",
        "0x1F",
        "7 # a comment",
        "[a]",
        "{a: b}",
        "\n      b: c",
        "\n    - b",
        "&n 1",
        "!!int '1'",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_values_that_are_not_strings(value, end):
    text = f"{POD}  labels:\n    fine: a\n\n# a comment\n    x: {value}\n".replace("\n", end)
    assert faults(text) == [("error", "/metadata/labels/x")]


@pytest.mark.parametrize("value", ['"1"', "'true'", "1.2.3", "v1", "2024-01-01", "", "null", "|\n      1"])
def test_values_that_are_fine(value):
    assert faults(f"{POD}  annotations:\n    x: {value}\n") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"kind": "Pod", "metadata": {"labels": {"x": 1}}}', [("error", "/metadata/labels/x")]),
        (f"{POD}  labels:\n  - x\n", [("error", "/metadata/labels")]),
        (f"{POD}  labels:\n    plain\n", [("error", "/metadata/labels")]),
        (f"{POD}  labels: {{x: 1}}\n  annotations: {{helm.sh/hook: test}}", []),
        (
            "apiVersion: apps/v1\nkind: Deployment\nspec: {template: {metadata: {annotations: {x: 1}}}}",
            [("error", "/spec/template/metadata/annotations/x")],
        ),
        (
            f"{CUSTOM}  gateways:\n  - serviceAnnotations:\n      x:\n        valueFrom: {{}}",
            [("warning", "/spec/gateways/0/serviceAnnotations/x")],
        ),
        (
            f"{CUSTOM}  pod: {{metadata: {{labels: {{x: 1}}}}, spec: {{containers: []}}}}",
            [("error", "/spec/pod/metadata/labels/x")],
        ),
        (f"{CUSTOM}  schema: {{properties: {{annotations: {{nullable: true}}}}}}", []),
        (f'{CUSTOM}  pattern: {{metadata: {{annotations: {{"=(x)": false}}}}}}', []),
        ("apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    labels:\n      x: 1", []),
    ],
)
def test_where_metadata_is_looked_for(text, expected):
    assert faults(text) == expected


def test_check_reports_a_number_as_a_label(helm):
    release = checked(chart(Path("app"), {"templates/pod.yaml": POD + "  labels:\n    version: {{ 1.5 }}\n"}))
    (finding,) = release["findings"]
    assert (finding["rule"], finding["category"]) == ("non-string-metadata", "cluster")
    assert finding["anchor"]["file"] == "app/templates/pod.yaml"
    assert set(release["verdicts"].values()) == {"fails"}


def service(name, annotations, port=80, **spec):
    body = thing("v1", "Service", name, spec={"type": "LoadBalancer", "ports": [{"port": port}], **spec})
    body["metadata"]["annotations"] = annotations
    return body


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        (service("a", NAME), service("b", NAME, 443), 1),
        (service("a", NAME | ID), service("b", NAME | ID), 1),
        (service("a", NAME), service("a", NAME), 0),
        (service("a", NAME), service("b", NAME, type="ClusterIP"), 0),
        (service("a", ID), service("b", ID | {"service.kubernetes.io/do-loadbalancer-disown": "true"}), 0),
        (service("a", ADDRESS), service("b", ADDRESS, 443), 1),
        (service("a", ADDRESS | KEY), service("b", ADDRESS | KEY, 443), 0),
        (service("a", ADDRESS | KEY), service("b", ADDRESS | KEY), 1),
        (service("a", ADDRESS | KEY), service("b", KEY, 443, loadBalancerIP="192.0.2.1"), 0),
        (service("a", ADDRESS | KEY), service("b", {}, 443, loadBalancerIP="192.0.2.1"), 1),
        (service("a", {}, loadBalancerIP="192.0.2.1"), service("b", {}, 443, loadBalancerIP="192.0.2.1"), 0),
        (service("a", {}, loadBalancerIP=""), service("b", {}, loadBalancerIP=""), 0),
        (service("a", SCALEWAY), service("b", EXTERNAL, 443), 1),
        (service("a", EXTERNAL), service("b", EXTERNAL, 443), 0),
        (service("a", EXTERNAL), service("b", EXTERNAL), 1),
        (service("a", ADDRESS | KEY, **local("x")), service("b", ADDRESS | KEY, 443, **local("x")), 0),
        (service("a", ADDRESS | KEY, **local("x")), service("b", ADDRESS | KEY, 443, **local("y")), 1),
        (service("a", CILIUM, **local("x")), service("b", CILIUM, 443, selector={"app": "x"}), 1),
        (service("a", CILIUM, selector={"app": "y"}), service("b", CILIUM, 443, selector={"app": "x"}), 0),
    ],
)
def test_which_services_are_rivals(first, second, count):
    assert len(list(contested(claims_of([Resource(first), Resource(second)], "")))) == count


@pytest.mark.parametrize(("allowed", "count"), [("", 1), ("one", 1), ("one, two", 0), ("*", 0)])
def test_cilium_shares_across_namespaces_only_where_both_allow_it(allowed, count):
    annotations = CILIUM | {"lbipam.cilium.io/sharing-cross-namespace": allowed}
    first = claims_of([Resource(service("a", annotations))], "one")
    second = claims_of([Resource(service("b", annotations, 443))], "two")
    assert len(list(contested(first + second))) == count


@pytest.mark.parametrize(("annotations", "count"), [(ADDRESS, 0), (ID, 1)])
def test_only_an_id_is_contested_across_clusters(annotations, count):
    claims = [claim for cluster in "ab" for claim in claims_of([Resource(service("a", annotations))], "ns", cluster)]
    assert len(list(contested(claims))) == count


def test_a_claim_is_shared_across_releases_but_not_among_ci_values():
    template = yamlio.dump(service("NAME", NAME)).replace("NAME", "{{ .Release.Name }}{{ .Values.suffix }}")
    chart(Path("charts/echo"), {"templates/service.yaml": template, "ci/a-values.yaml": "suffix: x"})
    assert [release["status"] for release in report("check", "--ci-values")["releases"]] == ["stable", "stable"]
    save("apps.yaml", application(git_source(), "a"), application(git_source(), "b"))
    for (finding,) in (release["findings"] for release in report("check")["releases"]):
        assert (finding["rule"], [field["name"] for field in finding["fields"]]) == ("shared-claim", ["a", "b"])
