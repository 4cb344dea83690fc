"""What exploring makes of what it reaches: findings, fixes, coverage and reports."""

import json
import shlex

from helmidem import Options, check
from helmidem.reports.formats import markdown, text
from helmidem.support import limits, values
from tests.checks.render.support import deployment, made
from tests.explore.support import DRAW, behind, explored, moving_with, reaching
from tests.harness.run import chart, helmidem, manifest

TLS = {
    "values.yaml": "tls: {enabled: false, password: ''}\n",
    "templates/a.yaml": "{{ if .Values.tls.enabled }}\n"
    + manifest("Secret", "a", password="{{ .Values.tls.password | default (randAlphaNum 12) }}")
    + "{{ end }}",
}
AUTOSCALER = """{{ if .Values.autoscaling }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}, minReplicas: 2, maxReplicas: 5}
{{ end }}"""


def test_an_autoscaler_is_tried(tmp_path):
    files = {
        "values.yaml": "autoscaling: false\nsalt: false\n",
        "templates/app.yaml": deployment().replace("spec:\n", "spec:\n  replicas: 1\n", 1),
        "templates/scaler.yaml": AUTOSCALER,
        "templates/a.yaml": behind(".Values.salt"),
    }
    release = explored(tmp_path, files)
    assert reaching(release) == {"app": {"autoscaling": True}, "a": {"salt": True}}
    assert sorted(finding["category"] for finding in release["findings"]) == ["cluster", "render"]


def test_a_fault_that_takes_two_features_has_the_values_of_both(tmp_path):
    files = {f"templates/{name}.yaml": behind(f".Values.{name}", "same") for name in ("one", "two")}
    files["values.yaml"] = "one: false\ntwo: false\nother: false\n"
    release = explored(tmp_path, {**files, "templates/other.yaml": behind(".Values.other", "other")})
    (twice,) = (finding for finding in release["findings"] if finding["rule"] == "duplicate-object")
    assert twice["reached_with"]["values"] == {"one": True, "two": True}


def test_a_placeholder_is_not_blamed_on_the_chart(tmp_path):
    container = "{{ with .Values.limits }}resources: {{ toJson . }}{{ $unused := uuidv4 }}{{ end }}"
    files = {"values.yaml": "limits: {}\n", "templates/app.yaml": deployment(container=container)}
    release = explored(tmp_path, files)
    assert (release["findings"], release["coverage"]["reached"]) == ([], 1)


def test_one_call_is_one_finding_with_all_the_fields_that_it_can_move(tmp_path):
    checksum = (
        '{ {{ if .Values.roll }}sum: {{ include (print $.Template.BasePath "/a.yaml") . | sha256sum }}{{ end }} }'
    )
    files = {
        "values.yaml": "roll: false\n",
        "templates/a.yaml": manifest("Secret", "a", it=DRAW),
        "templates/app.yaml": deployment(annotations=checksum),
    }
    (finding,) = explored(tmp_path, files)["findings"]
    assert finding["reached_with"] is None
    marked = {field["kind"]: "only with further values" in field["detail"] for field in finding["fields"]}
    assert marked == {"Secret": False, "Deployment": True}


def test_a_refusal_under_one_switch_does_not_hide_the_verdicts_of_another(tmp_path):
    files = {
        "values.yaml": "salt: false\npepper: false\nonce: false\n",
        "templates/a.yaml": behind(".Values.salt") + "---\n" + behind(".Values.pepper", "c"),
        "templates/b.yaml": '{{ if and .Values.once .Release.IsUpgrade }}{{ fail "no upgrades" }}{{ end }}',
    }
    findings = explored(tmp_path, files)["findings"]
    verdicts = {name: finding["verdicts"]["helm"] for finding in findings for name in finding["reached_with"]["values"]}
    assert verdicts == {"once": "fails", "salt": "every-upgrade", "pepper": "every-upgrade"}


def test_a_fix_keeps_the_feature_on(tmp_path):
    release = explored(tmp_path, TLS, fix=True)
    fix, (finding,) = release["fix"], release["findings"]
    assert (fix["complete"], fix["supply"]) == (True, ["tls.password"])
    both = values.merge(finding["reached_with"]["values"], fix["values"])
    assert both["tls"]["enabled"]
    assert moving_with(tmp_path / "app", both) == set()


def test_a_feature_has_the_fix_and_the_rule_of_its_own_findings(tmp_path):
    always = manifest("Secret", "b", key="{{ .Values.key | default (randAlphaNum 12) }}")
    release = explored(tmp_path, {**TLS, "templates/b.yaml": always}, fix=True)
    assert [
        (feature["fix"]["complete"], feature["fix"]["supply"], [rule["name"] for rule in feature["ignore_differences"]])
        for feature in release["features"]
    ] == [(True, ["key"], ["b"]), (True, ["tls.password"], ["a"])]
    assert (release["fix"]["complete"], release["fix"]["supply"]) == (True, ["key", "tls.password"])


def test_turning_the_feature_off_is_no_fix(tmp_path):
    release = explored(tmp_path, {"values.yaml": "salt: false\n", "templates/a.yaml": behind(".Values.salt")}, fix=True)
    assert release["fix"] is None
    assert [rule["name"] for rule in release["ignore_differences"]] == ["a"]


