"""Exploring a made chart, and Helm by itself as the judge of the values that come back."""

from pathlib import Path

from tests.checks.render.support import made, objects, template
from tests.harness.run import manifest

CHARTS = Path(__file__).parent / "charts"
DRAW = "{{ randAlphaNum 12 }}"


def explored(folder, files, **options):
    return made(folder, files, explore=True, **options)


def behind(condition, name="a"):
    """The template of a ConfigMap that moves if the condition holds."""
    return f"{{{{ if {condition} }}}}\n{manifest('ConfigMap', name, it=DRAW)}{{{{ end }}}}\n"


def reaching(release):
    """The values that reach each object that moves."""
    return {
        field["name"]: finding["reached_with"] and finding["reached_with"]["values"]
        for finding in release["findings"]
        for field in finding["fields"]
    }


def moving_with(path, values, *flags):
    """The names of the objects that differ between two renders by Helm."""
    first, second = (objects(template(path, *flags, values=values)) for _ in range(2))
    return {name for (kind, name), body in first.items() if second.get((kind, name)) != body}
