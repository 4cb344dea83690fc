"""The volatile calls of a release, and whether they call for experiments."""

from collections.abc import Mapping

from helmidem.analysis.notes.unreached import idle_calls_note
from helmidem.analysis.subject import CheckResult, Subject
from helmidem.analysis.upgrades.own_apis import apis_that_may_matter
from helmidem.manifests.compare import Difference, Spot
from helmidem.templates.sites import CallIndex, Reach, index_calls
from helmidem.templates.volatile import FUNCTIONS


def look_into_calls(subject: Subject, seen: Mapping[Spot, Difference], *, disorderly: bool) -> CheckResult:
    """`seen` is what differed between the first renders."""
    own_apis = apis_that_may_matter(subject.templates, subject.render)
    reach = Reach(left_real=frozenset({"release"})) if own_apis else Reach()
    calls = index_calls(subject.templates, reach)
    if not (seen or own_apis or subject.net.missed_mode or _may_hide_from_the_net(calls)):
        note = None if subject.is_proof else idle_calls_note(subject.templates, calls.sites)
        return CheckResult(notes=[note] if note else [])

    # A stable chart does not pay for these imports.
    from helmidem.analysis.experiments import Experiments
    from helmidem.analysis.investigate import Investigator

    experiments = Experiments(subject, seen, disorderly=disorderly)
    investigation = Investigator(subject, experiments, own_apis).investigate(reach, calls)
    notes = () if subject.is_proof else tuple(investigation.notes())
    return CheckResult(investigation.findings, notes, list(filter(None, [investigation.failure])), investigation)


def _may_hide_from_the_net(calls: CallIndex) -> bool:
    """Two renders that agree rule out a fresh draw and the mode. They say less of the other kinds of call."""
    kinds = {site.volatile.kind for site in calls.sites} | {FUNCTIONS[call.name].kind for call in calls.unexpected}
    return bool(kinds - {"draw", "mode"})
