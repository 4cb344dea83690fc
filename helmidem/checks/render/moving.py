"""The checks for what differs between renders or revisions."""

from collections.abc import Mapping

from helmidem.chart.templates.branches.reader import index_with_decisions
from helmidem.chart.templates.sites import CallIndex, Reach
from helmidem.chart.templates.volatile import FUNCTIONS
from helmidem.checks.deployers import deployers_of
from helmidem.checks.render.experiments import Experiments
from helmidem.checks.render.idle_calls import idle_calls_note, unseen_calls
from helmidem.checks.render.investigate import Investigator
from helmidem.checks.render.tracing.disorder import disorderly_renders, may_be_disorderly
from helmidem.checks.render.upgrades.own_apis import apis_that_may_matter
from helmidem.checks.subject import CheckResult, Subject
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.model.findings import Finding, Location, finding_id
from helmidem.model.gap import Gap


def check_moving_fields(subject: Subject) -> CheckResult:
    """Compare the first renders, and investigate if anything moves or could."""
    disorderly = may_be_disorderly(subject.templates, subject.render)
    if disorderly:
        subject.more_renders = disorderly_renders(subject)
    seen: dict[Spot, Difference] = {}
    for other in (subject.shifted.render, *subject.more_renders):
        seen = compare(subject.render, other) | seen
    result = _look_into_calls(subject, seen, disorderly=disorderly)
    return result._replace(unchecked=[*_templates_not_read(subject), *result.unchecked])


def _look_into_calls(subject: Subject, seen: Mapping[Spot, Difference], *, disorderly: bool) -> CheckResult:
    """Experiment on the volatile calls, unless the first renders settle the matter. `seen` is what differed there."""
    own_apis = apis_that_may_matter(subject.templates, subject.render)
    reach = Reach(left_real=frozenset({"release"})) if own_apis else Reach()
    calls = index_with_decisions(subject.templates, reach)
    unseen = unseen_calls(subject.shifted.evaluated, calls)
    if not (seen or own_apis or subject.shifted.missed_mode or _may_hide_from_two_renders(calls)):
        note = None if subject.is_proof else idle_calls_note(subject.templates, calls.sites)
        return CheckResult(notes=[note] if note else [], unchecked=unseen)

    experiments = Experiments(subject, seen, disorderly=disorderly)
    investigation = Investigator(subject, experiments, own_apis).investigate(reach, calls)
    notes = () if subject.is_proof else tuple(investigation.notes())
    return CheckResult(investigation.findings, notes, [*investigation.unchecked, *unseen], [investigation])


def _may_hide_from_two_renders(calls: CallIndex) -> bool:
    """Whether a call could change the output although two renders agree.

    Two renders that agree rule out the mode, and a fresh draw that reaches no test. They say less of other calls.
    """
    kinds = {site.volatile.kind for site in calls.sites} | {FUNCTIONS[call.name].kind for call in calls.unexpected}
    return bool(calls.decisions or kinds - {"draw", "mode"})


def _templates_not_read(subject: Subject) -> list[Gap]:
    """A gap for the templates that Helm rendered and helmidem did not find in the chart."""
    if subject.release.post_renderer:
        return []  # it may add objects of its own
    unread = [source for source in subject.render.sources() if not subject.templates.template(source)]
    return [Gap("unread-templates", tuple(unread))] if unread else []


def check_moving_values(subject: Subject) -> CheckResult:
    """Report the values that the deployer computes anew on each run, whatever the chart does with them."""
    release = subject.release
    if not (release.moving_values and release.origin):
        return CheckResult()
    finding = Finding(
        id=finding_id("unexplained", *release.moving_values),
        rule="unexplained",
        message=f"the deployer gives other values on each run: {', '.join(release.moving_values)}",
        verdicts={deployer.name: deployer.on_difference for deployer in deployers_of(release)},
        advice=("Look for a random or time function in the templates that compute them.",),
        anchor=Location(release.origin.file, release.origin.line),
    )
    return CheckResult([finding])
