"""A chart that refuses an upgrade without a password often goes on refusing beside an existing Secret.

One trial shows that, where a proof would take several renders and then be made again.
"""

from collections.abc import Callable, Iterable

from helmidem.analysis.judging.findings import Culprit
from helmidem.fixes.candidates import candidates
from helmidem.fixes.choices import Choice, settings_of
from helmidem.fixes.influences import is_refusal, named_by
from helmidem.fixes.prover import Prover
from helmidem.fixes.settings import Candidate, Route
from helmidem.fixes.trials import Stage

_MOST_VALUES = 4


def past_refusals(
    prover: Prover, stage: Stage, added: list[Choice], findings: Iterable[str], allowed: Callable[[Candidate], bool]
) -> list[Choice]:
    """The credentials that the chart asks for beside `added`; none unless they end its refusal."""
    refused = frozenset(finding for finding in findings if stage.assessment.culprits[finding].refusal)
    if not (refused and any(choice.route == Route.EXISTING_SECRET for choice in added)):
        return []
    templates = stage.assessment.templates
    asked: list[Choice] = []
    last_reason = None
    while reason := prover.refusal_with([*stage.settings, *settings_of([*added, *asked])]):
        if reason == last_reason or not is_refusal(reason) or len(asked) == _MOST_VALUES:
            return []
        taken = {setting.path for setting in (*stage.settings, *settings_of([*added, *asked]))}
        named = {path: distance for path, distance in named_by(reason, templates).items() if path not in taken}
        best = next(filter(allowed, candidates(named, Culprit(None, refusal=reason), templates)), None)
        if best is None or best.route != Route.CREDENTIAL:
            return []
        asked.append(Choice(best.key, best.route, best.settings, stage, refused, frozenset([best.lead.path])))
        last_reason = reason
    return asked
