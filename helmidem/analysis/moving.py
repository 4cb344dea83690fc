"""The checks for what differs between renders or revisions."""

from helmidem.analysis.subject import CheckResult, Subject
from helmidem.analysis.tracing.disorder import may_be_disorderly
from helmidem.deployers import DEPLOYERS
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.model import Finding, Location, finding_id
from helmidem.templates.sites import index_calls

_RENDERS_IF_DISORDERLY = 12


def check_moving_fields(subject: Subject) -> CheckResult:
    """Compare untouched renders, and investigate if anything moves or could."""
    first, *others = subject.renders
    calls = index_calls(subject.templates)
    disorderly = may_be_disorderly(subject.templates, first)
    if disorderly:
        others += subject.render_again(_RENDERS_IF_DISORDERLY)
    elif not (others or calls.sites):
        others += subject.render_again(1)
    seen: dict[Spot, Difference] = {}
    for other in others:
        seen = compare(first, other) | seen
    if not (seen or calls.sites):
        return CheckResult()

    from helmidem.analysis.investigate import investigate  # two charts in five do not pay for the import

    investigation = investigate(subject.helm, subject.templates, calls, first, seen, disorderly=disorderly)
    notes = () if subject.is_proof else tuple(investigation.notes())
    return CheckResult(investigation.findings, notes, investigation=investigation)


def check_moving_values(subject: Subject) -> CheckResult:
    """Values that the deployer computes anew on each run move, whatever the chart does."""
    release = subject.release
    if not (release.moving_values and release.origin):
        return CheckResult()
    finding = Finding(
        id=finding_id("unexplained", *release.moving_values),
        rule="unexplained",
        message=f"the deployer gives other values on each run: {', '.join(release.moving_values)}",
        verdicts={name: DEPLOYERS[name].on_difference for name in release.deployers},
        advice=("Look for a random or time function in the templates that compute them.",),
        anchor=Location(release.origin.file, release.origin.line),
    )
    return CheckResult([finding])
