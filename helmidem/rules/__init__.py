"""Every rule, by its name."""

from helmidem.rules import applied, live, render

RULES = {rule.name: rule for rule in (*render.RULES, *applied.RULES, *live.RULES)}
