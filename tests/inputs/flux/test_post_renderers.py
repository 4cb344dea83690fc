"""Flux's `postRenderers`: as they are applied, and as a way out."""

import base64
import re

import pytest

import helmidem
from helmidem.model.setting_path import PLACEHOLDER
from helmidem.support import yamlio
from tests.harness.chart_servers import serving
from tests.harness.gitops import flux_source, helm_release, save
from tests.harness.run import chart

WORKLOAD = """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata:
          labels: {app: web}
          annotations: {kept: x, example.com/roll: {{ randAlphaNum 8 | quote }} }
        spec: {containers: [{name: web, image: web, env: [%s]}]}
"""
SECRET = "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {%s}}"
READS_IT = """{name: A, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['example.com/roll']"}}}"""


def checked(server, **spec):
    source = {"chart": "web", "sourceRef": {"kind": "HelmRepository", "name": "source"}}
    save("all.yaml", helm_release(chart=source, **spec), flux_source("HelmRepository", url=server.url))
    (found,) = helmidem.check(".").releases
    return found


def way_out(found):
    """The offered post-renderer, with a value of the user's in place of its placeholder."""
    offered = [advice for finding in found.findings for advice in finding.advice if "postRenderers" in advice]
    if not offered:
        return None
    text = re.search(r"(?m)^spec:\n(?: .*\n?)+", offered[0])[0]
    return yamlio.load(text.replace(base64.b64encode(PLACEHOLDER.encode()).decode(), "bWluZQ=="))["spec"]


@pytest.mark.parametrize("template", [WORKLOAD % "", SECRET % "key: {{ randAlphaNum 20 | b64enc }} "])
def test_the_offered_post_renderer_holds_a_remote_chart_still(template, tmp_path):
    with serving(chart(tmp_path / "web", {"templates/a.yaml": template})) as server:
        assert checked(server, **way_out(checked(server))).status == "stable"


@pytest.mark.parametrize(
    "template",
    [
        WORKLOAD % READS_IT,
        '{{ $ca := genCA "a" 9 }}' + SECRET % "crt: {{ b64enc $ca.Cert }}, key: {{ b64enc $ca.Key }} ",
    ],
)
def test_none_is_offered_where_it_could_do_harm(template, tmp_path):
    with serving(chart(tmp_path / "web", {"templates/a.yaml": template})) as server:
        found = checked(server)
    assert found.status == "unstable" and not way_out(found)


def test_a_patch_that_fails_is_an_error_that_quotes_no_secret(tmp_path):
    patch = {"target": {"kind": "Secret"}, "patch": "- {op: remove, path: /data/other}"}
    with serving(chart(tmp_path / "web", {"templates/a.yaml": SECRET % "key: aHVudGVyMg=="})) as server:
        found = checked(server, postRenderers=[{"kustomize": {"patches": [patch]}}])
    assert "kustomize failed" in found.error and "aHVudGVyMg" not in found.error


HOOK = SECRET.replace("name: s", "name: s, annotations: {helm.sh/hook: pre-upgrade}") % "key: {{ randBytes 20 }} "


def test_a_post_renderer_reaches_hooks_unless_its_strategy_keeps_them_out(tmp_path):
    with serving(chart(tmp_path / "web", {"templates/a.yaml": HOOK})) as server:
        offered = way_out(checked(server))
        assert checked(server, **offered).status == "stable"
        without = checked(server, postRenderStrategy="nohooks", **offered)
    assert without.status == "unstable" and not way_out(without)


@pytest.mark.parametrize(("on_pods", "status"), [(False, "stable"), (True, "unstable")])
def test_common_metadata_overwrites_an_objects_own_and_not_its_pods(on_pods, status, tmp_path):
    moving = "{example.com/roll: x{{ randAlpha 8 }} }"
    own = f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, labels: {moving}, annotations: {moving} }} }}"
    common = {section: {"example.com/roll": "1"} for section in ("labels", "annotations")}
    with serving(chart(tmp_path / "web", {"templates/a.yaml": WORKLOAD % "" if on_pods else own})) as server:
        assert checked(server, commonMetadata=common).status == status
