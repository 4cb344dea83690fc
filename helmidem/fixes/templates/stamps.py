"""Patches for a stamp: text that is there only to differ, so that pods restart or a Job runs again."""

import re

from helmidem.chart.templates.calls import Mention
from helmidem.checks.assess import Assessment
from helmidem.checks.render.judging.consequences import restarted
from helmidem.fixes.templates import expressions
from helmidem.fixes.templates.chart_patch import ChartPatch
from helmidem.fixes.templates.expressions import Expression
from helmidem.manifests import references, workloads
from helmidem.manifests.compare import Difference

_INPUTS = "$.Chart.Version $.Chart.AppVersion (toJson $.Values)"


def stamp_of(call: Mention) -> Expression | None:
    """Take the whole of an action that prints the call and no value, whatever it pipes the result through."""
    is_first = call.operand in call.step.pipeline.commands[0]
    return expressions.printed_by(call) if is_first and "Values" not in call.step.body else None


def names_a_job(differences: list[Difference]) -> bool:
    spots = (difference.spot for difference in differences)
    return any(spot.change == "identity" and spot.kind in workloads.RUN_TO_COMPLETION for spot in spots)


def job_name(stamp: Expression | None) -> ChartPatch:
    advice = ("name the Job by a hash of its inputs, so that it runs again only when they change",)
    return ChartPatch(advice, (stamp.replaced_by(f"print {_INPUTS} | sha256sum | trunc 8"),) if stamp else ())


def only_restarts(stamp: Expression, differences: list[Difference]) -> bool:
    """Whether it is an annotation or a label that only rolls pods. A computed time, such as an expiry, means more."""
    pointers = (difference.spot.pointer for difference in differences)
    in_metadata = all(re.search(r"/metadata/(annotations|labels)/", pointer) for pointer in pointers)
    return in_metadata and bool(restarted(differences)) and not re.search(r"(?i)modify|\badd", stamp.text)


def checksum(stamp: Expression, differences: list[Difference], assessment: Assessment) -> ChartPatch:
    """Replace the stamp with a checksum that covers each Secret and ConfigMap which the pods load."""
    used = {use.target for difference in differences for use in references.of(difference.resource)}
    loaded = [resource for resource in assessment.render.resources() if (resource.kind, resource.name) in used]
    own = stamp.mention.source.file
    includes = []
    for source in sorted({resource.source for resource in loaded}):
        file, _ = assessment.templates.template(source) or (None, None)
        if not (file and file.path and file.chart is own.chart and file is not own):
            return ChartPatch(("replace it with a checksum of what the pods load: this restart is what loads it now",))
        includes.append(f' (include (print $.Template.BasePath "{file.path.removeprefix("templates")}") $)')
    quoting = " | quote" if re.search(r"\bs?quote\b", stamp.text) else ""
    advice = "use a checksum over the inputs and what the pods load, which changes only when they do"
    return ChartPatch(
        (advice,), (stamp.replaced_by(f"print {_INPUTS}{''.join(includes)} | sha256sum | trunc 32{quoting}"),)
    )