def test_each_call_that_was_not_reached_says_what_stopped_the_search(tmp_path):
    library = '{{ define "lib.unused" }}{{ uuidv4 }}{{ end }}'
    library += '{{ define "lib.secret" }}{{ if .strong }}{{ randAscii 9 }}{{ end }}{{ end }}'
    files = {
        "values.yaml": "salt: false\nold: false\n",
        "charts/lib/Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n",
        "charts/lib/templates/_lib.tpl": library,
        "templates/a.yaml": behind(".Values.salt"),
        "templates/b.yaml": behind("and .Values.salt (not .Values.salt)", "b"),
        "templates/c.yaml": behind('semverCompare "<1.0" .Capabilities.KubeVersion.Version', "c"),
        "templates/d.yaml": '# {{ include "lib.secret" dict }}',
        "templates/e.yaml": behind(".Values.old", "e") + '{{ if .Values.old }}{{ fail "it was removed" }}{{ end }}',
    }
    coverage = explored(tmp_path, files)["coverage"]
    assert (coverage["calls"], coverage["reached"]) == (5, 1)
    assert [call["reason"] for call in coverage["unreached"]] == [
        "no value changes `if .strong` (charts/lib/templates/_lib.tpl:1)",
        "no values were found that get past `if and .Values.salt (not .Values.salt)` (templates/b.yaml:1)",
        'the values that were tried did not get past `if semverCompare "<1.0" .Capabilities.KubeVersion.Version`'
        " (templates/c.yaml:1)",
        "the chart refuses all the values that were found to lead to it",
    ]


def test_a_call_that_runs_and_moves_nothing_is_reached(tmp_path):
    helper = '{{ define "app.isPast" }}{{ if gt (now | unixEpoch | int) 0 }}yes{{ end }}{{ end }}'
    files = {
        "values.yaml": "check: false\n",
        "templates/_helpers.tpl": helper,
        "templates/a.yaml": '{{ if .Values.check }}{{ $unused := uuidv4 }}# {{ include "app.isPast" 1 }}{{ end }}',
    }
    release = explored(tmp_path, files)
    assert (release["status"], release["coverage"]) == ("stable", {"calls": 2, "reached": 2, "unreached": []})


def test_a_helper_that_keeps_its_result_counts_once(tmp_path):
    helper = '{{ define "app.ca" }}{{ if not .ca }}{{ $_ := set . "ca" uuidv4 }}{{ end }}{{ .ca }}{{ end }}'
    included = '{{ include "app.ca" . }}'
    files = {"templates/_ca.tpl": helper, "templates/a.yaml": manifest("Secret", "a", one=included, two=included)}
    assert explored(tmp_path, files)["coverage"] == {"calls": 1, "reached": 1, "unreached": []}


def test_the_report_says_when_the_budget_ran_out(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPLORE_RENDERS", 1)
    files = {f"templates/{mode}.yaml": behind(f'eq .Values.mode "{mode}"', mode) for mode in ("one", "two")}
    release = explored(tmp_path, {"values.yaml": "mode: none\n", **files})
    assert [call["reason"] for call in release["coverage"]["unreached"]] == ["the budget of 1 renders ran out"]
    assert any("stopped at its budget" in note for note in release["notes"])


def test_the_users_own_list_is_not_copied_into_the_report(tmp_path):
    template = "{{ range .Values.users }}" + behind(".generate") + "{{ end }}"
    release = explored(tmp_path, {"templates/a.yaml": template}, set_json=['users=[{"password": "hunter2hunter2"}]'])
    assert reaching(release) == {"a": {"users": [{"generate": True}]}}
    assert "hunter2" not in json.dumps(release)


def test_without_the_flag_one_line_points_to_it(tmp_path):
    subchart = {
        "Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n"
        "dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]",
        "values.yaml": "db: {enabled: false}\n",
        "charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n",
        "charts/db/templates/a.yaml": manifest("Secret", "a", it=DRAW),
    }
    for folder, files in (("own", TLS), ("subchart", subchart)):
        (note,) = made(tmp_path / folder, files)["notes"]
        assert "--explore" in note
        assert "\n" not in note
    assert explored(tmp_path / "explored", TLS)["notes"] == []


def test_the_command_in_the_report_shows_the_finding_again(tmp_path):
    path = chart(tmp_path / "my app", {**TLS, "Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n"})
    report = check(path, options=Options(explore=True, namespace="shop"))
    shown = text.render(report)
    assert "only with tls.enabled=true" in shown
    assert "explored: 1 of 1 random or time-based call reached" in shown
    _, *arguments = shlex.split(shown.partition("to see it again: ")[2].splitlines()[0])
    (again,) = json.loads(helmidem(*arguments, "--no-fix", "--format", "json").stdout)["releases"]
    assert [finding["id"] for finding in again["findings"]] == [finding.id for finding in report.releases[0].findings]

    page = markdown.render(report)
    assert page.startswith("## GitOps\n")
    assert "| the default values | stable | stable |" in page
    assert "| `tls.enabled=true` | out-of-sync | every-upgrade |" in page
    for part in ("### With `tls.enabled=true`", "`Secret/a password`", "keep the feature on", "ignoreDifferences"):
        assert part in page


def test_a_baseline_takes_what_was_explored_and_keeps_it_through_a_plain_run(tmp_path):
    path, baseline = chart(tmp_path / "app", TLS), tmp_path / "baseline.json"
    flags = ("check", path, "--no-fix")
    assert helmidem(*flags, "--explore", "--write-baseline", baseline).returncode == 0
    assert "stale" not in helmidem(*flags, "--baseline", baseline).stdout
    assert helmidem(*flags, "--explore", "--baseline", baseline).returncode == 0
    assert helmidem(*flags, "--explore").returncode == 1
