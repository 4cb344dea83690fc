"""What one run of `live` is asked, and the looks that it takes at a release's objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from helmidem.cluster.access import dry_run
from helmidem.cluster.access.kubectl import Kubectl
from helmidem.cluster.access.objects import Deployed
from helmidem.cluster.access.services import Services
from helmidem.cluster.access.watch import Watched, watch
from helmidem.cluster.drift.conflicts import write_counts
from helmidem.cluster.drift.deviations import Deviation
from helmidem.cluster.drift.disputes import Disputes, disputes_over
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.session import Session


class Observed(NamedTuple):
    """What the dry runs and the watch showed."""

    rewrites: dict[Deployed, list[Deviation]]
    watched: dict[ResourceKey, Watched]
    notes: list[str]

    def disputes(self, deployed: Deployed, *, is_steady: bool, by_argo_cd: bool = False) -> Disputes:
        rewrites, watched = self.rewrites.get(deployed), self.watched.get(deployed.live.key)
        return disputes_over(deployed, rewrites, watched, is_steady=is_steady, by_argo_cd=by_argo_cd)


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    """The cluster to ask, and how closely."""

    kubectl: Kubectl
    session: Session
    destination: Kubectl | None = None  # where the Application deploys to, if the user has said so
    chart: str | None = None
    watch_seconds: float | None = None
    is_survey: bool = False  # of many releases, so only an object that differs from the chart gets a dry run

    @cached_property
    def services(self) -> Services:
        return Services(self.kubectl)

    def observe(self, to_try: Sequence[Deployed], to_watch: Sequence[Resource]) -> Observed:
        rewrites, untried = dry_run.rewrites(self.kubectl, to_try)
        if not (seconds := self.watch_seconds):
            return Observed(rewrites, {}, untried)
        watched, unwatched = watch(self.kubectl, to_watch, seconds)
        counts = (write_counts(live, watched[live.key], seconds) for live in to_watch if live.key in watched)
        writes = list(filter(None, counts))
        if watched and not writes:
            writes = [f"nothing wrote to the watched objects in {seconds:g} s"]
        return Observed(rewrites, watched, [*writes, *unwatched, *untried])
