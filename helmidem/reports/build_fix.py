"""From a remedy's data to the fix that a report shows."""

from helmidem.model import Fix
from helmidem.model.outcome import Outcome


def fix_of(outcome: Outcome) -> Fix | None:
    return outcome.remedy.fix
