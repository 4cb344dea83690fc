"""Baselines of version 1, as the released commits wrote them, open whole."""

import json
import shutil
from pathlib import Path

import pytest

from helmidem.ci import baseline_file
from helmidem.ci.baseline_entries import covers, known_gaps
from helmidem.model.gap import Gap
from tests.ci import stored_repository
from tests.ci.support import check, commit, reasons, stale, unstable
from tests.ci.test_selection import HELM_RELEASE
from tests.harness.programs import program
from tests.harness.run import write

FIXTURES = Path(__file__).with_name("fixtures")
KNOWN = "in the baseline"


@pytest.fixture(autouse=True)
def with_helmfile(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("helmfile")).parent), prepend=":")


def stored(folder, commit):
    shutil.copy(FIXTURES / f"baseline-{commit}.json", stored_repository.lay_out(folder) / "known.json")
    return json.loads((folder / "known.json").read_text())["releases"]


def test_every_finding_and_gap_of_fe02c0d_stays_known(tmp_path):
    entries = stored(tmp_path, "fe02c0d")
    # Writing another release's entry turns the whole file into version 2.
    check(tmp_path, "charts/web", "--write-baseline", "known.json")
    text = (tmp_path / "known.json").read_text()
    assert json.loads(text)["version"] == 2 and " is " not in text
    data = check(tmp_path, "--trust", "--baseline", "known.json")
    accepted = {release["name"] for release in data["releases"] if release["error_accepted"]}
    assert accepted == {entry["name"] for entry in entries if "unresolved" in entry}
    assert all(release["error_accepted"] for release in data["releases"] if release["error"])
    assert set(reasons(data)) == {KNOWN} and stale(data) == []


def test_every_finding_of_bfb4ca6_stays_known(tmp_path):
    """That commit stored no gaps, and no findings of a release that had one."""
    names = {entry["name"] for entry in stored(tmp_path, "bfb4ca6")}
    data = check(tmp_path, "--trust", "--baseline", "known.json")
    findings = [finding for release in data["releases"] if release["name"] in names for finding in release["findings"]]
    assert findings and {finding["ignored"] for finding in findings} == {KNOWN}


STOPS = "the chart stops rendering when helmidem takes over its volatile calls"


# The sentences that the stored repository does not bring about, and a list that was cut short.
@pytest.mark.parametrize(
    ("sentence", "kind", "names"),
    [
        (
            "Helm rendered a.yaml, b.yaml, which helmidem did not find in the chart",
            "unread-templates",
            "t/a.yaml t/b.yaml",
        ),
        (
            f"the effect of now, uuidv4: {STOPS}, at a.yaml. Please report this, with the output of -v",
            "untraced-calls",
            "now uuidv4",
        ),
        (f"the effect of its upgrades: {STOPS}. Please report this, with the output of -v", "untraced-calls", ""),
        (
            "each cluster has its own a, b, c, d, e and 1 more; try one cluster's with -f",
            "per-cluster-values",
            "a b c d e f",
        ),
        (
            "a part of its values depends on a.b; after the apply, name the output of `terraform show -json`",
            "unknown-values",
            "a.b",
        ),
    ],
)
def test_a_stored_sentence_accepts_its_gap_and_no_more(sentence, kind, names):
    release = {"source": "./a", "variant": "", "name": "a", "namespace": "b", "unresolved": [sentence], "findings": []}
    (known,) = baseline_file.parse(json.dumps({"version": 1, "releases": [release]}).encode(), "old").gaps.values()
    assert covers(known, known_gaps([Gap(kind, tuple(names.split()))]))
    assert not covers(known, known_gaps([Gap(kind, (*names.split(), "new"))]))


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
