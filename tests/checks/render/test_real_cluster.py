"""The verdicts and the fixes, against what an install and two upgrades really do."""

import base64
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.checks.render.support import CASES, FIXABLE, examined, example, objects
from tests.harness.programs import CHARTS, program

CERTIFICATES = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: certificates.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: Certificate, plural: certificates}
  versions:
    - {name: v1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
"""


class Deployed:
    def __init__(self, cluster, helm, namespace, name):
        self.cluster, self.helm, self.namespace, self.name = cluster, helm, namespace, name

    def upgrade(self, *flags, values=None):
        """The manifest, or None if the upgrade fails."""
        arguments = ["upgrade", "--install", "rel", CHARTS / self.name, "-n", self.namespace, "-f", "-", "-o", "json"]
        arguments.append("--disable-openapi-validation")  # it is slow, and has no part in a verdict
        done = self.cluster.run(self.helm, *arguments, *flags, check=False, input=json.dumps(values or {}))
        return None if done.returncode else json.loads(done.stdout)["manifest"]

    def verdict(self, values=None):
        revisions = [self.upgrade(values=values) for _ in range(3)]
        assert revisions[0] is not None
        if None in revisions:
            return "fails"
        first, second, third = map(objects, revisions)
        return "every-upgrade" if second != third else "once" if first != second else "stable"

    def operator_settles(self, dry_run, values=None):
        """The operators' loop: upgrade for as long as a dry run differs from the deployed manifest."""
        deployed = self.upgrade(values=values)
        for _ in range(3):
            if self.upgrade(f"--dry-run={dry_run}", values=values) == deployed:
                return True
            deployed = self.upgrade(values=values)
        return False

    def credentials(self):
        listed = self.cluster.kubectl("get", "secrets", "-n", self.namespace, "-l", "owner!=helm", "-o", "json")
        return {secret["metadata"]["name"]: secret.get("data", {}) for secret in json.loads(listed.stdout)["items"]}


@pytest.fixture(scope="module")
def certificates(cluster):
    cluster.kubectl("apply", "-f", "-", input=CERTIFICATES)
    cluster.kubectl("wait", "--for=condition=Established", "crd/certificates.cert-manager.io")


@pytest.fixture
def deploy(cluster, certificates, namespace):
    helms = []

    def start(name, helm):
        helms.append(helm)
        return Deployed(cluster, helm, namespace, name)

    yield start
    cluster.run(helms[0], "uninstall", "rel", "-n", namespace, check=False)  # some objects are cluster-wide


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "shows_only_by" not in case])
def test_the_helm_verdict_is_what_happens(name, helm, deploy, cluster, namespace):
    if "create_first" in CASES[name]:
        cluster.kubectl("create", "secret", "generic", "my-db", "--from-literal=password=mine", "-n", namespace)
    assert deploy(name, helm).verdict() == example(name, helm)["verdicts"]["helm"]


@pytest.mark.parametrize("name", FIXABLE)
def test_a_fix_installs_and_upgrades_with_the_secrets_that_it_asks_for(name, deploy, cluster, namespace):
    fix = example(name, program("helm4"))["fix"]
    for secret in fix["secrets"]:
        assert secret["keys"]
        literals = [f"--from-literal={key}=mine" for key in secret["keys"]]
        cluster.kubectl("create", "secret", "generic", secret["name"], *literals, "-n", namespace)
    assert deploy(name, program("helm4")).verdict(fix["values"]) == "stable"


@pytest.mark.parametrize("name", ["checksum-reincludes-secret", "webhook-ca-bundle", "subchart-password"])
def test_the_advice_for_an_installed_release_keeps_its_credentials(name, deploy, cluster, namespace):
    release = deploy(name, program("helm4"))
    release.upgrade()
    (before,) = release.credentials().values()
    fix = examined(CHARTS / name, namespace=namespace)["fix"]
    path = f"{Path(program('kubectl')).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "KUBECONFIG": cluster.kubeconfig()}
    command = fix["keep"][0]
    printed = subprocess.run(["bash", "-c", command], env=environment, capture_output=True, check=True).stdout
    if not fix["secrets"]:
        assert printed == base64.b64decode(before["password"])
        return
    assert release.upgrade(values=fix["values"]) is not None
    assert release.credentials() == {fix["secrets"][0]["name"]: before}


@pytest.mark.parametrize(("deployer", "dry_run"), [("operator-sdk", "client"), ("operator-plugins", "server")])
@pytest.mark.parametrize("name", ["mesh", "guarded-password-in-url", "revision-job-name"])
def test_the_operators_loop_where_they_are_said_to(name, deployer, dry_run, deploy):
    helm = program("helm3")  # which both are built on
    verdict = example(name, helm)["verdicts"][deployer]
    assert verdict in ("loops", "stable")
    assert deploy(name, helm).operator_settles(dry_run) == (verdict == "stable")


@pytest.mark.parametrize("dry_run", ["client", "server"])
def test_the_incident_settles_with_the_suggested_values(dry_run, helm, deploy):
    assert deploy("mesh", helm).operator_settles(dry_run, example("mesh", helm)["fix"]["values"])
