"""The text report of a fleet, the summary, and what every format must show."""

from dataclasses import replace

import pytest

from helmidem.model.detail import Detail
from helmidem.model.findings import Cause, Field, Finding
from helmidem.model.gap import Gap
from helmidem.model.invocation import Invocation
from helmidem.model.release import Origin, PassedOver, Release
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports.render import FORMATS, render_report

FINDING = Finding(
    id="0" * 12,
    rule="generated-certificate",
    message="a new certificate on every render",
    cause=Cause("templates/tls.yaml", 3, 4, "genCA", None, "{{ genCA }}"),
    fields=tuple(
        Field("ValidatingWebhookConfiguration", "hooks", "", f"/webhooks/{index}/clientConfig/caBundle", "value", "new")
        for index in range(11)
    ),
    consequences=("calls fail " + "again and " * 20 + "again",),
    verdicts={"argocd": "out-of-sync"},
    advice=("let cert-manager issue it",),
)


def release(chart, variant=None, *, verdict="stable", findings=()):
    return ReleaseReport(
        release=Release(chart=chart, path=chart, variant=variant),
        status="unstable" if findings else "stable",
        verdicts={"argocd": verdict, "helm": "stable"},
        findings=findings,
        chart_version="7.8.9",
    )


FLEET = Report(
    helm="4.2.0",
    releases=(
        release("calm"),
        *(release("gate", f"ci/{name}", verdict="out-of-sync", findings=(FINDING,)) for name in "abc"),
        release("worse", verdict="fails", findings=(FINDING,)),
    ),
    passed_over=(
        PassedOver(
            "apps/plugin.yaml", 9, Gap("unreadable", detail="a plugin renders it; name its output"), deploys=False
        ),
    ),
)


def test_what_releases_share_is_said_once():
    text = render_report(FLEET)
    assert text.count("error[generated-certificate]") == 2  # once for each chart
    assert "gate 7.8.9 with ci/b is not idempotent\ngate 7.8.9 with ci/c is not idempotent\n  argocd" in text
    assert text.count("let cert-manager issue it") == text.count("always out of sync") == 1
    assert text.count("caBundle") == 2 and "webhooks[*].clientConfig.caBundle in 11 entries" in text
    assert "calm" not in text and "= in " not in text


def test_a_cause_names_its_releases_unless_all_have_it():
    other = replace(FINDING, rule="clock", message="the time")
    both = release("gate", "ci/z", verdict="out-of-sync", findings=(FINDING, other))
    text = render_report(replace(FLEET, releases=(*FLEET.releases, both)))
    assert [line.strip() for line in text.splitlines() if "= in " in line] == ["= in gate with ci/z"]


def test_the_summary_has_a_line_for_each_release_and_ends_the_details():
    summary = render_report(FLEET, "summary")
    passed_over, heading, *rows, closing = summary.splitlines()
    assert heading.split() == ["RELEASE", "VERSION", "argocd", "helm", "FINDINGS"]
    assert [row.split()[0] for row in rows] == ["worse", "gate", "gate", "gate", "calm"]
    assert rows[0].split() == ["worse", "7.8.9", "fails", "stable", "generated-certificate"]
    assert closing == "5 releases: 4 not idempotent, 1 stable; 1 place not checked"
    assert passed_over.startswith("not checked: apps/plugin.yaml:9")
    assert summary in render_report(replace(FLEET, invocation=Invocation(details=True)))


@pytest.mark.parametrize("name", ["text", "summary", "markdown", "html"])
def test_namesakes_are_told_apart(name):
    failing = FLEET.releases[-1]
    origin = Origin("set.yaml", 1, "ApplicationSet")
    twins = [replace(failing, release=Release(chart="mail", origin=origin, cluster=at)) for at in ("east", "west")]
    text = render_report(Report(helm="4", releases=tuple(twins)), name)
    assert "cluster east" in text and "cluster west" in text


def test_a_repository_that_passes_is_a_few_lines():
    warning = replace(FINDING, severity="warning")
    releases = [replace(release(f"calm-{n}"), notes=("shared", Detail(f"aside {n}"))) for n in range(30)]
    releases += [release(f"old-{n}", findings=(replace(FINDING, ignored="in the baseline"),)) for n in range(30)]
    releases += [release(f"mild-{n}", verdict="once", findings=(warning,)) for n in range(30)]
    report = Report(helm="4", releases=tuple(releases))
    text = render_report(report)
    assert report.exit_status() == 0 and len(text.splitlines()) == 4 and "aside" not in text
    assert "mild-29" in render_report(report, fail_on="warning")


def test_a_repository_that_fails_names_each_failing_chart_and_shows_three_in_full():
    charts = tuple(release(f"chart-{n}", verdict="out-of-sync", findings=(FINDING,)) for n in range(10))
    report = Report(helm="4", releases=charts)
    text = render_report(report)
    assert text.count("{{ genCA }}") == 3 and len(text.splitlines()) <= 60
    assert all(f"chart-{n}/templates/tls.yaml:3" in text for n in range(10))
    unfolded, _, folded = render_report(report, "markdown").partition("<details>")
    assert (unfolded.count("{{ genCA }}"), folded.count("{{ genCA }}")) == (3, 7)


def test_sentences_and_the_summary_fit_a_terminal():
    lines = render_report(replace(FLEET, invocation=Invocation(details=True)), width=50).splitlines()
    assert all(len(line) <= 50 for line in lines if not line.startswith("Next:"))
    assert any("AT WORST" in line for line in lines)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_has_the_version_and_what_was_passed_over(name):
    text = render_report(FLEET, name)
    assert "7.8.9" in text and "a plugin renders it" in text and "apps/plugin.yaml" in text


@pytest.mark.parametrize(
    ("deploys", "accepted", "strict", "status", "level"),
    [
        (False, None, False, 0, "::warning"),
        (False, None, True, 2, "::error"),
        (True, None, False, 2, "::error"),
        (True, "not ours", True, 0, ""),
    ],
)
def test_what_is_passed_over_fails_alike_in_every_format(deploys, accepted, strict, status, level):
    entry = FLEET.passed_over[0]._replace(deploys=deploys, accepted=accepted)
    report = replace(FLEET, releases=FLEET.releases[:1], passed_over=(entry,), strict=strict)
    assert (report.exit_status(), render_report(report, "github").partition(" ")[0]) == (status, level)
    assert ("<error" in render_report(report, "junit")) == (status == 2)
    for name in set(FORMATS) - {"json"}:
        assert ("--write-baseline" in render_report(report, name)) == (status == 2), name
