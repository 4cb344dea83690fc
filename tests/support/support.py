"""Checking in this process, and all that a run could show."""

from helmidem import Options, check
from helmidem.reports.render import FORMATS, render_report
from tests.harness.run import chart, manifest

CANARY = "CANARY7x"
SHOWS_VALUE = {"templates/a.yaml": manifest("ConfigMap", "n-{{ .Values.x }}", v="{{ randAlpha 8 }}")}
SOURCE = """apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: ns}
spec: {url: 'http://127.0.0.1:9/r.git'}
"""


def every_format(report):
    return "\n".join(render_report(report, name) for name in FORMATS)


def checked_here(*paths, **options):
    return check(*paths, options=Options(**{"fix": False, **options}))


def failing(folder, action, files=None, **options):
    """The error of a chart whose one template is this action."""
    (release,) = checked_here(chart(folder / "app", {"templates/a.yaml": action, **(files or {})}), **options).releases
    assert release.status == "error"
    return release.error


def application(helm="{}", path="app", more=""):
    return f"""apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: a}}
spec:
  destination: {{namespace: ns}}
  {more}
  source:
    repoURL: http://127.0.0.1:9/r.git
    path: {path}
    helm: {helm}
"""
