"""Harm to a copy: a Secret takes over what the chart generated, and had also written into a URL, a header or a file."""

import re
from collections.abc import Iterator

from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect, harm_to, plain_text
from helmidem.fixes.secret_mentions import names_secret
from helmidem.manifests import pointers, workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind

_WORD = re.compile(r"[A-Za-z0-9]+")
_REFERENCE = re.compile(r"[$%{</]")  # as in ${PASSWORD}, or a file's path
_JUDGED_ELSEWHERE = re.compile(r"/metadata/|/caBundle$")  # checksums and names; `emptied_fields`


def stranded_copies(effect: SettingsEffect) -> Iterator[Harm]:
    """A chart cannot read a Secret that it does not make, so whatever read the copy must now be given that Secret."""
    if effect.generates_once or not _successors(effect):
        return
    for move in effect.moving:
        pointer = move.spot.pointer
        old, new = (side.get(move.resource.key) for side in (effect.before_by_key, effect.after_by_key))
        if not (old and new) or move.spot.change != "value" or _JUDGED_ELSEWHERE.search(pointer):
            continue
        if new.kind == "Secret" and pointers.split(pointer)[-1] not in new.secret_data():
            continue  # a key that goes is judged by the references to it
        if not all(_is_replaced(effect, new, text) for text in _in_place_of_the_drawn(move, old, new)):
            yield harm_to(HarmKind.STRANDS_A_COPY, new, pointer)


def _successors(effect: SettingsEffect) -> set[str]:
    """The Secrets that the user or a controller will make."""
    issued = effect.issued if effect.controlled else ()
    return {*effect.secret_names, *issued, *(secret.name for secret in effect.adopted)}


def _in_place_of_the_drawn(move: Difference, old: Resource, new: Resource) -> Iterator[str | None]:
    """For each line that lost its generated text: what now stands there, up to the line's end; None if it is gone."""
    pointer = move.spot.pointer
    one_draw, another = (set(_WORD.findall(plain_text(drawn, pointer))) for drawn in (move.before, move.after))
    old_text, new_text = plain_text(old, pointer), plain_text(new, pointer)
    kept = (one_draw & another) | set(_WORD.findall(new_text))
    is_still_a_text = isinstance(pointers.resolve(new.body, pointer), str) and _is_same_entry(old, new, pointer)
    for line in old_text.splitlines():
        lost = next((word for word in _WORD.finditer(line) if word[0] not in kept), None)
        if not lost or lost[0] in new.text:  # its place in a list may have changed
            continue
        head = line[: lost.start()]
        if head.strip() or line == old_text:
            found = re.search(rf"(?m)^{re.escape(head)}(.*)", new_text) if is_still_a_text else None
            yield found[1] if found else None
        else:
            yield None


def _is_same_entry(old: Resource, new: Resource, pointer: str) -> bool:
    """False where the pointer leads to another variable than before."""
    name = f"{pointer.rpartition('/')[0]}/name"
    return not pointer.endswith("/value") or pointers.resolve(old.body, name) == pointers.resolve(new.body, name)


def _is_replaced(effect: SettingsEffect, holder: Resource, successor: str | None) -> bool:
    supplied = [line for text in effect.placeholders for line in text.splitlines() if not line.startswith("-----")]
    if any(text in (successor or _all_text(holder)) for text in (*supplied, *effect.secret_names)):
        return True
    readers = _readers_of(holder, effect)
    if not all(_is_given_a_successor(effect, reader) for reader in readers):
        return False
    if successor is None or _REFERENCE.match(successor):
        return True
    # A bare word is a fixed password, unless the reader knows it as the word to replace.
    word = re.match(r"[\w-]+", successor)
    return bool(word and all(reader is not holder and word[0] in reader.text for reader in readers))


def _all_text(holder: Resource) -> str:
    keys = holder.secret_data() if holder.kind == "Secret" else ()
    return "\n".join([holder.text, *(plain_text(holder, pointers.join("/data", key)) for key in keys)])


def _is_given_a_successor(effect: SettingsEffect, reader: Resource) -> bool:
    named_by_the_user = any(name in reader.text for name in effect.secret_names)
    return named_by_the_user or any(names_secret(reader, name) for name in _successors(effect))


def _readers_of(holder: Resource, effect: SettingsEffect) -> list[Resource]:
    if holder.kind not in HOLDS_DATA:
        return [holder]
    target = (holder.kind, holder.name)
    users = [user for user in effect.after.resources() if any(use.target == target for use in workloads.uses(user))]
    return [user for user in users if not user.is_test] or [holder]
