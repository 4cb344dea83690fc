"""Where no value helps: the change that the chart's author can make, as a proven diff where it is mechanical."""

import difflib
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from helmidem import values
from helmidem.analysis.assess import Assessment, assess
from helmidem.analysis.judging.consequences import is_refused, restarted
from helmidem.analysis.judging.findings import Culprit
from helmidem.charts.tree import Chart
from helmidem.errors import ProgramError
from helmidem.fixes.influences import name_words
from helmidem.fixes.settings import PLACEHOLDER
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.credentials import field_name, is_credential
from helmidem.manifests.describe import decoded
from helmidem.model import ValueInput
from helmidem.model.remedy import TemplateAdvice
from helmidem.templates import reads
from helmidem.templates.sites import Mention, Site
from helmidem.templates.sources import File, edited
from helmidem.templates.volatile import OFFLINE

_INPUTS = "print $.Chart.Version (toJson $.Values) | sha256sum"
_GUARD = (
    "or read it back, which keeps it under Helm and Flux but not under Argo CD: "
    'dig "data" KEY "" (lookup "v1" "Secret" $.Release.Namespace NAME) | b64dec | default (the call)'
)
_RETURN_TEXT = ("letters", "digits", "bytes", "uuid", "key", "bcrypt", "htpasswd", "ciphertext", "integer")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str
    value: str | None = None  # a new value, which is set for the proof


def remedies(assessment: Assessment, culprits: Mapping[str, Culprit]) -> dict[str, TemplateAdvice]:
    """All edits are made in one copy, which is examined once."""
    advice: dict[str, tuple[str, ...]] = {}
    edits: dict[Mention, _Edit] = {}
    taken = {key for mount in assessment.templates.mounts for key in mount.chart.own_defaults}
    for finding, culprit in culprits.items():
        if culprit.sites:
            site = culprit.sites[0]
            advice[finding], edit = _remedy(site, culprit, taken, _draws_once(site, assessment))
            if (
                edit
                and _is_editable(site)
                and not any(_overlap(call, other, site.call, edit) for call, other in edits.items())
            ):
                edits[site.call] = edit
                taken.add(edit.value or "")
    proven = _proven(assessment, edits) if edits else set()
    patches = {call: _diff(call.source.file, edits[call]) for call in proven}
    return {
        finding: TemplateAdvice(said, patches.get(culprits[finding].sites[0].call)) for finding, said in advice.items()
    }


def _is_editable(site: Site) -> bool:
    file = site.call.source.file
    return file.kind != "values" and file.path is not None and ".tgz/" not in file.shown


def _overlap(call: Mention, edit: _Edit, other_call: Mention, other: _Edit) -> bool:
    return call.source is other_call.source and edit.start <= other.end and other.start <= edit.end


def _draws_once(site: Site, assessment: Assessment) -> bool:
    """Else one value in its place would make several passwords, or several Jobs' names, the same."""
    ways = [each for culprit in assessment.culprits.values() for each in culprit.sites if each.call == site.call]
    routes = reads.routes(site, assessment.renderer.instrumented.call_index)
    tests = (test for route in routes for place in route.outwards() for test, _ in place.step.conditions())
    return len(ways) == len(routes) == 1 and not any(test.keyword == "range" for test in tests)


def _remedy(site: Site, culprit: Culprit, taken: set[str], once: bool) -> tuple[tuple[str, ...], _Edit | None]:
    call, differences, volatile = site.call, list(culprit.differences.values()), site.volatile
    end = call.arguments_end or call.operand.end
    if site.function == "keys":
        return ("sort the keys with sortAlpha",), _Edit(end, end, " | sortAlpha")
    if site.function == "values":
        return ("range over the map itself, which is ordered, or pipe the values through sortAlpha",), None
    if volatile.kind in ("mode", "lookup"):
        return (), None  # `helmidem explain` says all that can be said without knowing the intent
    # The whole of an action that only prints the call can be swapped, whatever it pipes the result through.
    printing = _printing(call)
    if any(each.spot.change == "identity" and each.spot.kind in workloads.RUN_TO_COMPLETION for each in differences):
        said = "name the Job by a hash of its inputs, so that it runs again only when they change"
        return (said,), printing._replace(text=f"{_INPUTS} | trunc 8") if printing and once else None
    credential = any(map(is_credential, differences))
    if any(map(is_refused, differences)) and not credential:  # even a checksum would be refused when it changes
        return ("remove it from this field, which cannot change; make a Job that must run again a hook",), None
    if printing and not credential and _only_marks_a_change(differences, printing.text):
        said = "remove it, or use a checksum over the inputs, which changes only when they do"
        quoted = bool(re.search(r"\bs?quote\b", printing.text))
        return (said,), printing._replace(text=f"{_INPUTS} | trunc 32{' | quote' * quoted}")
    if volatile.kind not in OFFLINE:
        return ("render the same whatever the revision is; for work on each upgrade, use a hook",), None
    guards = (_GUARD,) if credential and "helm" in culprit.verdicts and "lookup" not in call.source.text else ()
    if not (once and volatile.stand_in in _RETURN_TEXT and call.arguments_end and _starts_its_pipeline(call)):
        return (f"take {'it' if once else 'each one'} as a value, with the call as the default", *guards), None
    name = _value_name(call, differences, taken)
    text = f"($.Values.{name} | default ({call.source.text[call.operand.start : end]}))"
    said = f"take it as a value, such as {name}, with the call as the default"
    return (said, *guards), _Edit(call.operand.start, end, text, name)


