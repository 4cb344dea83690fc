"""Accepting releases that are checked only in part, and baselines from before their keys were corrected."""

import json

import pytest

from tests.gate.support import check, commit, reasons, stable, stale, unstable
from tests.gate.test_selection import HELM_RELEASE
from tests.support.run import helmidem, write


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


# As the first release of helmidem keyed it: it knew no file named Kustomization, and no helmCharts.
@pytest.mark.parametrize(
    ("files", "old_key"),
    [
        (
            {
                "apps/till.yaml": HELM_RELEASE.replace("valuesFrom", "dependsOn"),
                "apps/Kustomization": "{resources: [till.yaml], namespace: prod}",
            },
            {"source": "./apps/till.yaml", "variant": "", "name": "till", "namespace": "shop"},
        ),
        (
            {"kustomization.yaml": "helmCharts: [{name: alone, releaseName: till, namespace: prod}]"},
            {"source": "./charts/alone", "variant": "", "name": "release-name", "namespace": "default"},
        ),
    ],
)
def test_an_entry_under_its_old_key_still_matches(tmp_path, files, old_key):
    unstable(tmp_path / "charts/alone")
    commit(tmp_path, files)
    check(tmp_path, "--write-baseline", "known.json")
    renewed = (tmp_path / "known.json").read_text()
    (release,) = json.loads(renewed)["releases"]
    (finding,) = release["findings"]
    finding["fields"] = [f"ConfigMap {old_key['namespace']}/{old_key['name']} /data/token"]
    old = {**old_key, "findings": [finding]}

    def against(entry, flag="--baseline"):
        write(tmp_path, {"known.json": json.dumps({"version": 1, "releases": [entry]})})
        return check(tmp_path, flag, "known.json")

    data = against(old)
    assert (reasons(data), stale(data)) == (["in the baseline"], [])
    assert reasons(against({**old, "as_deployed": True})) == [None]
    against(old, "--write-baseline")
    assert (tmp_path / "known.json").read_text() == renewed
