"""Flux's `postRenderers`: as they are applied, and as a way out."""

import re

import pytest

import helmidem
from helmidem import yamlio
from tests.support.chart_servers import serving
from tests.support.gitops import flux_source, helm_release, save
from tests.support.run import chart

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
    offered = [advice for finding in found.findings for advice in finding.advice if "postRenderers" in advice]
    return offered and yamlio.load(re.search(r"(?m)^spec:\n(?: .*\n?)+", offered[0])[0])["spec"]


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
