"""What the experiments on one release found."""

from dataclasses import dataclass, field, replace

from helmidem.chart.templates.lookups import Question
from helmidem.checks.deployers import Deployer
from helmidem.checks.render.tracing.blame import TracedChanges
from helmidem.model.gap import Gap


@dataclass
class Observations:
    """The fields that move between each pair of renders that a deployer would make, with their causes."""

    offline: TracedChanges  # between two renders with no cluster
    first: TracedChanges = field(default_factory=dict)  # from the install to revision 2, or once at a later revision
    steady: TracedChanges = field(default_factory=dict)  # from revision 2 to 3, or between two late ones
    compared: dict[str, TracedChanges] = field(default_factory=dict)  # by deployer: its own render against revision 2
    # For a deployer that renders every time as an install, and tells the chart which APIs the cluster serves:
    second_sync: TracedChanges = field(default_factory=dict)  # once the release's own CRDs are there
    later_syncs: TracedChanges = field(default_factory=dict)  # on each sync after that
    refusals: dict[str, str] = field(default_factory=dict)  # by deployer: Helm's reason, not yet redacted
    refused_by_helm: bool = False  # and not only in the render that some deployer compares
    refused_until_filled: str | None = None  # Helm's reason, for as long as the Secrets in `filled` are empty
    filled: tuple[str, ...] = ()  # the Secrets that the chart leaves for its program to fill, as Kind/name
    questions: tuple[Question, ...] = ()
    unchecked: tuple[Gap, ...] = ()

    def refused(self, reason: str, deployers: list[Deployer]) -> "Observations":
        return replace(self, refusals={deployer.name: reason for deployer in deployers}, refused_by_helm=True)

    def all_changes(self) -> list[TracedChanges]:
        return [self.offline, self.first, self.steady, self.second_sync, self.later_syncs, *self.compared.values()]
