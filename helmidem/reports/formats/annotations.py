"""A report as a flat list of remarks on lines, which is what CI systems take."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from helmidem.model.findings import Finding, Location, Severity, finding_id
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports import explored, fix_words, passed_over, phrases
from helmidem.reports.formats import places
from helmidem.reports.formats.text_findings import field_lines

UNCHECKED = "unchecked"  # stands where a rule's name would, for a release that could not be checked
PASSED_OVER = "passed-over"


class Annotation(NamedTuple):
    """A remark on a line of the repository."""

    place: Location
    rule: str
    severity: Severity
    headline: str
    details: tuple[str, ...]
    fingerprint: str

    @property
    def text(self) -> str:
        return phrases.printable("\n".join([self.headline, *self.details]))


def of(report: Report) -> list[Annotation]:
    """List the errors first. What is ignored or accepted is left out, and what variants share is there once."""
    distinct: dict[tuple[object, ...], Annotation] = {}
    of_releases = (annotation for release in report.releases for annotation in _of_release(release))
    for annotation in (*of_releases, *_passed_over(report)):
        distinct.setdefault((annotation.place, annotation.fingerprint, annotation.severity), annotation)
    seen: Counter[str] = Counter()
    annotations = []
    for annotation in distinct.values():
        seen[annotation.fingerprint] += 1
        fingerprint = finding_id(annotation.fingerprint, seen[annotation.fingerprint])
        annotations.append(annotation._replace(fingerprint=fingerprint))
    return sorted(annotations, key=lambda annotation: annotation.severity != "error")


def _passed_over(report: Report) -> Iterator[Annotation]:
    for remark in passed_over.remarks(report):
        if not remark.is_accepted:
            place = places.in_repository(remark.place)
            fingerprint = finding_id(place.file, remark.reason, PASSED_OVER)
            severity: Severity = "error" if remark.fails else "warning"
            details = (passed_over.WAY_ON,) if remark.fails and passed_over.way_on(report) else ()
            yield Annotation(place, PASSED_OVER, severity, f"{remark.label}: {remark.reason}", details, fingerprint)


def _of_release(report: ReleaseReport) -> Iterator[Annotation]:
    release, title = report.release, phrases.title(report.release)
    version = (f"Chart version: {report.chart_version}",) if report.chart_version else ()
    if report.status == "error" and not report.error_accepted:
        place = places.of_failure(report)
        fingerprint = finding_id(place.file, release.name, release.namespace, release.variant, UNCHECKED)
        yield Annotation(
            place, UNCHECKED, "error", f"{title} could not be checked", (report.error or "", *version), fingerprint
        )
    for finding in report.findings:
        if not finding.ignored:
            place = places.of_finding(release, finding)
            fields = sorted({(field.kind, field.name, field.namespace, field.pointer) for field in finding.fields})
            fingerprint = finding_id(place.file, release.name, release.namespace, finding.id, fields)
            headline, details = f"{title}: {finding.message}", (*_details(report, finding), *version)
            yield Annotation(place, finding.rule, finding.severity, headline, details, fingerprint)


def _details(report: ReleaseReport, finding: Finding) -> Iterator[str]:
    if cause := finding.cause:
        yield f"Cause: {cause.function} at {phrases.path_of(report.release, cause.file)}:{cause.line}"
    yield from field_lines(finding.fields)
    if finding.value:
        yield f"From the value {finding.value}"
    yield from finding.consequences
    yield from explored.how_to_see(finding, report.release)
    judged = {name: verdict for name, verdict in finding.verdicts.items() if name in report.verdicts}
    yield from (f"{names}: {words}" for names, words in phrases.grouped_verdicts(judged) if words != "stable")
    if report.fix and not finding.reached_with and finding.id not in report.fix.remaining:
        yield f"Values that stop it: {fix_words.fix_in_brief(report.fix)}"
    yield from finding.advice
