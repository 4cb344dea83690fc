"""Patches that keep a generated certificate for as long as what it is issued for stays the same.

A template cannot read the hosts out of a certificate, so a checksum of the call's arguments is stored beside it.
A certificate without that checksum, from a release that was installed before the patch, is issued once more.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from helmidem.chart.templates.calls import Mention, calls_in
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.syntax import Operand, Step
from helmidem.chart.templates.value_flow import TemplatePlace
from helmidem.chart.templates.volatile import FUNCTIONS
from helmidem.checks.assess import Assessment
from helmidem.fixes.templates import added_templates
from helmidem.fixes.templates.chart_patch import ChartPatch, TemplateEdit, inserting, is_editable, with_plain_dot
from helmidem.fixes.templates.kept_texts import (
    READ_IT_BACK,
    TextKeeper,
    changed_by,
    feeds_a_checksum,
    is_drawn,
    is_in_a_loop,
    marks_of,
    store_key,
    with_store,
)
from helmidem.fixes.templates.secret_location import SecretLocation, location_of, stored_text
from helmidem.manifests import secrets

_CAUTIONS = (
    "a kept certificate is issued again when its hosts, lifetime or CA change, and one last time with this patch",
    "it is not renewed before it expires: change its lifetime, or delete the Secret that keeps it",
)
_PARTS = ("Cert", "Key")
_CA_KEY = "ca.crt"


class _Pair(NamedTuple):
    """A call that makes a certificate and its key, and assigns them to a variable."""

    call: Mention

    @property
    def variable(self) -> str:
        return self.call.step.pipeline.variables[0]

    @property
    def place(self) -> TemplatePlace:
        return TemplatePlace(self.call.source, self.call.step)

    @property
    def arguments(self) -> Sequence[Operand]:
        return self.call.step.pipeline.commands[0][1:]

    def uses(self) -> Iterator[tuple[Step, str]]:
        """Find each action that uses the variable, with the part that it takes, or "" for the whole pair."""
        for place in self.place.neighbours():
            if self.place in place.assignments(self.variable):
                words = (word.text.partition(".") for word in place.step.pipeline.operands() if word.kind == "word")
                yield from ((place.step, part) for name, _, part in words if name == self.variable)

    def signs(self, other: "_Pair") -> bool:
        return (other.call.step, "") in self.uses()


def keep_certificate(site: Site, assessment: Assessment) -> list[ChartPatch]:
    """List the patches that keep the call's certificate together with its key, its CA and all that the CA signs."""
    calls = [call for call in calls_in(site.call.source) if FUNCTIONS[call.name].rule == site.volatile.rule]
    pairs = [_Pair(call) for call in calls if _is_assigned(call)]
    if _Pair(site.call) not in pairs or TextKeeper(assessment).owner(site) != site.call:
        return []
    family = _family_of(_Pair(site.call), pairs)
    if not is_editable(site.call.source.file) or any(is_in_a_loop(pair.call.step) for pair in family):
        return []
    patches = [_in_its_own_secret(family, assessment), _in_the_added_secret(family)]
    return [patch + ChartPatch(cautions=_CAUTIONS) for patch in patches if patch]


def _is_assigned(call: Mention) -> bool:
    step, commands = call.step, call.step.pipeline.commands
    is_plain = not step.keyword and len(commands) == 1 and commands[0][0] == call.operand
    return is_plain and len(step.pipeline.variables) == 1


def _family_of(first: _Pair, pairs: Sequence[_Pair]) -> list[_Pair]:
    """Collect the pairs that are linked to the first by signing, in the order of the template."""
    family = [first]
    for member in family:
        family += [pair for pair in pairs if pair not in family and (pair.signs(member) or member.signs(pair))]
    return [pair for pair in pairs if pair in family]


def _in_the_added_secret(family: Sequence[_Pair]) -> ChartPatch:
    """Keep each pair by itself. The CA's key is kept too, so it signs a certificate whose hosts change."""
    chart, edits = family[0].call.source.file.chart, []
    for pair in family:
        inputs = " ".join(_as_written(pair, word) for word in pair.arguments)
        arguments = {"key": json.dumps(store_key(pair.call)), "inputs": f"(list {inputs})"}
        kept = added_templates.including(chart, "keep", arguments | {"new": f"(toJson {pair.variable})"})
        actions = [f"{pair.variable} = {kept} | fromJson"]
        if any(not part for _, part in pair.uses()):  # only Sprig's own type can sign
            parts = " ".join(f"(b64enc {pair.variable}.{part})" for part in _PARTS)
            actions.append(f"{pair.variable} = buildCustomCert {parts}")
        edits.append(_actions_after(pair.call, actions))
    return with_store(chart) + ChartPatch(edits=tuple(edits))


