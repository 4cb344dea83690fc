"""Small charts, and previews of edits to them."""

import json
from pathlib import Path

from helmidem.ci import config_file
from helmidem.ci.request import Request
from helmidem.model.options import Options
from helmidem.preview.run import preview
from helmidem.reports.render import render_report
from tests.ci.support import commit
from tests.harness.run import chart, valid

KEPT_SECRET = """
    {{- $old := (lookup "v1" "Secret" .Release.Namespace "app").data | default dict }}
    apiVersion: v1
    kind: Secret
    metadata: {name: app}
    data:
      password: {{ get $old "password" | default (randAlphaNum 20 | b64enc) }}
"""
CONFIG = """
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: app}
    data:
      level: {{ .Values.level }}
"""
DEPLOYMENT = """
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: app
      labels: {chart: "app-{{ .Chart.Version }}"}
    spec:
      replicas: {{ .Values.replicas }}
      selector: {matchLabels: {app: app}}
      template:
        metadata:
          labels: {app: app}
          annotations:
            checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}
            checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum }}
        spec:
          containers:
            - name: app
              image: app:1
              envFrom: [{secretRef: {name: app}}, {configMapRef: {name: app}}]
"""
CLAIM = """
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, annotations: {}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
"""
APP = {
    "values.yaml": "replicas: 1\nlevel: info\n",
    "templates/secret.yaml": KEPT_SECRET,
    "templates/config.yaml": CONFIG,
    "templates/deployment.yaml": DEPLOYMENT,
}


def committed(files=APP, folder="app"):
    chart(folder, files)
    commit(Path())


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def previewed(*paths, since="HEAD", **options):
    return preview(Request(config_file.load(None, trust=False, untrusted=False), paths), Options(**options), since)


def releases_in(report):
    return valid(json.loads(render_report(report, "json")))["releases"]


def changes(report):
    """Each pointer after its object, or "+" or "-" and the object."""
    assert not any(release.error for release in report.releases), [release.error for release in report.releases]
    found = []
    for change in (change for release in releases_in(report) for change in release["changes"]):
        label = f"{change['kind']}/{change['name']}"
        mark = {"added": "+", "removed": "-"}.get(change["change"])
        found += [mark + label] if mark else [label + pointer for pointer in change["pointers"] or [""]]
    return sorted(found)


def failing(report):
    """The rule of each finding that is not ignored, with its first object."""
    findings = (finding for release in report.releases for finding in release.findings if not finding.ignored)
    return sorted(" ".join([one.rule, *(f"{field.kind}/{field.name}" for field in one.fields[:1])]) for one in findings)


def restarting(report):
    return [change["name"] for release in releases_in(report) for change in release["changes"] if change["restarts"]]
