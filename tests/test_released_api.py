"""What the manual of the first release promises to programs. Entries may be added here, and none may change."""

import dataclasses
import json
from pathlib import Path

import pytest

import helmidem
from tests.harness.programs import CHARTS
from tests.harness.run import helmidem as run
from tests.harness.run import write

OPTIONS = (
    "values set set_string set_json set_file set_literal kube_version api_versions repo version release namespace "
    "ci_values deployers fix helm timeout explore strict untrusted"
)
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
    "finding": "id rule category severity message cause fields restarts consequences verdicts advice patch "
    "anchor ignored",
    "fix": "complete values supply needs remaining leaves secrets keep alternatives",
}
IDS = json.loads((Path(__file__).parent / "released_finding_ids.json").read_text())


def test_the_exports_and_the_options():
    exported = {"Cause", "Field", "Finding", "Fix", "HelmidemError", "Options", "ReleaseReport", "Report", "check"}
    assert exported <= set(helmidem.__all__) and all(getattr(helmidem, name) for name in exported)
    assert set(OPTIONS.split()) <= {field.name for field in dataclasses.fields(helmidem.Options)}


def test_a_reports_attributes_are_the_json_keys(tmp_path):
    report = helmidem.check(CHARTS / "mesh", tmp_path)
    unreadable, checked = sorted(report.releases, key=lambda release: release.status)
    assert (unreadable.status, checked.status, report.exit_status()) == ("error", "unstable", 2)
    finding = checked.findings[0]
    holders = {"release": [checked, checked.release], "finding": [finding], "fix": [checked.fix]}
    for name, objects in holders.items():
        assert set(KEYS[name].split()) <= {attribute for holder in objects for attribute in dir(holder)}
    assert finding.cause.file.startswith("templates/") and finding.cause.line > 0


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
