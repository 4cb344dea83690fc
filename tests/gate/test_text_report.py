"""The text report of a fleet, the summary, and what every format must show."""

from dataclasses import replace

import pytest

from helmidem import reports
from helmidem.model import Cause, Field, Finding, Release, ReleaseReport, Report
from helmidem.model.release import PassedOver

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
    passed_over=(PassedOver("apps/plugin.yaml", 9, "a plugin renders it; name its output"),),
)


def test_what_releases_share_is_said_once():
    text = reports.render(FLEET)
    assert text.count("error[generated-certificate]") == 2  # once for each chart
    assert "= in gate with ci/a, gate with ci/b, gate with ci/c\n" in text and "= in worse\n" in text
    assert text.count("let cert-manager issue it") == text.count("always out of sync") == 1
    assert text.count("caBundle") == 2 and "webhooks[*].clientConfig.caBundle (11 of them)" in text


def test_the_summary_has_a_line_for_each_release_and_ends_the_text():
    summary = reports.render(FLEET, "summary")
    passed_over, heading, *rows, closing = summary.splitlines()
    assert heading.split() == ["RELEASE", "VERSION", "argocd", "helm", "FINDINGS"]
    assert [row.split()[0] for row in rows] == ["worse", "gate", "gate", "gate", "calm"]
    assert rows[0].split() == ["worse", "7.8.9", "fails", "stable", "generated-certificate"]
    assert closing == "5 releases: 1 stable, 4 unstable; 1 passed over: a plugin renders it"
    assert passed_over.startswith("passed over: apps/plugin.yaml:9")
    assert reports.render(FLEET).endswith(summary.partition("\n")[2])


def test_sentences_and_the_summary_fit_a_terminal():
    lines = reports.render(FLEET, width=50).splitlines()
    assert all(len(line) <= 50 for line in lines if "caBundle" not in line)
    assert any("AT WORST" in line for line in lines)


@pytest.mark.parametrize("name", reports.FORMATS)
def test_every_format_has_the_version_and_what_was_passed_over(name):
    text = reports.render(FLEET, name)
    assert "7.8.9" in text and "a plugin renders it" in text and "apps/plugin.yaml" in text


def test_what_is_passed_over_is_an_error_only_in_a_strict_run():
    calm = replace(FLEET, releases=FLEET.releases[:1])
    strict = replace(calm, strict=True)
    assert (calm.exit_status(), reports.render(calm, "github").split()[0]) == (0, "::warning")
    assert (strict.exit_status(), reports.render(strict, "github").split()[0]) == (2, "::error")
