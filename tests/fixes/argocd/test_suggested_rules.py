"""Which `ignoreDifferences` rules are suggested, and with which warnings."""

import json
import shutil

import pytest

from tests.checks.render.judging.support import INPUTS, RANDOM, chart_of, release_of, thing, workload
from tests.harness.run import checked, helmidem

HOOK = {"helm.sh/hook": "pre-install,pre-upgrade"}
DRAWN = "{{- $token := randAlpha 12 }}"
TOKEN = "{{ $token }}"
SECRET = thing("Secret", data={"token": "{{ b64enc $token }}"})
AUTHORITY = """{{- $ca := genCA "ca" 1 }}{{ $leaf := genSignedCert "app" nil nil 1 $ca }}"""
TRUST = thing("ConfigMap", "trust", data={"ca": "{{ b64enc $ca.Cert }}"})
CUSTOM = {"apiVersion": "example.com/v1", "kind": "Cog", "metadata": {"name": "app"}}


def advice(folder):
    release = release_of(folder, "argocd")
    return list(release.ignore_differences), "\n".join(release.notes)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("ignore-freezes-args", "Deployment/d: Argo CD would never again apply a change to the list"),
        ("ignore-splits-ca-from-certificate", "gate: it would keep an old value that must agree"),
    ],
)
def test_the_given_charts_get_no_rule(name, why):
    rules, notes = advice(INPUTS / name)
    assert rules == [] and why in notes


@pytest.mark.parametrize(
    "parts",
    [
        [CUSTOM | {"spec": {"users": [{"name": "a", "token": RANDOM}]}}],
        [workload(container={"env": [{"name": f"A{RANDOM}", "value": "a"}]})],
        [DRAWN, SECRET, workload(container={"command": ["run", TOKEN]})],
        [DRAWN, SECRET, workload("Job", HOOK, container={"env": [{"name": "TOKEN", "value": TOKEN}]})],
        [DRAWN, thing("Secret", "a", HOOK, stringData={"a": TOKEN}), workload(on_pods={"a": "{{ sha1sum $token }}"})],
        [AUTHORITY, TRUST, thing("Secret", "leaf", HOOK, data={"tls.crt": "{{ b64enc $leaf.Cert }}"})],
    ],
)
def test_no_rule_where_it_would_do_damage(parts, tmp_path):
    rules, notes = advice(chart_of(tmp_path, *parts))
    assert rules == [] and "no ignoreDifferences rule can help" in notes


def test_a_checksum_in_a_hook_and_another_cause_stand_in_nobodys_way(tmp_path):
    hook = workload("Job", HOOK, on_pods={"sum": "{{ sha256sum $token }}"}, container={"args": [RANDOM]})
    rules, _ = advice(chart_of(tmp_path, DRAWN, SECRET, hook))
    assert rules == [{"kind": "Secret", "name": "app", "jsonPointers": ["/data/token"]}]


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (workload(on_pods={"checksum/a": "{{ uuidv4 | sha256sum | trunc 8 }}"}), "no longer restart the pods"),
        (thing("ConfigMap", data={"a.ini": f"level=info\nsalt={RANDOM}"}), "hides all of /data/a.ini"),
        (thing("Secret", stringData={"token": RANDOM, "user": "a"}), "hides all of /data, so a real change to user"),
        (thing("Secret", stringData={"token": RANDOM}), None),
        (workload(on_pods={"at": "{{ now }}"}), None),
        (thing("Secret", data={"key": "{{ genPrivateKey `ecdsa` | b64enc }}"}), None),
    ],
)
def test_a_rule_that_hides_real_changes_says_so(body, warning, tmp_path):
    rules, notes = advice(chart_of(tmp_path, body))
    assert len(rules) == 1
    assert warning in notes if warning else not notes


def test_a_checksum_of_a_secret_gets_its_rule_and_the_warning():
    rules, notes = advice(INPUTS / "ignored-checksum-stops-rollouts")
    assert "checksum~1secret" in json.dumps(rules) and "no longer restart the pods" in notes


def test_an_accepted_finding_still_gets_its_rule():
    done = helmidem("check", INPUTS / "ignored-restart-stamp", "--deployer", "argocd", "--details")
    assert done.returncode == 0
    assert "/spec/template/metadata/annotations/rollme" in done.stdout and "stays out of sync" in done.stdout


def test_a_fix_beside_an_accepted_finding_is_complete():
    assert checked(INPUTS / "ignore-beside-a-fix")["fix"]["complete"]


def test_a_rule_on_data_alone_does_not_pass(tmp_path):
    shutil.copytree(INPUTS / "ignored-data-still-rotates", tmp_path, dirs_exist_ok=True)
    release = checked("app.yaml", "--no-fix", cwd=tmp_path)
    assert (release["verdicts"], release["findings"][0]["ignored"]) == ({"argocd": "every-upgrade"}, None)
    assert release["ignore_differences"][0]["jsonPointers"] == ["/data", "/stringData/p"]
