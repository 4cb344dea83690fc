"""Which patch fits which finding."""

from dataclasses import replace

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.consequences import is_refused
from helmidem.analysis.judging.culprit import Culprit
from helmidem.fixes.templates import spans, stamps
from helmidem.fixes.templates.certificates import CertificateFamily
from helmidem.fixes.templates.edits import Patch, TemplateEdit, is_editable
from helmidem.fixes.templates.guards import READ_IT_BACK, Guard, Guards, is_read_back
from helmidem.fixes.templates.new_values import NewValues
from helmidem.manifests.compare import Difference
from helmidem.manifests.credentials import is_credential
from helmidem.templates import reads
from helmidem.templates.sites import Site
from helmidem.templates.volatile import OFFLINE

_PAIRS = ("pair", "certificate")


class Planner:
    """Proposes patches for one assessed release. None of them is proven yet."""

    def __init__(self, assessment: Assessment) -> None:
        self._assessment = assessment
        self._guards = Guards(assessment)
        self._new_values = NewValues(assessment)

    def patches_for(self, culprit: Culprit, *, needs_a_value: bool) -> list[Patch]:
        """The best first. `needs_a_value` says that no value of the chart's stops it yet."""
        if culprit.refusal:
            return list(filter(None, [self._guards.unless_it_is_read_back(culprit)]))
        if not culprit.sites:
            return []
        site = culprit.sites[0]
        if patch := self._without_the_call(site):
            return [patch if is_editable(site.call.source.file) else Patch(patch.advice)]
        if site.volatile.stand_in in _PAIRS:
            return self._for_certificate(site, culprit, needs_a_value)
        return self._for_text(site, culprit, needs_a_value)

    def _without_the_call(self, site: Site) -> Patch | None:
        """For a result that nobody needs to keep."""
        call, differences = site.call, self._all_moved_by(site)
        if site.function == "keys":
            end = call.arguments_end or call.operand.end
            return Patch(
                ("sort the keys with sortAlpha",), (TemplateEdit(call.source.file.shown, end, end, " | sortAlpha"),)
            )
        if site.function == "values":
            return Patch(("range over the map itself, which is ordered, or pipe the values through sortAlpha",))
        if site.volatile.kind in ("mode", "lookup", "capabilities"):
            return Patch()  # `helmidem explain` says all that can be said without knowing the intent
        stamp = None if site.whole_step else stamps.stamp_of(call)
        if stamps.names_a_job(differences):
            return stamps.job_name(stamp if self._draws_once(site) else None)
        if not any(map(is_credential, differences)):
            if any(map(is_refused, differences)):  # even a checksum would be refused when it changes
                return Patch(("remove it from this field, which cannot change; make a Job that must run again a hook",))
            if stamp and stamps.only_restarts(stamp, differences):
                return stamps.checksum(stamp, differences, self._assessment)
        if site.volatile.kind not in OFFLINE:
            return Patch(("render the same whatever the revision is; for work on each upgrade, use a hook",))
        return None

    def _for_certificate(self, site: Site, culprit: Culprit, needs_a_value: bool) -> list[Patch]:
        guard = CertificateFamily(site, self._assessment, self._guards).guard() if culprit.shows_on_upgrade else None
        brought = self._new_values.existing_secret(list(culprit.differences.values())) if needs_a_value else None
        both = guard + brought if guard and brought else None
        advice = Patch(("take the name of a Secret as a value, or let cert-manager issue it",))
        return [*filter(None, [both, guard, brought]), advice]

    def _for_text(self, site: Site, culprit: Culprit, needs_a_value: bool) -> list[Patch]:
        differences = list(culprit.differences.values())
        is_secret = site.volatile.kind != "clock" and any(map(is_credential, differences))
        wants_guard = is_secret and culprit.shows_on_upgrade
        if culprit.shows_on_upgrade and is_read_back(culprit, self._assessment):
            return self._guards.once_a_render(site)
        guard = self._guards.for_text(site) if wants_guard else None
        guarded = guard and guard.needs + Patch(edits=(guard.span.replaced_by(guard.command),))
        patches = []
        if needs_a_value and is_secret and (brought := self._new_values.existing_secret(differences)):
            patches.append(guarded + brought if guarded else brought)
        if needs_a_value and (as_value := self._as_value(site, culprit, guard)):
            patches.append(as_value)
        once = self._draws_once(site)
        advice = [f"take {'it' if once else 'each one'} as a value, with the call as the default"]
        if wants_guard and "lookup" not in site.call.source.text:
            advice.append(f"or {READ_IT_BACK}")
        return [*patches, *filter(None, [guarded]), Patch(tuple(advice))]

    def _as_value(self, site: Site, culprit: Culprit, guard: Guard | None) -> Patch | None:
        call = site.call
        span = guard.span if guard else spans.command_of(call)
        returns_text = site.volatile.kind != "clock" and site.volatile.stand_in != "shuffle"
        if not (span and returns_text and is_editable(span.mention.source.file) and (guard or self._draws_once(site))):
            return None
        value = self._new_values.for_text(span.mention, list(culprit.differences.values()))
        # `or` leaves the guard out where there is a value; `default` would run it all the same.
        command = (
            f"or $.Values.{value.name} ({guard.command})"
            if guard
            else f"$.Values.{value.name} | default {span.operand}"
        )
        advice = f"take it as a value, such as {value.name}, with the call as the default"
        patch = Patch((advice,), (span.replaced_by(command),), (), (value,))
        return patch + replace(guard.needs, advice=(f"and {READ_IT_BACK}",)) if guard else patch

    def _all_moved_by(self, site: Site) -> list[Difference]:
        """By any way to its call, and under any deployer: what seems a stamp here may be a key elsewhere."""
        assert self._assessment.investigation
        moves = (move for found in self._assessment.investigation.observed.all_moves() for move in found.values())
        return [move.difference for move in moves if any(other.call == site.call for other in move.sites)]

    def _draws_once(self, site: Site) -> bool:
        """Else one text in its place would make several passwords, or several Jobs' names, the same."""
        culprits = self._assessment.culprits.values()
        ways = [other for culprit in culprits for other in culprit.sites if other.call == site.call]
        routes = reads.routes(site, self._assessment.renderer.instrumented.call_index)
        tests = (test for route in routes for place in route.outwards() for test, _ in place.step.conditions())
        return len(ways) == len(routes) == 1 and not any(test.keyword == "range" for test in tests)
