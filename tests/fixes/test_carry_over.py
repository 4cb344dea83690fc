"""The commands and the script that carry credentials over, on a real API server."""

import base64
import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from helmidem.model.release import Release
from helmidem.model.values_fix import CarryOver, CurrentValue, RequiredSecret, StoredKey, ValuesFix
from helmidem.reports.carry_over import carry_over_commands, variable_for
from helmidem.reports.carry_over_script import carry_over_script
from tests.fixes.support import ADVICE, report_on
from tests.harness.programs import program

HELD = {"pass.word": b"\xff\x00 $(not) 'run'\n\n", "user": b"admin"}


class Site:
    """A namespace, and a shell whose kubectl reaches it."""

    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, namespace

    def shell(self, text, *arguments, **variables):
        path = f"{Path(program('kubectl')).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "KUBECONFIG": self.cluster.kubeconfig(), **variables}
        return subprocess.run(["bash", "-c", text, "script", *arguments], env=environment, capture_output=True)

    def put(self, name, data):
        encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": encoded}
        self.cluster.kubectl("apply", "-n", self.namespace, "-f", "-", input=json.dumps(secret))

    def secrets(self):
        listed = json.loads(self.cluster.kubectl("get", "secrets", "-n", self.namespace, "-o", "json").stdout)
        own = (secret for secret in listed["items"] if secret["type"] != "helm.sh/release.v1")
        return {secret["metadata"]["name"]: decoded(secret) for secret in own}

    def copy(self, name, old, *keys):
        sources = {key: StoredKey("Secret", old, self.namespace, key) for key in keys}
        return RequiredSecret("Secret", name, self.namespace, sources)


def decoded(secret):
    return {key: base64.b64decode(value) for key, value in secret.get("data", {}).items()}


def commands(**steps):
    return "\n".join(carry_over_commands(CarryOver(**steps)))


def script(**steps):
    fix = ValuesFix(settings=(), values={}, stops=frozenset(), carry_over=CarryOver(**steps))
    return carry_over_script([(Release(chart="app"), fix)])


@pytest.fixture
def site(cluster, namespace):
    return Site(cluster, namespace)


@pytest.mark.parametrize("written_as", [commands, script])
def test_nothing_is_made_until_every_key_is_read_and_nothing_is_overwritten(written_as, site):
    text = written_as(secrets=(site.copy("new-a", "a", *HELD), site.copy("new-b", "b", "token")))
    site.put("a", HELD)
    for unusable in (None, {"token": b""}):
        if unusable:
            site.put("b", unusable)
        stopped = site.shell(f"(\n{text}\n) && echo upgraded")
        assert (stopped.returncode, stopped.stdout) == (1, b"")
        assert b"has no token" in stopped.stderr
    assert site.secrets().keys() == {"a", "b"}

    site.put("b", {"token": b"first"})
    assert [site.shell(text).returncode for _ in range(2)] == [0, 0]
    site.put("b", {"token": b"second"})
    refused = site.shell(text)
    assert refused.returncode == 1 and b"new-b already holds another token" in refused.stderr
    secrets = site.secrets()
    assert (secrets["new-a"], secrets["new-b"]) == (HELD, {"token": b"first"})


def test_a_key_that_the_release_lacks_must_be_given_and_a_config_map_is_copied_as_it_is(site):
    site.cluster.kubectl(
        "create", "configmap", "old", "-n", site.namespace, "--from-literal=conf=a\n\n" + "b" * 99 + "\n"
    )
    keys = {
        "conf": StoredKey("ConfigMap", "old", site.namespace, "conf"),
        "unused": StoredKey("Secret", "gone", site.namespace, "unused", is_empty=True),
        "ldap": None,
    }
    secret = RequiredSecret("Secret", "new", site.namespace, keys)
    assert site.shell(commands(secrets=(secret,))).returncode == 1
    assert site.secrets() == {}
    assert site.shell(commands(secrets=(secret,)), **{variable_for(secret, "ldap"): "mine"}).returncode == 0
    assert site.secrets() == {"new": {"conf": b"a\n\n" + b"b" * 99 + b"\n", "unused": b"", "ldap": b"mine"}}


def test_the_script_prints_a_secret_only_when_it_is_asked_to(site):
    current = (CurrentValue(("auth", "user"), StoredKey("Secret", "a", site.namespace, "user")),)
    text = script(secrets=(site.copy("new", "a", *HELD),), values=current)
    assert site.shell(commands(values=current)).returncode != 0
    site.put("a", HELD)
    assert site.shell(text, "--show").stdout == b"auth.user:\nadmin\n"
    assert decoded(yaml.safe_load(site.shell(text, "--print").stdout)) == HELD
    assert site.secrets().keys() == {"a"}
    done = site.shell(text)
    assert done.returncode == 0 and b"admin" not in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["volume-loses-its-secret", "switch-with-companion"])
def test_an_installed_release_keeps_its_certificate_through_the_upgrade(name, site, tmp_path):
    helm = program("helm4")

    def deploy(*flags):
        site.cluster.run(helm, "upgrade", "--install", "rel", ADVICE / name, "-n", site.namespace, *flags)

    deploy()
    try:
        (installed,) = site.secrets().values()
        fix = report_on(ADVICE / name, namespace=site.namespace).fix
        assert [site.shell(fix.keep[0]).returncode for _ in range(2)] == [0, 0]
        assert [site.shell(command).stdout for command in fix.keep[1:]] == [installed["tls.crt"] for _ in fix.formats]
        (tmp_path / "fix.json").write_text(json.dumps(fix.values))
        deploy("-f", tmp_path / "fix.json")
        assert site.secrets() == {secret.name: installed for secret in fix.secrets}
    finally:
        site.cluster.run(helm, "uninstall", "rel", "-n", site.namespace)  # its webhook belongs to no namespace
