"""From the experiments' results to findings: one for each cause, reached one way."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from helmidem.analysis.judging.consequences import Aftermath, changes_data, is_deleted
from helmidem.analysis.judging.guards import why_guard_fails
from helmidem.analysis.judging.verdicts import effects, is_hook_job
from helmidem.analysis.tracing import causes, trace
from helmidem.analysis.tracing.blame import Spots
from helmidem.analysis.tracing.causes import Located
from helmidem.analysis.tracing.renderer import Renderer
from helmidem.analysis.upgrades.play import Observations
from helmidem.deployers import DEPLOYERS, VERDICTS, Deployer, worst
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference, Spot
from helmidem.manifests.describe import describe
from helmidem.manifests.render import Render
from helmidem.model import Field, Finding, Severity, Verdict, finding_id
from helmidem.redact import redact, rendered_secrets
from helmidem.rules import RULES
from helmidem.templates.sites import Site
from helmidem.templates.volatile import OFFLINE

_SERVER_DRY_RUN = (
    "operator-sdk compares a render in which lookup finds nothing; "
    "from version 1.35, set `dryRunOption: server` for this chart in watches.yaml"
)
_LONGEST_REASON = 300


@dataclass
class Culprit:
    """All that is known about one finding."""

    located: Located | None
    sites: list[Site] = field(default_factory=list)
    differences: dict[Spot, Difference] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    refusal: str | None = None  # not yet redacted

    @property
    def makes_certificates(self) -> bool:
        return any(site.volatile.rule == "generated-certificate" for site in self.sites)

    @property
    def is_offline(self) -> bool:
        return not self.refusal and all(site.volatile.kind in OFFLINE for site in self.sites)


class Judge:
    def __init__(
        self, renderer: Renderer, observed: Observations, untouched: Render, seen: Mapping[Spot, Difference]
    ) -> None:
        self._renderer, self._observed, self._untouched, self._seen = renderer, observed, untouched, seen
        self._templates = renderer.instrumented.templates
        self._periods = self._clock_periods()
        self._steady = Spots(observed.steady)
        self._on_upgrade = observed.first | observed.steady
        self._upgraded = Spots(self._on_upgrade)

    def _clock_periods(self) -> dict[Site, str | None]:
        by_call: dict[object, tuple[list[Site], list[Spot]]] = defaultdict(lambda: ([], []))
        for spot, move in self._observed.offline.items():
            for site in move.sites:
                if site.volatile.kind == "clock":
                    by_call[site.call][0].append(site)
                    by_call[site.call][1].append(spot)
        periods: dict[Site, str | None] = {}
        for sites, spots in by_call.values():
            periods |= dict.fromkeys(sites, trace.period(self._renderer, sites, spots))
        return periods

    def culprits(self, deployers: Sequence[Deployer]) -> list[Culprit]:
        found: dict[object, Culprit] = {}
        by_site: dict[Site | None, Culprit] = {}
        slow_clocks = {site for site, period in self._periods.items() if period != "second"}
        for deployer in deployers:
            for site, difference, verdict in effects(deployer, self._observed, slow_clocks):
                if site not in by_site:
                    located = causes.locate_site(self._templates, site, difference.resource.source) if site else None
                    by_site[site] = found.setdefault(located and located.cause, Culprit(located))
                    by_site[site].sites += [site] if site else []
                culprit = by_site[site]
                culprit.differences.setdefault(difference.spot, difference)
                culprit.verdicts[deployer.name] = worst([verdict, culprit.verdicts.get(deployer.name, "stable")])
            if reason := self._observed.refusals.get(deployer.name):
                located = causes.locate_refusal(self._templates, reason)
                refused = found.setdefault(("refusal", located and located.cause), Culprit(located, refusal=reason))
                refused.verdicts[deployer.name] = "fails"
        return list(found.values())

    def findings(self, culprits: Sequence[Culprit], judged: Sequence[str]) -> list[tuple[Finding, Culprit]]:
        """The worst first."""
        moving = [difference for culprit in culprits for difference in culprit.differences.values()]
        aftermath = Aftermath(self._untouched, moving)
        pairs = [(self._finding(culprit, judged, aftermath), culprit) for culprit in culprits]
        return sorted(pairs, key=lambda pair: _rank(pair[0]))

    def _finding(self, culprit: Culprit, judged: Sequence[str], aftermath: Aftermath) -> Finding:
        located, site = culprit.located, next(iter(culprit.sites), None)
        rule = "upgrade-refused" if culprit.refusal else site.volatile.rule if site else "unexplained"
        verdicts = {name: culprit.verdicts.get(name, "stable") for name in judged}
        ordered = [culprit.differences[spot] for spot in sorted(culprit.differences)]
        restarts, consequences = self._consequences(culprit, ordered, aftermath)
        in_text = dict.fromkeys(each.spot.label for each in ordered if each.spot.change == "text")
        return Finding(
            id=finding_id(rule, *(located.identity if located else ())),
            rule=rule,
            severity=_severity(ordered, verdicts),
            message=self._message(rule, culprit),
            cause=located and located.cause,
            fields=tuple(self._fields(culprit, ordered)),
            restarts=restarts,
            consequences=(
                *consequences,
                *(f"comments, quoting or the order of keys move in {each}" for each in in_text),
            ),
            verdicts=verdicts,
            advice=tuple(self._advice(culprit, judged)),
            anchor=located.anchor
            if located
            else causes.anchor_of_source(self._templates, ordered[0].resource.source if ordered else ""),
        )

    def _consequences(
        self, culprit: Culprit, differences: list[Difference], aftermath: Aftermath
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """A difference that a deployer merely sees in its own render changes nothing in the cluster."""
        moves, sites = self._on_upgrade, set(culprit.sites)
        upgraded = [
            each
            for each in differences
            if is_hook_job(each)
            or any(not sites or sites & set(moves[spot].sites) for spot in self._upgraded.like(each.spot))
        ]
        restarts, sentences = aftermath.of(upgraded)
        if "argocd" in culprit.verdicts:
            restarts, synced = aftermath.of(differences)
            sentences += tuple(f"on an Argo CD sync, {sentence}" for sentence in synced if sentence not in sentences)
        return restarts, sentences

    def _message(self, rule: str, culprit: Culprit) -> str:
        summary = RULES[rule].summary
        if culprit.refusal:
            reason = re.sub(r"^execution error at \(.*?\): *|@\d+(?=\")", "", culprit.refusal)
            reason = " ".join(redact(reason, self._templates.release, rendered_secrets(self._untouched)).split())
            return f"{summary}: {reason[:_LONGEST_REASON]}{' …' * (len(reason) > _LONGEST_REASON)}"
        period = self._periods.get(culprit.sites[0]) if culprit.sites else None
        return f"{summary}, which changes every {period}" if period else summary

    def _fields(self, culprit: Culprit, differences: list[Difference]) -> Iterator[Field]:
        real = bool(culprit.sites) and all(site.volatile.kind == "draw" for site in culprit.sites)
        for difference in differences:
            spot = difference.spot
            if spot.change == "text" or (is_hook_job(difference) and not culprit.is_offline):
                continue  # no stored object shows it; the consequences name it
            # Real keys and certificates say more than stand-ins. Anything else would make the report vary by chance.
            pem = real and culprit.sites[0].volatile.rule.startswith("generated-")
            yield difference.field(
                self._templates.release.namespace, describe(self._seen.get(spot, difference) if pem else difference)
            )

    def _advice(self, culprit: Culprit, judged: Sequence[str]) -> Iterator[str]:
        verdicts, observed = culprit.verdicts, self._observed
        lost = [each for each in culprit.differences.values() if changes_data(each) and self._steady.like(each.spot)]
        rotates = any(site in move.sites for move in observed.steady.values() for site in culprit.sites)
        if lost and rotates and culprit.is_offline:
            yield from filter(
                None, [why_guard_fails(self._renderer, culprit.sites[0], lost[0].resource, observed.questions)]
            )
        own = [each.spot for each in culprit.differences.values() if changes_data(each)]
        lost_otherwise = any(self._upgraded.like(spot) or self._upgraded.like(spot, "/metadata/name") for spot in own)
        if "helm" in judged and "helm" not in verdicts and not lost_otherwise:
            yield "this is safe under Helm and Flux; to judge for those alone, pass --deployer helm or --deployer flux"
        settles_with_lookup = self._renderer.has("lookup") and not rotates and not observed.refused_by_helm
        if verdicts.get("operator-sdk") in ("loops", "fails") and settles_with_lookup:
            yield _SERVER_DRY_RUN


def _severity(differences: list[Difference], verdicts: Mapping[str, Verdict]) -> Severity:
    verdict = worst(verdicts.values())
    if verdict == "once":
        deletes = any(is_deleted(each) and each.spot.kind != "Job" for each in differences)
        rotates = any(changes_data(each) and each.spot.kind == "Secret" for each in differences)
        return "error" if deletes or rotates else "warning"
    if verdict in ("fails", "loops"):
        return "error"
    reruns = all(
        is_hook_job(each) or (verdict == "every-upgrade" and each.spot.kind in workloads.RUN_TO_COMPLETION)
        for each in differences
    )
    return "warning" if reruns else "error"


def _rank(finding: Finding) -> tuple[object, ...]:
    """What a real upgrade does outranks noise: a refusal, then a change under running pods, then a restart."""
    order, cause = list(VERDICTS), finding.cause
    on_upgrade = worst(verdict for name, verdict in finding.verdicts.items() if DEPLOYERS[name].compares == "nothing")
    return (
        finding.severity != "error",
        -order.index(on_upgrade),
        finding.rule != "upgrade-refused",
        -order.index(worst(finding.verdicts.values())),
        len(finding.consequences) <= bool(finding.restarts),
        (cause.file, cause.line, cause.column, cause.via or ("", 0)) if cause else (),
    )
