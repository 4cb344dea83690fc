"""The Go templates in deployers' files, evaluated by Helm, which has the same functions."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from helmidem import yamlio
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.errors import HelmidemError, ProgramError
from helmidem.helm.program import Helm
from helmidem.model import Release, ValueInput
from helmidem.redact import redact
from helmidem.templates.volatile import FUNCTIONS, OFFLINE

_TEMPLATE = b"""
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
results:
{{- range $job := .Files.Get "jobs.json" | fromJsonArray }}
- "{{ tpl $job.text $job.data | b64enc }}"
{{- end }}
"""
_ACTION = re.compile(r"\{\{.*?\}\}", re.S)
_STRING_OR_FUNCTION = re.compile(r""""(?:\\.|[^"\\])*"|`[^`]*`|(?<![\w.$])\w+""")
_RUNS_IF_VOLATILE = 3
_RUNS_IF_FEW_RESULTS = 16  # two draws of `randInt 0 2` often agree


class Job(NamedTuple):
    """A template with the data for it."""

    text: str
    data: Mapping[str, Any]


def evaluate(helm: Helm, jobs: Sequence[Job], run: int = 0) -> list[str]:
    """Each template's text for its data, all in one run of Helm. Each later `run` is over a year after the last."""
    if not jobs:
        return []
    functions = {"normalize": 'include "normalize"'}  # Argo CD's own
    if run:
        functions["now"] = f'(now | dateModify "+{run * 9997}h{run}m{run}s")'

    def for_helm(action: re.Match[str]) -> str:
        return _STRING_OR_FUNCTION.sub(lambda word: functions.get(word[0], word[0]), action[0])

    listed = [{"text": _ACTION.sub(for_helm, job.text), "data": job.data} for job in jobs]
    chart = {
        "Chart.yaml": b"{apiVersion: v2, name: templates, version: 1.0.0}",
        "jobs.json": json.dumps(listed).encode(),
        "templates/results.yaml": _TEMPLATE,
    }
    try:
        output = helm.template(Release(chart="templates"), pack(Chart(chart)))
    except ProgramError as error:  # the start of Helm's message quotes the whole template, values and all
        reason = re.split(r"template: gotpl:[\d:]+|gotpl:[\d:]+", str(error))[-1]
        data = ValueInput("--values", "data", json.dumps({"jobs": [job.data for job in jobs]}).encode())
        reason = redact(reason, Release(chart="templates", values=(data,)))
        raise HelmidemError(f"cannot evaluate a Go template: {' '.join(reason.split())}") from None
    return [base64.b64decode(result).decode(errors="replace") for result in yamlio.load(output)["results"]]


def runs_needed(text: str) -> range:
    """The runs that it takes to see whether the templates in the text give the same each time."""
    words = {word for action in _ACTION.findall(text) for word in re.findall(r"(?<![\w.$])\w+", action)}
    kinds = {FUNCTIONS[word].kind for word in words & FUNCTIONS.keys()} & set(OFFLINE)
    if kinds & {"narrow", "order"}:
        return range(_RUNS_IF_FEW_RESULTS)
    return range(_RUNS_IF_VOLATILE if kinds else 1)
