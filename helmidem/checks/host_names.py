"""Calls of `getHostByName`, under a deployer that lets Helm ask the DNS."""

import re
from dataclasses import replace

from helmidem.chart.pack import helm_template
from helmidem.checks.deployers import deployers_of
from helmidem.checks.rules.catalog import RULES
from helmidem.checks.subject import CheckResult, Subject
from helmidem.model.findings import Finding, finding_id
from helmidem.support.errors import ProgramError

_RULE = RULES["host-lookup"]
_CALL = re.compile(rb"(?<![\w.$])getHostByName\b")
_PLACE = re.compile(r"execution error at \((.+?):(\d+)")


def check_host_names(subject: Subject) -> CheckResult:
    """Report the first such call that the render reaches. No name is looked up."""
    deployers = [deployer for deployer in deployers_of(subject.release) if deployer.resolves_hosts]
    if not (deployers and (failure := _failure_at_a_call(subject))):
        return CheckResult()
    place = _PLACE.search(failure)
    anchor = subject.anchor_of(place[1]) if place else None
    if place and anchor and anchor.file.endswith(place[1].rpartition("/")[2]):
        anchor = anchor._replace(line=int(place[2]))
    finding = Finding(
        id=finding_id(_RULE.name),
        rule=_RULE.name,
        message=_RULE.summary,
        verdicts={deployer.name: deployer.on_difference for deployer in deployers},
        advice=(_RULE.remedy,),
        anchor=anchor,
    )
    return CheckResult([finding])


def _failure_at_a_call(subject: Subject) -> str | None:
    """Render with `fail` in the function's place. It takes the same argument, so only a call stops the render."""
    files = ((part, path, text) for part in subject.chart.walk() for path, text in part.files.items())
    changes = {(part, path): _CALL.sub(b"fail", text) for part, path, text in files if b"getHostByName" in text}
    given = tuple(
        value._replace(content=_CALL.sub(b"fail", value.content)) if value.content else value
        for value in subject.release.values
    )
    try:
        if changes or given != subject.release.values:
            helm_template(subject.helm, subject.chart.edited(changes), replace(subject.release, values=given))
    except ProgramError as error:
        return str(error)
    return None
