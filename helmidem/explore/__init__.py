"""`--explore`: the findings that other values would bring in, and how many of the volatile calls were reached."""

from collections.abc import Sequence
from dataclasses import replace

from helmidem import limits, values
from helmidem.analysis.assess import Assessment
from helmidem.analysis.notes.unreached import TRY_EXPLORING
from helmidem.explore.coverage import Census
from helmidem.explore.drafts import Draft
from helmidem.explore.features import with_sightings
from helmidem.explore.goals import goals_of
from helmidem.explore.search import Search
from helmidem.explore.symbolic.library import AllTemplates, Library
from helmidem.explore.symbolic.scenario import Scenario, Start
from helmidem.explore.trials import Trials, built_in_api_versions
from helmidem.model.outcome import Outcome
from helmidem.session import Session
from helmidem.templates.sites import Reach, index_calls
from helmidem.triage import Ignore


def explore(outcome: Outcome, assessment: Assessment, session: Session, ignores: Sequence[Ignore]) -> Outcome:
    """The outcome for the user's own values, with all that exploring adds to it."""
    library = _library(assessment, session)
    goals, trials = goals_of(library), Trials(session.helm, assessment, Draft(assessment.subject.chart))
    search = Search(assessment, library, goals, trials)
    search.run()
    coverage = Census(library, goals, search, trials).take()
    notes = [f"with other values, not checked: {what}" for what in search.unchecked if what not in outcome.unchecked]
    if trials.is_spent:
        notes.append(f"exploring stopped at its budget of {limits.EXPLORE_RENDERS} renders; there may be more to find")
    outcome = with_sightings(outcome, search.sightings.values(), trials, ignores, search=session.options.fix)
    earlier = [note for note in outcome.notes if note is not TRY_EXPLORING]
    return replace(outcome, coverage=coverage, notes=(*earlier, *notes))


def _library(assessment: Assessment, session: Session) -> Library:
    release = assessment.subject.release
    templates = AllTemplates(assessment.subject.chart, release, assessment.subject.net.helm_view)
    # Every chart sees the top chart's globals, over its own.
    own_globals = (values.dig(templates.settings, *mount.values_at, "global") for mount in reversed(templates.mounts))
    settings = templates.settings | {"global": values.merge(*(tree for tree in own_globals if isinstance(tree, dict)))}

    def serves(api_version: str) -> bool:
        return api_version in release.api_versions or api_version in built_in_api_versions(session.helm)

    calls = index_calls(templates, Reach(left_real=frozenset({"capabilities"})))
    return Library(templates, calls, Scenario(Start(settings, templates.given, serves)))
