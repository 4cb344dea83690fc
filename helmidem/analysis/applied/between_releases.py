"""The check that needs all releases of a run: Services of several releases that claim one load balancer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.analysis.applied.claims import Claim, claims_in, contested
from helmidem.analysis.subject import Subject
from helmidem.model import Finding, Location


class ReleaseClaims(NamedTuple):
    """What one release claims, kept after its render is let go."""

    anchors: dict[Claim, Location | None]
    stands_alone: bool = False  # a chart's ci/ values are alternatives, never installed beside anything else

    @classmethod
    def of(cls, subject: Subject) -> "ReleaseClaims":
        release = subject.release
        claims = claims_in(subject.render, release.namespace, release.cluster)
        anchors = {claim: subject.anchor_of(claim.source) for claim in claims}
        return cls(anchors, stands_alone=bool(release.variant and not release.origin))


def shared_claims_between(releases: Sequence[ReleaseClaims]) -> list[list[Finding]]:
    """For each release, the findings that it has a part in."""
    claimants: dict[int | None, dict[Claim, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, release in enumerate(releases):
        for claim in release.anchors:
            claimants[index if release.stands_alone else None][claim].append(index)
    findings: list[list[Finding]] = [[] for _ in releases]
    for together in claimants.values():
        for finding, rivals in contested(together):
            anchors = {index: releases[index].anchors[claim] for claim in rivals for index in together[claim]}
            for index, anchor in anchors.items():
                findings[index].append(replace(finding, anchor=anchor))
    return findings
