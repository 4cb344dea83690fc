"""The search describes keys rightly, repeats itself, and keeps its findings when its budget is spent."""

from helmidem.support import limits
from tests.explore.support import behind, explored, reaching
from tests.harness.run import chart, helmidem, manifest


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


def test_a_spent_budget_keeps_the_findings(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPLORE_RENDERS", 1)
    files = {f"templates/{n}.yaml": behind(f".Values.s{n}", f"s{n}") for n in range(12)}
    assert len(reaching(explored(tmp_path, files, fix=False))) == 12
