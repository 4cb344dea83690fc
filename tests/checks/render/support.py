"""The example charts, and Helm by itself as the judge of what helmidem says."""

import json
import os
import subprocess
from functools import cache

import yaml

from helmidem import Options, check
from helmidem.reports.formats.json import as_data
from tests.harness.programs import CHARTS
from tests.harness.run import chart, valid

CASES = {path.parent.name: json.loads(path.read_text()) for path in sorted(CHARTS.glob("*/expected.json"))}
FIXABLE = [name for name, case in CASES.items() if case["expect"].get("fixable")]


def examined(path, **options):
    """The release in the JSON report, as rel in the namespace ns."""
    (release,) = valid(as_data(check(path, options=Options(**{"release": "rel", "namespace": "ns", **options}))))[
        "releases"
    ]
    return release


@cache
def example(name, helm):
    return examined(CHARTS / name, helm=helm, details=True)


def made(folder, files, **options):
    """The report on a chart with these files; without a search for values unless `fix=True`."""
    release = examined(chart(folder / "app", files), **{"fix": False, **options})
    assert release["status"] != "error", release["error"]
    return release


def causes(release):
    return sorted(
        (each["cause"]["function"], each["cause"]["file"], each["cause"]["line"]) for each in release["findings"]
    )


def pointers_of(release):
    return sorted({field["pointer"] for finding in release["findings"] for field in finding["fields"]})


def template(path, *flags, values=None):
    command = [os.environ["HELM_BIN"], "template", "rel", path, "-n", "ns", "-f", "-", *flags]
    return subprocess.run(command, input=json.dumps(values or {}), capture_output=True, text=True, check=True).stdout


def objects(text):
    return {(body["kind"], body["metadata"]["name"]): body for body in yaml.load_all(text, yaml.CBaseLoader) if body}


def deployment(name="app", *, annotations="{}", container=""):
    """`annotations` stand on line 10, and `container` goes on from line 15."""
    return f"""apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata:
      labels: {{app: {name}}}
      annotations: {annotations}
    spec:
      containers:
        - name: app
          image: app
          {container}
"""
