"""Prints docs/reference/rules.md. `make docs` writes it."""

from textwrap import fill

from helmidem.checks.rules import live
from helmidem.checks.rules.catalog import RULES

SECTIONS = {
    "Differences between renders or revisions": [rule for rule in RULES.values() if rule.category == "render"],
    "Faults that show once a release is applied": [
        rule for rule in RULES.values() if rule.category == "cluster" and rule not in live.RULES
    ],
    "Faults that only a cluster shows": live.RULES,
    "Harms that a change does": [rule for rule in RULES.values() if rule.category == "change"],
}

print("# Rules\n\n`helmidem explain RULE` prints the same text. `make docs` writes this page.")
for heading, rules in SECTIONS.items():
    print(f"\n## {heading}")
    for rule in rules:
        print(f"\n### {rule.name}")
        for paragraph in (f"*{rule.summary}*", rule.why, f"**What to do.** {rule.remedy}"):
            print("\n" + fill(paragraph, 120, break_on_hyphens=False))