def _only_marks_a_change(differences: list[Difference], action: str) -> bool:
    """An annotation or a label that is there to differ. A computed time, such as an expiry, means something."""
    in_metadata = all(re.search(r"/metadata/(annotations|labels)/", each.spot.pointer) for each in differences)
    return in_metadata and bool(restarted(differences)) and not re.search(r"(?i)modify|\badd", action)


def _printing(call: Mention) -> _Edit | None:
    step = call.step
    if (
        step.keyword
        or step.pipeline.variables
        or call.operand not in step.pipeline.commands[0]
        or "Values" in step.body
    ):
        return None
    start, end = step.pipeline.commands[0][0].start, step.pipeline.commands[-1][-1].end
    return _Edit(start, end, call.source.text[start:end])


def _starts_its_pipeline(call: Mention) -> bool:
    return any(pipeline.commands[0][0] == call.operand for pipeline, _ in call.step.pipeline.walk())


def _value_name(call: Mention, differences: list[Difference], taken: set[str]) -> str:
    """After the field or, in a list or a text of several lines, the key on the call's own line."""
    text = call.source.text
    key = re.search(r"""([\w.-]+)["']?\s*[:=]""", text[text.rfind("\n", 0, call.step.start) + 1 : call.step.start])
    own = min(differences, key=lambda each: (not is_credential(each), each.spot))
    embedded = field_name(own).isdecimal() or "\n" in (decoded(str(own.values[0])) or str(own.values[0]))
    words = name_words(key[1] if key and embedded else field_name(own)) or ["value"]
    words = [*words, "secret"] if words[-1] in ("url", "uri", "dsn") else words
    words = ["generated", *words] if words[0][0].isdigit() else words
    name = words[0] + "".join(word.title() for word in words[1:])
    return next(
        each for count in range(1, len(taken) + 2) if (each := f"{name}{count if count > 1 else ''}") not in taken
    )


def _proven(assessment: Assessment, edits: Mapping[Mention, _Edit]) -> set[Mention]:
    by_file: dict[File, list[tuple[int, int, str]]] = defaultdict(list)
    for call, edit in edits.items():
        by_file[call.source.file].append(edit[:3])
    changed = {
        (file.chart, file.path): edited(file.text, own).encode(errors="surrogateescape")
        for file, own in by_file.items()
    }

    def patched(chart: Chart) -> Chart:
        files = {path: changed.get((chart, path), content) for path, content in chart.files.items()}
        return Chart(files, chart.shown, [patched(each) for each in chart.subcharts], as_on_disk=False)

    new_values = [
        ValueInput("--set-string", f"{values.dotted((*mount.values_at, edit.value))}={PLACEHOLDER.lower()}")
        for call, edit in edits.items()
        if edit.value
        for mount in call.source.file.mounts
    ]
    release = assessment.templates.release
    try:
        proof = assess(
            assessment.renderer.helm,
            patched(assessment.templates.chart),
            replace(release, values=(*release.values, *new_values)),
            as_proof=True,
        )
    except ProgramError:
        return set()
    # Edits keep line numbers, so a line that is still blamed, or newly so, shows an edit that does not work.
    before = {finding.cause[:2] for finding in assessment.findings if finding.cause}
    after = {finding.cause and finding.cause[:2] for finding in proof.findings}
    if (
        not proof.traced
        or after - before - {None}
        or (None in after and all(each.cause for each in assessment.findings))
    ):
        return set()
    return {call for call in edits if call.source.location(call.operand.start) not in after}


def _diff(file: File, edit: _Edit) -> str:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (file.text, edited(file.text, [edit[:3]])))
    lines = difflib.unified_diff(old, new, f"a/{file.shown}", f"b/{file.shown}", n=1)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
