"""The source of candidates for the patcher: which patches fit which finding."""

from collections.abc import Iterator
from dataclasses import replace

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.volatile import OFFLINE
from helmidem.checks.assess import Assessment
from helmidem.checks.cluster.fault import MakeHook
from helmidem.checks.cluster.objects import is_from_crds_folder, with_source
from helmidem.checks.cluster.settling import Unsettled
from helmidem.checks.deployers import DEPLOYERS
from helmidem.checks.render.judging.consequences import is_refused
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.fixes.cluster.mended_render import mends
from helmidem.fixes.proof import ReleaseChange, trial_render
from helmidem.fixes.templates import expressions, stamps
from helmidem.fixes.templates.chart_patch import (
    ChartPatch,
    TemplateEdit,
    changed_files,
    inserting,
    is_editable,
    patched,
)
from helmidem.fixes.templates.field_edits import edits_for
from helmidem.fixes.templates.kept_certificates import keep_certificate
from helmidem.fixes.templates.kept_texts import READ_IT_BACK, KeptText, TextKeeper, is_in_a_loop, is_read_back
from helmidem.fixes.templates.new_values import NewValues
from helmidem.manifests.compare import Difference
from helmidem.manifests.credentials import is_credential
from helmidem.manifests.render import Render
from helmidem.support.text import exact_text_of

_PAIRS = ("pair", "certificate")


class PatchCandidates:
    """Proposes patches for one assessed release. None of them is proven yet."""

    def __init__(self, assessment: Assessment) -> None:
        self._assessment = assessment
        self._keeper = TextKeeper(assessment)
        self._new_values = NewValues(assessment)

    def for_finding(self, finding: str, *, needs_a_value: bool) -> list[ChartPatch]:
        """List the patches for a finding, the best first. `needs_a_value` says that no value of the chart stops it."""
        if culprit := self._assessment.culprits.get(finding):
            return self._for_cause(culprit, needs_a_value)
        found = next((found for found in self._assessment.unsettled if found.finding.id == finding), None)
        return _patches_for_fault(found, self._assessment) if found else []

    def _for_cause(self, culprit: Culprit, needs_a_value: bool) -> list[ChartPatch]:
        if culprit.refusal:
            return list(filter(None, [self._keeper.unless_it_is_read_back(culprit)]))
        if not culprit.sites:
            return []
        site = culprit.sites[0]
        if patch := self._without_the_call(site):
            return [patch if is_editable(site.call.source.file) else ChartPatch(patch.advice)]
        if site.volatile.stand_in in _PAIRS:
            return self._for_certificate(site, culprit, needs_a_value)
        return self._for_text(site, culprit, needs_a_value)

    def _without_the_call(self, site: Site) -> ChartPatch | None:
        """Replace a call whose result nobody needs to keep. None if it may be needed."""
        call, differences = site.call, self._all_moved_by(site)
        if site.function == "keys":
            end = call.arguments_end or call.operand.end
            return ChartPatch(("sort the keys with sortAlpha",), (inserting(call.source.file, end, " | sortAlpha"),))
        if site.function == "values":
            return ChartPatch(("range over the map itself, which is ordered, or pipe the values through sortAlpha",))
        if site.volatile.kind in ("mode", "lookup", "capabilities"):
            return ChartPatch()  # `helmidem explain` says all that can be said without knowing the intent
        stamp = None if site.whole_step else stamps.stamp_of(call)
        if stamps.names_a_job(differences):
            return stamps.job_name(stamp if self._draws_once(site) else None)
        if not any(map(is_credential, differences)):
            if any(map(is_refused, differences)):  # even a checksum would be refused when it changes
                return ChartPatch(
                    ("remove it from this field, which cannot change; make a Job that must run again a hook",)
                )
            if stamp and stamps.only_restarts(stamp, differences):
                return stamps.checksum(stamp, differences, self._assessment)
        if site.volatile.kind not in OFFLINE:
            return ChartPatch(("render the same whatever the revision is; for work on each upgrade, use a hook",))
        return None

    def _for_certificate(self, site: Site, culprit: Culprit, needs_a_value: bool) -> list[ChartPatch]:
        kept = keep_certificate(site, self._assessment) if culprit.shows_on_upgrade else []
        brought = self._new_values.existing_secret(list(culprit.differences.values())) if needs_a_value else None
        both = [patch + brought for patch in kept[:1] if brought]
        advice = ChartPatch(("take the name of a Secret as a value, or let cert-manager issue it",))
        return [*both, *kept, *filter(None, [brought]), advice]

    def _for_text(self, site: Site, culprit: Culprit, needs_a_value: bool) -> list[ChartPatch]:
        differences = list(culprit.differences.values())
        is_secret = site.volatile.kind != "clock" and any(map(is_credential, differences))
        wants_guard = is_secret and culprit.shows_on_upgrade
        if culprit.shows_on_upgrade and is_read_back(culprit, self._assessment):
            return self._keeper.once_a_render(site)
        guards = self._keeper.for_text(site) if wants_guard else []
        guarded = [guard.patch for guard in guards]
        patches = []
        if needs_a_value and is_secret and (brought := self._new_values.existing_secret(differences)):
            patches.append(sum(guarded[:1], ChartPatch()) + brought)
        if needs_a_value and (as_value := self._as_value(site, culprit, next(iter(guards), None))):
            patches.append(as_value)
        advice = [f"take {'it' if self._draws_once(site) else 'each one'} as a value, with the call as the default"]
        if wants_guard and "lookup" not in site.call.source.text:
            advice.append(f"or {READ_IT_BACK}")
        return [*patches, *guarded, ChartPatch(tuple(advice))]

    def _as_value(self, site: Site, culprit: Culprit, guard: KeptText | None) -> ChartPatch | None:
        expression = guard.expression if guard else expressions.command_of(site.call)
        returns_text = site.volatile.kind != "clock" and site.volatile.stand_in != "shuffle"
        is_one_text = guard or self._draws_once(site)
        if not (expression and returns_text and is_one_text and is_editable(expression.mention.source.file)):
            return None
        value = self._new_values.for_text(expression.mention, list(culprit.differences.values()))
        kept = guard or KeptText(expression, (expression.command,), self._without_quotes(site, culprit))
        advice = f"take it as a value, such as {value.name}, with the call as the default"
        also = (f"and {READ_IT_BACK}",) if guard else ()
        return replace(kept.after(f"$.Values.{value.name}").patch, advice=(advice, *also), new_values=(value,))

    def _without_quotes(self, site: Site, culprit: Culprit) -> ChartPatch:
        """Where a Secret's text differs between the install and the upgrade that reads it back, write the two alike."""
        own = {difference.resource.key for difference in culprit.differences.values()}
        changes = (found for other in self._assessment.culprits.values() for found in other.differences.values())
        is_rewritten = any(found.spot.change == "text" and found.resource.key in own for found in changes)
        quoting = expressions.quoting_of_base64(site.call) if is_rewritten else None
        return ChartPatch(edits=(quoting,) if quoting else ())

    def _all_moved_by(self, site: Site) -> list[Difference]:
        """List all that the call changes, under any deployer: what seems a stamp here may be a key elsewhere."""
        assert self._assessment.investigation
        moves = (move for found in self._assessment.investigation.observed.all_changes() for move in found.values())
        return [move.difference for move in moves if any(other.call == site.call for other in move.sites)]

    def _draws_once(self, site: Site) -> bool:
        """Whether the call runs once a render. If not, one text in its place would make several the same."""
        culprits = self._assessment.culprits.values()
        ways = [other for culprit in culprits for other in culprit.sites if other.call == site.call]
        routes = value_flow.routes(site, self._assessment.renderer.instrumented.call_index)
        return len(ways) == len(routes) == 1 and not any(is_in_a_loop(place.step) for place in routes[0].outwards())


