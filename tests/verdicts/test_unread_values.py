"""The note on a value that the chart never reads."""

import pytest

from tests.support.run import chart, manifest
from tests.verdicts.support import INPUTS, RANDOM, release_of


def unread(folder, **options):
    notes = release_of(folder, "helm", **options).notes
    return [note.split()[6].rstrip(";") for note in notes if note.startswith("the chart never reads")]


def test_a_library_reads_its_parents_values():
    folder = INPUTS / "library-reads-values"
    assert unread(folder / "app", values=[folder / "v.yaml"], set=["mpas.two=1"]) == ["mpas.two"]


@pytest.mark.parametrize(
    ("expression", "setting"),
    [
        ('{{ index .Values (print "fla" "vour") }}', "flavour=mint"),
        ('{{ if index .Values (print "fla" "vour") }}a{{ end }}', "flavour=mint"),
        ('{{ if index .Values (print "fla" "vour") }}a{{ end }}', "flavour=false"),
        ('{{ print (randAlpha 9) (index .Values (print "fla" "vour")) | sha256sum }}', "flavour=mint"),
    ],
)
def test_a_render_shows_what_the_text_does_not(expression, setting, tmp_path):
    chart(tmp_path, {"templates/a.yaml": manifest("ConfigMap", "a", read=expression, moving=RANDOM)})
    assert unread(tmp_path, set=[setting, "colour=red"]) == ["colour"]


def test_merging_all_the_values_does_not_read_each_of_them(tmp_path):
    merging = '{{- $_ := mergeOverwrite .Values (deepCopy (omit .Values "common")) }}\n'
    chart(tmp_path, {"templates/a.yaml": merging + manifest("ConfigMap", "a", read="{{ .Values.flavour }}")})
    assert unread(tmp_path, set=["flavour=mint", "colour=red"]) == ["colour"]
