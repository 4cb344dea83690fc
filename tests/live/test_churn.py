import base64
import json
import re
import subprocess

from tests.harness.programs import CHARTS
from tests.harness.releases import KEPT_PASSWORD, WEB, details, rules
from tests.harness.run import helmidem, manifest

RANDOM = {
    "values.yaml": 'password: ""\n',
    "templates/secret.yaml": manifest("Secret", "login", password="{{ .Values.password | default (randAlphaNum 24) }}"),
}
STEADY = {"templates/settings.yaml": manifest("ConfigMap", "{{ .Release.Name }}", mode="{{ .Values.mode | quote }}")}


def keep_only_the_deployed_revision(site):
    site.kubectl("delete", "secrets", "--selector=owner=helm,status!=deployed")


def test_a_healthy_release_has_no_finding(site, helm):
    site.deploy(site.chart(WEB | KEPT_PASSWORD), times=2)
    release = site.live("web", status=0)
    assert (release["status"], release["findings"], release["fix"]) == ("stable", [], None)
    assert release["verdicts"] == {"helm": "stable"}
    assert not [note for note in release["notes"] if "skipped" in note or "differs" in note]
    assert any("operator-sdk" in note for note in release["notes"])
    assert "random-value" in rules(site.live("web", "--deployer=operator-sdk", "--no-fix", status=1))


def test_churn_is_counted_traced_and_fixed(site, helm):
    chart = site.chart(RANDOM)
    site.deploy(chart, "--set=apiToken=from-the-user", times=4)
    release = site.live("web", status=1)
    churn, cause = release["findings"]
    assert churn["rule"] == "revision-churn"
    assert re.search(r"3 of the last 4 revisions, one every [\d.]+ s", churn["message"])
    assert list(details(churn)) == ["/stringData/password"]
    assert (cause["cause"]["file"], cause["cause"]["line"], cause["anchor"]) == ("templates/secret.yaml", 6, None)
    password = site.get("secret", "login")["data"]["password"]
    for secret in (password, base64.b64decode(password).decode(), "from-the-user"):
        assert secret not in json.dumps(release)

    assert release["fix"]["complete"]
    (keep,) = release["fix"]["keep"]
    kept = subprocess.run(["sh", "-c", keep], capture_output=True, check=True).stdout
    assert kept == base64.b64decode(password), "the command reaches the cluster that was named"
    (site.folder / "fix.json").write_text(json.dumps(release["fix"]["values"]))
    site.deploy(chart, "--values", site.folder / "fix.json")
    assert site.live("web", status=0)["findings"] == []


def test_an_operators_records_point_to_operator_sdk_and_so_does_one_revision_with_a_high_number(site):
    chart = site.chart(KEPT_PASSWORD)
    site.deploy(chart, times=6)
    owner = {"apiVersion": "example.com/v1", "kind": "WebConfig", "name": "web", "uid": "1", "controller": True}
    owned = json.dumps({"metadata": {"ownerReferences": [owner]}})
    site.kubectl("patch", "secret", "sh.helm.release.v1.web.v6", "--patch", owned)
    release = site.live("web", "--no-fix", status=1)
    assert rules(release) == ["revision-churn", "random-value"]
    assert "made for WebConfig/web" in release["findings"][0]["consequences"][-1]

    site.deploy(chart, times=4)
    keep_only_the_deployed_revision(site)
    release = site.live("web", "--no-fix", status=1)
    assert rules(release) == ["revision-churn", "random-value"]
    assert "10 revisions, one every" in release["findings"][0]["message"]
    assert list(details(release["findings"][0])) == ["/data/password"]
    assert release["verdicts"]["operator-sdk"] == "loops"


def test_needless_upgrades_of_a_steady_chart_are_a_warning_until_the_history_is_gone(site):
    site.deploy(site.chart(STEADY), times=6)
    (finding,) = site.live("web", "--fail-on=warning", status=1)["findings"]
    assert (finding["rule"], finding["severity"], finding["fields"]) == ("revision-churn", "warning", [])
    keep_only_the_deployed_revision(site)
    release = site.live("web", status=0)
    assert release["findings"] == [] and "--watch" in release["notes"][0]


