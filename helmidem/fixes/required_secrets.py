"""The Secrets and ConfigMaps that a fix leaves to the user, with their keys and where each value is now."""

from collections.abc import Iterator
from typing import NamedTuple

from helmidem.fixes.safety import SettingsEffect
from helmidem.manifests import workloads
from helmidem.manifests.render import Resource
from helmidem.manifests.workloads import Use

KeySource = tuple[Resource, str]  # the chart's own Secret or ConfigMap, and its key


class RequiredSecret(NamedTuple):
    kind: str
    name: str
    namespace: str
    keys: dict[str, KeySource | None]


class RequiredSecrets:
    def __init__(self, change: SettingsEffect, namespace: str) -> None:
        self._change = change
        self._namespace = namespace
        self._made = {(each.kind, each.name): each for each in change.before.resources() if workloads.secret_keys(each)}
        self._kept = {(each.kind, each.name): each for each in change.after.resources()}

    def successors(self) -> list[RequiredSecret]:
        change = self._change
        names = {str(setting.value) for setting in change.settings if setting.names_a_secret} - change.issued
        found: dict[tuple[str, str, str], dict[str, KeySource | None]] = {}
        taken: dict[KeySource | None, str] = {}
        # Keys that a workload names come first. A Secret that is taken whole gets what they leave.
        for old, new, use in sorted(change.new_uses, key=lambda each: each[2].key is None):
            if use.name in names:
                keys = found.setdefault((use.kind, use.name, new.namespace or self._namespace), {})
                for key, origin in self._origins(use, old):
                    if use.key or taken.get(origin, use.name) == use.name:
                        keys[key] = keys.get(key) or origin
                        taken.update({origin: use.name} if use.key else {})
        issues = any(each.kind == "Certificate" for each in change.added)
        for name in sorted(names - {name for _, name, _ in found}) if not issues else ():
            # Named in an argument or a custom resource: it stands for what the chart gave up and nothing else took.
            placed = {origin for keys in found.values() for origin in keys.values()}
            left = [
                (each, key) for each in self._made.values() for key in self._given_up(each) if (each, key) not in placed
            ]
            namespace = next((each.namespace for each, _ in left), "") or self._namespace
            found["Secret", name, namespace] = {key: (each, key) for each, key in left}
        return [RequiredSecret(*identity, found[identity]) for identity in sorted(found)]

    def _given_up(self, resource: Resource) -> list[str]:
        """The keys that the chart no longer renders."""
        still = self._kept.get((resource.kind, resource.name))
        return [key for key in workloads.secret_keys(resource) if not still or key not in workloads.secret_keys(still)]

    def _origins(self, use: Use, user: Resource | None) -> Iterator[tuple[str, KeySource | None]]:
        """`user` is the object that makes this use, as it was before."""
        earlier = [each for each in workloads.uses(user) if each[:2] in self._made] if user else []
        same_slot = [each for each in earlier if each.slot == use.slot and self._given_up(self._made[each[:2]])]
        sources = [self._made[each[:2]] for each in (*same_slot, *earlier)]
        if use.key is None:
            for source in dict.fromkeys(sources[: len(same_slot)] or sources):
                yield from ((key, (source, key)) for key in self._given_up(source))
            return
        exact = [(self._made[each[:2]], each.key) for each in same_slot if each.key and len(same_slot) == 1]
        named = [(each, key) for key in (use.key, use.slot) for each in sources if key in workloads.secret_keys(each)]
        given_up = [(source, key) for source, key in named if key in self._given_up(source)]
        yield use.key, next(iter([*exact, *given_up, *named]), None)
