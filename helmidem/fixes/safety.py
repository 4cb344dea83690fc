"""Stable is not enough. These rules refuse values that get there by breaking or weakening the release."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from helmidem import values
from helmidem.analysis.judging.consequences import changes_data
from helmidem.analysis.tracing.blame import Spots
from helmidem.fixes.settings import PLACEHOLDER, Setting
from helmidem.manifests import pointers, workloads
from helmidem.manifests.compare import Difference, Spot, changed_pairs, compare, value_at
from helmidem.manifests.credentials import is_credential
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.manifests.render import Render, Resource

_MAY_BE_HANDED_OVER = ("Secret", "ConfigMap")
_MAKERS = ("Certificate", "ExternalSecret")
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.:]*[a-z0-9])?")


class Harm(NamedTuple):
    # "incomplete" may be mended by another value beside it, and "misshapen" by another form of a stand-in.
    kind: Literal["breaks", "misshapen", "incomplete"]
    what: str
    wants: str = ".*"  # what that other form must look like


class SettingsEffect:
    """What some settings do to a render. `moving` is what they are meant to stop."""

    def __init__(
        self, before: Render, after: Render, settings: Sequence[Setting], moving: Sequence[Difference]
    ) -> None:
        self.before, self.after, self.settings, self.moving = before, after, settings, moving
        self.pairs = [pair for pair in changed_pairs(before, after) if not any(each and each.is_test for each in pair)]

    @cached_property
    def added(self) -> list[Resource]:
        return [new for old, new in self.pairs if new and not old]

    @cached_property
    def new_uses(self) -> list[tuple[Resource | None, Resource, workloads.Use]]:
        """Each use of a Secret or ConfigMap that the object, as it was and as it is, did not make before."""
        return [
            (old, new, use)
            for old, new in self.pairs
            if new
            for use in workloads.uses(new)
            if use[:2] not in {each[:2] for each in (workloads.uses(old) if old else ())}
        ]

    @cached_property
    def issued(self) -> set[str]:
        """The Secrets that a controller will make."""
        makers = [each for each in self.after.resources() if each.kind in _MAKERS]
        names = (("spec", "secretName"), ("spec", "target", "name"))
        return {str(values.dig(each.body, *name)) for each in makers for name in names}

    @cached_property
    def generates_once(self) -> bool:
        return any(each.kind in ("Job", "CronJob") for each in self.added)

    @cached_property
    def controlled(self) -> bool:
        """Something in the cluster now makes what the chart made."""
        return self.generates_once or any(each.kind in _MAKERS for each in self.added)

    def harm(self) -> Harm | None:
        """The worst."""
        found = [*self._losses(), *self._shapes(), *self._references(), *self._emptied(), *self._switched()]
        return min(found, key=lambda harm: ("breaks", "misshapen", "incomplete").index(harm.kind), default=None)

    def breaks_together(self) -> bool:
        """For settings that were each harmless alone."""
        return any([*self._losses(), *self._references(), *self._emptied()])

    def _losses(self) -> Iterator[Harm]:
        renamed = Spots(each.spot for each in self.moving if each.spot.change == "identity")
        hands_over = any(each.kind == "Certificate" for each in self.added)
        for old, new in self.pairs:
            if not old or old.kind in _MAY_BE_HANDED_OVER:
                continue
            identity = Spot(old.group, old.kind, old.namespace, old.name, "/metadata/name", "identity")
            if not new:
                # A hook that made certificates has no work left once a controller makes them.
                if not (old.hooks and hands_over):
                    yield Harm("breaks", f"drops {old.label}")
            elif old.key != new.key and not renamed.like(identity):
                yield Harm("breaks", f"replaces {old.label}")
            elif len(workloads.containers(new)) < len(workloads.containers(old)):
                yield Harm("breaks", f"drops a container of {old.label}")
            elif len(new.body.get("webhooks") or ()) < len(old.body.get("webhooks") or ()):
                yield Harm("breaks", f"drops a webhook of {old.label}")
            elif self._loses_a_use(old, new):
                yield Harm("incomplete", f"{old.label} loses a Secret or ConfigMap")

    def _loses_a_use(self, old: Resource, new: Resource) -> bool:
        lost = _slots(old) - _slots(new)
        sources = {use.name for use in workloads.uses(old) if use.slot in lost}
        if not lost or any(each.supplied and str(each.value) in new.text for each in self.settings):
            return False
        # It takes something new, or what it lost was a Secret whose other users now take the user's.
        succeeded = {use.name for user, _, _ in self.new_uses if user for use in workloads.uses(user)}
        gone = {gone.name for gone, still in self.pairs if gone and not still and gone.kind == "Secret"}
        return not (any(user is new for _, user, _ in self.new_uses) or sources <= succeeded & gone)

    def _shapes(self) -> Iterator[Harm]:
        names = [str(setting.value) for setting in self.settings if setting.names_a_secret]
        changed = [new for _, new in self.pairs if new]
        for _, user, use in self.new_uses:
            if not use.key and _lacks_a_key(user):
                yield Harm("incomplete", f"{user.label} names no key of {use.name}")
            if not _NAME.fullmatch(use.name):
                yield Harm("misshapen", f"{user.label} takes it for a name", "my-.*")
        for old, new in self.pairs:
            if new and PLACEHOLDER in new.name:
                yield Harm("misshapen", f"it is part of the name {new.label}", PLACEHOLDER.lower())
            for pointer, text in pointers.walk(new.body) if new else ():
                if (
                    new
                    and isinstance(text, str)
                    and is_base64_field(new.kind, pointer)
                    and text != value_at(old, pointer)
                ):
                    if (plain := decoded(text)) is None:
                        yield Harm("misshapen", f"{new.label} {pointer} is not base64", "[A-Za-z0-9+/=]+")
                    elif plain in names:
                        yield Harm("misshapen", f"{new.label} {pointer} takes it for the secret itself")
        for name in names:
            if any(each.name == name and each.kind in _MAY_BE_HANDED_OVER for each in changed):
                yield Harm("breaks", f"{name} only renames what the chart makes")
            elif not any(name in each.text or name in _decoded_data(each) for each in changed):
                yield Harm("breaks", f"nothing uses {name}")

    def _references(self) -> Iterator[Harm]:
        """No pod may be left needing something that the chart stopped making and nobody is told to make."""
        told = {str(setting.value) for setting in self.settings if setting.supplied} | self.issued
        lacking = [self._unmet(render) for render in (self.before, self.after)]
        for kind, name, _ in sorted(lacking[1] - lacking[0], key=str):
            if name not in told and not (kind == "Secret" and self.generates_once):
                yield Harm("incomplete", f"nothing makes {kind}/{name}")

    @staticmethod
    def _unmet(render: Render) -> set[tuple[str, str, str | None]]:
        resources = render.resources()
        held = {
            (each.kind, each.name): workloads.secret_keys(each)
            for each in resources
            if each.kind in _MAY_BE_HANDED_OVER
        }
        used = (use for each in resources for use in workloads.uses(each))
        return {use[:3] for use in used if use[:2] not in held or (use.key and use.key not in held[use[:2]])}

    @cached_property
    def _differences(self) -> dict[Spot, Difference]:
        return compare(self.before, self.after)

    def _emptied(self) -> Iterator[Harm]:
        moving = Spots(each.spot for each in self.moving)
        for spot, difference in self._differences.items():
            old, new = difference.values
            if (
                spot.change == "value"
                and new in ("", None)
                and old
                and (moving.like(spot) or _must_be_filled(difference))
            ):
                yield Harm("incomplete", f"empties {spot.label} {spot.pointer}")
            elif _loses_its_ca(difference):
                yield Harm("incomplete", f"{spot.label} loses its caBundle")

    def _switched(self) -> Iterator[Harm]:
        """A switch may hand a Secret over to someone else, or turn off the moving thing and nothing more."""
        if all(setting.supplied for setting in self.settings):
            return
        supplied = any(setting.supplied for setting in self.settings)
        given_up = [
            old
            for old, new in self.pairs
            if old
            and old.kind == "Secret"
            and set(workloads.secret_keys(old)) - set(workloads.secret_keys(new) if new else ())
        ]
        for secret in given_up:
            if not (self.controlled or self._has_successor(secret)):
                yield Harm("incomplete", f"nothing takes the place of {secret.label}")
        moving = Spots(each.spot for each in self.moving)
        for spot, difference in self._differences.items() if not (supplied or self.controlled) else ():
            if is_credential(difference):
                # What takes a random secret's place with nothing from the user is fixed or derived.
                yield Harm("incomplete", f"leaves {spot.label} with a secret that is not the user's own")
            elif not (
                given_up or spot.change == "text" or moving.like(spot) or self._only_drops_what_moves(difference)
            ):
                yield Harm("breaks", f"also changes {spot.label} {spot.pointer}")

    def _has_successor(self, secret: Resource) -> bool:
        """What used it now uses another Secret or, if only the API reads it, the user names another."""
        users = {
            each
            for each in self.before.resources()
            if any(use[:2] == ("Secret", secret.name) for use in workloads.uses(each))
        }
        if not users:
            return any(setting.names_a_secret for setting in self.settings)
        return any(old in users and use.kind == "Secret" for old, _, use in self.new_uses)

    def _only_drops_what_moves(self, difference: Difference) -> bool:
        """A `rollme` annotation may go, and the map that held nothing else; a credential or a setting may not."""
        spot, (old, new) = difference.spot, difference.values
        if spot.change == "identity" or (spot.kind in _MAY_BE_HANDED_OVER and not spot.pointer.startswith("/metadata")):
            return False
        own = {each.spot.pointer for each in self.moving if each.spot.kind == spot.kind and not is_credential(each)}
        if isinstance(old, list):
            moves = [any(pointers.within(each, f"{spot.pointer}/{index}") for each in own) for index in range(len(old))]
            return [item for item, goes in zip(old, moves, strict=True) if not goes] == (
                new if isinstance(new, list) else []
            )
        if isinstance(old, dict) and isinstance(new, dict):  # the keys that both have are compared by themselves
            old, new = ({key: one[key] for key in one.keys() - other.keys()} for one, other in ((old, new), (new, old)))
        return all(
            at in own
            for node in (old, new)
            for at, leaf in pointers.walk(node, spot.pointer)
            if isinstance(leaf, str | int | float)
        )


def _lacks_a_key(resource: Resource) -> bool:
    return any(at.endswith("KeyRef") and not values.dig(node, "key") for at, node in pointers.walk(resource.body))


def _slots(resource: Resource) -> Counter[str]:
    return Counter(use.slot for use in workloads.uses(resource))


def _decoded_data(resource: Resource) -> list[str | None]:
    return [decoded(str(text)) for _, text in values.leaves(resource.body.get("data") or {})]


def _must_be_filled(difference: Difference) -> bool:
    return (difference.spot.kind == "Secret" and changes_data(difference)) or difference.spot.pointer.endswith(
        ("/caBundle", "/secretName")
    )


def _loses_its_ca(difference: Difference) -> bool:
    old, new = difference.values
    dropped = isinstance(old, dict) and isinstance(new, dict) and old.get("caBundle") and "caBundle" not in new
    return bool(dropped and difference.after and "inject-ca" not in difference.after.text)
