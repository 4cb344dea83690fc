"""Harm to a copy: a Secret takes over what the chart generated, and had also written into a URL, a header or a file."""

import re
from collections.abc import Collection, Iterator

from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect, harm_to, plain_text
from helmidem.fixes.secret_mentions import names_secret
from helmidem.manifests import pointers, workloads
from helmidem.manifests.compare import Difference, value_at
from helmidem.manifests.render import Resource
from helmidem.manifests.workloads import Intake, intakes_of
from helmidem.model.harm import Harm, HarmKind

_WORD = re.compile(r"[A-Za-z0-9]+")
_STAMP = re.compile(r"[\w.-]*")


def stranded_copies(effect: SettingsEffect) -> Iterator[Harm]:
    """A chart cannot read a Secret that it does not make, so whatever read the copy must now be given that Secret."""
    if effect.generates_once or not _successors(effect):
        return
    for move in filter(_may_be_a_copy, effect.moving):
        old, new = (side.get(move.resource.key) for side in (effect.before_by_key, effect.after_by_key))
        pointer = move.spot.pointer
        if old and new:
            for text in _in_place_of_the_drawn(move, old, new):
                if not (_is_supplied(effect, new, text) or _reaches_its_readers(effect, new, pointer, text)):
                    yield harm_to(HarmKind.STRANDS_A_COPY, new, pointer)


def _successors(effect: SettingsEffect) -> set[str]:
    """The Secrets that the user or a controller will make."""
    issued = effect.issued if effect.controlled else ()
    return {*effect.secret_names, *issued, *(secret.name for secret in effect.adopted)}


def _may_be_a_copy(move: Difference) -> bool:
    """Not a checksum, a name or a label; nor a `caBundle`, which `emptied_fields` judges."""
    pointer = move.spot.pointer
    is_a_stamp = "/metadata/" in pointer and _STAMP.fullmatch(plain_text(move.before, pointer))
    return move.spot.change == "value" and not is_a_stamp and not pointer.endswith("/caBundle")


def _in_place_of_the_drawn(move: Difference, old: Resource, new: Resource) -> Iterator[str | None]:
    """For each line that lost its generated text: what now stands there, up to the line's end; None if it is gone."""
    pointer = move.spot.pointer
    one_draw, another = (set(_WORD.findall(plain_text(drawn, pointer))) for drawn in (move.before, move.after))
    old_text, new_text = plain_text(old, pointer), plain_text(new, pointer)
    kept = (one_draw & another) | set(_WORD.findall(new_text))
    for line in old_text.splitlines():
        lost = next((word for word in _WORD.finditer(line) if word[0] not in kept), None)
        if lost and lost[0] not in new.text:  # else only its place in a list has changed
            head = line[: lost.start()]
            can_be_found = (head.strip() or line == old_text) and _is_same_field(old, new, pointer)
            found = re.search(rf"(?m)^{re.escape(head)}(.*)", new_text) if can_be_found else None
            yield found[1] if found else None


def _is_same_field(old: Resource, new: Resource, pointer: str) -> bool:
    """False where the pointer now leads to no text, or to another variable's."""
    name = f"{pointer.rpartition('/')[0]}/name"
    is_another_variable = pointer.endswith("/value") and value_at(old, name) != value_at(new, name)
    return isinstance(value_at(new, pointer), str) and not is_another_variable


def _is_supplied(effect: SettingsEffect, holder: Resource, text: str | None) -> bool:
    """Of a PEM block, the content is enough: a chart may quote or indent it."""
    lines = [line for given in effect.placeholders for line in given.splitlines() if not line.startswith("-----")]
    if text is None:
        decoded = (plain_text(holder, pointers.join("/data", key)) for key in workloads.secret_keys(holder))
        return any(line in whole for whole in (holder.text, *decoded) for line in lines)
    return any(supplied in text for supplied in (*lines, *effect.secret_names))


def _reaches_its_readers(effect: SettingsEffect, holder: Resource, pointer: str, text: str | None) -> bool:
    """In each workload that reads the copy, a container that does so gets the Secret, and the text refers to that."""
    successors = _successors(effect)
    readers = _readers_of(holder, pointer, effect)
    if not readers and text is not None:  # a custom resource may have variables too
        return any(use.name in successors and use.slot in text for use in workloads.uses(holder))
    if not readers:
        is_given_up = holder.kind == "Secret" and value_at(holder, pointer) is pointers.MISSING
        names_the_users = any(name in holder.text for name in effect.secret_names)
        return is_given_up or names_the_users or any(names_secret(holder, name) for name in successors)
    keys = [key for secret in effect.given_up for key in secret.secret_data()]
    for containers in readers:
        handles = [handle for intakes in containers for handle in _handles(intakes, successors, keys)]
        if not any(text is None or handle in text for handle in handles):
            return False
    return True


def _handles(intakes: list[Intake], secrets: Collection[str], keys: list[str]) -> Iterator[str]:
    """The variables and paths under which a container has these Secrets."""
    for intake in intakes:
        if intake.use.name in secrets:
            yield from [intake.handle] if intake.handle else keys


def _readers_of(holder: Resource, pointer: str, effect: SettingsEffect) -> list[list[list[Intake]]]:
    """For each workload that reads this field: for each container that does, all that it takes in."""
    if holder.kind not in HOLDS_DATA:
        containers = workloads.containers(holder)
        own = re.match(r".*/(?:initC|c)ontainers/\d+", pointer)
        name = value_at(holder, f"{own[0]}/name") if own else None
        found = [intakes_of(holder, container) for container in containers if name in (None, container.get("name"))]
        return [found] if found else []
    key = pointers.split(pointer)[-1]

    def reads_it(intakes: list[Intake]) -> bool:
        return any(one.use.target == (holder.kind, holder.name) and one.use.key in (None, key) for one in intakes)

    deployed = (resource for resource in effect.after.resources() if not resource.is_test)
    by_workload = ([intakes_of(user, container) for container in workloads.containers(user)] for user in deployed)
    return [reading for containers in by_workload if (reading := list(filter(reads_it, containers)))]
