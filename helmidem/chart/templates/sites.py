"""Where a release calls something volatile, and through which line of an object's own template."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from helmidem.chart.templates import syntax
from helmidem.chart.templates.branches.decisions import Decision, Reached
from helmidem.chart.templates.calls import Mention, calls_in, possible_calls
from helmidem.chart.templates.sources import File
from helmidem.chart.templates.syntax import Operand, Step
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.volatile import FUNCTIONS, OFFLINE, Kind, Volatile

_COMPUTED_NAME = re.compile(r"include\s+[($.](?![^}]*(?:BasePath|Template\.Name))")
_MOST_WAYS_IN = 2000  # beyond it, helpers are not told apart by who includes them


@dataclass(eq=False)
class Site:
    """One volatile call, reached through one include. Its result can be pinned apart from all others."""

    index: int
    call: Mention
    via: Mention | None
    whole_step: bool = False  # no call was recognised: `.Release` itself is set before the action runs

    @property
    def function(self) -> str:
        return self.call.name

    @cached_property
    def volatile(self) -> Volatile:
        """What is known of the site's function. A draw of a few characters may well give the same result twice."""
        volatile = FUNCTIONS[self.function]
        is_short = re.search(rf"{self.function} +[1-3]\b|\b[1-3] *\| *{self.function}", self.call.step.body)
        return volatile._replace(kind="narrow") if is_short and volatile.stand_in == "letters" else volatile

    @property
    def entry(self) -> Mention:
        """The include that leads to the call from outside any helper, or else the call itself."""
        return self.via or self.call


@dataclass
class CallIndex:
    """The sites of a release, and the helpers on the way to them."""

    sites: list[Site] = field(default_factory=list)
    # For each include that leads to a site, the helpers on the way. They are copied for it alone.
    ways_in: dict[Mention, list[str]] = field(default_factory=dict)
    # For each of those helpers, where it includes the next.
    onward: dict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    # Calls in definitions that nothing seems to run as they are written. The instrumented chart says if one does.
    unexpected: list[Mention] = field(default_factory=list)
    # The tests that the sites' results may reach. Only `index_with_decisions` looks for them.
    decisions: dict[Decision, Reached] = field(default_factory=dict)

    def add(self, calls: Iterable[Mention], via: Mention | None = None, *, whole_step: bool = False) -> None:
        for call in calls:
            # NOTES.txt reaches no cluster. It matters only where it can refuse an upgrade.
            if FUNCTIONS[call.name].kind not in OFFLINE or not (via or call).source.file.name.endswith("NOTES.txt"):
                self.sites.append(Site(len(self.sites), call, via, whole_step))


class Reach(NamedTuple):
    """Which calls become sites. The default is what nearly every chart needs."""

    # `.Release` taken whole is left to the shifted render, unless that differs. Few charts have their own APIs.
    left_real: frozenset[Kind] = frozenset({"release", "capabilities"})
    every_helper: bool = False  # also in definitions that nothing seems to include
    steps_of: Collection[File] = ()  # every action of these templates, as a possible reader of `.Release`


def index_calls(templates: TemplateSet, reach: Reach = Reach()) -> CallIndex:  # noqa: B008 (it cannot change)
    files, in_strings = templates.files, templates.calls_tpl
    calls = [call for call in _calls_in_files(files, in_strings) if FUNCTIONS[call.name].kind not in reach.left_real]
    in_helpers = [call for call in calls if _helper_of(call)]
    by_helper: dict[str, list[Mention]] = defaultdict(list)
    for call in in_helpers:
        if _in_force(templates, call):
            by_helper[str(_helper_of(call))].append(call)

    index = CallIndex()
    index.add(call for call in calls if not _helper_of(call))
    outermost = _includes_leading_to(list(by_helper), files, templates, index.onward)
    for via in outermost[:_MOST_WAYS_IN]:
        index.ways_in[via] = _helpers_from(via.name, index.onward)
        index.add([call for name in index.ways_in[via] for call in by_helper.get(name, ())], via)

    if reach.every_helper:
        index.add(in_helpers)
    elif by_helper and (len(outermost) > _MOST_WAYS_IN or _computes_a_name(files)):
        index.add(call for own in by_helper.values() for call in own)
        index.unexpected = [call for call in in_helpers if not _in_force(templates, call)]
    else:
        index.unexpected = in_helpers
    for file in reach.steps_of:
        index.add(_steps_as_readers(file), whole_step=True)
    return index


def _calls_in_files(files: list[File], in_strings: bool) -> Iterator[Mention]:
    for file in files:
        if file.kind == "template" or list(possible_calls(file.searchable)):
            for source in file.sources:
                yield from (call for call in calls_in(source) if in_strings or not call.in_literal)


def _computes_a_name(files: list[File]) -> bool:
    return any(_COMPUTED_NAME.search(file.searchable) for file in files)


def _helpers_from(first: str, onward: dict[str, list[Mention]]) -> list[str]:
    names = [first]
    for name in names:
        for included in onward[name]:
            if included.name not in names:
                names.append(included.name)
    return names


def _helper_of(mention: Mention) -> str | None:
    return mention.step.define if mention.source.file.kind == "template" else None


def _in_force(templates: TemplateSet, mention: Mention) -> bool:
    """Whether Helm uses the text around this word, which it does not in a helper that another one replaces."""
    name = _helper_of(mention)
    helper = templates.helper(name) if name else None
    return not name or (helper is not None and helper.source is mention.source)


def _includes_leading_to(
    helpers: list[str], files: list[File], templates: TemplateSet, onward: dict[str, list[Mention]]
) -> list[Mention]:
    """Walk back from these helpers. Fills `onward`, and returns the includes that stand outside any helper."""
    outermost = []
    for name in helpers:
        for mention in _includes_of(name, files):
            outer = _helper_of(mention)
            if not outer:
                outermost.append(mention)
            elif _in_force(templates, mention):
                onward[outer].append(mention)
                if outer not in helpers:
                    helpers.append(outer)
    return outermost


def _includes_of(name: str, files: list[File]) -> Iterator[Mention]:
    for source in (source for file in files if name in file.searchable for source in file.sources):
        for step in (step for step in source.steps if name in step.body):
            yield from (Mention(source, step, word, name) for word, _ in syntax.included(step) if word.text == name)


def _steps_as_readers(file: File) -> Iterator[Mention]:
    source = file.sources[0]
    for step in source.steps:
        # Nothing can stand before an `else`, so its test counts as part of the `if`.
        if not step.define and step.keyword in ("", "if", "with", "range") and (operand := _likeliest_reader(step)):
            yield Mention(source, step, operand, ".Release.Revision")
            yield Mention(source, step, operand, ".Release.IsUpgrade")


def _likeliest_reader(step: Step) -> Operand | None:
    def unlikeliness(operand: Operand) -> tuple[bool, bool]:
        return not re.search("Release|Revision|IsInstall|IsUpgrade", operand.text), operand.text not in (".", "$")

    return min(step.pipeline.operands(), key=unlikeliness, default=None)
