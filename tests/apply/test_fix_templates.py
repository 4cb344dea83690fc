"""`helmidem fix --templates`, for the chart's author."""

from pathlib import Path

import pytest

from helmidem.chart.load import load
from helmidem.chart.pack import pack
from tests.apply.support import contents, git, run, token_chart, web_chart
from tests.harness.run import manifest, write

pytestmark = pytest.mark.usefixtures("repository")
KEYS = {
    "values.yaml": "zones: {a: 1, b: 2, c: 3}\n",
    "templates/zones.yaml": manifest("ConfigMap", "zones", all='{{ keys .Values.zones | join "," }}'),
}


def test_the_diff_applies_and_says_who_still_needs_values():
    web_chart()
    secret = Path("charts/web/templates/secret.yaml")
    secret.write_bytes(b"\xef\xbb\xbf" + secret.read_bytes().replace(b"\n", b"\r\n"))
    before = contents()
    shown = run("fix", "charts/web", "--templates")
    assert (shown.exit_code, contents()) == (1, before)
    assert "under argocd and operator-sdk, these values fix it" in shown.stderr
    git("apply", input=shown.stdout_bytes)
    assert secret.read_bytes().startswith(b"\xef\xbb\xbf")
    assert run("check", "charts/web", "--deployer", "helm").exit_code == 0
    assert run("fix", "charts/web", "--templates").stdout == ""


def test_the_releases_of_one_chart_get_one_edit():
    optional = "{{- if .Values.more }}\n" + manifest("ConfigMap", "more", all='{{ keys .Values.zones | join "-" }}')
    write(token_chart(default='"fixed"'), {**KEYS, "templates/more.yaml": optional + "{{- end }}\n"})
    write("charts/web", {"ci/more-values.yaml": "more: true\n"})
    done = run("fix", "charts/web", "--ci-values", "--templates", "--write")
    assert (done.exit_code, done.stdout) == (0, ""), done.stderr
    assert Path("charts/web/templates/zones.yaml").read_text().count("sortAlpha") == 1
    assert run("check", "charts/web", "--ci-values").exit_code == 0


def test_what_exploring_reaches_is_patched_too():
    behind_a_switch = "{{- if .Values.more }}\n" + KEYS["templates/zones.yaml"] + "{{- end }}\n"
    files = {"values.yaml": KEYS["values.yaml"] + "more: false\n", "templates/zones.yaml": behind_a_switch}
    write(token_chart(default='"fixed"'), files)
    done = run("fix", "charts/web", "--explore", "--templates", "--write")
    assert done.exit_code == 0, done.stderr
    assert run("check", "charts/web", "--set", "more=true").exit_code == 0


def test_an_archive_is_not_edited():
    Path("web.tgz").write_bytes(pack(load(web_chart())))
    done = run("fix", "web.tgz", "--templates", "--write")
    assert done.exit_code == 1 and "not a folder on disk" in done.stderr
