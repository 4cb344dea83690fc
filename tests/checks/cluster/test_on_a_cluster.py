"""The answers in charts/suite.json are what Argo CD and Helm really do."""

import json

import pytest

from tests.checks.cluster import redeploy
from tests.checks.cluster.cases import CASES, CHARTS, MODES
from tests.checks.cluster.redeploy import Batch


@pytest.fixture(scope="module")
def prepared(argocd):
    # KEDA does not run, and Argo CD fails a sync if it sees a CRD in the moment before it is established.
    kinds = ("keda.sh_ScaledObject", "apiextensions.k8s.io_CustomResourceDefinition")
    healthy = {f"resource.customizations.health.{kind}": 'return {status = "Healthy"}' for kind in kinds}
    argocd.kubectl("patch", "configmap", "argocd-cm", "-n", "argocd", "-p", json.dumps({"data": healthy}))
    for definition in {path.name: path for path in CHARTS.glob("*/crds/*")}.values():
        argocd.kubectl("apply", "-f", definition)
    argocd.kubectl("wait", "--for=condition=Established", "crd/routes.example.com", "crd/scaledobjects.keda.sh")
    yield argocd
    # The cluster serves other tests, and these would stand in their way.
    for webhooks in argocd.objects("validatingwebhookconfigurations,mutatingwebhookconfigurations"):
        if webhooks["metadata"]["name"].startswith(MODES):
            argocd.kubectl("delete", webhooks["kind"], webhooks["metadata"]["name"])


@pytest.mark.parametrize("mode", MODES)
def test_each_chart_deployed_twice(mode, prepared, tmp_path):
    expected = {name: case["measured"][mode] for name, case in CASES.items()}
    if mode == "helm4":
        del expected["object-twice"]  # it writes both at once, so whether the last one differs is chance
    accepted = [CHARTS / name for name, outcome in expected.items() if outcome != "refused"]
    alone = [name for name, outcome in expected.items() if outcome == "refused"]
    batches = [Batch.of(f"{mode}-all", mode, accepted)]
    batches += [Batch.of(f"{mode}-{name}", mode, [CHARTS / name]) for name in alone]
    redeploy.make_namespaces(prepared, batches)
    deploy = redeploy.by_argocd if mode in redeploy.ARGO_MODES else redeploy.by_helm
    assert deploy(prepared, mode, batches, tmp_path) == expected
