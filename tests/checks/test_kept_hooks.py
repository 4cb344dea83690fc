"""Hooks that are not deleted before they are made again."""

import uuid

import pytest

from tests.checks.render.judging.support import RANDOM, chart_of, release_of, thing

POLICY = "helm.sh/hook-delete-policy"


def hook(policy, name="token", events="pre-install,pre-upgrade", text="fixed", **body):
    return thing("Secret", name, {"helm.sh/hook": events, POLICY: policy}, stringData={"a": text}, **body)


@pytest.mark.parametrize(
    ("kept", "client_side", "server_side", "argo_cd"),
    [
        (hook("hook-failed"), "fails", "stable", "stable"),
        (hook("hook-failed", events="post-upgrade"), "fails", "stable", "stable"),
        (hook("hook-failed", events="pre-install"), "stable", "stable", "stable"),
        (hook("hook-failed", name="a-{{ .Release.Revision }}"), "every-upgrade", "every-upgrade", "stable"),
        (hook("hook-failed, before-hook-creation"), "stable", "stable", "stable"),
        (hook("hook-failed", text=RANDOM), "fails", "every-upgrade", "every-upgrade"),
        (hook("hook-failed", text=RANDOM, immutable=True), "fails", "fails", "fails"),
        (hook("hook-succeeded", text=RANDOM, immutable=True), "every-upgrade", "every-upgrade", "every-upgrade"),
    ],
)
def test_verdicts(tmp_path, kept, client_side, server_side, argo_cd):
    release = release_of(chart_of(tmp_path / "app", kept), "terraform", "flux", "argocd")
    assert release.verdicts == {"terraform": client_side, "flux": server_side, "argocd": argo_cd}


@pytest.mark.parametrize(
    ("policy", "changes"), [("hook-failed", {}), ("", {}), ("hook-failed", {"text": RANDOM, "immutable": True})]
)
def test_the_real_helm_agrees(tmp_path, cluster, helm, policy, changes):
    name = f"kept-{uuid.uuid4().hex}"
    folder = chart_of(tmp_path / "app", hook(policy, name, **changes))
    cluster.run(helm, "install", name, folder, "--disable-openapi-validation")
    upgrade = cluster.run(helm, "upgrade", name, folder, "--disable-openapi-validation", check=False)
    assert release_of(folder, "helm").verdicts == {"helm": "fails" if upgrade.returncode else "stable"}
