"""The Secrets and ConfigMaps that a fix leaves to the user, with their keys and where each value is now."""

from collections.abc import Iterator

from helmidem import values
from helmidem.fixes.effect import SettingsEffect
from helmidem.manifests import workloads
from helmidem.manifests.render import Resource
from helmidem.manifests.workloads import Use
from helmidem.model.values_fix import RequiredSecret, StoredKey

_Keys = dict[str, StoredKey | None]
_Identity = tuple[str, str, str]  # kind, name, namespace


def required_secrets(effect: SettingsEffect, namespace: str) -> list[RequiredSecret]:
    return _Successors(effect, namespace).find()


def stored_key(resource: Resource, key: str, namespace: str) -> StoredKey:
    is_empty = all(values.dig(resource.body, section, key) in (None, "") for section in workloads.DATA_SECTIONS)
    return StoredKey(resource.kind, resource.name, resource.namespace or namespace, key, is_empty)


class _Successors:
    """Pairs each key that the release will read from the user's Secrets with the chart's own key that it replaces."""

    def __init__(self, effect: SettingsEffect, namespace: str) -> None:
        self._effect = effect
        self._namespace = namespace
        self._made = {(old.kind, old.name): old for old in effect.before.resources() if workloads.secret_keys(old)}
        self._kept = {(new.kind, new.name): new for new in effect.after.resources()}

    def find(self) -> list[RequiredSecret]:
        names = set(self._effect.secret_names) - self._effect.issued
        found = self._used_by_workloads(names)
        if not self._effect.adds("Certificate"):
            # One that takes no earlier use's place, as in a custom resource, stands for what nothing else took.
            used = {name: (kind, name, namespace) for kind, name, namespace in found}
            for name in sorted(names - {name for (_, name, _), keys in found.items() if keys}):
                placed = {source for keys in found.values() for source in keys.values()}
                left = [key for old in self._made.values() for key in self._given_up(old) if key not in placed]
                namespace = left[0].namespace if left else self._namespace
                found[used.get(name, ("Secret", name, namespace))] = {source.key: source for source in left}
        new = [RequiredSecret(*identity, found[identity]) for identity in sorted(found)]
        return [*new, *map(self._adopted, self._effect.adopted)]

    def _adopted(self, secret: Resource) -> RequiredSecret:
        keys: _Keys = {source.key: source for source in self._keys(secret)}
        return RequiredSecret("Secret", secret.name, secret.namespace or self._namespace, keys, is_adopted=True)

    def _used_by_workloads(self, names: set[str]) -> dict[_Identity, _Keys]:
        """Keys that a workload names come first. A Secret that is taken whole gets what they leave."""
        uses = [(old, new, use) for old, new, use in self._effect.new_uses if use.name in names]
        found: dict[_Identity, _Keys] = {}
        taken_by: dict[StoredKey | None, str] = {}
        for old, new, use in uses:
            keys = found.setdefault((use.kind, use.name, new.namespace or self._namespace), {})
            if use.key:
                source = self._source_of_key(use, use.key, old)
                if source or not use.optional:
                    keys[use.key] = keys.get(use.key) or source
                    taken_by[source] = use.name
        for old, new, use in uses:
            keys = found[use.kind, use.name, new.namespace or self._namespace]
            if not use.key:
                for source in self._sources_of_whole(use, old):
                    if taken_by.get(source, use.name) == use.name:
                        keys[source.key] = keys.get(source.key) or source
        return found

    def _keys(self, resource: Resource) -> list[StoredKey]:
        return [stored_key(resource, key, self._namespace) for key in workloads.secret_keys(resource)]

    def _given_up(self, resource: Resource) -> list[StoredKey]:
        """The keys that the chart no longer renders."""
        still = self._kept.get((resource.kind, resource.name))
        kept = workloads.secret_keys(still) if still else []
        return [source for source in self._keys(resource) if source.key not in kept]

    def _earlier_uses(self, use: Use, user: Resource | None) -> tuple[list[Use], list[Use]]:
        """What `user` took of the chart's own: in the place of `use`, and anywhere."""
        anywhere = [old for old in workloads.uses(user) if old.target in self._made] if user else []
        return [old for old in anywhere if old.slot == use.slot and self._given_up(self._made[old.target])], anywhere

    def _sources_of_whole(self, use: Use, user: Resource | None) -> Iterator[StoredKey]:
        same_slot, anywhere = self._earlier_uses(use, user)
        for target in dict.fromkeys(old.target for old in same_slot or anywhere):
            yield from self._given_up(self._made[target])

    def _source_of_key(self, use: Use, key: str, user: Resource | None) -> StoredKey | None:
        same_slot, anywhere = self._earlier_uses(use, user)
        if len(same_slot) == 1 and same_slot[0].key:
            return stored_key(self._made[same_slot[0].target], same_slot[0].key, self._namespace)
        holders = [self._made[old.target] for old in (*same_slot, *anywhere)]
        named_alike = (
            source
            for keys_of in (self._given_up, self._keys)
            for name in (key, use.slot)
            for holder in holders
            for source in keys_of(holder)
            if source.key == name
        )
        return next(named_alike, None)
