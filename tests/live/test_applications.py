"""`live` on the Applications of a real Argo CD. They are all synced once, together."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.harness.argocd import Application
from tests.harness.programs import program
from tests.harness.releases import WEB, details, rules
from tests.harness.run import chart, manifest

DEPLOYMENT = WEB["templates/deployment.yaml"].replace('imagePullPolicy: ""', "").replace("timeoutSeconds: 0", "")
PLAIN = {"values.yaml": WEB["values.yaml"], "templates/deployment.yaml": DEPLOYMENT}
RANDOM = {
    "values.yaml": 'password: ""\n',
    "templates/secret.yaml": manifest("Secret", "login", password="{{ .Values.password | default (randAlphaNum 24) }}"),
}
STEADY = {"templates/settings.yaml": manifest("ConfigMap", "settings", mode="{{ .Values.mode | quote }}")}
MISPLACED = PLAIN | {"templates/deployment.yaml": DEPLOYMENT.replace("hostNetwork: false", "imagePullPolicy: Always")}
REFUSED = {"templates/refused.yaml": manifest("ConfigMap", "refused", **{"{{ .Values.key | quote }}": "x"})}
HIDING = {"kind": "Secret", "jsonPointers": ["/data", "/stringData"]}
CASES = {
    "render": (RANDOM, {}),
    "renamed": ({"templates/id.yaml": manifest("ConfigMap", "id-{{ randNumeric 9 }}", mode="fast")}, {}),
    "server": (MISPLACED, {}),
    "writer": (PLAIN, {}),
    "writer-ssa": (PLAIN, {"sync_options": ["ServerSideApply=true"]}),
    "steady": (STEADY, {"values": {"mode": "fast"}}),
    "changed": (STEADY, {"values": {"mode": "fast"}}),
    "edited": (STEADY, {"values": {"mode": "fast"}}),
    "refused": (REFUSED, {"values": {"key": "hunter2 is no key"}}),
    "hidden": (RANDOM, {"ignore_differences": [HIDING], "sync_options": ["RespectIgnoreDifferences=true"]}),
}


class Fleet:
    def __init__(self, argocd, folder):
        self.argocd, self.folder = argocd, folder
        self.apps = {
            case: Application(f"live-{case}", chart(folder / case, files), **settings)
            for case, (files, settings) in CASES.items()
        }
        argocd.sync(*self.apps.values())
        for case in ("writer", "writer-ssa"):
            self.patch(case, "deployment/web", {"spec": {"replicas": 5}}, "--field-manager=autoscaler")
        self.patch("edited", "configmap/settings", {"data": {"mode": "slow"}})
        self.apps["changed"].values = {"mode": "slow"}
        self.seen = argocd.refresh(*self.apps.values())

    def patch(self, case, target, patch, *flags):
        self.argocd.kubectl("patch", target, "-n", f"live-{case}", "--patch", json.dumps(patch), *flags)

    def live(self, case, *arguments, status, cwd=None):
        done = self.argocd.helmidem("live", f"live-{case}", *arguments, "--format=json", cwd=cwd or self.folder)
        assert done.returncode == status and done.stdout, done.stdout + done.stderr
        (release,) = json.loads(done.stdout)["releases"]
        return release

    def with_chart(self, case, *arguments, status):
        return self.live(case, "--chart", self.apps[case].chart, *arguments, status=status)


@pytest.fixture(scope="module")
def fleet(argocd, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(program("kubectl")).parent), prepend=os.pathsep)
        yield Fleet(argocd, tmp_path_factory.mktemp("fleet"))


@pytest.fixture(scope="module")
def survey(fleet):
    """No chart can be had: each is in a repository of its own."""
    report = fleet.argocd.report("live", "-A", cwd=fleet.folder)
    return {release["name"].removeprefix("live-"): release for release in report["releases"]}


def listed(release):
    (finding,) = (finding for finding in release["findings"] if finding["rule"] == "out-of-sync")
    return {f"{field['kind']}/{field['name']}": field["detail"] for field in finding["fields"]}


def test_the_render_is_the_cause_and_the_fix_ends_it(fleet, survey):
    release = fleet.with_chart("render", status=1)
    assert rules(release) == ["out-of-sync", "random-value"]
    assert listed(release) == {"Secret/login": "the render (random-value at templates/secret.yaml:6)"}
    assert release["verdicts"] == {"argocd": "out-of-sync"} and release["fix"]["complete"]
    assert release["origin"]["values_at"] == ["spec", "source", "helm", "values"]

    (keep,) = release["fix"]["keep"]
    password = subprocess.run([*fleet.argocd.enter, "sh", "-c", keep], capture_output=True, text=True).stdout
    assert len(password) == 24 and password not in json.dumps([release, survey])
    app = fleet.apps["render"]
    app.values = dict.fromkeys(release["fix"]["values"], password)
    assert fleet.argocd.refresh(app)[app.name].out_of_sync == []


def test_the_server_is_the_cause(fleet):
    release = fleet.with_chart("server", "--no-fix", status=1)
    assert rules(release) == ["out-of-sync", "unknown-field"]
    assert listed(release) == {"Deployment/web": "the server (unknown-field at templates/deployment.yaml:17)"}


@pytest.mark.parametrize("case", ["writer", "writer-ssa"])
def test_another_writer_is_the_cause(fleet, case):
    release = fleet.with_chart(case, status=1)
    assert listed(release) == {"Deployment/web": "another writer (field-conflict at templates/deployment.yaml:7)"}
    _, conflict = release["findings"]
    assert details(conflict) == {"/spec/replicas": "autoscaler changes 2 to 5"}
    assert conflict["advice"][0].startswith("Set the value replicas to null") and "Flux" not in str(conflict)
    assert release["ignore_differences"][0]["jsonPointers"] == ["/spec/replicas"]


def test_without_the_chart_the_cluster_still_tells_whose_doing_it_is(fleet, survey):
    causes = {"render": "probably the render", "server": "the server", "writer": "another writer"}
    (new_name,) = listed(survey["renamed"]).values()
    assert new_name.startswith("probably the render")
    for case, cause in causes.items():
        assert list(listed(survey[case])) == fleet.seen[f"live-{case}"].out_of_sync
        assert all(detail.startswith(cause) for detail in listed(survey[case]).values())
        assert "--chart" in survey[case]["error"]
    assert listed(survey["writer-ssa"]) == {"Deployment/web": "cause not found"}


def test_a_synced_application_is_stable_only_with_its_chart(fleet, survey):
    assert (survey["steady"]["status"], survey["steady"]["verdicts"]) == ("error", {})
    assert not survey["steady"].get("error_accepted")
    assert "--chart" in fleet.live("steady", "-n", "argocd", status=2)["error"]
    release = fleet.with_chart("steady", "-n", "live-steady", status=0)
    assert (release["status"], release["verdicts"]) == ("stable", {"argocd": "stable"})
    assert "renders none" in fleet.live("steady", "--chart", fleet.apps["writer"].chart, status=2)["error"]


def test_the_chart_comes_from_a_clone_or_an_archive(fleet):
    repository = f"file://{fleet.argocd.folder}/repositories/live-steady"
    subprocess.run(["git", "clone", "-q", repository, fleet.folder / "clone"], check=True)
    assert fleet.live("steady", status=0, cwd=fleet.folder / "clone")["chart"] == "chart"
    assert "never cloned" in fleet.live("hidden", status=2, cwd=fleet.folder / "clone")["error"]
    subprocess.run([program("helm4"), "package", "steady"], cwd=fleet.folder, check=True, capture_output=True)
    (archive,) = fleet.folder.glob("*.tgz")
    assert fleet.live("steady", "--chart", archive.name, status=0)["chart"] == archive.name


@pytest.mark.parametrize(("case", "words"), [("changed", "no sync has gone through"), ("edited", "with kubectl")])
def test_what_one_sync_settles_is_a_note(fleet, survey, case, words):
    assert fleet.seen[f"live-{case}"].out_of_sync == ["ConfigMap/settings"] and survey[case]["findings"] == []
    assert survey[case]["notes"][0].startswith("out of sync") and words in survey[case]["notes"][0]


def test_a_failed_sync_has_its_reason_and_no_value(survey):
    (finding,) = survey["refused"]["findings"]
    assert (finding["rule"], survey["refused"]["verdicts"]) == ("failing-upgrade", {"argocd": "fails"})
    assert "is invalid" in finding["consequences"][0] and "hunter2" not in json.dumps(survey["refused"])
    assert "--context=local" in finding["advice"][-1]


def test_the_applications_own_rules_count(fleet):
    release = fleet.with_chart("hidden", "--no-fix", status=0)
    assert release["verdicts"] == {"argocd": "stable"} and release["findings"][0]["ignored"]


def test_another_cluster_is_not_taken_for_this_one(fleet):
    (app,) = (app for app in fleet.argocd.objects("applications", "argocd") if app["metadata"]["name"] == "live-writer")
    app["metadata"] = {"name": "live-far", "namespace": "live-writer"}  # where this Argo CD does not look
    app["spec"]["destination"]["name"] = "far"
    fleet.argocd.apply(app)
    release = fleet.live("far", status=2)
    assert "--destination-context" in release["error"]
    assert listed(release) == {"Deployment/web": "cause not found"}
    assert rules(fleet.live("far", "--destination-context=local", status=2)) == ["out-of-sync", "field-conflict"]


def test_an_object_that_does_not_exist_yet_is_not_blamed(fleet):
    (app,) = (app for app in fleet.argocd.objects("applications", "argocd") if app["metadata"]["name"] == "live-server")
    app["metadata"] = {"name": "live-waiting", "namespace": "live-server"}  # where this Argo CD does not look
    app["spec"]["destination"]["namespace"] = app["status"]["resources"][0]["namespace"] = "default"
    hook = {"group": "batch", "version": "v1", "kind": "Job", "namespace": "default", "name": "prepare"}
    app["status"]["operationState"]["phase"] = "Running"
    app["status"]["operationState"]["syncResult"]["resources"] = [
        hook | {"hookType": "PreSync", "hookPhase": "Running"}
    ]
    fleet.argocd.apply(app)
    release = fleet.live("waiting", "--chart", fleet.apps["server"].chart, "--destination-context=local", status=1)
    assert rules(release) == ["unknown-field"]
    assert "does not exist yet: the sync waits for Job/prepare: Deployment/web" in release["notes"][0]
