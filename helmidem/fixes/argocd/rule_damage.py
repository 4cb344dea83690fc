"""The moving fields for which an `ignoreDifferences` rule would not work, or would do damage."""

from collections.abc import Sequence
from typing import Literal

from helmidem.checks.render.judging.culprit import Culprit
from helmidem.manifests import argo_annotations, argo_ignores, pointers, workloads
from helmidem.manifests.compare import Difference, Spot, value_at
from helmidem.manifests.describe import is_checksum
from helmidem.manifests.schema import merge_keys
from helmidem.support.values import dig

WhyNoRule = Literal["hook", "renamed", "unkeyed list", "must agree"]

_SIGN_OR_ARE_SIGNED = {
    "genCA",
    "genCAWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
    "genSelfSignedCertWithKey",
    "genPrivateKey",
}


def safe_to_hide(culprits: Sequence[Culprit]) -> tuple[list[Difference], dict[Spot, WhyNoRule]]:
    """Split the differences into those that are safe to hide, and the others with what stands in their way."""
    differences = {
        spot: difference
        for culprit in culprits
        for spot, difference in culprit.differences.items()
        if spot.change != "text" and argo_annotations.role(difference.resource) != "never synced"
    }
    renamed = {spot.label for spot in differences if spot.change == "identity"}
    obstacles = {spot: found for spot, one in differences.items() if (found := _obstacle(one, renamed))}

    # A value is frozen in all of its places or in none. A checksum, or a Job's name, is no copy of it.
    groups = [[spot for spot in group if spot in differences] for group in _spots_that_agree(culprits)]
    copies = {spot for spot, difference in differences.items() if not _only_follows(difference)}
    while split := [
        spot
        for group in groups
        if any(spot in obstacles and spot in copies for spot in group)
        for spot in group
        if spot not in obstacles
    ]:
        obstacles.update(dict.fromkeys(split, "must agree"))
    return [differences[spot] for spot in sorted(differences) if spot not in obstacles], obstacles


def _spots_that_agree(culprits: Sequence[Culprit]) -> list[list[Spot]]:
    """Group the fields by cause. All keys, CAs and signed certificates are a group too, as they may belong together."""
    signing = [culprit for culprit in culprits if any(site.function in _SIGN_OR_ARE_SIGNED for site in culprit.sites)]
    together = [spot for culprit in signing for spot in culprit.differences]
    return [together, *(list(culprit.differences) for culprit in culprits)]


def _only_follows(difference: Difference) -> bool:
    spot = difference.spot
    is_a_mark = is_checksum(difference) and "/metadata/" in spot.pointer
    return is_a_mark or (spot.change == "identity" and spot.kind in workloads.RUN_TO_COMPLETION)


def _obstacle(difference: Difference, renamed: set[str]) -> WhyNoRule | None:
    spot, resource = difference.spot, difference.resource
    moved, _ = difference.values
    if argo_annotations.role(resource) == "hook":
        return "hook"
    if spot.label in renamed or isinstance(moved, dict) or _entry_is_renamed(difference):
        return "renamed"
    is_unkeyed_list = isinstance(moved, list) and not merge_keys(resource, spot.pointer)
    return "unkeyed list" if is_unkeyed_list or argo_ignores.frozen_list(resource, spot.pointer) else None


def _entry_is_renamed(difference: Difference) -> bool:
    """Whether the key of a list's entry on the way to the field changes, so that no rule can select that entry."""
    pointer = difference.spot.pointer
    for holder in argo_ignores.lists_around(difference.resource, pointer):
        index = pointers.split(pointer.removeprefix(holder))[0]
        old, new = (value_at(side, pointers.join(holder, index)) for side in (difference.before, difference.after))
        if any(dig(old, key) != dig(new, key) for key in merge_keys(difference.resource, holder)):
            return True
    return False
