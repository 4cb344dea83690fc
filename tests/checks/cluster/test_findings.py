"""What helmidem says of the charts whose second deployment was measured, and of others of their kinds."""

import copy
import json
import re

import pytest

from helmidem.checks.cluster.objects import objects_in
from helmidem.checks.cluster.settling import faults_in, unsettled
from helmidem.checks.rules import applied
from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Render, Resource
from helmidem.model.release import DeployerSettings, Release
from helmidem.support import yamlio
from tests.checks.cluster import make_schema
from tests.checks.cluster.cases import CASES, CHARTS, MODES, predicted
from tests.checks.render.support import made
from tests.harness.run import manifest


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
        name: (outcome, set() if outcome == "settled" else {case["rule"], *case.get("also", {}).get(mode, ())})
        for name, case in CASES.items()
        for outcome in [case["measured"][mode]]
    }
    assert predicted(mode) == expected


def test_each_rule_has_a_measured_chart():
    elsewhere = {"non-string-metadata", "shared-claim", "ineffective-ignore", "overwritten-label"}
    elsewhere |= {"hook-never-deleted", "forced-replacement"}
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


def managed_by(name):
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "labels": {MANAGED_BY: name}}}


def compare_patch(body, **patch):
    return {"apiVersion": body["apiVersion"], "kind": body["kind"], "name": "w.*", "namespace": "default", **patch}


MANAGED_BY = "app.kubernetes.io/managed-by"
EXPIRING = workload("Job", ttlSecondsAfterFinished=60)
NO_LABELS = {"operations": [{"op": "remove", "path": "/metadata/labels"}]}


@pytest.mark.parametrize(
    ("body", "patch", "expected"),
    [
        (managed_by("helm"), None, {"fleet": "out-of-sync"}),
        (managed_by("Helm"), None, {}),
        (managed_by("helm"), NO_LABELS, {}),
        (managed_by("helm"), {"jsonPointers": ["/metadata/labels"]}, {}),
        (managed_by("helm"), NO_LABELS | {"name": "other"}, {"fleet": "out-of-sync"}),
        (EXPIRING, None, {"fleet": "out-of-sync", "helm": "every-upgrade"}),
        (EXPIRING, {"operations": [{"op": "ignore"}]}, {"fleet": "every-upgrade", "helm": "every-upgrade"}),
        (service(clusterIP=""), None, {"fleet": "out-of-sync"}),
    ],
)
def test_what_keeps_a_fleet_bundle_modified(body, patch, expected):
    patches = (compare_patch(body, **patch),) if patch else ()
    assert verdicts(body, deployers=("fleet", "helm"), compare_patches=patches) == expected


def role(**rule):
    rules = [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["update"], **rule}]
    return thing("rbac.authorization.k8s.io/v1", "Role", rules=rules)


def binding(name):
    return thing("rbac.authorization.k8s.io/v1", "RoleBinding", roleRef={"kind": "ClusterRole", "name": name})


@pytest.mark.parametrize(
    ("beside", "is_written"),
    [
        (role(), True),
        (role(resources=["*"], verbs=["*"]), True),
        (role(verbs=["get", "list"]), False),
        (role(resourceNames=["other"]), False),
        (binding("admin"), True),
        (binding("view"), False),
        (thing("cert-manager.io/v1", "Certificate", spec={"secretName": "web"}), True),
    ],
)
def test_a_blank_certificate_needs_a_writer(beside, is_written):
    assert bool(verdicts(thing("v1", "Secret", data={"tls.crt": ""}), beside)) == is_written


def test_a_certificate_that_the_values_leave_blank_is_no_fault(tmp_path):
    secret = manifest("Secret", "upstream", **{"tls.crt": "{{ .Values.certificate | quote }}"})
    assert made(tmp_path, {"values.yaml": 'certificate: ""', "templates/a.yaml": secret})["status"] == "stable"


def test_a_null_in_a_list_of_an_unknown_kind_is_a_note():
    loom = Resource(thing("example.com/v1", "Loom", spec={"size": None, "parts": [{"labels": None}]}))
    result = unsettled([loom], Release(chart="c"), lambda: 4)
    assert not result.findings and result.notes[0].endswith(": Loom/web /spec/parts/0/labels")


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
