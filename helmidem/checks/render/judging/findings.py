"""From the experiments' results to findings: one for each cause, reached one way."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from helmidem.chart.templates.branches.decisions import number_in
from helmidem.chart.templates.sites import Site
from helmidem.checks import causes
from helmidem.checks.deployers import DEPLOYERS, PLAIN_HELM, VERDICTS, Deployer, worst
from helmidem.checks.render.judging.advice import Adviser
from helmidem.checks.render.judging.consequences import Aftermath, Consequences
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.judging.handling import is_deleted, is_hook_job
from helmidem.checks.render.judging.immutable import changes_data
from helmidem.checks.render.judging.verdicts import effects
from helmidem.checks.render.tracing import trace
from helmidem.checks.render.tracing.blame import Spots
from helmidem.checks.render.tracing.renderer import Renderer
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.checks.rules.catalog import RULES
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference, Spot
from helmidem.manifests.describe import describe
from helmidem.manifests.render import Render
from helmidem.manifests.secrets import rendered_secrets
from helmidem.model.findings import Field, Finding, Location, Severity, Verdict, finding_id
from helmidem.support.redact import redact
from helmidem.support.wording import joined, some_of

_LONGEST_REASON = 300


class _Aftermaths(NamedTuple):
    """What all the moves together do in a Helm upgrade, and in a sync of Argo CD's."""

    upgrade: Aftermath
    sync: Aftermath