def _in_its_own_secret(family: Sequence[_Pair], assessment: Assessment) -> ChartPatch | None:
    """Read one certificate and its CA back from the Secret that holds them. New hosts replace both."""
    sites = {site.call: site for site in assessment.renderer.sites if changed_by(site, assessment)}
    certificate = next((pair for pair in reversed(family) if pair.call in sites), family[-1])
    pairs = [pair for pair in family if pair == certificate or pair.signs(certificate)]
    if not _can_be_replaced_together(pairs, [pair for pair in family if pair not in pairs]):
        return None
    locations = {
        (pair, part): _location_of(sites.get(pair.call), part, assessment)
        for pair in pairs
        for part in _PARTS
        if any(used == part for _, used in pair.uses())
    }
    own = locations.get((certificate, "Cert"))
    line = own and _line_of(own, certificate)
    if not (own and line):
        return None
    keys = {read: found.key for read, found in locations.items() if found and found.secret.key == own.secret.key}
    added = {f"{own.key.rpartition('.')[0] or own.key}.issued-for": f"{certificate.variable}IssuedFor"}
    if (pairs[0], "Cert") in locations.keys() - keys.keys() and _CA_KEY not in secrets.entries(own.secret):
        keys[pairs[0], "Cert"], added[_CA_KEY] = _CA_KEY, f"{pairs[0].variable}.Cert"
    if keys.keys() != locations.keys():
        return None
    actions = _reading_back(pairs, keys, own, *next(iter(added.items())))
    chart, helpers = certificate.call.source.file.chart, []
    if any(feeds_a_checksum(sites[pair.call], assessment) for pair in pairs if pair.call in sites):
        helpers.append(added_templates.once_helper(chart))
        for pair in pairs:
            arguments = {"key": json.dumps(store_key(pair.call)), "new": f"(toJson {pair.variable})"}
            actions.append(f"{pair.variable} = {added_templates.including(chart, 'once', arguments)} | fromJson")
    encoding = "b64enc | quote" if secrets.entries(own.secret)[own.key].pointer.startswith("/data/") else "quote"
    lines = "".join(f"\n{line['indent']}{key}: {{{{ {text} | {encoding} }}}}" for key, text in added.items())
    edits = _actions_after(certificate.call, actions), inserting(certificate.call.source.file, line.end(), lines)
    return ChartPatch((READ_IT_BACK,), edits, tuple(helpers), reads_back=True)


def _reading_back(
    pairs: Sequence[_Pair], keys: dict[tuple[_Pair, str], str], own: SecretLocation, checksum_key: str, checksum: str
) -> list[str]:
    """Write the actions that replace the new pairs with the installed ones if the stored checksum still holds."""
    installed, variables = f"{pairs[-1].variable}Secret", [pair.variable for pair in pairs]
    inputs = [_as_written(pair, word) for pair in pairs for word in pair.arguments if word.text not in variables]
    # While the user gives a certificate, the Secret holds theirs. It must not outlive that value.
    beside = (word.text for pair in pairs for step, part in pair.uses() if part for word in step.pipeline.operands())
    inputs += [word for word in beside if ".Values." in word]
    actions = [
        "/* Keep the installed certificate for as long as it is issued for the same hosts. */",
        f"{checksum} := list {' '.join(inputs)} | toJson | sha256sum",
        f"{installed} := ({own.lookup}).data | default dict",
        f'if eq {checksum} (get {installed} "{checksum_key}" | b64dec)',
    ]
    for pair in pairs:
        parts = [f'"{part}" (get {installed} "{keys[pair, part]}" | b64dec)' for part in _PARTS if (pair, part) in keys]
        if parts:
            actions.append(f"{pair.variable} = dict {' '.join(parts)}")
    return [*actions, "end"]


def _can_be_replaced_together(pairs: Sequence[_Pair], others: Sequence[_Pair]) -> bool:
    """Whether all that uses these pairs comes after the last of them, and only takes their parts."""
    last = pairs[-1]
    for pair in pairs:
        named = [pair.variable, *(word.text for word in pair.call.step.pipeline.operands())]
        variables = {word.partition(".")[0] for word in named if re.match(r"\$\w", word)} - {pair.variable}
        if any(pair.place.assignments(name) != last.place.assignments(name) for name in variables):
            return False
        assigning = [place for place in pair.place.neighbours() if pair.variable in place.step.pipeline.variables]
        if not all(place.step.pipeline.declares for place in assigning):
            return False
        for step, part in pair.uses():
            is_later_read = part and step.start > last.call.step.start
            if not (is_later_read or step is last.call.step or _never_run_together(step, last.call.step)):
                return False
    return all(_never_run_together(other.call.step, last.call.step) for other in others)


def _never_run_together(one: Step, other: Step) -> bool:
    conditions = dict(one.conditions())
    return any(conditions.get(test, holds) != holds for test, holds in other.conditions())


def _location_of(site: Site | None, part: str, assessment: Assessment) -> SecretLocation | None:
    """Find the key of a Secret that holds this part of the pair as it is."""
    if site is None:
        return None
    mark = marks_of(site, assessment)[_PARTS.index(part)]
    holding = (found for found in changed_by(site, assessment) if is_drawn(stored_text(found) or "", mark))
    return next(filter(None, (location_of(found, assessment.templates) for found in holding)), None)


def _line_of(location: SecretLocation, certificate: _Pair) -> re.Match[str] | None:
    """Find the line that writes the certificate into the Secret, after which more keys can stand."""
    text = certificate.call.source.text
    line = re.compile(rf"""(?P<indent> *)["']?{re.escape(location.key)}["']?: *["']?\{{\{{[^\r\n]*(?<!-)\}}\}}["']?""")
    starts = (text.rfind("\n", 0, step.start) + 1 for step, part in certificate.uses() if part == "Cert")
    return next(filter(None, (line.match(text, start) for start in starts)), None)


def _as_written(pair: _Pair, word: Operand) -> str:
    return pair.call.source.text[word.start : word.end]


def _actions_after(call: Mention, actions: Sequence[str]) -> TemplateEdit:
    """Add actions that print nothing on lines after the call's, with its indentation and its whitespace control."""
    text, step = call.source.text, call.step
    lead = text[text.rfind("\n", 0, step.start) + 1 : step.start]
    indent = lead[: len(lead) - len(lead.lstrip())]
    trims = text.endswith("-}}", 0, step.end)
    closings = (" -}}" if trims else "}}" if action.endswith("*/") else " }}" for action in actions)
    lines = (f"\n{indent}{{{{- {action}{closing}" for action, closing in zip(actions, closings, strict=True))
    return inserting(call.source.file, step.end, with_plain_dot(call.source.file, step.end, "".join(lines)))
