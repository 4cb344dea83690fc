"""Patches that let the user bring what the chart generates. Only these help where `lookup` finds nothing."""

import re
from itertools import chain, count

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Step
from helmidem.chart.tree import Chart
from helmidem.checks.assess import Assessment
from helmidem.fixes.key_names import name_words
from helmidem.fixes.templates import added_templates, habits
from helmidem.fixes.templates.chart_patch import (
    ChartPatch,
    TemplateEdit,
    block_at,
    inserting,
    is_editable,
    is_within,
    plain_dot,
    replacing,
    with_plain_dot,
)
from helmidem.fixes.templates.declarations import NewValue
from helmidem.fixes.templates.secret_location import SecretLocation, WrittenName, location_of, stored_text
from helmidem.manifests import secrets
from helmidem.manifests.compare import Difference
from helmidem.manifests.credentials import field_name, is_credential
from helmidem.model.release import ValuePath
from helmidem.model.values_fix import Role
from helmidem.support import values
from helmidem.support.base64_text import decoded
from helmidem.support.wording import joined

# A Secret's name, up to two lines below the key that says that it is one.
_REFERENCE = re.compile(
    r"(?:secretName: *|secret(?:KeyRef|Ref)?: *(?:[^\n]*\n){0,2}?[^\n]*?\bname: *)((?:\{\{.*?\}\}|[^\s,}#])+)"
)
_NAMING_HELPER = """{{/*
The name of the Secret: the one in VALUE, or else the one that the chart generates.
*/}}
{{- define "NAME" -}}
{{- COMMAND -}}
{{- end -}}
"""


class NewValues:
    """Gives out names that the release's charts do not have yet."""

    def __init__(self, assessment: Assessment) -> None:
        self._assessment = assessment
        self._given_out: dict[object, NewValue] = {}

    def for_text(self, call: Mention, differences: list[Difference]) -> NewValue:
        if call not in self._given_out:
            chart, words = call.source.file.chart, _name_words_for(call, differences)
            location = self._location(differences)
            related = _values_around(call.source, call.step) or (_values_in(location) if location else [])
            description = "Generated if empty. Set it where lookup cannot read the release, as under Argo CD."
            self._given_out[call] = self._value(chart, related, [words], Role.PLACEHOLDER, description)
        return self._given_out[call]

    def existing_secret(self, differences: list[Difference]) -> ChartPatch | None:
        """Let the user name a Secret, where one holds all that changes and the chart's objects refer to it plainly."""
        location = self._location(differences)
        if not (location and is_editable(location.name.file) and (references := self._references(location))):
            return None
        value, chart = self._naming(location), location.name.file.chart
        command, helpers = f"$.Values.{value.name} | default {location.name.expression}", []
        if len(references) > 1 and not re.search(r"\$\w", command):  # a helper does not see a template's variables
            words = [word for word in name_words(value.name) if word not in ("existing", "secret", "name")]
            name = habits.helper_name(chart, habits.value_key(chart, [*words, "secret", "name"]))
            text = _NAMING_HELPER.replace("NAME", name).replace("VALUE", value.name)
            helpers.append(added_templates.helper(chart, text.replace("COMMAND", plain_dot(command))))
            command = f'include "{name}" $'
        edits = [
            replacing(file, start, end, with_plain_dot(file, start, f"{{{{ {command} }}}}"))
            for file, start, end in references
        ]
        edits += _only_if(location, f"not $.Values.{value.name}")
        advice = f"let the user bring the Secret, with a value such as {value.name}"
        return ChartPatch((advice,), tuple(edits), tuple(helpers), (value,))

    def _location(self, differences: list[Difference]) -> SecretLocation | None:
        """The one Secret that holds what changes."""
        stored = [difference for difference in differences if stored_text(difference)]
        is_one = len({difference.resource.key for difference in stored}) == 1
        return location_of(stored[0], self._assessment.templates) if is_one else None

    def _naming(self, location: SecretLocation) -> NewValue:
        """The value that names the user's Secret. If that key is taken, it gains the last word of the Secret."""
        secret, chart = location.secret, location.name.file.chart
        if secret.key not in self._given_out:
            first, *rest = habits.existing_secret_words(chart)
            names = [[first, *rest], [first, *name_words(secret.name)[-1:], *rest]]
            keys = joined(list(secrets.entries(secret)))
            description = f"Name of an existing Secret with {keys}. If empty, the chart generates one."
            self._given_out[secret.key] = self._value(chart, _values_in(location), names, Role.SECRET_NAME, description)
        return self._given_out[secret.key]

    def _references(self, location: SecretLocation) -> list[WrittenName]:
        """Find the references to the Secret; none if a name that is spelt another way could be left dangling."""
        files = [file for file in self._assessment.templates.files if file.kind == "template"]
        written = [WrittenName(file, *found.span(1)) for file in files for found in _REFERENCE.finditer(file.text)]
        own = [name for name in written if name.file.chart is location.name.file.chart and name.is_like(location.name)]
        others = (
            name for name in written if name not in own and not re.fullmatch(r"\$\.Values[\w.]+", name.expression)
        )
        return [] if any(name.may_be(location.secret.name) for name in others) else own

    def _value(
        self, chart: Chart, related: list[ValuePath], names: list[list[str]], role: Role, description: str
    ) -> NewValue:
        """A value beside the related ones, with the first of these names that is free, or else a numbered one."""
        section = habits.section_of(chart, related)
        keys = [habits.value_key(chart, words) for words in names]
        paths = ((*section, key) for key in chain(keys, (f"{keys[0]}{number}" for number in count(2))))
        path = next(path for path in paths if self._is_free(chart, path))
        return NewValue(chart.shown, path, role, description, habits.comment_line(chart, ".".join(path), description))

    def _is_free(self, chart: Chart, path: ValuePath) -> bool:
        """A template may read a value that values.yaml leaves out."""
        is_read = re.compile(rf"\.Values\.{re.escape('.'.join(path))}\b")
        return not (
            values.dig(chart.defaults, *path, default=...) is not ...
            or any((value.folder, value.path) == (chart.shown, path) for value in self._given_out.values())
            or any(is_read.search(file.text) for file in self._assessment.templates.files if file.chart is chart)
        )


