"""What some settings do to a render."""

from collections.abc import Collection, Sequence
from functools import cached_property

from helmidem.manifests import pointers, references, secrets
from helmidem.manifests.compare import Pair, changed_pairs
from helmidem.manifests.needed_secrets import secrets_made_by, words_in_commands
from helmidem.manifests.references import Reference, names_secret
from helmidem.manifests.render import Render, Resource, ResourceKey
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.values_fix import Role, Setting

_KEYS_OF_A_CERTIFICATE = ("ca.crt", "tls.crt", "tls.key")
# The kinds that ask a controller for a Secret, with the keys that it gets, if those are fixed.
_ASKS_FOR_A_SECRET = {"Certificate": _KEYS_OF_A_CERTIFICATE, "Ingress": _KEYS_OF_A_CERTIFICATE, "ExternalSecret": None}


class SettingsEffect:
    """The difference between a render without some settings and one with them."""

    def __init__(self, before: Render, after: Render, settings: Sequence[Setting]) -> None:
        self.before, self.after, self.settings = before, after, settings
        self.pairs = deployed_pairs(before, after)

    @cached_property
    def before_by_key(self) -> dict[ResourceKey, Resource]:
        return {resource.key: resource for resource in self.before.resources()}

    @cached_property
    def after_by_key(self) -> dict[ResourceKey, Resource]:
        return {resource.key: resource for resource in self.after.resources()}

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
    def new_uses(self) -> list[tuple[Resource | None, Resource, Reference]]:
        """Each use of a Secret or ConfigMap that the object, as it was and as it is, did not make before."""
        found: list[tuple[Resource | None, Resource, Reference]] = []
        for old, new in self.pairs:
            if new:
                earlier = {use.target for use in references.of(old)} if old else set()
                found += [(old, new, use) for use in references.of(new) if use.target not in earlier]
        return found

    @cached_property
    def given_up(self) -> list[Resource]:
        """The Secrets and ConfigMaps that lose a key, or go."""
        return [old for old, _ in self.pairs if old and self.keys_given_up(old)]

    @cached_property
    def adopted(self) -> list[Resource]:
        """The Secrets that a switch leaves to the user, and that the release goes on naming."""
        if not any(setting.role is Role.HANDOVER for setting in self.settings):
            return []
        return list(dict.fromkeys(secret for secret, _ in self.still_named))

    @cached_property
    def still_named(self) -> list[tuple[Resource, Resource]]:
        """Each Secret that goes and that no controller will make, with each object that goes on naming it."""
        gone = [old for old in self.given_up if secrets.is_secret(old) and old.key not in self.after_by_key]
        return [
            (secret, user)
            for secret in gone
            if secret.name not in self.makers
            for user in self.after.resources()
            if names_secret(user, secret, among=self.before.resources())
        ]

    @cached_property
    def makers(self) -> dict[str, Resource]:
        """For each Secret that a controller makes only with the settings, the object that asks for it."""
        earlier = {name for old, _ in self.pairs if old for name in _asked_for_by(old)}
        return {name: new for _, new in self.pairs if new for name in _asked_for_by(new) if name not in earlier}

    @cached_property
    def provided(self) -> dict[str, Collection[str] | None]:
        """The Secrets that the user, a controller or a Job is to make, each with its keys if they are not free."""
        made = {name: _ASKS_FOR_A_SECRET[maker.kind] for name, maker in self.makers.items()}
        names = [*self.secret_names, *(secret.name for secret in self.adopted), *self._made_by_jobs()]
        return dict.fromkeys(names) | made

    def _made_by_jobs(self) -> list[str]:
        """A Job that makes certificates often has their names built in. Any other Secret, it must name."""
        jobs = [job for job in self.added if job.kind in ("Job", "CronJob")]
        named = [use.name for _, _, use in self.new_uses] + [old.name for old in self.given_up]
        certificates = [old.name for old in self.given_up if "-----BEGIN " in "".join(secrets.texts(old).values())]
        return [name for name in named for job in jobs if name in certificates or name in words_in_commands(job)]

    def replaced_by(self, use: Reference, old: Resource | None, new: Resource) -> list[Resource]:
        """The chart's own Secrets whose place a provided one takes, where an object takes in all of it."""
        given_up = secrets.within_reach(new, self.given_up)
        left = [other for other in (references.of(old) if old else ()) if other.target in given_up]
        earlier = [other for other in left if other.slot == use.slot and not other.key]
        taken = (other for other in references.of(new) if other.name in self.provided and not other.key)
        rivals = [other for other in taken if other.slot == use.slot]
        replaced = [earlier[rivals.index(use)]] if len(earlier) == len(rivals) else earlier or left
        return list(dict.fromkeys(given_up[other.target] for other in replaced))

    def keys_given_up(self, old: Resource) -> list[str]:
        new = self.after_by_key.get(old.key)
        return [key for key in secrets.entries(old) if not (new and key in secrets.entries(new))]

    @property
    def generates_once(self) -> bool:
        return self.adds("Job", "CronJob")

    @property
    def controlled(self) -> bool:
        """Something in the cluster now makes what the chart made."""
        return self.generates_once or bool(self.makers)


def deployed_pairs(before: Render, after: Render) -> list[Pair]:
    """The objects that differ, without those that only `helm test` applies."""
    return [pair for pair in changed_pairs(before, after) if not any(one and one.is_test for one in pair)]


def _asked_for_by(resource: Resource) -> list[str]:
    return [secret.name for secret in secrets_made_by(resource.body) if resource.kind in _ASKS_FOR_A_SECRET]


def harm_to(
    kind: HarmKind, resource: Resource, pointer: str = "", *, landmark: str = "", value: str = "", place: str = ""
) -> Harm:
    landmark = landmark or "".join(pointers.split(pointer)[-1:])
    return Harm(kind, resource.kind, resource.name, pointer, resource.source, landmark, value, place)
