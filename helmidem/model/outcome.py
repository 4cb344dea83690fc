"""What the steps found out about one release, before a report is made of it."""

from dataclasses import dataclass
from typing import Any

from helmidem.model.coverage import Coverage
from helmidem.model.findings import Finding
from helmidem.model.release import Release
from helmidem.model.remedy import Remedy


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The facts about one release. Its status, its verdicts and whether its fix is complete follow from them."""

    release: Release
    chart_version: str | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    remedy: Remedy = Remedy()  # noqa: RUF009 (it cannot change)
    coverage: Coverage | None = None
    features: tuple["Outcome", ...] = ()  # when exploring: the release under each set of values that adds findings
    unchecked: tuple[str, ...] = ()  # what could not be checked; with any, the release is stable for no deployer
    unchecked_accepted: str | None = None  # the reason for which the user lets that pass
    failure: str | None = None  # why nothing of it could be checked
    claims: Any = None  # what the check between releases needs of this one, once its render is let go
    is_library: bool = False
