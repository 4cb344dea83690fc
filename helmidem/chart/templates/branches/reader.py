"""Follows volatile results through all of a release's template text, to the decisions that they may reach.

It errs towards too many. Whether a result really gets to one is found by rendering.
"""

import re
from collections.abc import Sequence

from helmidem.chart.templates.branches import release_map, traits
from helmidem.chart.templates.branches.decisions import Decision, Reached
from helmidem.chart.templates.branches.flow import ANY, CLEAN, Flow, Shared, nested, printed
from helmidem.chart.templates.branches.scope import Scope
from helmidem.chart.templates.branches.traits import FILLED, WORDLIKE
from helmidem.chart.templates.sites import CallIndex, Reach, index_calls
from helmidem.chart.templates.sources import File, Source
from helmidem.chart.templates.syntax import Step
from helmidem.chart.templates.template_set import TemplateSet

_INCLUDE = re.compile(r"""\b(?:include|template)\b\s*(?:\\?["`]([^"`\\]*))?""")
_WHOLE_VALUES = re.compile(r"Values(?!\.(?!AsMap)\w)")
# What an include by a computed name may print, which is any template's text.
_ANY_OUTPUT: Flow = frozenset({((), FILLED | WORDLIKE)})


def index_with_decisions(templates: TemplateSet, reach: Reach) -> CallIndex:
    """The sites, and the decisions that their results may reach, but for those that plainly have one answer."""
    calls = index_calls(templates, reach)
    calls.decisions = _Reader(templates, calls).decisions()
    return calls


class _Reader(Shared):
    """Reads each template, and each helper once for each kind of dot that it is given."""

    def __init__(self, templates: TemplateSet, calls: CallIndex) -> None:
        sites = [site for site in calls.sites if not site.whole_step]
        mentions = [*(site.call for site in sites), *calls.unexpected]
        followed = [call for call in mentions if traits.of_call(call.name, ()) is not None]
        super().__init__(templates, {(call.source, call.operand.start): call.name for call in followed})
        self._with_a_call = {(call.source, call.step.define) for call in followed}
        self._entries = {site.entry.source.file for site in sites if site.entry.source.file.kind != "template"}
        self._unnamed_helpers = {site.call.step.define for site in sites if not site.via}
        self._outputs: dict[object, Flow] = {}
        self.release_has_one_name = release_map.has_one_name(templates)

    def decisions(self) -> dict[Decision, Reached]:
        """Read everything, until nothing new reaches what the templates share."""
        shared = None
        while self.calls and shared != self._shared_so_far():
            shared, self._outputs = self._shared_so_far(), {}
            for file in self.templates.files:
                if file.kind == "template" and not file.name.endswith("NOTES.txt"):
                    self._text(file.sources[0], nested(self.in_release, "Release"))
        return self.found

    def _shared_so_far(self) -> object:
        return self.in_values, self.in_release, self.stored, self.tpl_context, self.release_holds_other_maps

    def include(self, name: str | None, dot: Flow) -> Flow:
        if name is not None and (helper := self.templates.helper(name)):
            return self._output(helper.source, name, helper.steps[1:], dot)
        if name is not None and not self.templates.template(name):
            return CLEAN
        names = set(self._unnamed_helpers)
        for file in self.templates.files if dot else ():
            if file.kind == "template":
                names.update(step.define for step in file.sources[0].steps)
                self._text(file.sources[0], dot)
        return _ANY_OUTPUT.union(*(self.include(name, dot) for name in sorted(filter(None, names))))

    def tpl(self, context: Flow) -> Flow:
        self.tpl_context |= context
        key = ("tpl", self.tpl_context)
        if key not in self._outputs:
            self._outputs[key] = CLEAN  # for a text that calls `tpl` itself
            texts = (source for file in self.templates.files if self._is_worth_parsing(file) for source in file.sources)
            self._outputs[key] = CLEAN.union(*(self._text(source, self.tpl_context) for source in texts))
        return self._outputs[key]

    def _is_worth_parsing(self, file: File) -> bool:
        return file.kind != "template" and (
            bool(self.tpl_context) or file in self._entries or self._may_read_what_is_stored(file.searchable)
        )

    def _text(self, source: Source, dot: Flow) -> Flow:
        return self._output(source, None, [step for step in source.steps if not step.define], dot)

    def _output(self, source: Source, helper: str | None, steps: Sequence[Step], dot: Flow) -> Flow:
        key = source, helper, dot
        if key not in self._outputs:
            self._outputs[key] = printed(dot)  # for a helper that includes itself
            is_read = dot or (source, helper) in self._with_a_call or self._may_fetch_a_result(steps)
            self._outputs[key] = Scope(self, source, dot).output(steps) if is_read else CLEAN
        return self._outputs[key]

    def _may_fetch_a_result(self, steps: Sequence[Step]) -> bool:
        """Whether steps that have no call and no volatile dot may still meet a result. Most need no parsing."""
        text = "\n".join(step.body for step in steps)
        return (
            self._may_read_what_is_stored(text)
            or any(self.include(name or None, CLEAN) for name in _INCLUDE.findall(text))
            or ("tpl" in text and bool(self.tpl(CLEAN) or self.tpl_context))
        )

    def _may_read_what_is_stored(self, text: str) -> bool:
        if self.stored:
            return True  # its map may go by any name
        signs = {f"Values.{path[0]}" if path[0] != ANY else "Values" for path, _ in self.in_values}
        return any(sign in text for sign in signs) or bool(self.in_values and _WHOLE_VALUES.search(text))