def _values_around(source: Source, step: Step) -> list[ValuePath]:
    return list(value_flow.values_named(source, [step, *(test for test, _ in step.conditions())]))


def _values_in(location: SecretLocation) -> list[ValuePath]:
    """The values that the Secret's data is made of, and those that decide whether it is rendered."""
    source, (_, end) = location.name.file.sources[0], location.extent
    data = re.compile(r"(?m)^(data|stringData):").search(source.text, location.name.end, end)
    steps = (step for step in source.steps if data and data.start() < step.start < end)
    return [path for step in steps for path in _values_around(source, step)]


def _only_if(location: SecretLocation, condition: str) -> list[TemplateEdit]:
    """Put the Secret under a condition, inside the blocks that it is in."""
    file, (start, end) = location.name.file, location.extent
    around = block_at(file, start)
    outside = (step for step in file.sources[0].steps if start <= step.start < end and not is_within(step, around))
    closing = next((step.start for step in outside), end)
    line_end = "" if file.text[:closing].rstrip(" ").endswith("\n") else "\n"
    return [
        inserting(file, start, with_plain_dot(file, start, f"{{{{- if {condition} }}}}\n")),
        inserting(file, closing, f"{line_end}{{{{- end }}}}\n"),
    ]


def _name_words_for(call: Mention, differences: list[Difference]) -> list[str]:
    """Name a value after its field or, in a list or a text of several lines, after the key on the call's line."""
    text = call.source.text
    key = re.search(r"""([\w.-]+)["']?\s*[:=]""", text[text.rfind("\n", 0, call.step.start) + 1 : call.step.start])
    own = min(differences, key=lambda difference: (not is_credential(difference), difference.spot))
    value = str(own.values[0])
    embedded = field_name(own).isdecimal() or "\n" in (decoded(value) or value)
    words = name_words(key[1] if key and embedded else field_name(own)) or ["value"]
    if words[-1] in ("url", "uri", "dsn"):
        words.append("secret")
    return ["generated", *words] if words[0][0].isdigit() else words
