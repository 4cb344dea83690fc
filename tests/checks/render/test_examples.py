"""Each folder in charts-under-test is a case, with its right answer in expected.json."""

import pytest

from helmidem.manifests import argo_ignores
from helmidem.manifests.render import Render
from helmidem.support import values
from tests.checks.render.support import CASES, FIXABLE, example, objects, template
from tests.harness.clock import write_zone
from tests.harness.programs import CHARTS, program
from tests.harness.run import helmidem


def covers(field, wanted):
    if field["kind"] != wanted["kind"] or (field["change"] == "identity") != (wanted["name"] == "*"):
        return False
    around = field["change"] != "value" and wanted["pointer"].startswith(field["pointer"] + "/")
    return wanted["name"] == "*" or (
        field["name"] == wanted["name"] and (around or field["pointer"] == wanted["pointer"])
    )


def call_of(cause):
    return cause["file"], cause["line"], cause["function"]


def settings(tree):
    return {(path, repr(value)) for path, value in values.leaves(tree)}


def test_every_chart_has_its_answer():
    assert sorted(CASES) == sorted(path.parent.name for path in CHARTS.glob("*/Chart.yaml"))


@pytest.mark.parametrize("name", CASES)
def test_fields_causes_verdict_and_fix(name, helm):
    case, release = CASES[name], example(name, helm)
    expected = case["expect"]
    reported = [(field, finding["cause"]) for finding in release["findings"] for field in finding["fields"]]
    assert [field for field, _ in reported if not any(covers(field, wanted) for wanted in expected["fields"])] == []
    for wanted in expected["fields"]:
        named = {call_of(cause) for field, cause in reported if covers(field, wanted)}
        # A signed certificate moves whatever its CA does, so the CA is named only for its own fields.
        is_signed = any(cause["function"] == "genSignedCert" for cause in wanted["causes"])
        causes = [cause for cause in wanted["causes"] if not (is_signed and cause["function"] == "genCA")]
        assert named == set(map(call_of, causes))
    assert release["verdicts"]["helm"] == expected["upgrade"]

    fix = release["fix"] or {"complete": False, "values": {}, "alternatives": []}
    if expected["fields"]:
        assert fix["complete"] == expected["fixable"]
    good = settings(case.get("a_good_fix", {}))
    for route in (fix, *fix["alternatives"]):
        for trap in map(settings, case.get("wrong_fixes", [])):
            paths = {path for path, _ in settings(route["values"])}
            assert trap <= good or not {path for path, _ in trap} <= paths


@pytest.mark.parametrize("name", FIXABLE)
def test_each_fix_holds_still_with_helm_alone(name):
    fix = example(name, program("helm4"))["fix"]
    for route in (fix, *fix["alternatives"]):
        first, second = (objects(template(CHARTS / name, values=route["values"])) for _ in range(2))
        assert first == second


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case["expect"]["fields"]])
def test_ignore_differences_make_two_renders_equal_or_a_note_says_why_not(name, tmp_path, monkeypatch):
    release = example(name, program("helm4"))
    rules = release["ignore_differences"]

    def render(days_ahead):
        with monkeypatch.context() as patch:  # for Helm alone: Python refuses a zone that is days ahead
            patch.setenv("TZ", str(write_zone(tmp_path / "zone", days_ahead)))
            return Render(template(CHARTS / name)).resources()

    def compared(resources, rules):
        return [argo_ignores.apply(rules, resource, "ns") for resource in resources]

    first = render(0)
    tries = range(1, 60 if CASES[name].get("shows_only_by") == "chance" else 2)
    second = next((later for later in map(render, tries) if compared(later, []) != compared(first, [])), None)
    if name == "revision-job-name":  # Argo CD always renders revision 1
        assert (second, rules, release["verdicts"]["argocd"]) == (None, [], "stable")
    elif name in ("job-name-random", "preinstall-hook-key", "uuid-as-map-key"):
        assert second and not rules
        assert release["fix"] or any("no ignoreDifferences rule can help" in note for note in release["notes"])
    else:
        assert compared(first, rules) == compared(second, rules)


def test_the_same_bytes_whatever_the_jobs():
    charts = [CHARTS / name for name in sorted(CASES)[::3]]
    reports = {helmidem("check", *charts, "--format", "json", "-j", jobs).stdout for jobs in (2, 5)}
    assert len(reports) == 1
    assert '"unstable"' in reports.pop()


@pytest.mark.parametrize("name", CASES)
def test_helm_3_and_4_agree_wherever_lookup_works_alike(name):
    def without_helmfile(release):
        findings = [{**one, "verdicts": {**one["verdicts"], "helmfile": None}} for one in release["findings"]]
        return {**release, "verdicts": {**release["verdicts"], "helmfile": None}, "findings": findings}

    old, new = (example(name, program(helm)) for helm in ("helm3", "helm4"))
    assert without_helmfile(old) == without_helmfile(new)
    if not any("lookup" in file.read_text() for file in (CHARTS / name).rglob("templates/*.*")):
        assert old == new
