"""What helmidem says of the charts whose second deployment was measured, and of others of their kinds."""

import copy
import json
import re

import pytest

from helmidem import yamlio
from helmidem.analysis.applied.objects import objects_in
from helmidem.analysis.applied.settling import faults_in, unsettled
from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Render, Resource
from helmidem.model import Release
from helmidem.model.release import DeployerSettings
from helmidem.rules import applied
from tests.settling import make_schema
from tests.settling.cases import CASES, CHARTS, MODES, predicted


def thing(api_version, kind, name="web", annotations=None, **body):
    metadata = {"name": name} | ({"annotations": annotations} if annotations else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def workload(kind="Deployment", annotations=None, container=(), pod=(), **spec):
    template = {"spec": {"containers": [{"name": "main", **dict(container)}], **dict(pod)}}
    return thing(
        "batch/v1" if kind == "Job" else "apps/v1", kind, "web", annotations, spec={"template": template, **spec}
    )


def hpa(kind="Deployment", name="web", **spec):
    target = {"scaleTargetRef": {"kind": kind, "name": name}, "maxReplicas": 5}
    return thing("autoscaling/v2", "HorizontalPodAutoscaler", spec=target | spec)


def keda(annotations=None, **spec):
    return thing(
        "keda.sh/v1alpha1", "ScaledObject", "web", annotations, spec={"scaleTargetRef": {"name": "web"}, **spec}
    )


def webhook(annotations=None, policy="Ignore", **config):
    hooks = [{"name": "a.example", "failurePolicy": policy, "clientConfig": config}]
    return thing("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "web", annotations, webhooks=hooks)


def job_running(*command, hook="post-install"):
    return workload("Job", {"helm.sh/hook": hook}, {"command": list(command)})


def service(**spec):
    return thing("v1", "Service", spec=spec)


def found(*bodies):
    return [(fault.rule, fault.pointer) for fault in faults_in([Resource(body) for body in bodies], "ns")]


def verdicts(*bodies, major=4, deployers=(), kube_version=None, **settings):
    release = Release(
        chart="c", deployers=deployers, kube_version=kube_version, deployer_settings=DeployerSettings(**settings)
    )
    result = unsettled([Resource(body) for body in bodies], release, lambda: major)
    return {name: verdict for finding in result.findings for name, verdict in finding.verdicts.items()}


SERVICE = {"name": "web", "namespace": "ns"}
CERTIFICATE = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUIK"
REPLICAS = [("autoscaled-replicas", "/spec/replicas")]
BUNDLE = [("injected-ca-bundle", "/webhooks/0/clientConfig/caBundle")]
POLICY = [("patched-by-job", "/webhooks/0/failurePolicy")]
SCRIPT = """set -e
kubectl -n "$NAMESPACE" patch cm web \\
  --type json -p '[{"op": "replace", "path": "/data/state", "value": "ready"}]'
"""


@pytest.mark.parametrize("mode", MODES)
def test_each_measured_chart(mode):
    expected = {
        name: (outcome, set() if outcome == "settled" else {case["rule"]})
        for name, case in CASES.items()
        for outcome in [case["measured"][mode]]
    }
    assert predicted(mode) == expected


def test_each_rule_has_a_measured_chart():
    elsewhere = {"non-string-metadata", "shared-claim", "ineffective-ignore"}
    assert {case["rule"] for case in CASES.values()} - {None} == {rule.name for rule in applied.RULES} - elsewhere
    assert sorted(CASES) == sorted(path.parent.name for path in CHARTS.glob("*/Chart.yaml"))


def test_the_table_of_schemas_is_the_api_servers(cluster):
    made = make_schema.table(lambda *arguments: cluster.kubectl(*arguments).stdout)
    assert made == json.loads(schema.TABLE.read_text())


@pytest.mark.parametrize(
    ("bodies", "expected"),
    [
        ([workload("StatefulSet", replicas=2), hpa("StatefulSet")], REPLICAS),
        ([thing("rollouts.example/v1", "Rollout", spec={"replicas": 2}), hpa("Rollout")], REPLICAS),
        ([workload(replicas=1), hpa(minReplicas=5)], REPLICAS),
        ([workload(replicas=0), hpa()], []),
        ([workload(replicas=2), hpa(name="other")], []),
        ([workload(replicas=2), hpa("StatefulSet")], []),
        ([workload(replicas=0), keda()], REPLICAS),
        ([workload(replicas=2), keda(minReplicaCount=2, maxReplicaCount=2)], []),
        ([workload(replicas=2), keda({"autoscaling.keda.sh/paused": "true"})], []),
        ([webhook(service=SERVICE, caBundle="cGxhY2Vob2xkZXIK")], BUNDLE),
        ([webhook(service=SERVICE, caBundle=CERTIFICATE)], []),
        (
            [webhook({"service.beta.openshift.io/inject-cabundle": "true"}, service=SERVICE, caBundle=CERTIFICATE)],
            BUNDLE,
        ),
        ([webhook(url="https://a.example", caBundle="")], []),
        (
            [thing("apiregistration.k8s.io/v1", "APIService", spec={"service": SERVICE, "caBundle": "Cg=="})],
            [("injected-ca-bundle", "/spec/caBundle")],
        ),
        ([thing("v1", "Secret", stringData={"tls.crt": ""})], [("empty-tls-keys", "/stringData/tls.crt")]),
        ([thing("v1", "Secret", data={"tls.crt": ""}, stringData={"tls.crt": "x"})], []),
        ([webhook(), job_running("patch", "--webhook-name=web", "--patch-failure-policy=Fail")], POLICY),
        ([webhook(), job_running("patch", "--webhook-name", "web", "--patch-failure-policy", "Ignore")], []),
        ([webhook(), job_running("--webhook-name=web", "--patch-failure-policy=Fail", "--patch-mutating=false")], []),
        ([webhook(), job_running("--webhook-name=web", "--patch-failure-policy=Fail", hook="pre-delete")], []),
        (
            [thing("v1", "ConfigMap", data={"state": "new"}), job_running("sh", "-c", SCRIPT)],
            [("patched-by-job", "/data/state")],
        ),
        ([thing("v1", "ConfigMap", data={"other": "new"}), job_running("sh", "-c", SCRIPT)], []),
        ([service(ports=[{"port": 1, "nodePort": None}])], []),
        (
            [service(type="LoadBalancer", ports=[{"port": 1, "nodePort": 0}])],
            [("server-assigned", "/spec/ports/0/nodePort")],
        ),
        ([service(ipFamilies=[])], [("server-assigned", "/spec/ipFamilies")]),
        ([service(type="ExternalName", clusterIP="")], []),
        ([service(clusterIP="None")], []),
        (
            [workload(container={"ports": [{"containerPort": 1}, {"containerPort": 1, "protocol": "TCP"}]})],
            [("duplicate-key", "/spec/template/spec/containers/0/ports/1/containerPort")],
        ),
        ([thing("extensions/v1beta1", "Deployment", spec={"anything": 1})], []),
        ([thing("example.com/v1", "Unknown", spec={"anything": None})], []),
    ],
)
def test_which_objects_are_at_fault(bodies, expected):
    assert found(*bodies) == expected


@pytest.mark.parametrize(
    ("body", "place"),
    [
        (workload(container={"runAsUser": 1}), "/spec/template/spec/containers/0/securityContext/runAsUser"),
        (workload(pod={"resources2": {}}), "/spec/template/spec/resources"),
        (workload(pod={"imagePullPolicy": "Never"}), "/spec/template/spec/containers/0/imagePullPolicy"),
        (workload(nodeSelector={"a": "b"}), "/spec/template/spec/nodeSelector"),
        (workload("StatefulSet", strategy={}), None),
        (service(annotations={"a": "b"}), "/metadata/annotations"),
    ],
)
def test_the_nearest_right_place_is_named(body, place):
    (fault,) = faults_in([Resource(body)], "ns")
    assert getattr(fault.mend, "to", None) == place


def test_a_newer_kubernetes_may_have_the_field():
    body = workload(pod={"fromTheFuture": True})
    assert verdicts(body, deployers=("helm",), kube_version="v1.29.3-eks") == {"helm": "fails"}
    assert verdicts(body, deployers=("helm",), kube_version="1.99") == {}


def test_each_deployers_way_of_applying():
    scaled = workload(replicas=1), hpa()
    looping = dict.fromkeys(["operator-sdk", "operator-plugins"], "loops")
    assert verdicts(*scaled) == {
        "argocd": "out-of-sync",
        "flux": "every-upgrade",
        "helm": "fails",
        "helmfile": "fails",
        **looping,
    }
    assert verdicts(*scaled, major=3, deployers=("helm",)) == {"helm": "every-upgrade"}
    assert verdicts(*scaled, deployers=("flux",), drift_detection={"mode": "enabled"}) == {"flux": "out-of-sync"}
    opted_out = workload(annotations={"helm.toolkit.fluxcd.io/driftDetection": "disabled"}, replicas=1), hpa()
    assert verdicts(*opted_out, deployers=("flux",), drift_detection={"mode": "warn"}) == {"flux": "every-upgrade"}


def test_argo_cds_annotations_on_the_object_count():
    twice = {"env": [{"name": "A"}, {"name": "A"}]}
    on, off = ({"argocd.argoproj.io/sync-options": f"ServerSideApply={state}"} for state in ("true", "false"))
    assert verdicts(workload(annotations=on, container=twice), deployers=("argocd",)) == {"argocd": "fails"}
    server_side = frozenset({"ServerSideApply=true"})
    assert verdicts(workload(annotations=off, container=twice), deployers=("argocd",), sync_options=server_side) == {}
    job = workload("Job", {"argocd.argoproj.io/hook": "Sync"}, ttlSecondsAfterFinished=0)
    assert verdicts(job, deployers=("argocd", "helm")) == {"helm": "every-upgrade"}


def test_a_fault_of_a_mode_that_is_not_in_use_is_a_note():
    body = workload("StatefulSet", volumeClaimTemplates=[{"metadata": {"name": "data"}}])
    result = unsettled([Resource(body)], Release(chart="c"), lambda: pytest.fail("Helm's version decides nothing"))
    (note,) = result.notes
    assert not result.findings and "ServerSideApply" in note and "StatefulSet/web" in note


@pytest.mark.parametrize(
    ("keyword", "expected"),
    [
        ({"nullable": False}, ["dropped-field"]),
        ({"required": []}, ["dropped-field"]),
        ({"description": ""}, ["dropped-field"]),
        ({"readOnly": True}, ["unknown-field"]),
        ({"items": {"type": "string", "deprecated": True}}, ["unknown-field"]),
        ({"examples": ["a"]}, ["unknown-field"]),
        ({"description": "Says\nnullable: false\nand more", "default": {"free": False}, "minLength": 0}, []),
        ({"properties": {"description": {"type": "string"}, "default": {"nullable": False}}}, ["dropped-field"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_crds_schema_is_parsed_where_its_text_shows_a_fault(keyword, expected, line_end):
    version = {"name": "v1", "schema": {"openAPIV3Schema": {"properties": {"a": {"type": "object", **keyword}}}}}
    body = thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec={"versions": [version]})
    objects = objects_in(Render(yamlio.dump(body).replace("\n", line_end)).documents)
    assert [fault.rule for fault in faults_in(objects, "ns")] == expected


def test_no_shape_of_an_object_makes_a_check_fail():
    """Each field of each measured chart takes each wrong type in turn."""
    checked = 0
    for name, case in CASES.items():
        texts = (path.read_text() for path in sorted((CHARTS / name).glob("*/*.yaml")))
        text = re.sub(
            r"(?m)^ *\{\{.*\n|\{\{.*?\}\}", lambda action: "" if "\n" in action[0] else "x", "\n---\n".join(texts)
        )
        bodies = yamlio.load_all(text) if case["rule"] else []
        for pointer, _ in list(pointers.walk(bodies))[1:]:
            for wrong in (None, "x", [None], {"x": []}) if pointer.count("/") > 1 else ():
                changed = copy.deepcopy(bodies)
                holder, key = pointers.resolve(changed, pointer.rpartition("/")[0]), pointers.split(pointer)[-1]
                holder[int(key) if isinstance(holder, list) else key] = wrong
                assert set(verdicts(*changed).values()) <= {"once", "every-upgrade", "out-of-sync", "loops", "fails"}
                checked += 1
    assert checked > 1000
