"""Find what a Helm chart changes on every render, and prove a fix.

>>> report = helmidem.check("./chart", options=helmidem.Options(set=["tls.enabled=true"]))
>>> report.releases[0].verdicts["argocd"]
'out-of-sync'
"""

from helmidem.model.findings import Cause, Field, Finding
from helmidem.model.fix import Fix
from helmidem.model.options import Options
from helmidem.model.report import ReleaseReport, Report
from helmidem.pipeline.run import check
from helmidem.support.errors import HelmidemError

__version__ = "0.2.0"
__all__ = ["Cause", "Field", "Finding", "Fix", "HelmidemError", "Options", "ReleaseReport", "Report", "check"]
