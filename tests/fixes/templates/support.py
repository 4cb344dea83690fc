"""Charts and steps that the tests of patches share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from helmidem import Options, check
from helmidem.chart.session import open_session
from helmidem.fixes.templates.whole_chart import patch_chart
from helmidem.model.release import Release
from helmidem.pipeline.one_release import load_chart


@dataclass
class Patched:
    files: tuple
    fix: object
    path: Path

    @cached_property
    def verdicts(self):
        (release,) = check(self.path, options=Options(release="rel", namespace="ns", fix=False)).releases
        return release.verdicts


def patch(path):
    """Makes the change of `fix --templates`, and returns what it says of the chart."""
    release = Release(chart=str(path), path=str(path), name="rel", namespace="ns")
    with open_session(Options()) as session:
        result = patch_chart(session.helm, load_chart(release, session)[0], release)
    for edit in result.files:
        (path / edit.file).write_bytes(edit.new)
    return Patched(result.files, result.fix, path)
