"""The rehearsal of one fix: install, carry over, upgrade with the fix, and upgrade again."""

from collections.abc import Callable

from helmidem.charts.tree import Chart
from helmidem.errors import HelmidemError
from helmidem.model import Release
from helmidem.model.fix import Rehearsal, RehearsalStep
from helmidem.model.outcome import Outcome
from helmidem.model.values_fix import CarryOver, RenderedField, ValuesFix
from helmidem.rehearsal.server import Server, throwaway_server
from helmidem.rehearsal.stage import Stage, StepFailedError
from helmidem.reports import rehearsal as words
from helmidem.session import Session


def rehearse(session: Session, release: Release, fix: ValuesFix) -> Rehearsal:
    """On a server of its own. Raises HelmidemError only if none can be started."""
    with throwaway_server(session.helm.new_folder()) as server:
        return rehearse_on(server, session, release, fix)


def rehearse_patch(session: Session, outcome: Outcome, patched: Chart) -> Rehearsal:
    """Of an upgrade to the patched chart, with the same values. Whatever moved in a Secret must keep its value."""
    release = outcome.release
    fields = (field for finding in outcome.findings if not finding.reached_with for field in finding.fields)
    kept = [
        RenderedField(field.kind, field.name, field.namespace or release.namespace, field.pointer)
        for field in fields
        if field.kind == "Secret" and field.change == "value"
    ]
    no_values = ValuesFix(settings=(), values={}, stops=frozenset(), carry_over=CarryOver(kept=tuple(kept)))
    with throwaway_server(session.helm.new_folder()) as server:
        return rehearse_on(server, session, release, no_values, patched)


def rehearse_on(
    server: Server, session: Session, release: Release, fix: ValuesFix, patched: Chart | None = None
) -> Rehearsal:
    stage = Stage(server, session, release, fix, patched)
    actions: dict[str, Callable[[], str | None]] = {
        words.INSTALL: stage.install,
        words.SCRIPT: stage.run_script,
        words.UPGRADE: stage.upgrade_with_fix,
        words.CREDENTIALS: stage.compare_credentials,
        words.UPGRADE_AGAIN: stage.upgrade_again,
        words.NOTHING_WRITTEN: stage.compare_objects,
    }
    if patched:
        del actions[words.SCRIPT]
    steps = []
    for name, action in actions.items():
        try:
            steps.append(RehearsalStep(name, True, action() or ""))
        except StepFailedError as failure:
            steps.append(RehearsalStep(name, False, str(failure)))
            break
        except HelmidemError as error:
            steps.append(RehearsalStep(name, False, stage.redacted(str(error))))
            break
    steps.append(RehearsalStep(words.LEFT_OUT, True, words.left_out(stage.gaps, release)))
    return Rehearsal(all(step.passed for step in steps), tuple(steps))
