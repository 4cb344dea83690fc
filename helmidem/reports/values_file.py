"""The commented values file that `--write-values` writes."""

from textwrap import indent

from helmidem.model.release import DEFAULT_RELEASE
from helmidem.model.report import ReleaseReport
from helmidem.reports import phrases
from helmidem.reports.fix_words import fix_yaml


def render(report: ReleaseReport) -> str:
    fix = report.fix
    assert fix
    lines = [f"Values for {phrases.title(report.release)}, found by helmidem.", "Pass this file after your own."]
    if fix.supply:
        lines.append("Replace each value that is marked so.")
    lines += [f"Needs {need}." for need in fix.needs]
    lines += [f"Still changes: {left}." for left in fix.leaves]
    lines += [f"Caution: {caution}." for caution in fix.cautions]
    if fix.keep and report.release.has_made_up_name:
        lines.append(
            "On an installed release, copy its passwords and keys first: pass --release NAME for the commands."
        )
    elif fix.keep:
        lines.append("On an installed release, copy the installed passwords and keys first:")
        lines += [indent(command, "  ") for command in fix.keep]
    if report.release.has_made_up_name:
        lines = [line.replace(DEFAULT_RELEASE, "RELEASE") for line in lines]
    comments = phrases.printable("\n".join(lines)).split("\n")
    return "".join(f"# {line}\n" for line in comments) + "\n" + fix_yaml(fix)
