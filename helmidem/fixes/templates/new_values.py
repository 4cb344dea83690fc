"""Patches that let the user bring what the chart generates. Only these help where `lookup` finds nothing."""

import re

from helmidem.analysis.assess import Assessment
from helmidem.charts.tree import Chart
from helmidem.fixes.key_names import name_words
from helmidem.fixes.templates.declarations import NewValue
from helmidem.fixes.templates.edits import Patch, TemplateEdit, is_editable
from helmidem.fixes.templates.homes import Home, Written, home_of, secret_documents, stored_text
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.credentials import field_name, is_credential
from helmidem.manifests.describe import decoded
from helmidem.templates.sites import Mention
from helmidem.templates.syntax import Step
from helmidem.wording import joined

# A Secret's name, up to two lines below the key that says that it is one.
_REFERENCE = re.compile(
    r"(?:secretName: *|secret(?:KeyRef|Ref)?: *(?:[^\n]*\n){0,2}?[^\n]*?\bname: *)((?:\{\{.*?\}\}|[^\s,}#])+)"
)


class NewValues:
    """Gives out names that the release's charts do not have yet."""

    def __init__(self, assessment: Assessment) -> None:
        self._assessment = assessment
        self._given_out: dict[object, NewValue] = {}

    def for_text(self, call: Mention, differences: list[Difference]) -> NewValue:
        comment = "Generated if empty. Set it where lookup cannot read the release, as under Argo CD."
        return self._value(call, call.source.file.chart, _name_words_for(call, differences), comment)

    def existing_secret(self, differences: list[Difference]) -> Patch | None:
        """Where one Secret holds all that moves, and the chart's objects refer to it by the name that it is given."""
        templates = self._assessment.templates
        stored = [difference for difference in differences if stored_text(difference)]
        home = home_of(stored[0], templates) if len({found.resource.key for found in stored}) == 1 else None
        if not (home and is_editable(home.name.file) and (references := self._references(home))):
            return None
        file = home.name.file
        keys = joined(workloads.secret_keys(home.secret))
        comment = f"A Secret of your own with {keys}, in place of the one that the chart generates."
        value = self._value(home.secret.key, file.chart, ["existing", "secret"], comment)
        named = f"{{{{ $.Values.{value.name} | default {home.name.expression} }}}}"
        edits = [TemplateEdit(found.file.shown, found.start, found.end, named) for found in references]
        start, end = next(span for span in secret_documents(file) if span[0] <= home.name.start < span[1])
        edits += _only_if(home.name, start, end, f"not $.Values.{value.name}")
        return Patch((f"let the user bring the Secret, with a value such as {value.name}",), tuple(edits), (), (value,))

    def _references(self, home: Home) -> list[Written]:
        """None at all where a name that is spelt another way could be the same: it would be left dangling."""
        files = [file for file in self._assessment.templates.files if file.kind == "template"]
        written = [Written(file, *found.span(1)) for file in files for found in _REFERENCE.finditer(file.text)]
        own = [name for name in written if name.file.chart is home.name.file.chart and name.is_like(home.name)]
        others = (
            name for name in written if name not in own and not re.fullmatch(r"\$\.Values[\w.]+", name.expression)
        )
        return [] if any(name.may_be(home.secret.name) for name in others) else own

    def _value(self, purpose: object, chart: Chart, words: list[str], comment: str) -> NewValue:
        if purpose not in self._given_out:
            taken = {*chart.defaults, *(value.name for value in self._given_out.values())}
            plain = words[0] + "".join(word.title() for word in words[1:])
            names = (plain, *(f"{plain}{count}" for count in range(2, len(taken) + 2)))
            self._given_out[purpose] = NewValue(chart.shown, next(name for name in names if name not in taken), comment)
        return self._given_out[purpose]


def _only_if(name: Written, start: int, end: int, condition: str) -> list[TemplateEdit]:
    """Puts the object whose text lies between `start` and `end` under a condition, inside the blocks that it is in."""
    file = name.file
    first_line = re.compile(r"(?m)^(apiVersion|kind):").search(file.text, start, end)
    opening = first_line.start() if first_line else start
    steps = [step for step in file.sources[0].steps if opening <= step.start < end]
    around = steps[0].parent if steps and steps[0].keyword != "end" else None
    closing_steps = (step for step in steps if around and not _is_within(step, around))
    closing = next((step.start for step in closing_steps), end)
    line_end = "" if file.text[:closing].endswith("\n") else "\n"
    return [
        TemplateEdit(file.shown, opening, opening, f"{{{{- if {condition} }}}}\n"),
        TemplateEdit(file.shown, closing, closing, f"{line_end}{{{{- end }}}}\n"),
    ]


def _is_within(step: Step, block: Step) -> bool:
    return step.parent is not None and (step.parent is block or _is_within(step.parent, block))


def _name_words_for(call: Mention, differences: list[Difference]) -> list[str]:
    """After the field or, in a list or a text of several lines, the key on the call's own line."""
    text = call.source.text
    key = re.search(r"""([\w.-]+)["']?\s*[:=]""", text[text.rfind("\n", 0, call.step.start) + 1 : call.step.start])
    own = min(differences, key=lambda difference: (not is_credential(difference), difference.spot))
    value = str(own.values[0])
    embedded = field_name(own).isdecimal() or "\n" in (decoded(value) or value)
    words = name_words(key[1] if key and embedded else field_name(own)) or ["value"]
    if words[-1] in ("url", "uri", "dsn"):
        words.append("secret")
    return ["generated", *words] if words[0][0].isdigit() else words
