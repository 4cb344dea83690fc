"""What one run of `live` was asked, and its dry runs and watches of a release's objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from helmidem.chart.session import Session
from helmidem.live.access.kubectl import Kubectl
from helmidem.live.access.objects import DeployedObject
from helmidem.live.drift import dry_run
from helmidem.live.drift.conflicts import write_counts
from helmidem.live.drift.deviations import Deviation
from helmidem.live.drift.overridden_fields import OverriddenFields, overridden_fields
from helmidem.live.drift.watch import Watched, watch
from helmidem.live.shared_claims import ClusterServices
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.model.gap import Gap


class ClusterEvidence(NamedTuple):
    """What the dry runs and the watch showed."""

    rewrites: dict[DeployedObject, list[Deviation]]
    watched: dict[ResourceKey, Watched]
    notes: list[str]
    gaps: list[Gap]

    def overridden_in(self, deployed: DeployedObject, *, is_steady: bool, by_argo_cd: bool = False) -> OverriddenFields:
        rewrites, watched = self.rewrites.get(deployed), self.watched.get(deployed.live.key)
        return overridden_fields(deployed, rewrites, watched, is_steady=is_steady, by_argo_cd=by_argo_cd)


@dataclass(frozen=True, kw_only=True)
class LiveRun:
    """The cluster to ask, and how closely."""

    kubectl: Kubectl
    session: Session
    destination: Kubectl | None = None  # where the Application deploys to, if the user has said so
    chart: str | None = None
    watch_seconds: float | None = None
    is_survey: bool = False  # of many releases, so only an object that differs from the chart gets a dry run
    skip: Sequence[str] = ()  # globs for the releases that a survey leaves out
    accept_partial: Sequence[str] = ()  # globs for the releases that may be checked only in part

    @cached_property
    def services(self) -> ClusterServices:
        return ClusterServices(self.kubectl)

    def observe(self, to_try: Sequence[DeployedObject], to_watch: Sequence[Resource]) -> ClusterEvidence:
        rewrites, untried = dry_run.rewrites(self.kubectl, to_try)
        if not (seconds := self.watch_seconds):
            return ClusterEvidence(rewrites, {}, untried, [])
        watched, unwatched = watch(self.kubectl, to_watch, seconds)
        counts = (write_counts(live, watched[live.key], seconds) for live in to_watch if live.key in watched)
        writes = list(filter(None, counts))
        if watched and not writes:
            writes = [f"nothing wrote to the watched objects in {seconds:g} s"]
        return ClusterEvidence(rewrites, watched, [*writes, *untried], unwatched)
