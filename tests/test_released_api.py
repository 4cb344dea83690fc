"""What a program written against the first release relies on. Entries may be added here, and none may change."""

import dataclasses
import json
from pathlib import Path

import pytest

import helmidem
import helmidem.model
from tests.support.programs import CHARTS
from tests.support.run import helmidem as run
from tests.support.run import write

FIELDS = {
    "Options": "values set set_string set_json set_file set_literal kube_version api_versions repo version release "
    "namespace ci_values deployers fix jobs helm timeout",
    "Report": "helm releases notes",
    "ReleaseReport": "release status error verdicts findings fix ignore_differences notes",
    "Release": "chart path remote name namespace values chart_values kube_version api_versions deployers variant "
    "origin error unresolved moving_values secrets read_from cluster skips_schema notes",
    "Finding": "id rule category severity message cause fields restarts consequences verdicts advice patch "
    "anchor ignored",
    "Fix": "complete values supply needs remaining leaves secrets keep alternatives",
}
# A program may unpack these, so not even a field may be added.
TUPLES = {
    "Cause": "file line column function via excerpt",
    "Field": "kind name namespace pointer change detail group hook",
    "Location": "file line",
    "ValueInput": "flag argument content",
    "Remote": "reference repo version plain_http",
    "Origin": "file line kind values_at ignore_differences respects_ignore_differences rule_lines shares_rules",
    "NeededSecret": "name keys",
}
REPORTING = "--format -o --output --fail-on --color"
FLAGS = {
    "check": "-f --values --set --set-string --set-json --set-file --set-literal --kube-version -a --api-versions "
    "--repo --version --release -n --namespace --ci-values --deployer --no-fix --write-values --force --also "
    "--config --no-config --baseline --write-baseline "
    f"--changed-since --pre-commit --shard -j --jobs --helm --timeout {REPORTING}",
    "live": "--all -A --all-namespaces -n --namespace --kubeconfig --kube-context --chart --repo --version --watch "
    f"--deployer --no-fix --helm --timeout {REPORTING}",
    "diff": f"-n --namespace {REPORTING}",
}
KEYS = {
    "report": "schema helm releases notes",
    "release": "chart name namespace variant origin status error verdicts findings fix ignore_differences notes",
    "finding": FIELDS["Finding"],
    "fix": FIELDS["Fix"],
}
IDS = json.loads((Path(__file__).parent / "released_finding_ids.json").read_text())


def test_the_exports_and_their_fields():
    exported = {"Cause", "Field", "Finding", "Fix", "HelmidemError", "Options", "ReleaseReport", "Report", "check"}
    assert exported <= set(helmidem.__all__) and all(getattr(helmidem, name) for name in exported)
    for name, fields in FIELDS.items():
        arguments = {field.name for field in dataclasses.fields(getattr(helmidem.model, name)) if field.init}
        assert set(fields.split()) <= arguments, name
    assert {name: " ".join(getattr(helmidem.model, name)._fields) for name in TUPLES} == TUPLES


def test_a_report_can_be_built_and_changed():
    (checked,) = helmidem.check(CHARTS / "mesh").releases
    assert checked.release.chart == str(CHARTS / "mesh") and checked.fix.complete
    built = helmidem.Report(helm="", releases=(helmidem.ReleaseReport(release=checked.release, status="error"),))
    assert built.exit_status() == 2
    assert dataclasses.replace(built, releases=(checked,)).exit_status() == 1
    assert dataclasses.asdict(built)["releases"][0]["release"]["name"] == "release-name"


def test_a_release_that_cannot_be_read_has_its_error(tmp_path):
    (report,) = helmidem.check(tmp_path).releases
    assert report.status == "error" and report.release.error == report.error


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags(command):
    assert set(FLAGS[command].split()) <= set(run(command, "--help").stdout.replace(",", " ").split())


def test_the_json_keys_and_the_exit_statuses(tmp_path):
    done = run("check", CHARTS / "mesh", "--format", "json")
    report = json.loads(done.stdout)
    (release,) = report["releases"]
    found = {"report": report, "release": release, "finding": release["findings"][0], "fix": release["fix"]}
    assert all(set(keys.split()) <= found[name].keys() for name, keys in KEYS.items())
    statuses = [run("check", path).returncode for path in (CHARTS / "stable-sorted-keys", tmp_path)]
    assert (report["schema"], done.returncode, *statuses) == (1, 1, 0, 2)


def test_the_finding_ids():
    report = helmidem.check(*(CHARTS / name for name in IDS), options=helmidem.Options(fix=False))
    found = {
        release.release.chart.rpartition("/")[2]: {finding.id for finding in release.findings}
        for release in report.releases
    }
    assert found == {name: set(ids) for name, ids in IDS.items()}


def test_the_repr_of_a_report_holds_no_value(tmp_path):
    write(tmp_path, {"values.yaml": "token: planted-in-a-file"})
    options = helmidem.Options(values=[tmp_path / "values.yaml"], set=["password=planted-in-a-flag"])
    assert "planted" not in repr(helmidem.check(CHARTS / "mesh", options=options)) + repr(options)
