"""Small charts for the tests of verdicts."""

import json
from pathlib import Path

from helmidem import Options, check
from tests.harness.run import chart

INPUTS = Path(__file__).with_name("inputs")
RANDOM = "{{ randAlpha 12 }}"
RESPECT = "RespectIgnoreDifferences=true"


def thing(kind, name="app", annotations=None, **body):
    groups = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1"}
    metadata = {"name": name, "annotations": annotations or {}}
    return {"apiVersion": groups.get(kind, "v1"), "kind": kind, "metadata": metadata, **body}


def workload(kind="Deployment", annotations=None, *, on_pods=None, container=None, **spec):
    pod = {"containers": [{"name": "app", "image": "app", **(container or {})}]}
    template = {"metadata": {"labels": {"app": "app"}, "annotations": on_pods or {}}, "spec": pod}
    if kind == "Job":
        pod["restartPolicy"] = "Never"
    else:
        spec["selector"] = {"matchLabels": {"app": "app"}}
    return thing(kind, "app", annotations, spec={"template": template, **spec})


def chart_of(folder, *parts):
    """One template of objects, and of text as it is. Strings in an action are written in backquotes."""
    texts = [part if isinstance(part, str) else "---\n" + json.dumps(part, indent=1) for part in parts]
    return chart(folder, {"templates/all.yaml": "\n".join(texts) + "\n"})


def release_of(path, *deployers, **options):
    (release,) = check(path, options=Options(deployers=deployers, fix=False, **options)).releases
    assert release.status != "error", release.error
    return release


def said(release):
    """All that its findings say in words."""
    details = [field.detail for finding in release.findings for field in finding.fields]
    words = [words for finding in release.findings for words in (*finding.consequences, *finding.advice)]
    return "\n".join([*details, *words])
