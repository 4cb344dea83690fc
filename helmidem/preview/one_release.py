"""The preview of one release. Whatever goes wrong with it costs that release alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from helmidem.chart.session import Session
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks import causes
from helmidem.checks.assess import Assessment, assess
from helmidem.checks.deployers import Deployer
from helmidem.checks.placeholders import placeholders_left
from helmidem.ignores.marking import Ignore, apply_ignores, suppress
from helmidem.manifests import secrets
from helmidem.manifests.render import Render
from helmidem.model.findings import Finding, Location, finding_id
from helmidem.model.gap import Gap
from helmidem.model.outcome import Outcome
from helmidem.model.preview import ReleasePreview
from helmidem.model.release import Unreadable, release_in
from helmidem.pipeline.one_release import load_chart, with_chart_files
from helmidem.preview import new_findings
from helmidem.preview.applied import Operation
from helmidem.preview.calls import paired
from helmidem.preview.consequences import ChangeConsequences
from helmidem.preview.deployment import Installed, deploy
from helmidem.preview.harms import AnchorOf, Harms, is_own_refusal
from helmidem.preview.held import HeldRelease
from helmidem.preview.matching import ReleasePair
from helmidem.preview.old_release import OldRelease, own_deployers
from helmidem.preview.side import side_of
from helmidem.preview.summary import object_changes
from helmidem.preview.transition import Transition
from helmidem.support.errors import ProgramError
from helmidem.support.failures import failure_of
from helmidem.support.redact import redact

_NOTHING_INSTALLED = Installed((), Render(""))
_FIRST_NEW_SEED = 1_000_000  # past the index of any old call


class ReleaseUpgrade:
    """One release on its way from the old side to the new."""

    def __init__(self, pair: ReleasePair, old: OldRelease | Unreadable | None, since: str) -> None:
        self._pair, self._since = pair, since
        self._old = old if isinstance(old, OldRelease) else None
        self._old_failure = old.reason if isinstance(old, Unreadable) else None
        self._release = release_in(pair.latest)
        self._preview = ReleasePreview(old_chart_version=self._old and self._old.side.chart_version)
        if not pair.old or (not pair.new and not self._old_failure):
            self._preview = replace(self._preview, change="added" if pair.new else "removed")
        elif pair.is_renamed:
            was = release_in(pair.old)
            self._preview = replace(self._preview, change="renamed", old_name=f"{was.namespace}/{was.name}")

    def outcomes(self, session: Session, ignores: Sequence[Ignore]) -> list[Outcome]:
        """One outcome, or several if the release's deployers do different things. A library chart has none."""
        new, release = self._pair.new, self._release
        if isinstance(new, Unreadable):
            return [self._failed(new.reason)]
        if self._old_failure:
            return [self._failed(f"at {self._since}: {self._old_failure}")]
        try:
            if not new:
                return self._merged(list(self._removal()), ignores)
            chart, _ = load_chart(new, session)
            if chart.is_library:
                return []
            release = with_chart_files(new, chart)
            try:
                assessment = assess(session.helm, chart, release, as_proof=True)
            except ProgramError as error:
                return self._merged(list(self._refusal(TemplateSet(chart, release), session, error)), ignores)
            return self._merged(list(self._deployment(assessment, ignores)), ignores)
        except Exception as error:
            return [self._failed(failure_of(release, error))]

    def _failed(self, reason: str) -> Outcome:
        return Outcome(release=self._release, failure=reason, preview=self._preview)

    def _merged(self, outcomes: list[Outcome], ignores: Sequence[Ignore]) -> list[Outcome]:
        """Apply the ignores, and make one outcome of those that differ only in their deployer."""
        merged: list[tuple[Outcome, list[str]]] = []
        for outcome in outcomes:
            assert outcome.preview
            deployers = outcome.preview.deployers
            findings = (
                suppress(replace(self._release, deployers=deployers), [finding], ignores)[0]
                if finding.category == "change"
                else finding
                for finding in outcome.findings
            )
            bare = replace(outcome, findings=tuple(findings), preview=replace(outcome.preview, deployers=()))
            if same := next((names for other, names in merged if other == bare), None):
                same += deployers
            else:
                merged.append((bare, list(deployers)))
        return [
            replace(outcome, preview=outcome.preview and replace(outcome.preview, deployers=tuple(names)))
            for outcome, names in merged
        ]

    def _operation(self, deployer: Deployer) -> Operation:
        if not self._old:
            return "install"
        return "reinstall" if self._pair.is_renamed and deployer.upgrades else "upgrade"

    def _history(self, deployer: Deployer) -> tuple[Render, ...]:
        return self._old.under(deployer).history if self._old and self._operation(deployer) == "upgrade" else ()

    def _removal(self) -> Iterator[Outcome]:
        if not (old := self._old):
            return
        origin = self._release.origin
        for deployer in own_deployers(self._release):
            transition = Transition(
                deployer=deployer,
                operation="uninstall",
                old=old.side,
                installed=old.under(deployer),
                new=None,
                target=Render(""),
            )
            yield self._outcome(transition, lambda _: origin and Location(origin.file, origin.line))

    def _deployment(self, assessment: Assessment, ignores: Sequence[Ignore]) -> Iterator[Outcome]:
        old, subject = self._old, assessment.subject
        held = HeldRelease(subject.helm, assessment.templates, assessment)
        seeds = {call.site: _FIRST_NEW_SEED + call.site for call in held.calls}
        seeds |= paired(old.side.calls if old else [], held.calls)
        side = side_of(held, seeds)
        checked = [
            *apply_ignores(assessment, ignores).findings,
            *suppress(subject.release, list(placeholders_left(subject)), ignores),
        ]
        checked = new_findings.with_old_ones_ignored(checked, old.findings if old else (), self._since)
        unread = list(new_findings.unread_values(subject, old.unread_values if old else set()))
        for deployer in own_deployers(self._release):
            trial = deploy(held, deployer, self._history(deployer), seeds)
            if trial.failure:
                outcome = self._refused(assessment.templates, deployer, trial.failure)
            else:
                transition = Transition(
                    deployer=deployer,
                    operation=self._operation(deployer),
                    old=old and old.side,
                    installed=old.under(deployer) if old else _NOTHING_INSTALLED,
                    new=side,
                    target=trial.render,
                )
                outcome = self._outcome(transition, subject.anchor_of)
            yield replace(
                outcome,
                findings=(*outcome.findings, *unread, *checked),
                unchecked=(*outcome.unchecked, *assessment.unchecked),
                notes=tuple(new_findings.note_on_what_changes_anyway(checked, deployer)),
            )

    def _outcome(self, transition: Transition, anchor_of: AnchorOf) -> Outcome:
        consequences = ChangeConsequences(transition)
        gaps = [gap for gap in self._old.gaps if gap not in self._release.unresolved] if self._old else []
        if uncompared := transition.uncompared():
            gaps.append(Gap("not-compared", tuple(uncompared)))
        return Outcome(
            release=self._release,
            chart_version=transition.new and transition.new.chart_version,
            findings=tuple(Harms(transition, anchor_of).findings()),
            unchecked=tuple(gaps),
            preview=replace(
                self._preview,
                deployers=(transition.deployer.name,),
                objects=object_changes(transition, consequences.restarting),
                consequences=tuple(consequences.sentences),
            ),
        )

    def _refusal(self, templates: TemplateSet, session: Session, error: ProgramError) -> Iterator[Outcome]:
        """The new side does not render without a cluster. That is a refusal only if it does not with one either."""
        if not (self._old and is_own_refusal(str(error))):
            raise error
        held = HeldRelease(session.helm, templates, None)
        for deployer in own_deployers(self._release):
            reason: str | None = str(error)
            if causes.FAILED_AT.search(str(error)):  # else it is the schema, which no cluster satisfies
                reason = deploy(held, deployer, self._history(deployer), {}).failure
            if not reason:
                raise error
            yield self._refused(templates, deployer, reason)

    def _refused(self, templates: TemplateSet, deployer: Deployer, reason: str) -> Outcome:
        if not is_own_refusal(reason):
            raise ProgramError(reason)
        located = causes.locate_refusal(templates, reason)
        in_cluster = [text for render in self._history(deployer) for text in secrets.rendered_secrets(render)]
        origin = self._release.origin
        finding = Finding(
            id=finding_id("upgrade-refused", *(located.identity if located else ())),
            rule="upgrade-refused",
            category="change",
            message="the chart refuses the upgrade" if self._old else "the chart refuses the install",
            cause=located and located.cause,
            consequences=(redact(reason, templates.release, in_cluster),),
            anchor=located.anchor if located else origin and Location(origin.file, origin.line),
        )
        preview = replace(self._preview, deployers=(deployer.name,))
        return Outcome(
            release=self._release, chart_version=templates.chart.version, findings=(finding,), preview=preview
        )
