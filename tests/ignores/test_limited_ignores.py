"""Ignores that hold for some deployers alone."""

import pytest

from tests.checks.render.judging.support import INPUTS
from tests.ci.support import check, reasons
from tests.harness.run import chart, write

UNGUARDED = (INPUTS / "ignore-hides-a-worse-verdict/templates/s.yaml").read_text()
GUARDED = UNGUARDED.replace("{{ randAlphaNum 16 | b64enc }}", "{{ $old | default (randAlphaNum 16 | b64enc) }}")
JUDGED = ("--deployer", "argocd", "--deployer", "helm")


def with_comment(folder, template, words, *flags):
    chart(folder, {"templates/s.yaml": template.replace("ignore Argo CD users must set existingSecret", words)})
    return check(folder, *flags)


@pytest.mark.parametrize("words", ["ignore[argocd] why", "ignore [flux, argocd]: why"])
def test_a_comment_for_argo_cd_does_not_hide_a_dropped_guard(words, tmp_path):
    assert reasons(with_comment(tmp_path, GUARDED, words, *JUDGED)) == ["why"]
    (finding,) = with_comment(tmp_path, UNGUARDED, words, *JUDGED)["releases"][0]["findings"]
    assert finding["ignored"] is None and finding["advice"][0].endswith("it is not stable under helm")


def test_an_entry_for_argo_cd_does_not_hide_a_dropped_guard(tmp_path):
    write(tmp_path, {".helmidem.yaml": "ignore: [{rule: random-value, deployers: [argocd], reason: why}]"})
    assert reasons(with_comment(tmp_path, GUARDED, "nothing", *JUDGED)) == ["why"]
    assert reasons(with_comment(tmp_path, UNGUARDED, "nothing", *JUDGED)) == [None]


def test_it_is_not_stale_in_a_run_for_other_deployers(tmp_path):
    write(tmp_path, {".helmidem.yaml": "ignore: [{rule: random-value, deployers: [argocd], reason: why}]"})
    assert with_comment(tmp_path, GUARDED, "ignore[argocd] why", "--deployer", "helm")["notes"] == []


def test_a_misspelt_deployer_ignores_nothing(tmp_path):
    data = with_comment(tmp_path, GUARDED, "ignore[argo] why", *JUDGED)
    assert reasons(data) == [None] and "choose from argocd" in data["notes"][0]


def test_a_reason_may_begin_with_brackets(tmp_path):
    assert reasons(with_comment(tmp_path, UNGUARDED, "ignore [OPS-12] why")) == ["[OPS-12] why"]
