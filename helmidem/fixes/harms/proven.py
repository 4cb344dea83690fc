"""Harm that shows only in the whole assessment of a release with its fix."""

from collections.abc import Iterator

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.findings import Culprit
from helmidem.analysis.tracing.blame import Spots
from helmidem.fixes.certificates import Certificate, certificates_in
from helmidem.fixes.effect import harm_to, plain_text
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind


def new_faults(original: Assessment, proof: Assessment) -> Iterator[Harm]:
    """A fault of an applied object that the release did not have."""
    known = {finding.id for finding in original.findings}
    for finding in proof.findings:
        if finding.category == "cluster" and finding.severity == "error" and finding.id not in known:
            kind, name = next(((field.kind, field.name) for field in finding.fields), ("", finding.rule))
            yield Harm(HarmKind.ADDS_A_FAULT, kind, name)


def permanent_jobs(original: Assessment, proof: Assessment) -> Iterator[Harm]:
    """A Job cannot change. One that only an install had, and that now stays, refuses the next new image."""
    for move, job in lasting_jobs(original, proof):
        if not (move.before and move.after):
            yield harm_to(HarmKind.KEEPS_A_JOB, job)


def lasting_jobs(original: Assessment, proof: Assessment) -> Iterator[tuple[Difference, Resource]]:
    """Each Job that came and went, or was renamed, with what stays in its place."""
    passing = [
        move
        for finding, culprit in original.culprits.items()
        if finding not in proof.culprits
        for move in culprit.differences.values()
        if move.spot.change == "identity" and move.spot.kind in workloads.RUN_TO_COMPLETION
    ]
    for move in passing:
        for job in proof.render.resources():
            is_alike = (job.kind, job.source) == (move.spot.kind, move.resource.source)
            is_renamed = bool(move.before and move.after)
            if not job.hooks and (job.key == move.resource.key or (is_renamed and is_alike)):
                yield move, job


def split_certificates(original: Assessment, proof: Assessment) -> set[str]:
    """The findings whose certificate or key now holds still, while its other half or its CA goes on moving."""
    makers = {finding: culprit for finding, culprit in original.culprits.items() if culprit.makes_certificates}
    left = [culprit for finding, culprit in makers.items() if finding in proof.culprits]
    if not left:
        return set()
    still_moving = Spots(spot for culprit in proof.culprits.values() for spot in culprit.differences)
    moving_signers = {certificate.subject for culprit in left for certificate in _certificates(culprit, original)}
    split = set()
    for finding, culprit in makers.items():
        if finding in proof.culprits:
            is_split = any(
                _holds_pem(move) and not still_moving.covering(spot) for spot, move in culprit.differences.items()
            )
        else:
            signed = (made for made in _certificates(culprit, original) if made.issuer != made.subject)
            is_split = any(certificate.issuer in moving_signers for certificate in signed)
        if is_split:
            split.add(finding)
    return split


def _holds_pem(difference: Difference) -> bool:
    return "-----BEGIN " in plain_text(difference.resource, difference.spot.pointer)


def _certificates(culprit: Culprit, original: Assessment) -> list[Certificate]:
    """The real ones, since a stand-in names no signer."""
    untouched = {resource.key: resource for resource in original.render.resources()}
    texts = (plain_text(untouched.get(move.resource.key), spot.pointer) for spot, move in culprit.differences.items())
    return [certificate for text in texts for certificate in certificates_in(text)]
