"""The Secrets and ConfigMaps that a fix leaves to the user, with their keys and where each value is now."""

from helmidem.fixes.effect import SettingsEffect
from helmidem.manifests import references, secrets
from helmidem.manifests.references import Reference
from helmidem.manifests.render import Resource
from helmidem.model.values_fix import RequiredSecret, StoredKey

_Keys = dict[str, StoredKey | None]
_Identity = tuple[str, str, str]  # kind, name, namespace


def required_secrets(effect: SettingsEffect, namespace: str) -> list[RequiredSecret]:
    return _Successors(effect, namespace).find()


def stored_key(resource: Resource, key: str, namespace: str) -> StoredKey:
    is_empty = not secrets.stored_data(resource).get(key)
    return StoredKey(resource.kind, resource.name, resource.namespace or namespace, key, is_empty)


class _Successors:
    """Pairs each key that the release will read from the user's Secrets with the chart's own key that it replaces."""

    def __init__(self, effect: SettingsEffect, namespace: str) -> None:
        self._effect = effect
        self._namespace = namespace

    def find(self) -> list[RequiredSecret]:
        names = set(self._effect.secret_names) - self._effect.makers.keys()
        found = self._used_by_workloads(names)
        if not self._effect.adds("Certificate"):
            # One that takes no earlier use's place, as in a custom resource, stands for what nothing else took.
            used = {name: (kind, name, namespace) for kind, name, namespace in found}
            for name in sorted(names - {name for (_, name, _), keys in found.items() if keys}):
                placed = {source for keys in found.values() for source in keys.values()}
                left = [key for old in self._effect.given_up for key in self._given_up(old) if key not in placed]
                namespace = left[0].namespace if left else self._namespace
                found[used.get(name, ("Secret", name, namespace))] = {source.key: source for source in left}
        new = [RequiredSecret(*identity, found[identity]) for identity in sorted(found)]
        return [*new, *map(self._adopted, self._effect.adopted)]

    def _adopted(self, secret: Resource) -> RequiredSecret:
        keys: _Keys = {source.key: source for source in self._keys(secret)}
        return RequiredSecret("Secret", secret.name, secret.namespace or self._namespace, keys, is_adopted=True)

    def _used_by_workloads(self, names: set[str]) -> dict[_Identity, _Keys]:
        """Find the keys of each new Secret. Those that a workload names come first; one taken whole gets the rest."""
        uses = [(old, new, use) for old, new, use in self._effect.new_uses if use.name in names]
        found: dict[_Identity, _Keys] = {}
        taken_by: dict[StoredKey | None, str] = {}
        for old, new, use in uses:
            keys = found.setdefault((use.kind, use.name, new.namespace or self._namespace), {})
            if use.key:
                source = self._source_of_key(use, old) if old else None
                if source or not use.optional:
                    keys[use.key] = keys.get(use.key) or source
                    taken_by[source] = use.name
        for old, new, use in uses:
            keys = found[use.kind, use.name, new.namespace or self._namespace]
            for holder in () if use.key else self._effect.replaced_by(use, old, new):
                for source in self._given_up(holder):
                    if taken_by.get(source, use.name) == use.name:
                        keys[source.key] = keys.get(source.key) or source
        return found

    def _keys(self, resource: Resource) -> list[StoredKey]:
        return [stored_key(resource, key, self._namespace) for key in secrets.entries(resource)]

    def _given_up(self, resource: Resource) -> list[StoredKey]:
        """List the keys that the chart stops rendering with the fix."""
        return [stored_key(resource, key, self._namespace) for key in self._effect.keys_given_up(resource)]

    def _source_of_key(self, use: Reference, user: Resource) -> StoredKey | None:
        """The key that the object read in the same slot, or else one of the same name in any Secret that it read."""
        made = secrets.within_reach(user, filter(secrets.entries, self._effect.before.resources()))
        read = [old for old in references.of(user) if old.target in made]
        same_slot = [old for old in read if old.slot == use.slot and made[old.target] in self._effect.given_up]
        if len(same_slot) == 1 and same_slot[0].key:
            return stored_key(made[same_slot[0].target], same_slot[0].key, self._namespace)
        named_alike = (
            source
            for keys_of in (self._given_up, self._keys)
            for name in (use.key, use.slot)
            for old in (*same_slot, *read)
            for source in keys_of(made[old.target])
            if source.key == name
        )
        return next(named_alike, None)
