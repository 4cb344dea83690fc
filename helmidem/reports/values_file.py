"""The commented values file that `--write-values` writes."""

from textwrap import indent

from helmidem.model import ReleaseReport
from helmidem.reports import phrases
from helmidem.reports.fix_words import fix_yaml


def render(report: ReleaseReport) -> str:
    fix = report.fix
    assert fix
    lines = [f"Values for {phrases.title(report.release)}, found by helmidem.", "Pass this file after your own."]
    if fix.supply:
        lines.append('Replace each value marked "yours".')
    lines += [f"Needs {need}." for need in fix.needs]
    lines += [f"Still moves: {left}." for left in fix.leaves]
    lines += [f"Caution: {caution}." for caution in fix.cautions]
    if fix.keep:
        lines.append("On an installed release, keep the current values first:")
        lines += [indent(command, "  ") for command in fix.keep]
    comments = phrases.printable("\n".join(lines)).split("\n")
    return "".join(f"# {line}\n" for line in comments) + "\n" + fix_yaml(fix)
