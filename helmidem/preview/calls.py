"""What each random call feeds, and which calls of two versions of a chart are thereby the same."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.stand_ins import offline_pin
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.manifests import secrets
from helmidem.manifests.compare import Difference
from helmidem.preview.fields import named_pointer

_RECOGNISED_BY = 6  # characters of a stand-in
_LAST_NAME = re.compile(r"([A-Za-z_][\w.-]*)\W*$")


class Feed(NamedTuple):
    """A field that a call's result reaches. Lists are entered by their entries' names, which no insertion shifts."""

    kind: str
    name: str
    pointer: str
    setting: str = ""  # in a text with several results, the words that lead up to this one


class RandomCall(NamedTuple):
    """A call with a random result, without the chart that it stands in."""

    site: int  # its index
    stand_in: str
    feeds: frozenset[Feed]
    line: str  # of the template, to tell apart calls that feed the same
    file: str

    @property
    def data_fed(self) -> set[Feed]:
        """The entries of Secrets and ConfigMaps among its feeds."""
        return {feed for feed in self.feeds if feed.kind in secrets.KINDS and secrets.is_in_data(feed.pointer)}


def is_random(site: Site) -> bool:
    return site.volatile.kind in ("draw", "narrow") or site.function == "randInt"


def random_calls(sites: Sequence[Site], observed: Observations) -> list[RandomCall]:
    feeds: dict[Site, set[Feed]] = defaultdict(set)
    for changes in observed.all_changes():
        for change in changes.values():
            for site in filter(is_random, change.sites):
                feeds[site].update(_feeds(site, change.difference))
    return [
        RandomCall(
            site.index, site.volatile.stand_in, frozenset(feeds[site]), _line_of(site), site.entry.source.file.name
        )
        for site in filter(is_random, sites)
    ]


def _feeds(site: Site, difference: Difference) -> Iterator[Feed]:
    spot, resource = difference.spot, difference.resource
    feed = Feed(spot.kind, spot.name, secrets.stored_pointer(resource, named_pointer(resource.body, spot.pointer)))
    yield feed
    text = secrets.plain_text(difference.before, spot.pointer)
    for mark in offline_pin(site, 0).marks:
        if (start := text.find(mark[:_RECOGNISED_BY])) > 0:
            above, _, line = text[:start].rpartition("\n")
            if setting := _LAST_NAME.search(line[-80:]):
                yield feed._replace(setting=setting[1])
                yield feed._replace(setting=f"{above.rpartition(chr(10))[2].strip()}\n{setting[1]}")


def _line_of(site: Site) -> str:
    """The call's action, after the line up to the action that leads to it."""
    step, text = site.entry.step, site.entry.source.text
    return " ".join([*text[text.rfind("\n", 0, step.start) + 1 : step.end].split(), *site.call.step.body.split()])


def paired(old: Sequence[RandomCall], new: Sequence[RandomCall]) -> dict[int, int]:
    """For each new call that feeds what an old one fed, the old one's index. The closest matches are made first."""

    def closeness(one: RandomCall, other: RandomCall) -> tuple[float, bool, bool]:
        shared = len(one.feeds & other.feeds) / (len(one.feeds | other.feeds) or 1)
        return shared, one.line == other.line, one.file == other.file

    def may_be_same(one: RandomCall, other: RandomCall) -> bool:
        if one.data_fed and other.data_fed and one.data_fed.isdisjoint(other.data_fed):
            return False  # two passwords that go into one checksum
        if one.feeds or other.feeds:
            return one.stand_in == other.stand_in and not one.feeds.isdisjoint(other.feeds)
        return (one.line, one.file) == (other.line, other.file)

    candidates = [(one, other) for one in old for other in new if may_be_same(one, other)]
    pairs: dict[int, int] = {}
    taken = set()
    for one, other in sorted(candidates, key=lambda pair: closeness(*pair), reverse=True):
        if other.site not in pairs and one.site not in taken:
            pairs[other.site] = one.site
            taken.add(one.site)
    return pairs
