"""Patches for a stamp: text that is there only to differ, so that pods restart or a Job runs again."""

import re

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.consequences import restarted
from helmidem.fixes.templates import spans
from helmidem.fixes.templates.edits import Patch
from helmidem.fixes.templates.spans import Span
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference
from helmidem.templates.sites import Mention

_INPUTS = "$.Chart.Version $.Chart.AppVersion (toJson $.Values)"


def stamp_of(call: Mention) -> Span | None:
    """The whole of an action that prints the call and no value, whatever it pipes the result through."""
    is_first = call.operand in call.step.pipeline.commands[0]
    return spans.printed_by(call) if is_first and "Values" not in call.step.body else None


def names_a_job(differences: list[Difference]) -> bool:
    spots = (difference.spot for difference in differences)
    return any(spot.change == "identity" and spot.kind in workloads.RUN_TO_COMPLETION for spot in spots)


def job_name(stamp: Span | None) -> Patch:
    advice = ("name the Job by a hash of its inputs, so that it runs again only when they change",)
    return Patch(advice, (stamp.replaced_by(f"print {_INPUTS} | sha256sum | trunc 8"),) if stamp else ())


def only_restarts(stamp: Span, differences: list[Difference]) -> bool:
    """It is an annotation or a label that rolls pods. A computed time, such as an expiry, means something."""
    pointers = (difference.spot.pointer for difference in differences)
    in_metadata = all(re.search(r"/metadata/(annotations|labels)/", pointer) for pointer in pointers)
    return in_metadata and bool(restarted(differences)) and not re.search(r"(?i)modify|\badd", stamp.text)


def checksum(stamp: Span, differences: list[Difference], assessment: Assessment) -> Patch:
    """The checksum takes in the template of each Secret and ConfigMap that the pods load, so they restart for it."""
    used = {use.target for difference in differences for use in workloads.uses(difference.resource)}
    loaded = [resource for resource in assessment.render.resources() if (resource.kind, resource.name) in used]
    own = stamp.mention.source.file
    includes = []
    for source in sorted({resource.source for resource in loaded}):
        file, _ = assessment.templates.template(source) or (None, None)
        if not (file and file.path and file.chart is own.chart and file is not own):
            return Patch(("replace it with a checksum of what the pods load: this restart is what loads it now",))
        includes.append(f' (include (print $.Template.BasePath "{file.path.removeprefix("templates")}") $)')
    quoting = " | quote" if re.search(r"\bs?quote\b", stamp.text) else ""
    advice = "use a checksum over the inputs and what the pods load, which changes only when they do"
    return Patch((advice,), (stamp.replaced_by(f"print {_INPUTS}{''.join(includes)} | sha256sum | trunc 32{quoting}"),))
