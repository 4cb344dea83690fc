"""The rule `shared-claim`, between a release's Services and the rest of the cluster."""

from collections.abc import Sequence
from functools import cached_property

from helmidem.checks.cluster.claims import claims_of, contested
from helmidem.live.access.kubectl import Forbidden, Kubectl
from helmidem.manifests.render import Resource
from helmidem.model.findings import Finding
from helmidem.support.errors import ProgramError
from helmidem.support.values import dig


class ClusterServices:
    """Lists the cluster's Services once, and only if a release has a load balancer."""

    def __init__(self, kubectl: Kubectl) -> None:
        self._kubectl = kubectl

    def shared_claims(self, resources: Sequence[Resource], namespace: str) -> tuple[list[Finding], list[str]]:
        """The findings that involve one of `resources`, and notes on what was skipped."""
        own = {
            (resource.namespace or namespace, resource.name): resource
            for resource in resources
            if (resource.group, resource.kind, dig(resource.body, "spec", "type")) == ("", "Service", "LoadBalancer")
        }
        if not own:
            return [], []
        listed, notes = self._everywhere, []
        if isinstance(listed, str):
            notes = [f"skipped the Services of other namespaces: {listed}"]
            listed = self._list(f"--namespace={namespace}")
        if isinstance(listed, str):
            notes, listed = [f"skipped the Services outside the release: {listed}"], []
        services = own | {(service.namespace, service.name): service for service in listed}
        rivalries = contested(claims_of(services.values(), namespace))
        ours = [found for found, _ in rivalries if any((field.namespace, field.name) in own for field in found.fields)]
        return ours, notes

    @cached_property
    def _everywhere(self) -> list[Resource] | str:
        return self._list("--all-namespaces")

    def _list(self, scope: str) -> list[Resource] | str:
        try:
            return self._kubectl.objects("services", scope)
        except ProgramError as error:
            return "no permission to list them" if isinstance(error, Forbidden) else str(error)
