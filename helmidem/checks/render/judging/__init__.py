"""From what the experiments showed to findings, verdicts and consequences."""
