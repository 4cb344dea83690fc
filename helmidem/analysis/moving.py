"""The checks for what differs between renders or revisions."""

from helmidem.analysis.subject import CheckResult, Subject
from helmidem.analysis.tracing.disorder import may_be_disorderly
from helmidem.deployers import DEPLOYERS
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.model import Finding, Location, finding_id
from helmidem.wording import some_of

_RENDERS_IF_DISORDERLY = 12


def check_moving_fields(subject: Subject) -> CheckResult:
    """Compare the first renders, and investigate if anything moves or could."""
    disorderly = may_be_disorderly(subject.templates, subject.render)
    if disorderly:
        subject.more_renders = subject.render_again(_RENDERS_IF_DISORDERLY)
    seen: dict[Spot, Difference] = {}
    for other in (subject.net.render, *subject.more_renders):
        seen = compare(subject.render, other) | seen
    result = CheckResult()
    if seen or subject.net.was_cast:
        from helmidem.analysis.volatile_calls import look_into_calls  # a plain chart does not pay for the import

        result = look_into_calls(subject, seen, disorderly=disorderly)
    return result._replace(unchecked=[*_templates_not_read(subject), *result.unchecked])


def _templates_not_read(subject: Subject) -> list[str]:
    """Helm's own list of what it rendered is the last word on which templates there are."""
    if subject.release.post_renderer:
        return []  # it may add objects of its own
    unread = [source for source in subject.render.sources() if not subject.templates.template(source)]
    return [f"Helm rendered {some_of(unread)}, which helmidem did not find in the chart"] if unread else []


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
