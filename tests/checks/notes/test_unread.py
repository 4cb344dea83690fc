"""The note on a value that the chart never reads."""

import pytest

from tests.checks.render.judging.support import INPUTS, RANDOM, release_of
from tests.checks.render.support import made
from tests.harness.run import chart, manifest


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


UNREAD = {
    "values.yaml": "tls: {auto: {method: helm}}\nlabels: {a: b}\nextra: {}\nimage: {tag: x}\n",
    "templates/a.yaml": "{{ if .Values.tls }}{{ with .Values.tls.auto }}# {{ .method }} {{ .hidden }}{{ end }}{{ end }}\n"
    "# {{ toJson .Values.labels }} {{ toJson .Values.extra }} {{ .Values.image.tag }} {{ tpl (print .Values.undocumented) . }}",
}


@pytest.mark.parametrize(
    ("setting", "nearest"),
    [("auto.tls.method", "tls.auto.method"), ("image.tga", "image.tag"), ("tls.auto.methd", "tls.auto.method")],
)
def test_a_value_that_is_never_read(setting, nearest, tmp_path):
    notes = made(tmp_path, UNREAD, set=[f"{setting}=hunter2"])["notes"]
    assert notes == [f"the chart never reads the value {setting}; did you mean {nearest}?"]


def test_values_that_are_read_or_taken_whole_get_no_note(tmp_path):
    assert made(tmp_path, UNREAD, set=["labels.x=1,extra.y.z=1,undocumented=1,tls.auto.hidden=1"])["notes"] == []
