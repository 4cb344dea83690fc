"""Every rule, by its name."""

from helmidem.checks.rules import applied, change, live, render

RULES = {rule.name: rule for rule in (*render.RULES, *applied.RULES, *live.RULES, *change.RULES)}
