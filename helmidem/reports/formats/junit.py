"""JUnit XML, by Jenkins' junit-10 schema: a test case for each release, which fails as the exit status would."""

from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from helmidem.model.options import FailOn
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports import passed_over, phrases
from helmidem.reports.formats import text


def render(report: Report, *, fail_on: FailOn = "error") -> str:
    cases = [
        _case(replace(report, releases=(release,), notes=(), passed_over=()), fail_on) for release in report.releases
    ]
    cases += [_passed_over(remark, passed_over.way_on(report)) for remark in passed_over.remarks(report)]
    counts = {"tests": str(len(cases)), "failures": _count(cases, "failure"), "errors": _count(cases, "error")}
    root = Element("testsuites", counts, name="helmidem")
    suite = SubElement(root, "testsuite", counts, name="helmidem", skipped=_count(cases, "skipped"))
    suite.extend(cases)
    if report.notes:
        SubElement(suite, "system-out").text = phrases.for_log("\n".join(report.notes))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _count(cases: list[Element], tag: str) -> str:
    return str(sum(case.find(tag) is not None for case in cases))


def _case(alone: Report, fail_on: FailOn) -> Element:
    (report,) = alone.releases
    release = report.release
    case = Element(
        "testcase",
        classname=phrases.for_log(phrases.title(release)),
        name=phrases.for_log(f"{release.namespace}/{release.name} is idempotent"),
    )
    # With "never" the job passes, and this report is where the findings are meant to show.
    outcome = ("system-out", "failure", "error")[alone.exit_status("error" if fail_on == "never" else fail_on)]
    tag = "skipped" if report.status == "skipped" else outcome
    attributes = {} if tag == "system-out" else {"message": phrases.for_log(_message(report))}
    SubElement(case, tag, attributes).text = text.render(alone)
    return case


def _passed_over(remark: passed_over.Remark, way_on: str) -> Element:
    case = Element(
        "testcase", classname=phrases.for_log(remark.place.file), name=f"line {remark.place.line} is checked"
    )
    message = phrases.for_log(f"{remark.label}: {remark.reason}")
    if remark.fails:
        SubElement(case, "error", message=message).text = way_on
    else:
        SubElement(case, "skipped", message=message)
    return case


def _message(report: ReleaseReport) -> str:
    findings = (f"{finding.rule}: {finding.message}" for finding in report.findings if not finding.ignored)
    return (report.error or "; ".join(dict.fromkeys(findings)) or "; ".join(report.notes)).partition("\n")[0]
