"""JUnit XML: a test case for each release, which fails as the exit status would."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from helmidem.model import FailOn, ReleaseReport, Report
from helmidem.model.release import PassedOver
from helmidem.reports import phrases, text


def render(report: Report, *, fail_on: FailOn = "error") -> str:
    cases = [_case(Report(helm=report.helm, releases=(release,)), fail_on) for release in report.releases]
    cases += [_passed_over(entry, strict=report.strict) for entry in report.passed_over]
    counts = {"tests": str(len(cases))} | {
        name: str(sum(case.find(tag) is not None for case in cases))
        for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped"))
    }
    root = Element("testsuites", counts, name="helmidem")
    suite = SubElement(root, "testsuite", counts, name="helmidem")
    suite.extend(cases)
    if report.notes:
        SubElement(suite, "system-out").text = phrases.for_log("\n".join(report.notes))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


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
    if report.chart_version:
        SubElement(
            SubElement(case, "properties"),
            "property",
            name="chart_version",
            value=phrases.for_log(report.chart_version),
        )
    return case


def _passed_over(entry: PassedOver, *, strict: bool) -> Element:
    case = Element("testcase", classname=phrases.for_log(entry.file), name=f"line {entry.line} is checked")
    SubElement(case, "error" if strict else "skipped", message=phrases.for_log(f"passed over: {entry.reason}"))
    return case


def _message(report: ReleaseReport) -> str:
    findings = (f"{finding.rule}: {finding.message}" for finding in report.findings if not finding.ignored)
    return (report.error or "; ".join(dict.fromkeys(findings)) or "; ".join(report.notes)).partition("\n")[0]
