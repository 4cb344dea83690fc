"""The old side of one release: assessed, and installed on the simulated cluster."""

from collections.abc import Sequence
from typing import NamedTuple

from helmidem.chart.session import Session
from helmidem.checks.assess import assess
from helmidem.checks.deployers import PLAIN_HELM, Deployer, deployers_of
from helmidem.checks.notes.unread import never_named
from helmidem.checks.placeholders import placeholders_left
from helmidem.ignores.marking import apply_ignores
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.release import Release, ToCheck, Unreadable, ValuePath
from helmidem.pipeline.one_release import load_chart, with_chart_files
from helmidem.preview.deployment import Installed, install
from helmidem.preview.held import HeldRelease
from helmidem.preview.side import Side, side_of
from helmidem.support import values
from helmidem.support.failures import failure_of


class OldRelease(NamedTuple):
    """A release as the cluster runs it."""

    side: Side
    installed: dict[str, Installed]  # by deployer
    findings: Sequence[Finding]  # of `check`
    gaps: tuple[Gap, ...]
    unread_values: set[ValuePath]

    def under(self, deployer: Deployer) -> Installed:
        """As this deployer installed it or, if the change hands the release over to it, as its own did."""
        return self.installed.get(deployer.name) or next(iter(self.installed.values()))


def own_deployers(release: Release) -> list[Deployer]:
    """Those that its file or the user names. A bare chart is taken to be deployed by Helm."""
    return [deployer for deployer in deployers_of(release) if release.deployers or deployer.name == PLAIN_HELM.name]


def old_release(found: ToCheck, session: Session) -> OldRelease | Unreadable | None:
    """None for a library chart."""
    if isinstance(found, Unreadable):
        return found
    release = found
    try:
        chart, _ = load_chart(found, session)
        if chart.is_library:
            return None
        release = with_chart_files(found, chart)
        assessment = assess(session.helm, chart, release, as_proof=True)
        held = HeldRelease(session.helm, assessment.templates, assessment)
        given = [path for path, _ in values.leaves(assessment.templates.given)]
        return OldRelease(
            side_of(held, {})._replace(release=found),
            {deployer.name: install(held, deployer) for deployer in own_deployers(release)},
            [*apply_ignores(assessment, ()).findings, *placeholders_left(assessment.subject)],
            (*found.unresolved, *assessment.unchecked),
            set(never_named(assessment.templates, given)),
        )
    except Exception as error:
        return Unreadable(found, failure_of(release, error))
