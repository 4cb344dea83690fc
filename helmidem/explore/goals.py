"""What the search aims at: each use of a volatile call, and each place that may bring a cluster fault in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.sources import File
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.reader import SymbolicReader
from helmidem.explore.symbolic.scope import Precondition, Word

# Template text without which one of the faults in checks/cluster/ cannot arise, and that switches often hide.
CLUSTER_FAULT_SIGNS = re.compile(
    r"kind: *[\"']?(HorizontalPodAutoscaler|ScaledObject|\w+WebhookConfiguration|APIService|CustomResourceDefinition)"
    r"|\b(ttlSecondsAfterFinished|caBundle|aggregationRule):"
)
_INCLUDES_BY_COMPUTED_NAME = re.compile(r"include\s+[($.]|include\s+\"[^\"]*/templates/")


@dataclass(eq=False)
class Goal:
    """A place to reach."""

    precondition: Precondition
    template: str  # as Helm's "# Source:" comments name it
    site: Site | None = None  # None: it is a sign of a cluster fault
    is_use: bool = True  # False: the call runs here, whatever becomes of its result


@dataclass
class Goals:
    """All the goals of a release."""

    listed: list[Goal] = field(default_factory=list)
    fixed_tests: set[Word] = field(default_factory=set)  # those that no value changes


def goals_of(chart_index: ChartIndex) -> Goals:
    goals = Goals()
    for file in _worth_reading(chart_index):
        for mount in file.mounts:
            try:
                reader = SymbolicReader(chart_index, file, mount, CLUSTER_FAULT_SIGNS)
            except RecursionError:
                continue  # its calls are listed as not reached
            template = mount.source + (file.path or "")
            goals.listed += [Goal(use.precondition, template, use.site) for use in reader.uses]
            goals.listed += [Goal(precondition, template, site, is_use=False) for site, precondition in reader.runs]
            goals.listed += [Goal(precondition, template) for precondition in reader.matches]
            goals.fixed_tests |= reader.fixed_tests
    return goals


def _worth_reading(chart_index: ChartIndex) -> Iterator[File]:
    outside_templates = [source for source in chart_index.volatile_sources if source.file.kind != "template"]
    words = {word for source in outside_templates for word in source.value_path[-2:] or [".Files"]}
    names_one = re.compile("|".join(map(re.escape, sorted(words))))
    for file in chart_index.object_templates:
        if (
            file.sources[0] in chart_index.volatile_sources
            or chart_index.holds(file.text, CLUSTER_FAULT_SIGNS)
            or (chart_index.calls.sites and _INCLUDES_BY_COMPUTED_NAME.search(file.text))
            or (words and chart_index.holds(file.text, names_one))
        ):
            yield file
