"""The checks of what becomes of a render once it is applied."""

from helmidem.analysis.applied.metadata import check_metadata

APPLIED_CHECKS = (check_metadata,)
