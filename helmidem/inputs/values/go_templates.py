"""Evaluates the Go templates in deployers' files with Helm, which has the same functions."""

import base64
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from helmidem.chart.pack import pack
from helmidem.chart.templates.volatile import FUNCTIONS, OFFLINE
from helmidem.chart.tree import Chart
from helmidem.model.release import Release, ValueInput
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.support.redact import redact
from helmidem.tools.helm import Helm

# Unlike `tpl`, `include` leaves Go's "<no value>" in the text.
_TEMPLATE = b"""
results:
{{- range $job := .Files.Get "jobs.json" | fromJsonArray }}
- "{{ include (print "jobs/" $job.file) $job.data | b64enc }}"
{{- end }}
"""
_LITERAL = r""""(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])'|/\*.*?\*/"""
_ACTION = re.compile(rf"\{{\{{(?>{_LITERAL}|.)*?\}}\}}", re.S)
_TOKEN = re.compile(rf"{_LITERAL}|\)(?:\.\w+)*|[$.\w]+|[(|]|(?:\s-)?\}}\}}", re.S)
_RUNS_IF_VOLATILE = 3
_RUNS_IF_FEW_RESULTS = 16  # two draws of `randInt 0 2` often agree


class Template(NamedTuple):
    """A template with the data for it."""

    text: str
    data: Mapping[str, Any]


def rewritten(text: str, change: Callable[[str], str]) -> str:
    """Pass each token of each action through `change`: literals, names, fields, brackets, pipes and the end."""
    return _ACTION.sub(lambda action: _TOKEN.sub(lambda token: change(token[0]), action[0]), text)


def with_functions(text: str, functions: Mapping[str, str]) -> str:
    """Put the start of another command in the place of each of these functions."""
    return rewritten(text, lambda token: functions.get(token, token))


def evaluate(helm: Helm, jobs: Sequence[Template], run: int = 0) -> list[str]:
    """Return each template's text for its data, all in one run of Helm.

    Each later `run` is over a year after the last.
    """
    if not jobs:
        return []
    later = {"now": f'(now | dateModify "+{run * 9997}h{run}m{run}s")'} if run else {}
    files = {text: f"templates/_{number}.tpl" for number, text in enumerate(dict.fromkeys(job.text for job in jobs))}
    chart = {
        "Chart.yaml": b"{apiVersion: v2, name: jobs, version: 1.0.0}",
        "jobs.json": json.dumps([{"file": files[job.text], "data": job.data} for job in jobs]).encode(),
        "templates/results.yaml": _TEMPLATE,
        **{file: with_functions(text, later).encode(errors="replace") for text, file in files.items()},
    }
    try:
        output = helm.template(Release(chart="jobs"), pack(Chart(chart)))
    except ProgramError as error:
        reason = re.split(r"""jobs/templates/_\d+\.tpl[\d:)"]*""", str(error))[-1].partition("Use --debug")[0]
        data = ValueInput("--values", "data", json.dumps({"jobs": [job.data for job in jobs]}).encode())
        reason = redact(reason, Release(chart="jobs", values=(data,)))
        raise HelmidemError(f"cannot evaluate a Go template: {' '.join(reason.split())}") from None
    return [base64.b64decode(result).decode(errors="replace") for result in yamlio.load(output)["results"]]


def runs_needed(text: str) -> range:
    """Return the runs that it takes to see whether the templates in the text give the same each time."""
    words = {word for action in _ACTION.findall(text) for word in _TOKEN.findall(action)}
    kinds = {FUNCTIONS[word].kind for word in words & FUNCTIONS.keys()} & set(OFFLINE)
    if kinds & {"narrow", "order"}:
        return range(_RUNS_IF_FEW_RESULTS)
    return range(_RUNS_IF_VOLATILE if kinds else 1)