class FindingBuilder:
    """Groups what moved by its cause, and says what each cause does under each deployer."""

    def __init__(
        self, renderer: Renderer, observed: Observations, untouched: Render, seen: Mapping[Spot, Difference]
    ) -> None:
        self._renderer, self._observed, self._untouched, self._seen = renderer, observed, untouched, seen
        self._templates = renderer.instrumented.templates
        self._periods = self._clock_periods()
        self._adviser = Adviser(renderer, observed)
        self._on_upgrade = observed.first | observed.steady
        self._upgraded = Spots(self._on_upgrade)

    def _clock_periods(self) -> dict[Site, str | None]:
        sites_of: dict[object, list[Site]] = defaultdict(list)
        spots_of: dict[object, list[Spot]] = defaultdict(list)
        for spot, change in self._observed.offline.items():
            for site in change.sites:
                if site.volatile.kind == "clock":
                    sites_of[site.call].append(site)
                    spots_of[site.call].append(spot)
        periods: dict[Site, str | None] = {}
        for call, sites in sites_of.items():
            periods |= dict.fromkeys(sites, trace.period(self._renderer, sites, spots_of[call]))
        return periods

    def _culprits(self, deployers: Sequence[Deployer]) -> list[Culprit]:
        found: dict[object, Culprit] = {}
        by_site: dict[Site | None, Culprit] = {}
        slow_clocks = {site for site, period in self._periods.items() if period != "second"}
        deletions = self._deletions()
        for deployer in deployers:
            for site, difference, verdict in effects(deployer, self._observed, slow_clocks):
                if site not in by_site:
                    located = causes.locate_site(self._templates, site, difference.resource.source) if site else None
                    by_site[site] = found.setdefault(located and located.cause, Culprit(located))
                    if site:
                        by_site[site].sites.append(site)
                culprit = by_site[site]
                culprit.fails_the_install |= deployer.renders_twice and verdict == "fails"
                culprit.differences.setdefault(difference.spot, deletions.get(difference.spot, difference))
                culprit.verdicts[deployer.name] = worst([verdict, culprit.verdicts.get(deployer.name, "stable")])
        return [*found.values(), *self._refusals(deployers)]

    def _deletions(self) -> dict[Spot, Difference]:
        """The differences in which an object is deleted.

        Of an object that goes and comes in turn, it is the going that matters.
        """
        observed = self._observed
        applied = (observed.first, observed.steady, observed.second_sync, observed.later_syncs)
        differences = (change.difference for changes in applied for change in changes.values())
        return {difference.spot: difference for difference in differences if not difference.after}

    def _refusals(self, deployers: Sequence[Deployer]) -> list[Culprit]:
        observed = self._observed
        found: dict[object, Culprit] = {}

        def culprit_of(reason: str) -> Culprit:
            located = causes.locate_refusal(self._templates, reason)
            return found.setdefault(located and located.cause, Culprit(located, refusal=reason))

        for deployer in deployers:
            if reason := observed.refusals.get(deployer.name):
                culprit_of(reason).verdicts[deployer.name] = "fails"
            if deployer.upgrades and observed.refused_until_filled:
                culprit = culprit_of(observed.refused_until_filled)
                culprit.until_filled = observed.filled
                culprit.verdicts.setdefault(deployer.name, "once")
        return list(found.values())

    def findings(self, deployers: Sequence[Deployer]) -> list[tuple[Finding, Culprit]]:
        """A finding for each cause, with that cause, the most serious first."""
        culprits = self._culprits(deployers)
        moving = [difference for culprit in culprits for difference in culprit.differences.values()]
        # Deployers that upgrade all leave the same aftermath, so the first stands for them.
        upgrader = next((deployer for deployer in deployers if deployer.upgrades), PLAIN_HELM)
        syncer = next((deployer for deployer in deployers if not deployer.upgrades), PLAIN_HELM)
        aftermaths = _Aftermaths(*(Aftermath(self._untouched, moving, deployer) for deployer in (upgrader, syncer)))
        pairs = [(self._finding(culprit, deployers, aftermaths), culprit) for culprit in culprits]
        return sorted(pairs, key=lambda pair: _rank(*pair))

    def _finding(self, culprit: Culprit, deployers: Sequence[Deployer], aftermaths: _Aftermaths) -> Finding:
        located, site = culprit.located, next(iter(culprit.sites), None)
        rule = "upgrade-refused" if culprit.refusal else site.volatile.rule if site else "unexplained"
        verdicts = {deployer.name: culprit.verdicts.get(deployer.name, "stable") for deployer in deployers}
        ordered = [culprit.differences[spot] for spot in sorted(culprit.differences)]
        consequences = self._consequences(culprit, ordered, aftermaths)
        return Finding(
            id=finding_id(rule, *(located.identity if located else ())),
            rule=rule,
            severity=_severity(ordered, verdicts),
            message=self._message(rule, culprit),
            cause=located and located.cause,
            fields=tuple(self._fields(culprit, ordered)),
            restarts=consequences.restarts,
            consequences=consequences.sentences,
            verdicts=verdicts,
            advice=(*self._forced_tests(culprit), *self._adviser.on(culprit, deployers)),
            anchor=located.anchor if located else self._anchor_of(ordered),
        )

    def _forced_tests(self, culprit: Culprit) -> Iterator[str]:
        """Say why the user's own renders may well agree."""
        decisions = list(self._renderer.instrumented.call_index.decisions)
        forced = (decisions[number_in(key)] for key in self._renderer.forced)
        places = sorted({"{}:{}".format(*test.source.location(test.start)) for test in forced})
        if places and culprit.differences.keys() - self._seen.keys():
            yield f"two renders may agree: the change shows when the test at {some_of(places)} goes the other way"

    def _anchor_of(self, differences: list[Difference]) -> Location | None:
        return causes.anchor_of_source(self._templates, differences[0].resource.source if differences else "")

    def _consequences(self, culprit: Culprit, differences: list[Difference], aftermaths: _Aftermaths) -> Consequences:
        suffering = [DEPLOYERS[name] for name in culprit.verdicts]
        on_upgrade = on_sync = Consequences()
        if any(deployer.upgrades for deployer in suffering):
            on_upgrade = aftermaths.upgrade.of(one for one in differences if self._is_upgraded(one, culprit))
        if not all(deployer.upgrades for deployer in suffering):
            on_sync = aftermaths.sync.of(differences)
        in_text = dict.fromkeys(difference.spot.label for difference in differences if difference.spot.change == "text")
        sentences = (
            *on_upgrade.sentences,
            *(f"on an Argo CD sync, {said}" for said in on_sync.sentences if said not in on_upgrade.sentences),
            *(f"comments, quoting or the order of keys change in {label}" for label in in_text),
        )
        if culprit.until_filled:
            sentences += (f"an upgrade is refused until the program has filled {joined(culprit.until_filled)}",)
        return Consequences(tuple(sorted({*on_upgrade.restarts, *on_sync.restarts})), sentences)

    def _is_upgraded(self, difference: Difference, culprit: Culprit) -> bool:
        """Whether a real upgrade makes this change.

        A difference that a deployer merely sees in its own render changes nothing in the cluster.
        """
        changes = [self._on_upgrade[spot] for spot in self._upgraded.like(difference.spot)]
        sites = set(culprit.sites)
        return is_hook_job(difference) or any(not sites or sites.intersection(change.sites) for change in changes)

    def _message(self, rule: str, culprit: Culprit) -> str:
        summary = RULES[rule].summary
        if culprit.refusal:
            reason = re.sub(r"^execution error at \(.*?\): *|@\d+(?=\")", "", culprit.refusal)
            reason = " ".join(redact(reason, self._templates.release, rendered_secrets(self._untouched)).split())
            if len(reason) > _LONGEST_REASON:
                reason = f"{reason[:_LONGEST_REASON]} …"
            return f"{summary}: {reason}"
        period = self._periods.get(culprit.sites[0]) if culprit.sites else None
        return f"{summary}, which changes every {period}" if period else summary

    def _fields(self, culprit: Culprit, differences: list[Difference]) -> Iterator[Field]:
        # Real keys and certificates say more than stand-ins. Anything else would make the report vary by chance.
        makes_pem = bool(culprit.sites) and all(
            site.volatile.rule in ("generated-certificate", "generated-key") for site in culprit.sites
        )
        for difference in differences:
            if difference.spot.change == "text" or (is_hook_job(difference) and not culprit.is_offline):
                continue  # no stored object shows it; the consequences name it
            seen = self._seen.get(difference.spot) if makes_pem else None
            # The second render makes quick keys, so the untouched chart's must be the new one.
            shown = seen._replace(before=seen.after, after=seen.before) if seen else difference
            yield difference.field(self._templates.release.namespace, describe(shown))


