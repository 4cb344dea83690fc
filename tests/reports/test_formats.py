import json
import re
import shlex
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import yaml
from jsonschema import Draft202012Validator, ValidationError
from markdown_it import MarkdownIt

from helmidem.model.coverage import Coverage, UnreachedCall
from helmidem.model.findings import Cause, Field, Finding, Location
from helmidem.model.fix import Fix
from helmidem.model.gap import Gap
from helmidem.model.invocation import Invocation
from helmidem.model.release import PassedOver, Release
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports.formats import markdown
from helmidem.reports.render import FORMATS, render_report
from tests.ci.support import commit, guarded, shell, snippets, stable, unstable
from tests.harness.run import SCHEMA, helmidem, valid
from tests.reports.browser import browser

HOSTILE = (
    "</pre><img src=x onerror=alert(1)><script>document.title='run'</script> ]]> &amp; \x00\x1b[2J\udc80 a\\|b `` "
    "[link](https://example.com) @someone {0} %0A,\n```\n\n# heading\n::error::x\r  ::warning::x ##[error]x ##vso[task]"
)


def hostile_report():
    """With that text in each place that a chart can fill."""
    release = Release(chart=HOSTILE, name=HOSTILE, namespace=HOSTILE, variant=HOSTILE)
    finding = Finding(
        id="0" * 12,
        rule="random-value",
        message=HOSTILE,
        cause=Cause(HOSTILE, 1, 1, "uuidv4", Location(HOSTILE, 1), HOSTILE),
        fields=(Field(HOSTILE, HOSTILE, HOSTILE, f"/{HOSTILE}", "value", HOSTILE),),
        consequences=(HOSTILE,),
        advice=(HOSTILE,),
        patch=HOSTILE,
        value=HOSTILE,
    )
    full = ReleaseReport(
        release=release,
        status="unstable",
        verdicts={"argocd": "out-of-sync"},
        findings=(finding, replace(finding, ignored=HOSTILE)),
        fix=Fix(complete=False, values={"key": HOSTILE}, needs=(HOSTILE,), keep=(HOSTILE,)),
        ignore_differences=({"kind": HOSTILE},),
        notes=(HOSTILE,),
        chart_version=HOSTILE,
        coverage=Coverage(1, 0, (UnreachedCall(HOSTILE, 1, HOSTILE, HOSTILE),)),
    )
    broken = ReleaseReport(release=release, status="error", error=HOSTILE)
    return Report(
        helm="4.2.0",
        releases=(full, broken),
        notes=(HOSTILE,),
        passed_over=(PassedOver(HOSTILE, 1, Gap("unreadable", detail=HOSTILE), deploys=False),),
    )


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """One run from a folder below the top of a repository, in every format."""
    folder = tmp_path_factory.mktemp("fleet")
    stable(folder / "charts/broken", {"templates/app.yaml": '#\n#\n{{ fail "set a host" }}'})
    stable(folder / "charts/calm")
    unstable(folder / "charts/excused")
    stable(folder / "charts/lib", {"Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}"})
    metadata = "{apiVersion: v2, name: web, version: 1.0.0}"
    guarded(folder / "charts/web, eu", {"Chart.yaml": metadata, "values.yaml": "token: ''", "ci/a-values.yaml": ""})
    ignores = "ignore: [{chart: charts/excused, reason: on purpose}, {rule: clock, chart: charts/calm, reason: old}]"
    commit(folder, {".helmidem.yaml": ignores})
    also = [f"--also={name}=../report.{name}" for name in FORMATS]
    done = helmidem("check", "--ci-values", *also, cwd=folder / "charts")
    assert done.returncode == 2 and (folder / "report.text").read_text().startswith(done.stdout)
    return SimpleNamespace(folder=folder, **{name: (folder / f"report.{name}").read_text() for name in FORMATS})


def test_github(fleet):
    broken, finding, notice = fleet.github.splitlines()
    assert broken.startswith("::error file=charts/broken/templates/app.yaml,line=3,title=helmidem unchecked::")
    assert finding.startswith("::error file=charts/web%2C eu/templates/app.yaml,line=6,title=helmidem random-value::")
    assert "%0AConfigMap/app: token" in finding and "%0AValues that stop it: token=" in finding
    assert notice.startswith("::notice ") and "stale ignore" in notice


