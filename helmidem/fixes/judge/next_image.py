"""The release as it will be after its next update: the same chart and values, with a new tag for each image."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from helmidem.chart.tree import Chart
from helmidem.checks.subject import Subject
from helmidem.manifests import workloads
from helmidem.manifests.render import Resource
from helmidem.model.release import Release, ValueInput
from helmidem.support import values, yamlio
from helmidem.support.text import exact_text_of

_IMAGE = re.compile(r"(?P<repository>[^@]+?)(:(?P<tag>[^:/@]+))?(@.*)?")


class NextImage(NamedTuple):
    """What to upgrade to."""

    chart: Chart
    release: Release


def next_image(subject: Subject) -> NextImage:
    """Raise each tag wherever it is written: in a value, as a chart's version, or in a template."""
    images = images_in(subject.render.resources())
    tags = {found["tag"]: _raised(found["tag"]) for found in map(_IMAGE.fullmatch, images) if found and found["tag"]}
    newer = tags | {image: _with_next_tag(image) for image in images}
    settings = values.leaves(subject.templates.settings)
    changed = [values.nest(path, newer[text]) for path, text in settings if isinstance(text, str) and text in newer]
    files = {name: content for part in subject.chart.walk() for name, content in _edited_files(part, newer, images)}
    added = ValueInput("--values", "the next image", json.dumps(values.merge(*changed)).encode())
    return NextImage(subject.chart.with_files(files), replace(subject.release, values=(*subject.release.values, added)))


def images_in(resources: Iterable[Resource]) -> set[str]:
    containers = (container for resource in resources for container in workloads.containers(resource))
    return {str(container["image"]) for container in containers if container.get("image")}


def _edited_files(chart: Chart, newer: dict[str, str], images: set[str]) -> Iterator[tuple[str, bytes]]:
    # A subchart keeps its version, by which its parent asks for it.
    keys = ("appVersion",) if chart.shown else ("appVersion", "version")
    versions = {key: str(chart.metadata.get(key)) for key in keys}
    if raised := {key: _raised(old) for key, old in versions.items() if old in newer or f"v{old}" in newer}:
        yield f"{chart.shown}Chart.yaml", yamlio.dump({**chart.metadata, "version": chart.version, **raised}).encode()

    def with_next_tag(found: re.Match[str]) -> str:
        return found[1] + newer[found[2]] if found[2] in images else found[0]

    for name, content in chart.files.items():
        text = exact_text_of(content) if name.startswith("templates/") else ""
        if (edited := re.sub(r"""(\bimage: *["']?)([\w./:@-]+)(?![\w./:@{-])""", with_next_tag, text)) != text:
            yield chart.shown + name, edited.encode(errors="surrogateescape")


def _with_next_tag(image: str) -> str:
    found = _IMAGE.fullmatch(image)
    return f"{found['repository']}:{_raised(found['tag'] or 'latest')}" if found else image


def _raised(tag: str) -> str:
    """Its last number is one higher, so that it stays a version for charts that compare it."""
    raised = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), tag)
    return raised if raised != tag else f"{tag}-next"
