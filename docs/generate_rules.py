"""Prints docs/rules.md. `make docs` writes it."""

from textwrap import fill

from helmidem.rules import RULES

CATEGORIES = {
    "render": "Differences between renders or revisions",
    "cluster": "Faults that show once a release is applied",
}

print("# Rules\n\n`helmidem explain RULE` prints the same text. `make docs` makes this page from `helmidem/rules/`.")
for category, heading in CATEGORIES.items():
    print(f"\n## {heading}")
    for rule in RULES.values():
        if rule.category == category:
            print(f"\n### {rule.name}")
            for paragraph in (f"*{rule.summary}*", rule.why, f"**What to do.** {rule.remedy}"):
                print("\n" + fill(paragraph, 120, break_on_hyphens=False))
