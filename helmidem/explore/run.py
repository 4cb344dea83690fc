"""`--explore`: the findings that other values would bring in, and how many of the volatile calls were reached."""

from collections.abc import Sequence
from dataclasses import replace

from helmidem.chart.session import Session
from helmidem.chart.templates.sites import Reach, index_calls
from helmidem.checks.assess import Assessment
from helmidem.checks.render.idle_calls import TRY_EXPLORING
from helmidem.explore.coverage import CoverageCounter
from helmidem.explore.features import with_explored_findings
from helmidem.explore.goals import goals_of
from helmidem.explore.runner import ScenarioRunner, built_in_api_versions
from helmidem.explore.search import Exploration
from helmidem.explore.symbolic.chart_index import AllTemplates, ChartIndex
from helmidem.explore.symbolic.scenario import Scenario, Start
from helmidem.ignores.marking import Ignore
from helmidem.model.outcome import Outcome
from helmidem.support import limits, values


def explore(outcome: Outcome, assessment: Assessment, session: Session, ignores: Sequence[Ignore]) -> Outcome:
    """The outcome for the user's own values, with all that exploring adds to it."""
    chart_index = _index_of(assessment, session)
    goals, runner = goals_of(chart_index), ScenarioRunner(session.helm, assessment)
    search = Exploration(assessment, chart_index, goals, runner)
    search.run()
    coverage = CoverageCounter(chart_index, goals, search, runner).count()
    gaps = tuple(gap for gap in search.unchecked if gap not in outcome.unchecked)
    outcome = replace(outcome, unchecked_in_features=gaps)
    notes = []
    if runner.is_spent:
        notes.append(f"exploring stopped at its budget of {limits.EXPLORE_RENDERS} renders; there may be more to find")
    outcome = with_explored_findings(outcome, search.found.values(), runner, ignores, session.options)
    earlier = [note for note in outcome.notes if note is not TRY_EXPLORING]
    return replace(outcome, coverage=coverage, notes=(*earlier, *notes))


def _index_of(assessment: Assessment, session: Session) -> ChartIndex:
    release = assessment.subject.release
    templates = AllTemplates(assessment.subject.chart, release, assessment.subject.shifted.helm_view)
    # Every chart sees the top chart's globals, over its own.
    own_globals = (values.dig(templates.settings, *mount.values_at, "global") for mount in reversed(templates.mounts))
    settings = templates.settings | {"global": values.merge(*(tree for tree in own_globals if isinstance(tree, dict)))}

    def serves(api_version: str) -> bool:
        return api_version in release.api_versions or api_version in built_in_api_versions(session.helm)

    calls = index_calls(templates, Reach(left_real=frozenset({"capabilities"})))
    return ChartIndex(templates, calls, Scenario(Start(settings, templates.given, serves)))
