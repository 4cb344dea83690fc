"""What exploring does to save renders shows in no result."""

import pytest

from helmidem import limits
from helmidem.explore.shrinking import shrunk
from helmidem.explore.symbolic.scenario import Scenario, Start
from tests.explore.support import behind, explored, reaching
from tests.support.run import chart, helmidem, manifest


def secret_behind(switch, call, **data):
    return f"{{{{ if .Values.{switch} }}}}{{{{ $made := {call} }}}}\n{manifest('Secret', switch, **data)}{{{{ end }}}}"


PAIR = {"crt": "{{ $made.Cert | quote }}", "key": "{{ $made.Key | quote }}"}
KEYS = {
    "values.yaml": "signed: false\npiped: false\n",
    "templates/signed.yaml": secret_behind("signed", 'genSignedCert "a" nil (list "a") 1 (genCA "ca" 1)', **PAIR),
    "templates/piped.yaml": secret_behind("piped", '1 | genCA "ca"', **PAIR),
}


def test_keys_are_described_as_the_untouched_chart_makes_them(tmp_path):
    release = explored(tmp_path, KEYS, fix=False)
    assert reaching(release) == {"signed": {"signed": True}, "piped": {"piped": True}}
    fields = [field for finding in release["findings"] for field in finding["fields"]]
    keys = [field["detail"] for field in fields if field["pointer"].endswith("/key")]
    assert len(keys) == 2
    assert all("RSA 2048" in detail for detail in keys)


def test_the_same_input_gives_the_same_bytes(tmp_path):
    twins = {f"templates/{name}.yaml": behind(f".Values.{name}", "same") for name in ("one", "two")}
    path = chart(tmp_path / "app", {**KEYS, **twins, "templates/never.yaml": behind("false")})
    reports = []
    for seed in "12":
        reports.append(
            helmidem("check", path, "--explore", "--no-fix", "--format", "json", env={"PYTHONHASHSEED": seed}).stdout
        )
    assert "generated-certificate" in reports[0]
    assert reports[0] == reports[1]


@pytest.mark.parametrize("features", [3, 12])
def test_a_spent_budget_keeps_the_findings_and_narrows_none_down(tmp_path, monkeypatch, caplog, features):
    monkeypatch.setattr(limits, "EXPLORE_RENDERS", 1)
    files = {f"templates/{n}.yaml": behind(f".Values.s{n}", f"s{n}") for n in range(features)}
    with caplog.at_level("DEBUG", "helmidem.helm"):
        release = explored(tmp_path, files, fix=False)
    assert len(reaching(release)) == features
    assert sum(record.message.startswith("helm template") for record in caplog.records) <= 10


def test_shrinking_takes_far_fewer_steps_than_there_are_changes():
    changes = {(f"feature{n}", key): True for n in range(32) for key in ("enabled", "tls")}
    needed = {("feature3", "enabled"), ("feature3", "tls"), ("feature20", "enabled")}
    tried = []

    def holds(scenario):
        tried.append(scenario)
        return needed <= scenario.changes.keys()

    assert set(shrunk(Scenario(Start({}, {}, bool), changes), holds).changes) == needed
    assert len({scenario.key for scenario in tried}) < len(changes) / 2
