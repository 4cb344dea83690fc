"""What some settings do to a render."""

from collections.abc import Sequence
from functools import cached_property

from helmidem import values
from helmidem.analysis.tracing.blame import Spots
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference, Spot, changed_pairs, compare
from helmidem.manifests.render import Render, Resource
from helmidem.model.remedy import Role, Setting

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
