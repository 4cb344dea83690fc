"""Prints docs/rules.md. `make docs` writes it."""

from textwrap import fill

from helmidem.rules import RULES, live

SECTIONS = {
    "Differences between renders or revisions": [rule for rule in RULES.values() if rule.category == "render"],
    "Faults that show once a release is applied": [
        rule for rule in RULES.values() if rule.category == "cluster" and rule not in live.RULES
    ],
    "Faults that only a cluster shows": live.RULES,
}

print("# Rules\n\n`helmidem explain RULE` prints the same text. `make docs` makes this page from `helmidem/rules/`.")
for heading, rules in SECTIONS.items():
    print(f"\n## {heading}")
    for rule in rules:
        print(f"\n### {rule.name}")
        for paragraph in (f"*{rule.summary}*", rule.why, f"**What to do.** {rule.remedy}"):
            print("\n" + fill(paragraph, 120, break_on_hyphens=False))
