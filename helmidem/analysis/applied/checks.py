"""The checks of what becomes of a render once it is applied."""

from helmidem.analysis.applied.metadata import check_metadata
from helmidem.analysis.applied.settling import check_settling

APPLIED_CHECKS = (check_metadata, check_settling)
