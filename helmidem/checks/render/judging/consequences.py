"""What applying a difference does to a running release."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from helmidem.checks.deployers import PLAIN_HELM, Deployer
from helmidem.checks.render.judging import handling
from helmidem.checks.render.judging.immutable import cannot_be_updated, changes_data
from helmidem.checks.render.judging.restarts import is_reloaded, keeps_pods_running, why_no_rollout
from helmidem.manifests import pointers, references, workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import keeps_its_pem
from helmidem.manifests.render import Render, Resource
from helmidem.support.values import dig
from helmidem.support.wording import some_of


class Consequences(NamedTuple):
    """The workloads that restart, and every consequence as a sentence, the worst first."""

    restarts: tuple[str, ...] = ()
    sentences: tuple[str, ...] = ()


def is_refused(difference: Difference) -> bool:
    """Whether `helm upgrade` fails on this change."""
    return handling.is_refused(difference, PLAIN_HELM)


def restarted(differences: Iterable[Difference], deployer: Deployer = PLAIN_HELM) -> list[str]:
    """The workloads that roll out a new pod template."""
    return sorted({workload.label for workload in _retemplated(differences, deployer) if not why_no_rollout(workload)})


def _retemplated(differences: Iterable[Difference], deployer: Deployer) -> Iterator[Resource]:
    for difference in differences:
        before, after = difference.before, difference.after
        if not (before and after and before.key == after.key and keeps_pods_running(after)):
            continue
        is_updated = handling.handling(after, deployer) in ("updated", "forced")
        if is_updated and pointers.within(difference.spot.pointer, "/spec/template"):
            yield after


class Aftermath:
    """What follows when a deployer applies all of `differences` together, told for any part of them."""

    def __init__(self, render: Render, differences: Iterable[Difference], deployer: Deployer = PLAIN_HELM) -> None:
        self._deployer = deployer
        self._restarting = set(restarted(differences, deployer))
        self._uses: dict[tuple[str, str], list[tuple[Resource, references.Reference]]] = defaultdict(list)
        for workload in filter(keeps_pods_running, render.resources()):
            for use in references.of(workload):
                self._uses[use.kind, use.name].append((workload, use))

    def of(self, differences: Iterable[Difference]) -> Consequences:
        applied = [difference for difference in differences if self._handling(difference.resource) != "left alone"]
        refused = [difference for difference in applied if handling.is_refused(difference, self._deployer)]
        made = [difference for difference in applied if difference not in refused]
        # White space around a key changes nothing for the program that reads it.
        material = [difference for difference in made if not keeps_its_pem(difference)]
        stale, reloaded = self._left_behind(material)
        rolling = restarted(applied, self._deployer)
        sentences = [
            *(f"the API server refuses the change: this part of {one.spot.label} is immutable" for one in refused),
            *self._deletions(made),
            *_new_trust(material),
            *(_keep_running(users, label) for label, users in stale.items()),
        ]
        if rolling:
            sentences.append(f"the pods of {some_of(rolling)} restart")
        if reloaded:
            sentences.append(f"Reloader, where it is installed, restarts the pods of {some_of(sorted(reloaded))}")
        for workload in _retemplated(made, self._deployer):
            if reason := why_no_rollout(workload):
                sentences.append(f"the running pods of {workload.label} stay as they are: {reason}")
        sentences += self._replacements(made)
        return Consequences(tuple(sorted({*rolling, *reloaded})), tuple(dict.fromkeys(sentences)))

    def _handling(self, resource: Resource) -> handling.Handling:
        return handling.handling(resource, self._deployer)

    def _users(self, difference: Difference) -> list[Resource]:
        """The workloads that take in what changes."""
        spot = difference.spot
        return [
            workload
            for workload, use in self._uses.get((spot.kind, spot.name), ())
            if spot.change != "value" or use.key in (None, pointers.split(spot.pointer)[-1])
        ]

    def _left_behind(self, differences: Sequence[Difference]) -> tuple[dict[str, set[str]], set[str]]:
        """For each Secret and ConfigMap, who keeps running with its old data; and whom Reloader restarts."""
        stale: dict[str, set[str]] = defaultdict(set)
        reloaded = set()
        for difference in filter(changes_data, differences):
            for workload in self._users(difference):
                if workload.label in self._restarting or self._handling(workload) == "hook":
                    continue
                if is_reloaded(workload, difference.resource) and not why_no_rollout(workload):
                    reloaded.add(workload.label)
                else:
                    stale[difference.spot.label].add(workload.label)
        return stale, reloaded

    def _deletions(self, differences: Sequence[Difference]) -> Iterator[str]:
        for difference in differences:
            if difference.spot.kind in workloads.RUN_TO_COMPLETION:
                continue
            if handling.is_deleted(difference, self._deployer):
                fate = "deleted and created again" if difference.after else "deleted"
                if lost := _lost_with(difference.resource):
                    fate += f", and {lost}"
                elif users := {workload.label for workload in self._users(difference)}:
                    fate += f", and new pods of {some_of(sorted(users))} cannot start without it"
                yield f"{difference.spot.label} is {fate}"

    def _replacements(self, differences: Sequence[Difference]) -> Iterator[str]:
        for difference in differences:
            spot, handled = difference.spot, self._handling(difference.resource)
            if spot.kind in workloads.RUN_TO_COMPLETION and spot.change == "identity":
                yield f"{spot.label} runs again" if difference.after else f"{spot.label} is deleted"
            elif handled == "forced" and cannot_be_updated(difference):
                yield f"{spot.label} is deleted and created again, as its Force=true asks"
            elif handled == "hook" and keeps_pods_running(difference.resource):
                yield f"{spot.label} is a hook, so it is deleted and created again in any case"


def _lost_with(resource: Resource) -> str | None:
    return {
        "CustomResourceDefinition": f"every {dig(resource.body, 'spec', 'names', 'kind')} in the cluster goes with it",
        "Namespace": "everything in it goes with it",
        "PersistentVolumeClaim": "its data goes with it unless its volume is retained",
    }.get(resource.kind)


def _new_trust(differences: Sequence[Difference]) -> Iterator[str]:
    for difference in differences:
        if difference.spot.pointer.endswith("/caBundle"):
            yield f"{difference.spot.label} trusts a new CA: calls fail until its pods serve the new certificate"


def _keep_running(users: set[str], label: str) -> str:
    return f"{some_of(sorted(users))} {'keep' if len(users) > 1 else 'keeps'} running with the old contents of {label}"
