"""What a finding says will happen, and what it must not say."""

import pytest

from tests.checks.render.judging.support import INPUTS, RANDOM, chart_of, release_of, said, thing, workload
from tests.harness.run import chart, manifest

SECRET = thing("Secret", "login", stringData={"token": RANDOM})
USES_IT = {"envFrom": [{"secretRef": {"name": "login"}}]}
RELOADER = "reloader.stakater.com"
STALE = "Deployment/app keeps running with the old contents of Secret/login"
RELOADED = "Reloader, where it is installed, restarts the pods of Deployment/app"
OLD = '{{- $old := lookup "v1" "Secret" .Release.Namespace "%s" }}'


@pytest.mark.parametrize(
    ("name", "true", "false"),
    [
        ("pem-gains-a-line", "the same text with other white space", "calls fail"),
        ("unrelated-lookup", "a new value", "the lookup"),
        ("hook-workload", "Deployment/worker is a hook, so it is deleted and created again", "keeps running"),
        ("lookup-skips-crd", "every Cog in the cluster goes with it", "is safe"),
    ],
)
def test_the_given_charts(name, true, false):
    words = said(release_of(INPUTS / name, "helm"))
    assert true in words and false not in words


@pytest.mark.parametrize("guard", ['.Capabilities.APIVersions.Has "example.com/v1"', None])
def test_a_deleted_definition_takes_its_objects_along(guard, tmp_path):
    lookup, _, rest = (INPUTS / "lookup-skips-crd/templates/crd.yaml").read_text().partition("\n")
    text = f"{{{{- if not ({guard}) }}}}\n{rest}" if guard else f"{lookup}\n{rest}"
    (finding,) = release_of(chart(tmp_path, {"templates/crd.yaml": text}), "helm").findings
    assert "every Cog in the cluster goes with it" in finding.consequences[0]
    assert "helm.sh/resource-policy: keep" in finding.advice[0]


def test_a_refusal_that_ends_when_the_program_fills_its_secret_is_a_warning():
    release = release_of(INPUTS / "secret-filled-by-program", "helm", "operator-sdk")
    assert release.verdicts == {"helm": "once", "operator-sdk": "loops"}
    refusal = release.findings[-1]
    assert (refusal.rule, refusal.severity) == ("upgrade-refused", "warning")
    assert refusal.consequences == ("an upgrade is refused until the program has filled Secret/roots",)


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        (workload(container=USES_IT), STALE),
        (workload(annotations={f"{RELOADER}/auto": "true"}, container=USES_IT), RELOADED),
        (workload(on_pods={f"secret.{RELOADER}/reload": "other, log.*"}, container=USES_IT), RELOADED),
        (workload(annotations={f"configmap.{RELOADER}/auto": "true"}, container=USES_IT), STALE),
        (workload(annotations={f"{RELOADER}/search": "true"}, container=USES_IT), STALE),
        (workload(annotations={"helm.sh/hook": "post-install"}, container=USES_IT), STALE),
    ],
)
def test_who_restarts_when_a_secret_changes(user, expected, tmp_path):
    (finding,) = release_of(chart_of(tmp_path, SECRET, user), "helm").findings
    assert finding.consequences == (expected,)
    assert finding.restarts == (("Deployment/app",) if expected == RELOADED else ())


@pytest.mark.parametrize(
    ("kind", "spec", "reason"),
    [
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete"}}, "its update strategy is OnDelete"),
        ("StatefulSet", {"replicas": 2, "updateStrategy": {"rollingUpdate": {"partition": 2}}}, "its partition"),
        ("Deployment", {"paused": True}, "it is paused"),
    ],
)
def test_a_new_template_that_restarts_nothing(kind, spec, reason, tmp_path):
    (finding,) = release_of(chart_of(tmp_path, workload(kind, on_pods={"roll": RANDOM}, **spec)), "helm").findings
    assert finding.restarts == ()
    assert f"the running pods of {kind}/app stay as they are: {reason}" in finding.consequences[0]


@pytest.mark.parametrize(
    ("asked_for", "token", "other", "is_blamed"),
    [
        ("wrong", '{{ dig "data" "token" (randAlpha 9) $old }}', "x", True),
        ("wrong", "{{ if $old }}{{ $old.data.token }}{{ else }}{{ randAlpha 9 }}{{ end }}", "x", True),
        ("database", RANDOM, '{{ dig "data" "url" "none" $old }}', False),
        ("database", RANDOM, "{{ if $old }}a{{ else }}b{{ end }}", False),
    ],
)
def test_a_lookup_is_blamed_only_if_it_feeds_the_field(asked_for, token, other, is_blamed, tmp_path):
    folder = chart_of(tmp_path, OLD % asked_for, manifest("Secret", "login", other=other, token=token))
    assert (f"asks for Secret/{asked_for}" in said(release_of(folder, "helm"))) == is_blamed


def test_each_deployer_has_its_own_idea_of_a_hook(tmp_path):
    job = workload("Job", {"argocd.argoproj.io/hook": "PostSync"}, container={"args": [RANDOM]})
    assert release_of(chart_of(tmp_path, job), "argocd", "helm").verdicts == {
        "argocd": "every-upgrade",
        "helm": "fails",
    }
    verdicts = release_of(INPUTS / "argocd-hook-beside-test-hook").verdicts
    assert {name for name, verdict in verdicts.items() if verdict != "stable"} == {"argocd"}
