"""The rehearsal of one fix: install, carry over, upgrade with the fix, upgrade again, and then to a new image."""

from collections.abc import Callable

from helmidem.apply.rehearsal.server import Server, throwaway_server
from helmidem.apply.rehearsal.steps import RehearsedRelease, StepFailedError
from helmidem.chart.session import Session
from helmidem.chart.tree import Chart
from helmidem.model.fix import Rehearsal, RehearsalStep
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.model.values_fix import CarryOver, RenderedField, ValuesFix
from helmidem.reports import rehearsal as words
from helmidem.support.errors import HelmidemError


def rehearse(session: Session, release: Release, fix: ValuesFix) -> Rehearsal:
    """Rehearse the fix on a server of its own. Raises HelmidemError only if none can be started."""
    with throwaway_server(session.helm.new_folder()) as server:
        return rehearse_on(server, session, release, fix)


def rehearse_patch(session: Session, outcome: Outcome, patched: Chart) -> Rehearsal:
    """Rehearse an upgrade to the patched chart. Each generated key of a Secret must keep its value."""
    release = outcome.release
    # A certificate is issued one last time, since nothing says which hosts the installed one is for.
    findings = (found for found in outcome.findings if not found.reached_with and found.rule != "generated-certificate")
    fields = (field for finding in findings for field in finding.fields)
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
    rehearsed = RehearsedRelease(server, session, release, fix, patched)
    actions: dict[str, Callable[[], str | None]] = {
        words.INSTALL: rehearsed.install,
        words.SCRIPT: rehearsed.run_script,
        words.UPGRADE: rehearsed.upgrade_with_fix,
        words.CREDENTIALS: rehearsed.compare_credentials,
        words.UPGRADE_AGAIN: rehearsed.upgrade_again,
        words.NOTHING_WRITTEN: rehearsed.compare_objects,
        words.NEW_IMAGE: rehearsed.upgrade_to_a_new_image,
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
            steps.append(RehearsalStep(name, False, rehearsed.redacted(str(error))))
            break
    steps.append(RehearsalStep(words.LEFT_OUT, True, words.left_out(rehearsed.left_out, release)))
    return Rehearsal(all(step.passed for step in steps), tuple(steps))