def _patches_for_fault(found: Unsettled, assessment: Assessment) -> list[ChartPatch]:
    """Find the first edit after which the render lacks this fault and is otherwise the same, if there is one."""
    for patch in _guesses(found, assessment):
        if _mends_only_the_fault(patch, found, assessment):
            return [patch]
    return []


def _guesses(found: Unsettled, assessment: Assessment) -> Iterator[ChartPatch]:
    origin, fault = found.origin, found.faults[0]
    if not (origin and origin.written and is_editable(origin.written.source.file)):
        return
    is_for_helm_alone = all(DEPLOYERS[name].upgrades for name in found.finding.verdicts)
    if isinstance(fault.mend, MakeHook) and not fault.mend.for_helm and is_for_helm_alone:
        return
    for edit in edits_for(fault, origin, assessment.templates):
        yield ChartPatch(edits=(TemplateEdit(origin.written.source.file.shown, edit),))


def _mends_only_the_fault(patch: ChartPatch, found: Unsettled, assessment: Assessment) -> bool:
    chart, faulty = patched(assessment.subject.chart, [patch]), found.faults[0].resource
    if is_from_crds_folder(faulty):  # Helm passes it on as it is
        (change,) = changed_files(assessment.subject.chart, chart)
        old, new = (_as_render(content or b"", faulty.source) for content in (change.old, change.new))
        return mends(assessment, old, new, found.faults)
    after = trial_render(assessment, ReleaseChange(chart=chart))
    return after is not None and mends(assessment, assessment.render, after, found.faults)


def _as_render(content: bytes, source: str) -> Render:
    return Render("---\n".join(document.text for document in with_source(exact_text_of(content), source)))
