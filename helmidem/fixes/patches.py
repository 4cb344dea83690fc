"""The name under which `remedies.py` knows the advice for a chart's author."""

from helmidem.fixes.templates.by_finding import advice_for_the_author as remedies

__all__ = ["remedies"]