def test_sarif(fleet):
    sarif = json.loads(fleet.sarif)
    (run,) = sarif["runs"]
    assert (sarif["version"], run["invocations"][0]["executionSuccessful"]) == ("2.1.0", False)
    seen = []
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        place = result["locations"][0]["physicalLocation"]
        seen.append((result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"]))
    assert seen == [
        ("unchecked", "error", "charts/broken/templates/app.yaml", 3),
        ("random-value", "error", "charts/web%2C%20eu/templates/app.yaml", 6),
    ]


def test_gitlab(fleet):
    broken, finding = json.loads(fleet.gitlab)
    assert set(finding) == {"description", "check_name", "fingerprint", "severity", "location"}
    assert finding["location"] == {"path": "charts/web, eu/templates/app.yaml", "lines": {"begin": 6}}
    assert (broken["severity"], finding["severity"]) == ("critical", "major")
    assert broken["fingerprint"] != finding["fingerprint"]


def test_junit(fleet):
    suite = ElementTree.fromstring(fleet.junit).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["6", "2", "1", "1"]
    outcomes = [case[0].tag for case in suite.iter("testcase")]
    assert outcomes == ["error", "system-out", "system-out", "skipped", "failure", "failure"]
    assert "templates/app.yaml:6" in suite.find("testcase/failure").text


# Of junit-10.xsd, by which Jenkins' xUnit plugin validates: each element's required and other attributes, and children.
RESULT = (set(), {"type", "message"}, set())
JUNIT_SCHEMA = {
    "testsuites": (set(), {"name", "time", "tests", "failures", "errors"}, {"testsuite"}),
    "testsuite": ({"tests"}, {"name", "failures", "errors", "skipped", "time"}, {"testcase", "system-out"}),
    "testcase": ({"name"}, {"classname", "time"}, {"skipped", "error", "failure", "system-out"}),
    "system-out": (set(), set(), set()),
    **dict.fromkeys(("skipped", "error", "failure"), RESULT),
}


def test_junit_is_valid_against_the_common_schema(fleet):
    for element in ElementTree.fromstring(fleet.junit).iter():
        required, optional, children = JUNIT_SCHEMA[element.tag]
        assert required <= element.attrib.keys() <= required | optional
        assert {child.tag for child in element} <= children


@pytest.mark.parametrize(("fail_on", "failures"), [("error", "0"), ("warning", "1")])
def test_a_warning_fails_a_junit_case_as_it_fails_the_run(fail_on, failures):
    warning = Finding(id="0" * 12, rule="clock", severity="warning", message="moves")
    release = ReleaseReport(release=Release(chart="web"), status="unstable", findings=(warning,))
    xml = render_report(Report(helm="4.2.0", releases=(release,)), "junit", fail_on=fail_on)
    assert ElementTree.fromstring(xml).get("failures") == failures


def test_markdown(fleet):
    page = MarkdownIt("js-default").render(fleet.markdown)
    assert "<td><code>web, eu</code></td>\n<td>out-of-sync</td>" in page
    assert "web, eu/templates/app.yaml:6" in page and '<code class="language-yaml">token:' in page
    assert "set a host" in page and "1 with only ignored findings" in page and "stale ignore" in page


def test_markdown_for_a_large_fleet_is_cut_to_fit():
    report = hostile_report()
    versions = (replace(report.releases[0], chart_version=str(number)) for number in range(598))
    text = markdown.render(
        replace(report, releases=(*report.releases, *versions), notes=tuple(f"{n} {HOSTILE}" for n in range(300)))
    )
    assert len(text.encode()) <= markdown.COMMENT_BYTES and "600 releases" in text
    assert MarkdownIt().render(text).endswith("formats hold all of it.</p>\n")


def test_the_schema_is_sound_and_strict(fleet):
    Draft202012Validator.check_schema(SCHEMA)
    assert len(valid(json.loads(fleet.json))["releases"]) == 6
    for old, new in [('"out-of-sync"', '"drifts"'), ('"variant"', '"flavour"'), ('"hook"', '"extra": 1, "hook"')]:
        with pytest.raises(ValidationError):
            valid(json.loads(fleet.json.replace(old, new)))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("details", [False, True])
def test_no_format_steers_a_runner_or_a_terminal(name, details):
    text = render_report(replace(hostile_report(), invocation=Invocation(paths=(HOSTILE,), details=details)), name)
    commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == (4 if name == "github" else 0)
    assert not re.search("##\\[|##vso\\[|[\0\x1b\r\udc80]", text)


def test_a_charts_text_stays_text():
    report = hostile_report()
    assert json.loads(render_report(report, "json"))["notes"] == [HOSTILE]
    assert "]]> &amp;" in ElementTree.fromstring(render_report(report, "junit")).find(".//error").text
    assert not any("<img" in issue["description"] for issue in json.loads(render_report(report, "gitlab")))
    assert "](" not in render_report(report, "sarif")
    assert "%250A" in render_report(report, "github")
    page = MarkdownIt("commonmark").enable("table").render(render_report(report, "markdown"))
    outside_code = re.sub(r"(?s)<code.*?</code>", "", page)
    assert "someone" in page and not re.search("someone|img|heading|example|link", outside_code)


def test_the_page_in_a_browser(fleet, tmp_path):
    (tmp_path / "hostile.html").write_text(render_report(hostile_report(), "html"))
    rows = "[...document.querySelectorAll('summary b')].filter(b => b.checkVisibility()).map(b => b.textContent)"
    web = ["web, eu", "web, eu with ci/a-values.yaml"]
    with browser(tmp_path / "profile") as page:
        page.open(fleet.folder / "report.html")
        assert page.value(rows) == ["broken", *web, "excused", "calm", "lib"]
        page.type("#deployer", "argocd")
        assert page.value(rows) == [*web, "excused"]
        page.type("#state", "not")
        assert page.value(rows) == web
        page.type("#search", "RANDOM a-values")
        assert (page.value(rows), page.value("document.querySelector('output').value")) == (web[1:], "1 of 6 shown")
        assert "templates/app.yaml:6" not in page.value("document.body.innerText")
        page.click("details:not([hidden]) summary")
        assert re.search(r"(?s)templates/app.yaml:6.*fix it.*token:", page.value("document.body.innerText"))
        page.screenshot(tmp_path / "page.png")
        happened = [event.get("method") for event in page.events]
        assert happened.count("Network.requestWillBeSent") == 1
        assert not {"Log.entryAdded", "Runtime.exceptionThrown"} & set(happened)

        page.open(tmp_path / "hostile.html")
        assert page.value("[document.title, document.images.length, document.scripts.length]") == [
            "helmidem report",
            0,
            1,
        ]
        assert "<img src=x onerror=alert(1)>" in page.value(rows)[0]


def test_the_documented_gitlab_job_and_command_write_their_reports(tmp_path):
    unstable(tmp_path / "charts/web")
    job = yaml.safe_load(snippets("guides/gate-a-repository.md", "GitLab CI")[0])["helmidem"]
    assert shell(job["script"][-1], tmp_path).returncode == 1
    artifacts = job["artifacts"]
    assert json.loads((tmp_path / artifacts["reports"]["codequality"]).read_text())[0]["check_name"] == "random-value"
    assert ElementTree.parse(tmp_path / artifacts["reports"]["junit"]).getroot().get("failures") == "1"
    assert "charts/web" in (tmp_path / artifacts["paths"][0]).read_text()
    command = shlex.split(snippets("reference/reports.md", "Reports")[0])
    done = helmidem(*command[1:], cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert all(
        "random-value" in (tmp_path / name).read_text() for name in ("comment.md", "helmidem.sarif", "fleet.html")
    )


def test_a_wrong_extra_report_is_refused(tmp_path):
    done = helmidem("check", "--also", "report.sarif", cwd=stable(tmp_path))
    assert done.returncode == 2 and "FORMAT=FILE" in done.stderr