def _severity(differences: list[Difference], verdicts: Mapping[str, Verdict]) -> Severity:
    verdict = worst(verdicts.values())
    if verdict == "once":
        deletes = any(is_deleted(one, PLAIN_HELM) and one.spot.kind != "Job" for one in differences)
        rotates = any(changes_data(one) and one.spot.kind == "Secret" for one in differences)
        return "error" if deletes or rotates else "warning"
    if verdict in ("fails", "loops"):
        return "error"
    only_reruns = all(
        is_hook_job(difference) or (verdict == "every-upgrade" and difference.spot.kind in workloads.RUN_TO_COMPLETION)
        for difference in differences
    )
    return "warning" if only_reruns else "error"


def _rank(finding: Finding, culprit: Culprit) -> tuple[object, ...]:
    """The key that sorts the most serious finding first.

    What a real upgrade does outranks noise: a refusal, then a change under running pods, then a restart.
    """
    order, cause = list(VERDICTS), finding.cause
    on_upgrade = worst(verdict for name, verdict in finding.verdicts.items() if DEPLOYERS[name].compares == "nothing")
    at_most_restarts = len(finding.consequences) <= (1 if finding.restarts else 0)
    return (
        finding.severity != "error",
        -order.index(on_upgrade),
        not culprit.refusal,
        -order.index(worst(finding.verdicts.values())),
        at_most_restarts,
        (cause.file, cause.line, cause.column, cause.via or ("", 0)) if cause else (),
    )