def test_what_changed_on_the_first_upgrade_alone_has_settled(site):
    site.deploy(CHARTS / "checksum-reincludes-secret", times=2)
    assert site.live("web", status=0)["findings"] == []


def test_two_deployers_with_different_values(site):
    chart = site.chart(STEADY)
    for mode in ["first-setting", "second-setting"] * 3:
        site.deploy(chart, f"--set=mode={mode}")
    (finding,) = site.live("web", status=1)["findings"]
    assert "back and forth" in finding["message"] and "the value mode" in finding["consequences"][0]
    assert "first-setting" not in json.dumps(finding)


def test_real_upgrades_outrank_a_render_that_cannot_look_up(site):
    site.kubectl("create", "configmap", "elsewhere", "--from-literal=id=7")
    found = '(lookup "v1" "ConfigMap" .Release.Namespace "elsewhere").data'
    identifier = f"{{{{ with {found} }}}}id-{{{{ .id }}}}{{{{ else }}}}{{{{ uuidv4 }}}}{{{{ end }}}}"
    site.deploy(site.chart({"templates/id.yaml": manifest("ConfigMap", "id", id=identifier)}), times=2)
    assert site.live("web", status=0)["findings"] == []


def test_subcharts_come_from_the_flag(site):
    chart = CHARTS / "subchart-password"
    site.deploy(chart, times=3)
    without = site.live("web", status=2)
    assert rules(without) == ["revision-churn"] and without["fix"] is None
    assert "--chart" in without["findings"][0]["advice"][0]
    _, cause = site.live("web", "--chart", chart, "--no-fix", status=1)["findings"]
    assert cause["cause"]["file"] == "charts/sqlbox/templates/secret.yaml"
    wrong = site.run("web", "--chart", CHARTS / "mesh")
    assert wrong.returncode == 2 and "made from subchart-password-0.1.0" in wrong.stderr


def test_releases_in_config_maps_and_a_format_for_ci(site, monkeypatch):
    monkeypatch.setenv("HELM_DRIVER", "configmap")
    site.deploy(site.chart(RANDOM), times=2)
    done = site.run("web", "--no-fix", "--format=sarif", "-o", site.folder / "report")
    (run,) = json.loads((site.folder / "report").read_text())["runs"]
    assert (done.returncode, done.stdout) == (1, "")
    assert {result["ruleId"] for result in run["results"]} == {"revision-churn", "random-value"}
    assert "chart.tgz" not in json.dumps(run)


def test_all_ranks_by_churn(site):
    moving = site.chart({"templates/id.yaml": manifest("ConfigMap", "{{ .Release.Name }}", id="{{ uuidv4 }}")})
    steady = site.chart(STEADY, "steady")
    for name, chart, times in (("calm", steady, 1), ("gone", steady, 1), ("some", moving, 2), ("worst", moving, 3)):
        site.deploy(chart, name=name, times=times)
    site.helm("uninstall", "gone", "--keep-history")
    done = site.run("--all", "--no-fix", "--format=json")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert [release["name"] for release in report["releases"]] == ["worst", "some", "calm"]
    assert report["notes"][0].startswith(f"churn #1: {site.namespace}/worst")

    *_, first, _, last, totals, _ = site.run("--all", "--no-fix").stdout.splitlines()
    assert f"{site.namespace}/worst" in first and "every-upgrade" in first and "revision-churn" in first
    assert f"{site.namespace}/calm" in last and totals == "3 releases: 2 not idempotent, 1 stable"


def test_all_namespaces_and_a_broken_record(site):
    """In ConfigMaps, so that most releases of other tests stay out of it."""
    env = {"HELM_DRIVER": "configmap", "KUBECONFIG": site.cluster.kubeconfig()}
    site.kubectl("create", "configmap", "broken", "--from-literal=release=bm90IGd6aXA=")
    site.kubectl("label", "configmap", "broken", "owner=helm", "name=broken", "version=1")
    done = helmidem("live", "-A", "--no-fix", "--format=json", env=env)
    (ours,) = (release for release in json.loads(done.stdout)["releases"] if release["namespace"] == site.namespace)
    assert done.returncode == 2
    assert (ours["name"], ours["status"]) == ("broken", "error") and "not a release as Helm" in ours["error"]
