"""Harm to a copy: the user's Secret takes over a credential that the chart also wrote into a URL or a file."""

import re
from collections.abc import Iterator

from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect, harm_to, plain_text
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind

_SHORTEST_CREDENTIAL = 4
_PLAIN_WORD = re.compile(r"[\w-]*")


def stranded_copies(effect: SettingsEffect) -> Iterator[Harm]:
    """A chart cannot read the user's Secret, so whatever read the copy must now be given that Secret."""
    if not effect.secret_names or effect.controlled:
        return
    credentials = _handed_over(effect)
    for difference in filter(_keeps_its_holder, effect.differences.values()):
        pointer, holder = difference.spot.pointer, difference.after
        old, new = plain_text(difference.before, pointer), plain_text(holder, pointer)
        lost = (credential for credential in credentials if credential in old and credential not in new)
        if holder and not all(_is_replaced(effect, holder, _in_place_of(text, old, new)) for text in lost):
            yield harm_to(HarmKind.STRANDS_A_COPY, holder, pointer)


def _handed_over(effect: SettingsEffect) -> set[str]:
    """The generated texts of the Secrets that the chart gives up."""
    given_up = {secret.key: secret for secret in effect.given_up}
    moving = (move for move in effect.moving if move.spot.change == "value" and move.resource.key in given_up)
    texts = (plain_text(given_up[move.resource.key], move.spot.pointer).strip() for move in moving)
    return {text for text in texts if len(text) >= _SHORTEST_CREDENTIAL}


def _keeps_its_holder(difference: Difference) -> bool:
    """A Secret that goes, or loses a key, is judged by the references to it."""
    spot = difference.spot
    return spot.change == "value" or (spot.change == "shape" and spot.kind != "Secret")


def _in_place_of(credential: str, old: str, new: str) -> str | None:
    """What now stands between the same neighbours; None if its line is gone."""
    before, _, after = old.partition(credential)
    head, tail = before.rpartition("\n")[2], after[:1].strip("\n")
    found = re.search(rf"(?m)^{re.escape(head)}(.*?){re.escape(tail) or '$'}", new)
    return found[1] if found else None


def _is_replaced(effect: SettingsEffect, holder: Resource, successor: str | None) -> bool:
    if successor and any(supplied in successor for supplied in (*effect.placeholders, *effect.secret_names)):
        return True
    readers = _readers_of(holder, effect)
    if not all(any(name in reader.text for name in effect.secret_names) for reader in readers):
        return False
    if successor is None or not _PLAIN_WORD.fullmatch(successor):  # such as ${PASSWORD}, or a file's path
        return True
    # A bare word is a fixed password, unless the reader knows it as the word to replace.
    return bool(successor) and all(reader is not holder and successor in reader.text for reader in readers)


def _readers_of(holder: Resource, effect: SettingsEffect) -> list[Resource]:
    if holder.kind not in HOLDS_DATA:
        return [holder]
    target = (holder.kind, holder.name)
    users = [user for user in effect.after.resources() if any(use.target == target for use in workloads.uses(user))]
    return users or [holder]
