"""The Markdown of one explored chart, fit to be the "GitOps" section of its README."""

from functools import partial

from jinja2 import Environment

from helmidem.checks.deployers import worst
from helmidem.model.findings import Finding, ReachedWith, Verdict
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports import explored, phrases
from helmidem.support import values
from helmidem.support.wording import some_of

CUT_NOTICE = "\nSome of the report does not fit here. The `text` and `html` formats hold all of it.\n"


def is_about_one_explored_chart(report: Report) -> bool:
    if len(report.releases) != 1 or report.passed_over:
        return False
    (only,) = report.releases
    return only.coverage is not None and only.status != "error" and not only.release.origin


def gitops_parts(report: Report, templates: Environment) -> list[str]:
    """The page in pieces that stand by themselves: the table, each feature, and the coverage."""
    (whole,) = report.releases
    features = [feature for feature in whole.features or [whole] if feature.findings]
    verdicts = {verdict for feature in features for verdict in feature.verdicts.values()} - {"stable"}
    shared = {
        "explored": explored,
        "whole": whole,
        "what_changes": _what_changes,
        "verdict_with": partial(_verdict_with, whole),
    }
    macros = vars(templates.get_template("gitops.md.j2").make_module(shared))
    return [
        macros["start"](features, verdicts),
        *map(macros["section"], features),
        macros["coverage"]([*whole.notes, *report.notes]),
    ]


def _verdict_with(whole: ReleaseReport, feature: ReleaseReport, deployer: str) -> Verdict:
    """The worst verdict with a feature's values, which also bring in the findings of a part of them."""
    own = _settings(feature.findings[0].reached_with)
    shown = (finding for finding in whole.findings if _settings(finding.reached_with) <= own)
    return worst(finding.verdicts.get(deployer, "stable") for finding in shown)


def _settings(reached_with: ReachedWith | None) -> set[str]:
    return {*map(repr, values.leaves(reached_with.values)), *reached_with.api_versions} if reached_with else set()


def _what_changes(finding: Finding) -> str:
    objects: dict[str, list[str]] = {}
    for field in finding.fields:
        objects.setdefault(f"{field.kind}/{field.name}", []).append(phrases.field_name(field))
    return "; ".join(f"{label} {some_of(names)}".strip() for label, names in objects.items())
