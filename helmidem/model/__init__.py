"""The plain data that the steps take and return. The types that a report holds can be imported from here."""

from helmidem.model.findings import Cause, Change, Field, Finding, Location, Severity, Verdict, finding_id
from helmidem.model.fix import Fix, NeededSecret
from helmidem.model.options import FailOn, Options
from helmidem.model.release import DEFAULT_NAMESPACE, DEFAULT_RELEASE, Origin, Release, Remote, ValueInput, ValuePath
from helmidem.model.report import ReleaseReport, Report, Status

__all__ = [
    "DEFAULT_NAMESPACE",
    "DEFAULT_RELEASE",
    "Cause",
    "Change",
    "FailOn",
    "Field",
    "Finding",
    "Fix",
    "Location",
    "NeededSecret",
    "Options",
    "Origin",
    "Release",
    "ReleaseReport",
    "Remote",
    "Report",
    "Severity",
    "Status",
    "ValueInput",
    "ValuePath",
    "Verdict",
    "finding_id",
]
