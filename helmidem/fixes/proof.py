"""The proof of a fix of any kind: make the change, run every check, and compare with the findings before."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from helmidem.chart.pack import helm_template
from helmidem.chart.tree import Chart
from helmidem.checks.assess import Assessment, assess
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer
from helmidem.fixes.judge.harms import harm_of_change
from helmidem.fixes.judge.upgrades import moving_fields
from helmidem.fixes.settings import tree_of
from helmidem.manifests.compare import Difference, compare
from helmidem.manifests.render import Render
from helmidem.model.findings import Finding
from helmidem.model.harm import Harm
from helmidem.model.release import Release, ValueInput
from helmidem.model.values_fix import Setting
from helmidem.support.errors import HelmidemError
from helmidem.tools.helm import Helm


class ReleaseChange(NamedTuple):
    """Something to do to a release. Its parts can be combined."""

    values: Mapping[str, Any] = {}  # one more values file, after the user's own
    chart: Chart | None = None  # the chart with edits to its templates
    post_renderer: Callable[[str], str] | None = None  # one more, after the release's own
    release: Release | None = None  # in place of the release, as when it was read again from edited files
    settings: Sequence[Setting] = ()  # tells which of the new values stand for something of the user's own
    meant: Sequence[str] = ()  # the objects, as Kind/name, in which it is to correct a constant field


class Proof(NamedTuple):
    """A change that does no harm, with what all the checks found before and after it.

    Whether it stops what it was meant to stop is for the caller to ask.
    """

    before: Assessment
    after: Assessment

    @property
    def stopped(self) -> frozenset[str]:
        """The ids of the findings that are gone."""
        return frozenset(_ids(self.before) - _ids(self.after))

    @property
    def brought(self) -> list[Finding]:
        """The findings that are new. Ending a refused upgrade often uncovers some."""
        known = _ids(self.before)
        return [finding for finding in self.after.findings if finding.id not in known]

    @property
    def lasting_changes(self) -> list[Difference]:
        """How the two renders differ, leaving out the fields that changed on every render anyway."""
        moving = moving_fields(self.before)
        differences = compare(self.before.render, self.after.render)
        return [difference for spot, difference in differences.items() if not moving.covering(spot)]


class Rejection(NamedTuple):
    """Why a change is not proven."""

    reason: str  # not yet redacted
    harm: Harm | None = None  # if that is the reason
    after: Assessment | None = None  # None if the release does not render with the change


def prove(before: Assessment, change: ReleaseChange, *, helm: Helm | None = None) -> Proof | Rejection:
    """Assess the release with the change made. Pass a metered `helm` to count the renders against a budget."""
    subject = before.subject
    release = changed_release(subject.release, change)
    try:
        after = assess(helm or subject.helm, change.chart or subject.chart, release, as_proof=True)
    except HelmidemError as error:
        return Rejection(str(error))
    if len(after.unchecked) > len(before.unchecked) or (before.traced and not after.traced):
        return Rejection("part of the release could then not be checked", after=after)
    if harm := _harm_done(before, after, change):
        return Rejection(harm.reason, harm, after)
    return Proof(before, after)


def _harm_done(before: Assessment, after: Assessment, change: ReleaseChange) -> Harm | None:
    """Ask the judge. Every kind of change passes through here."""
    traced = after if change.chart else before

    def rerender(settings: Sequence[Setting], draw: int) -> Render:
        other = ReleaseChange(tree_of(settings, before.templates.settings), change.chart, change.post_renderer)
        if not traced.investigation:
            return trial_render(before, other, helm=after.subject.helm) or Render("")
        release = changed_release(before.subject.release, other)
        renderer = Renderer(after.subject.helm, traced.renderer.instrumented, release)
        return renderer.run(renderer.pins(RenderConditions(draw))).render

    return harm_of_change(before, after, change.settings, rerender, change.meant)


def trial_render(before: Assessment, change: ReleaseChange, *, helm: Helm | None = None) -> Render | None:
    """Render once with the change, to tell whether it is worth a proof. None if Helm refuses."""
    subject = before.subject
    release, chart = changed_release(subject.release, change), change.chart or subject.chart
    try:
        output = helm_template(helm or subject.helm, chart, release)
        return Render(release.post_rendered(output))
    except HelmidemError:
        return None


def changed_release(release: Release, change: ReleaseChange) -> Release:
    """The release with the change's values and post-renderer."""
    release = change.release or release
    if change.values:
        added = ValueInput("--values", "the suggested values", json.dumps(change.values, default=str).encode())
        release = replace(release, values=(*release.values, added))
    if last := change.post_renderer:
        earlier = release.post_rendered
        release = replace(release, post_renderer=lambda output: last(earlier(output)))
    return release


def _ids(assessment: Assessment) -> set[str]:
    return {finding.id for finding in assessment.findings}
