"""Small charts for the search, and what it makes of them."""

from pathlib import Path

from helmidem import Options, check
from helmidem.support import values
from tests.harness.run import chart

ADVICE = Path(__file__).with_name("advice")


def report_on(path, **options):
    (report,) = check(path, options=Options(**{"release": "rel", "namespace": "ns", **options})).releases
    assert report.status == "unstable", report.error
    return report


def searched(folder, settings, template, more=None, **options):
    """The report on a chart of these values and one template."""
    files = {"values.yaml": settings, "templates/a.yaml": template, **(more or {})}
    return report_on(chart(folder / "app", files), **options)


def complete(report):
    """The settings of its complete fix, by their dotted paths."""
    assert report.fix and report.fix.complete, report.fix
    return {values.dotted(path): value for path, value in values.leaves(report.fix.values)}


def unless(condition, text):
    return f"{{{{ if not {condition} }}}}\n{text}\n{{{{ end }}}}\n---\n"


def pod(spec="", container=""):
    """A Deployment, with more keys for its pod and its container in YAML's flow style."""
    return (
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec:\n  selector: {matchLabels: {a: b} }\n"
        "  template:\n    metadata: {labels: {a: b} }\n"
        f"    spec: {{containers: [{{name: app, image: app, {container} }}], {spec} }}\n"
    )
