"""What is checked in part or passed over fails the run, until it is excluded, accepted or in the baseline."""

import json

import pytest

from tests.ci.support import check, commit, stable, stale, unstable
from tests.ci.test_selection import HELM_RELEASE
from tests.harness.run import helmidem, manifest, write

K3S = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: shop}\nspec: {chart: shop}\n"
ONLY_MAY = {"Pulumi.yaml": "name: shop\nruntime: go\n"}


def status(folder, *flags):
    return helmidem("check", "--no-fix", *flags, cwd=folder).returncode


@pytest.fixture
def repository(tmp_path):
    """Its HelmRelease takes values from a ConfigMap that is not there."""
    stable(tmp_path / "charts/alone")
    commit(tmp_path, {"apps/till.yaml": HELM_RELEASE})
    return tmp_path


def test_accepted_in_the_configuration_its_findings_still_count(repository):
    entry = "accept-partial: [{path: apps, release: %s, reason: made by hand}]"
    write(repository, {".helmidem.yaml": entry % "other"})
    data = check(repository)
    assert data["releases"][0]["error_accepted"] is None and len(stale(data)) == 1
    write(repository, {".helmidem.yaml": entry % "till"})
    assert status(repository) == 0
    unstable(repository / "charts/alone")
    assert status(repository) == 1
    write(repository, {"charts/alone/templates/app.yaml": "{{ fail `no` }}"})
    assert status(repository) == 2


def test_the_baseline_accepts_the_gaps_that_it_knows(repository):
    assert status(repository, "--write-baseline", "known.json") == 0
    assert status(repository / "apps", "..", "--baseline", "../known.json") == 0
    unstable(repository / "charts/alone")
    assert status(repository, "--baseline", "known.json") == 1
    write(repository, {"apps/till.yaml": HELM_RELEASE.replace("ConfigMap, name: till", "Secret, name: new")})
    assert status(repository, "--baseline", "known.json") == 2


def test_what_deploys_a_chart_fails_until_it_is_excluded_or_accepted(tmp_path):
    stable(write(tmp_path, {"k3s/shop.yaml": K3S, **ONLY_MAY}) / "web")
    done = helmidem("check", "--fail-on", "never", cwd=tmp_path)
    assert done.returncode == 2 and "deployed, and not checked: k3s/shop.yaml:2" in done.stdout
    assert done.stdout.count("`accept-partial`") == 1
    write(tmp_path, {".helmidem.yaml": "exclude: k3s"})
    assert (status(tmp_path), status(tmp_path, "--strict")) == (0, 2)
    write(tmp_path, {".helmidem.yaml": "accept-partial: {path: k3s, reason: not ours}"})
    done = helmidem("check", "k3s", "--format", "json", cwd=tmp_path)
    data = json.loads(done.stdout)
    assert (done.returncode, data["releases"], stale(data)) == (0, [], [])
    assert [(entry["deploys"], entry["accepted"]) for entry in data["passed_over"]] == [(True, "not ours")]


def test_the_baseline_accepts_as_many_as_were_passed_over(tmp_path):
    stable(tmp_path / "web")
    commit(tmp_path, {"k3s.yaml": K3S, **ONLY_MAY})
    assert status(tmp_path, "--write-baseline", "known.json") == 0
    assert status(tmp_path, "web", "--write-baseline", "known.json") == 0
    write(tmp_path, {"k3s.yaml": f"# moved down\n{K3S}"})
    assert status(tmp_path / "web", "..", "--strict", "--baseline", "../known.json") == 0
    write(tmp_path, {"k3s.yaml": f"{K3S}---\n{K3S}"})
    assert status(tmp_path, "--baseline", "known.json") == 2
    (tmp_path / "k3s.yaml").unlink()
    (note,) = stale(check(tmp_path, "--baseline", "known.json"))
    assert "k3s.yaml" in note


def test_the_hook_fails_only_for_what_the_commit_touches(tmp_path):
    stable(tmp_path / "web")
    commit(tmp_path, {"k3s.yaml": K3S, "helmfile.yaml": "releases: [{name: a, chart: ./web, values: [prod.yaml]}]"})
    write(tmp_path, {"other.yaml": ""})
    assert status(tmp_path, "--pre-commit", "web/Chart.yaml", "other.yaml") == 0
    assert [status(tmp_path, "--pre-commit", file) for file in ("k3s.yaml", "prod.yaml")] == [2, 2]
    assert status(tmp_path, "--changed-since", "HEAD") == 2  # the helmfile may read other.yaml


def test_a_strict_run_fails_on_a_call_that_exploring_did_not_reach(tmp_path):
    token = '{{ if eq (sha256sum .Values.key) "0" }}{{ uuidv4 }}{{ end }}x'
    stable(tmp_path, {"templates/app.yaml": manifest("ConfigMap", "app", token=token), "values.yaml": "key: a"})
    assert status(tmp_path, "--explore") == 0
    done = helmidem("check", "--explore", "--strict", cwd=tmp_path)
    assert done.returncode == 2 and "reach uuidv4 at templates/app.yaml:6" in done.stdout
