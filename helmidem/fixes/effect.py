"""What some settings do to a render."""

from collections.abc import Sequence
from functools import cached_property

from helmidem import values
from helmidem.analysis.tracing.blame import Spots
from helmidem.fixes.secret_mentions import names_secret
from helmidem.manifests import pointers, workloads
from helmidem.manifests.compare import Difference, Spot, changed_pairs, compare, value_at
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.manifests.render import Render, Resource, ResourceKey
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.values_fix import Role, Setting

HOLDS_DATA = ("Secret", "ConfigMap")
_MAKES_A_SECRET = ("Certificate", "ExternalSecret")


class SettingsEffect:
    """The difference between a render without some settings and one with them. `moving` is what they are to stop."""

    def __init__(
        self, before: Render, after: Render, settings: Sequence[Setting], moving: Sequence[Difference]
    ) -> None:
        self.before, self.after, self.settings, self.moving = before, after, settings, moving
        pairs = changed_pairs(before, after)
        self.pairs = [(old, new) for old, new in pairs if not ((old and old.is_test) or (new and new.is_test))]

    @cached_property
    def differences(self) -> dict[Spot, Difference]:
        return compare(self.before, self.after)

    @cached_property
    def before_by_key(self) -> dict[ResourceKey, Resource]:
        return {resource.key: resource for resource in self.before.resources()}

    @cached_property
    def after_by_key(self) -> dict[ResourceKey, Resource]:
        return {resource.key: resource for resource in self.after.resources()}

    @cached_property
    def moving_spots(self) -> Spots:
        return Spots(difference.spot for difference in self.moving)

    @cached_property
    def added(self) -> list[Resource]:
        return [new for old, new in self.pairs if new and not old]

    def adds(self, *kinds: str) -> bool:
        return any(resource.kind in kinds for resource in self.added)

    @cached_property
    def secret_names(self) -> list[str]:
        """Of the Secrets and ConfigMaps that the settings name."""
        return [str(setting.value) for setting in self.settings if setting.role is Role.SECRET_NAME]

    @cached_property
    def placeholders(self) -> list[str]:
        return [str(setting.value).strip() for setting in self.settings if setting.role is Role.PLACEHOLDER]

    @cached_property
    def new_uses(self) -> list[tuple[Resource | None, Resource, workloads.Use]]:
        """Each use of a Secret or ConfigMap that the object, as it was and as it is, did not make before."""
        found: list[tuple[Resource | None, Resource, workloads.Use]] = []
        for old, new in self.pairs:
            if new:
                earlier = {use.target for use in workloads.uses(old)} if old else set()
                found += [(old, new, use) for use in workloads.uses(new) if use.target not in earlier]
        return found

    @cached_property
    def given_up(self) -> list[Resource]:
        """The Secrets that lose a key, or go."""
        return [
            old
            for old, new in self.pairs
            if old and old.kind == "Secret" and old.secret_data().keys() - (new.secret_data() if new else {}).keys()
        ]

    @cached_property
    def adopted(self) -> list[Resource]:
        """The Secrets that a switch leaves to the user, and that the release goes on naming."""
        if not any(setting.role is Role.HANDOVER for setting in self.settings):
            return []
        return list(dict.fromkeys(secret for secret, _ in self.still_named))

    @cached_property
    def still_named(self) -> list[tuple[Resource, Resource]]:
        """Each Secret that goes and that no controller will make, with each object that goes on naming it."""
        gone = [old for old in self.given_up if old.key not in self.after_by_key and old.name not in self.issued]
        return [
            (secret, user)
            for secret in gone
            for user in self.after.resources()
            if names_secret(user, secret.name, secret.secret_data())
        ]

    @cached_property
    def issued(self) -> set[str]:
        """The Secrets that a controller will make."""
        makers = [resource for resource in self.after.resources() if resource.kind in _MAKES_A_SECRET]
        names = (("spec", "secretName"), ("spec", "target", "name"))
        return {str(found) for maker in makers for name in names if (found := values.dig(maker.body, *name))}

    @property
    def generates_once(self) -> bool:
        return self.adds("Job", "CronJob")

    @property
    def controlled(self) -> bool:
        """Something in the cluster now makes what the chart made."""
        return self.generates_once or self.adds(*_MAKES_A_SECRET)


def harm_to(kind: HarmKind, resource: Resource, pointer: str = "", *, landmark: str = "", value: str = "") -> Harm:
    landmark = landmark or "".join(pointers.split(pointer)[-1:])
    return Harm(kind, resource.kind, resource.name, pointer, resource.source, landmark, value)


def plain_text(resource: Resource | None, pointer: str) -> str:
    """What stands at the pointer, out of base64 where the field is in it."""
    value = value_at(resource, pointer)
    if not resource or value is pointers.MISSING:
        return ""
    return (decoded(str(value)) or "") if is_base64_field(resource.kind, pointer) else str(value)
