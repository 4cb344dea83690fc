from pathlib import Path

import pytest

import helmidem
from helmidem.manifests import argo_ignores
from helmidem.manifests.render import Resource
from tests.harness.gitops import application, git_source, save, thing
from tests.harness.run import chart, manifest

RANDOM = "{{ randAlpha 20 }}"
SECRET = {"kind": "Secret", "name": "s"}
HOOKS = Resource(
    thing(
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
        "w",
        hooks=[{"ca": 1, "n": 1}, {"ca": 2}, {"n": 3}],
    )
)
EVERYTHING = {"group": "*", "kind": "*"}


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(*rules, respect=True, template=None):
    template = template or manifest("Secret", "s", **{"a/b": RANDOM})
    chart(Path("charts/app"), {"templates/secret.yaml": template})
    sync = {"syncOptions": ["RespectIgnoreDifferences=true"] * respect}
    save("app.yaml", application(git_source("charts/app"), ignoreDifferences=list(rules), syncPolicy=sync))
    report = helmidem.check("app.yaml", options=helmidem.Options(fix=False))
    return report.exit_status(), report.releases[0]


@pytest.mark.parametrize(
    "rule", [{"jsonPointers": ["/data", "/stringData/a~1b"]}, {"jqPathExpressions": ['(.data, .stringData)["a/b"]']}]
)
def test_a_covered_field_does_not_fail(rule):
    status, release = check(SECRET | rule)
    (finding,) = release.findings
    assert (status, release.verdicts) == (0, {"argocd": "stable"})
    assert "ignoreDifferences" in finding.ignored


@pytest.mark.parametrize(
    ("pointers", "respect", "advice"),
    [
        (["/data"], True, "add /stringData/a~1b to the rule's jsonPointers"),
        (["/data/a~1b"], False, "jsonPointers, and add RespectIgnoreDifferences=true"),
        (["/data", "/stringData"], False, "it: add RespectIgnoreDifferences=true"),
    ],
)
def test_a_secret_that_is_hidden_and_still_written_fails(pointers, respect, advice):
    status, release = check(SECRET | {"jsonPointers": pointers}, respect=respect)
    assert (status, release.verdicts) == (1, {"argocd": "every-upgrade"})
    assert advice in release.findings[0].advice[0]


def test_without_respect_a_sync_still_writes_it():
    template = manifest("ConfigMap", "s", a=RANDOM)
    status, release = check({"kind": "ConfigMap", "jsonPointers": ["/data"]}, respect=False, template=template)
    assert (status, release.verdicts) == (0, {"argocd": "every-upgrade"})
    assert release.findings[1].severity == "warning" and "RespectIgnoreDifferences" in release.findings[1].message


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ({"group": "core", "jsonPointers": ["/data"]}, "Leave group out"),
        ({"jsonPointers": ["/spec/data"]}, "Write /data."),
        ({"jsonPointers": ["/data/a/b"]}, "Write /data/a~1b."),
        ({"jsonPointers": ["/data/*"]}, "no wildcards"),
        ({"jsonPointers": ["/stringData"]}, "add /data"),
        ({"jqPathExpressions": [".spec.data"]}, ""),
        ({"namespace": "other", "jsonPointers": ["/data"]}, ""),
    ],
)
def test_a_rule_that_matches_nothing_is_reported(rule, advice):
    status, release = check(SECRET | rule)
    moving, fault = release.findings
    assert (status, moving.ignored, fault.rule) == (1, None, "ineffective-ignore")
    assert advice in fault.advice[0]
    assert Path("app.yaml").read_text().splitlines()[fault.anchor.line - 1].strip() == "- kind: Secret"


def test_a_rule_for_a_field_that_the_cluster_adds_is_only_a_note():
    _, release = check(SECRET | {"jsonPointers": ["/data/token"]}, template=manifest("Secret", "s", a="b"))
    assert release.status == "stable" and any("/data/token" in note for note in release.notes)


def test_only_the_uncovered_fields_are_left():
    template = "{{ $x := randAlpha 20 }}\n" + manifest("Secret", "s", a="{{ $x }}", b="{{ $x }}")
    status, release = check(SECRET | {"jsonPointers": ["/data/a", "/stringData/a"]}, template=template)
    assert (status, [field.pointer for field in release.findings[0].fields]) == (1, ["/stringData/b"])


def test_no_rule_covers_a_hook():
    template = manifest("Secret", "s", a=RANDOM).replace(
        "metadata:", "metadata:\n  annotations: {helm.sh/hook: pre-install}"
    )
    assert check(SECRET | {"jsonPointers": ["/data"]}, template=template)[1].findings[0].ignored is None


def test_a_broken_expression_is_an_error():
    status, release = check({"kind": "Other", "jqPathExpressions": [".data["]})
    assert status == 2 and "not a valid jq expression" in release.error


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ({"jqPathExpressions": [".hooks[]?.ca"]}, [{"n": 1}, {}, {"n": 3}]),
        ({"jqPathExpressions": [".hooks[] | select(.ca)"]}, [{"n": 3}]),
        ({"jqPathExpressions": [".hooks[1:]", ".hooks[-1].n", ".absent[]"]}, [{"ca": 1}]),
        ({"jsonPointers": ["/hooks/0", "/hooks/1"]}, [{"ca": 2}]),
        ({"jsonPointers": ["/hooks/0"], "namespace": "apps"}, HOOKS.body["hooks"]),
    ],
)
def test_what_a_rule_leaves(rule, left):
    assert argo_ignores.apply([EVERYTHING | rule], HOOKS, "apps")["hooks"] == left
    assert len(HOOKS.body["hooks"]) == 3


def test_a_pointer_sees_a_list_as_the_last_one_left_it():
    rules = [EVERYTHING | {"jsonPointers": ["/hooks/0", "/hooks/1"]}]
    assert [argo_ignores.covers(rules, HOOKS, "", f"/hooks/{index}") for index in range(3)] == [True, False, True]
