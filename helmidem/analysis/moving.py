"""The checks for what differs between renders or revisions."""

from helmidem.analysis.notes.unreached import idle_calls_note
from helmidem.analysis.subject import CheckResult, Subject
from helmidem.analysis.tracing.disorder import may_be_disorderly
from helmidem.analysis.upgrades.own_apis import apis_that_may_matter
from helmidem.deployers import DEPLOYERS
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.model import Finding, Location, finding_id
from helmidem.templates.sites import CallIndex, Reach, index_calls
from helmidem.templates.volatile import FUNCTIONS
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
    own_apis = apis_that_may_matter(subject.templates, subject.render)
    reach = Reach(left_real=frozenset({"release"})) if own_apis else Reach()
    calls = index_calls(subject.templates, reach)
    unread = _templates_not_read(subject)
    if not (seen or own_apis or subject.net.missed_mode or _may_hide_from_the_net(calls)):
        return CheckResult(notes=() if subject.is_proof else _unreached(subject, calls), unchecked=unread)

    # A stable chart does not pay for these imports.
    from helmidem.analysis.experiments import Experiments
    from helmidem.analysis.investigate import Investigator

    experiments = Experiments(subject, seen, disorderly=disorderly)
    investigation = Investigator(subject, experiments, own_apis).investigate(reach, calls)
    notes = () if subject.is_proof else tuple(investigation.notes())
    unchecked = [*unread, investigation.failure] if investigation.failure else unread
    return CheckResult(investigation.findings, notes, unchecked, investigation)


def _may_hide_from_the_net(calls: CallIndex) -> bool:
    """Two renders that agree rule out a fresh draw and the mode. They say less of the other kinds of call."""
    kinds = {site.volatile.kind for site in calls.sites} | {FUNCTIONS[call.name].kind for call in calls.unexpected}
    return bool(kinds - {"draw", "mode"})


def _unreached(subject: Subject, calls: CallIndex) -> list[str]:
    note = idle_calls_note(subject.templates, calls.sites)
    return [note] if note else []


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
