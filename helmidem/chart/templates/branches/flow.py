"""What a value in a template may hold of volatile results: where in it they lie, and what is sure about each."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from operator import and_

from helmidem.chart.templates.branches import traits
from helmidem.chart.templates.branches.decisions import Decision, Reached
from helmidem.chart.templates.branches.traits import Traits
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.model.release import ValuePath

Path = tuple[str, ...]  # the keys that lead to a volatile result; none if the value is one
Flow = frozenset[tuple[Path, Traits]]

CLEAN: Flow = frozenset()
ANY = "*"  # any one key or index
_AT_ANY_DEPTH = "**"
ADDED = "+"  # any key of `.Release` but those that Helm has set to a text
SET_BY_HELM = ("Name", "Namespace", "Service")
_DEEPEST = 4


def own(flow: Flow) -> Flow:
    """The results that the value may be itself, as against those that it may hold."""
    return frozenset((path, sure) for path, sure in flow if not path)


def flat(flow: Flow) -> Flow:
    """All the results in a value, as one function that reads the whole of it meets them."""
    return frozenset(((), sure) for _, sure in flow)


def printed(flow: Flow) -> Flow:
    return changed(flat(flow), traits.as_text)


def shared_traits(flow: Flow) -> Traits:
    """What is sure about all the results."""
    return reduce(and_, (sure for _, sure in flow), ~Traits.NONE)


def changed(flow: Flow, change: Callable[[Traits], Traits]) -> Flow:
    return frozenset((path, change(sure)) for path, sure in flow)


def nested(flow: Flow, key: str) -> Flow:
    """A map or a list that has the value under this key."""
    return frozenset(((key, *path) if len(path) < _DEEPEST else _loosened(path), sure) for path, sure in flow)


def anywhere_in(flow: Flow) -> Flow:
    """The value after its entries have been moved about."""
    return frozenset((_loosened(path) if path else path, sure) for path, sure in flow)


def _loosened(path: Path) -> Path:
    return _AT_ANY_DEPTH, ANY if path[-1].isdecimal() else path[-1]


def field(flow: Flow, key: str) -> Flow:
    """What is under a key of the value."""
    found = set()
    for path, sure in flow:
        if not path:
            found.add((path, traits.FILLED if sure & traits.SHUFFLED else traits.of_field(key, sure)))
            continue
        if path[0] == _AT_ANY_DEPTH:
            found.add((path, sure))
            path = path[1:]
        if key == path[0] or ANY in (key, path[0]) or (path[0] == ADDED and key not in SET_BY_HELM):
            found.add((path[1:], sure))
    return frozenset(found)


class Shared(ABC):
    """What all the templates of a release share."""

    def __init__(self, templates: TemplateSet, calls: dict[tuple[Source, int], str]) -> None:
        self.templates = templates
        self.calls = calls  # the volatile function at each offset
        self.found: dict[Decision, Reached] = {}
        # What `set` and `merge` put into the values, into `.Release`, and into other maps that any template may hold.
        self.in_values = CLEAN
        self.in_release = CLEAN
        self.stored = CLEAN
        self.tpl_context = CLEAN
        self.release_has_one_name = False
        self.release_holds_other_maps = False  # which may have names of their own

    @abstractmethod
    def include(self, name: str | None, dot: Flow) -> Flow:
        """What a helper may print. None stands for a name that is computed."""

    @abstractmethod
    def tpl(self, context: Flow) -> Flow:
        """What any text among the values and files may print."""

    def store_in_values(self, path: ValuePath, entries: Flow) -> None:
        """Put entries into a map of some chart's values, which its parents see under its name."""
        prefixes = {mount.values_at[start:] for mount in self.templates.mounts for start in range(len(mount.values_at))}
        self.in_values |= {((*at, *path, *rest), sure) for at in {(), *prefixes} for rest, sure in entries if rest}

    def field(self, flow: Flow, key: str) -> Flow:
        """What is under a key of a value, which may be any of the maps that something was stored in."""
        found = field(flow | self.stored, key)
        return found | self.in_values if key == "Values" else found
