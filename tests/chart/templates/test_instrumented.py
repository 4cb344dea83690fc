"""The instrumented chart holds every volatile call, and otherwise renders as the chart does."""

import random

import pytest

from helmidem import Options
from helmidem.chart.load import load
from helmidem.chart.session import open_session
from helmidem.chart.templates.calls import calls_in
from helmidem.chart.templates.instrumented import InstrumentedChart
from helmidem.chart.templates.sites import index_calls
from helmidem.chart.templates.sources import File, Source
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer
from helmidem.manifests.render import Render
from helmidem.model.release import Release
from tests.checks.render.support import causes, made, template
from tests.harness.run import chart, manifest

READS = {
    "by its name": ("crds/a.yaml", '.Files.Get "crds/a.yaml"'),
    "by a pattern": ("crds/a.yaml", '(.Files.Glob "crds**.yaml").AsConfig | fromYaml | pluck "a.yaml" | first'),
    "by a value": ("crds/a.yaml", ".Files.Get .Values.file"),
    "as a key": ("crds/a.yaml", 'index .Files "crds/a.yaml" | toString'),
    "in a value": ("files/a.conf", "tpl .Values.reader ."),
    "the manual": ("README.md", ".Files.Get .Values.file"),
    "the changelog": (
        "CHANGELOG.md",
        '(.Files.Glob "*.md").AsConfig | fromYaml | pluck (print "CHANGE" "LOG.md") | first',
    ),
}


@pytest.mark.parametrize(("file", "read"), READS.values(), ids=READS)
def test_copies_keep_a_file_however_it_is_read(file, read, tmp_path):
    reader = "reader: '{{ .Files.Get .Values.file }}'" if "reader" in read else ""
    files = {"values.yaml": f"file: {file}\n{reader}" if ".Values" in read else "", file: "# plain"}
    files["templates/a.yaml"] = (
        f"{{{{ if {read} }}}}\n{manifest('ConfigMap', 'a', it='r{{ .Release.Revision }}')}{{{{ end }}}}"
    )
    assert causes(made(tmp_path / "deciding", files)) == [(".Release.Revision", "templates/a.yaml", 7)]

    files[file] = '# {{ empty (lookup "v1" "ConfigMap" .Release.Namespace "a") }}'
    files["templates/a.yaml"] = manifest("ConfigMap", "a", it=f"{{{{ tpl ({read}) . | quote }}}}")
    assert causes(made(tmp_path / "evaluated", files)) == [("lookup", file, 1)]


def test_copies_keep_the_files_of_a_chart_that_never_names_them(tmp_path):
    read = '(index . (print "Fi" "les")).Get "files/a"'
    template = manifest("ConfigMap", "a", it=f'"{{{{ if {read} }}}}{{{{ .Release.Revision }}}}{{{{ end }}}}"')
    report = made(tmp_path, {"files/a": "x", "templates/a.yaml": template})
    assert causes(report) == [(".Release.Revision", "templates/a.yaml", 6)]


@pytest.mark.parametrize(
    ("switch", "function"),
    [
        (".Release.IsUpgrade", ".Release.IsUpgrade"),
        ('include "found" .', "lookup"),
        (".Values.seen", "lookup"),  # which another template sets
    ],
)
def test_an_object_that_only_an_upgrade_has_is_traced(switch, function, tmp_path):
    found = '(lookup "v1" "ConfigMap" .Release.Namespace "z")'
    sets_a_value = f'{{{{ $_ := set .Values "seen" (not (empty {found})) }}}}\n'
    files = {
        "templates/_helpers.tpl": f'{{{{ define "found" }}}}{{{{ if {found} }}}}yes{{{{ end }}}}{{{{ end }}}}',
        "templates/a.yaml": f"{{{{ if {switch} }}}}\n{manifest('Secret', 'late', it='x')}{{{{ end }}}}",
        "templates/z.yaml": sets_a_value + manifest("ConfigMap", "z", it="x"),
    }
    (finding,) = made(tmp_path, files)["findings"]
    assert (finding["cause"]["function"], finding["fields"][0]["name"]) == (function, "late")


def test_lines_keep_their_numbers_below_an_object_that_is_off(tmp_path):
    off = f"{{{{ if .Values.off }}}}\n{manifest('Secret', 'off', it='x')}{{{{ end }}}}\n"
    refusal = '{{ if and .Release.IsUpgrade (not (lookup "v1" "Pod" "ns" "a")) }}\n{{ fail "no" }}{{ end }}'
    files = {"templates/a.yaml": off + refusal, "templates/b.yaml": manifest("ConfigMap", "b", it="x")}
    assert [line for _, _, line in causes(made(tmp_path, files))] == [10]


def test_a_helper_whose_name_is_computed_is_traced(tmp_path):
    files = {
        "templates/_helpers.tpl": '{{ define "unused" }}\n\n{{ end }}{{ define "app.on" }}yes{{ end }}\n'
        '{{ define "drawn" }}{{ randAlpha 9 }}{{ end }}',
        "templates/off.yaml": f"{{{{ if .Values.off }}}}\n{manifest('Secret', 'off', it='x')}{{{{ end }}}}",
        "templates/a.yaml": manifest(
            "ConfigMap", "a", it='"{{ if eq (include (print "app." "on") .) "yes" }}{{ include "drawn" . }}{{ end }}"'
        ),
    }
    assert causes(made(tmp_path, files)) == [("randAlpha", "templates/_helpers.tpl", 4)]


@pytest.mark.parametrize("written", ["|\n  a\n  # b\n", '"a\n  # b\n  c"', "'# b' # c\n# d\n"])
def test_copies_keep_a_value_that_looks_like_a_comment(written, tmp_path):
    it = '"{{ if contains "# b" .Values.text }}{{ .Release.Revision }}{{ end }}"'
    files = {"values.yaml": f"text: {written}", "templates/a.yaml": manifest("ConfigMap", "a", it=it)}
    assert causes(made(tmp_path, files)) == [(".Release.Revision", "templates/a.yaml", 6)]


CALLS = [
    "randAlphaNum 8",
    "uuidv4",
    "now",
    'genCA "a" 1',
    "randInt 1 9",
    'bcrypt "a"',
    "keys .Values",
    ".Release.Revision",
]
PLANTED = [
    "{{ CALL }}",
    "{{- CALL | toString -}}",
    '{{ printf "%v }} /* " (CALL) }}',
    "{{ print `\"` '}' (print (CALL)) }}",
    "{{ if (CALL) }}é{{ end }}",
    "{{ $a :=\n  (CALL)\n}}",
    "{ {{(CALL)}}}",
]
DECOYS = [
    "CALL",
    "{{/* CALL }} {{ CALL */}}",
    "{{- /* {{ CALL }} */ -}}",
    "{{ `{{ CALL }}` }}",
    '{{ "\\" NAME " }}',
    "{{ $now := 1 }}{{ $now }}{{ .Values.keys }}",
    "it's \"NAME\n",
]


def random_template(generator):
    """Its text, and the offset and name of each call in it."""
    text, planted = "", []
    for _ in range(generator.randint(1, 25)):
        call, piece = generator.choice(CALLS), generator.choice(PLANTED + DECOYS)
        if piece in PLANTED:
            planted.append((len(text) + piece.index("CALL"), call.split()[0]))
        text += piece.replace("CALL", call).replace("NAME", call.split()[0]) + generator.choice([" ", "\n", "\r\n"])
    return text, planted


def test_the_lexer_finds_the_planted_calls_and_no_other():
    for seed in range(500):
        text, planted = random_template(random.Random(seed))
        calls = [call for call in calls_in(Source(File("template", "a", text, []), text)) if not call.in_literal]
        assert [(call.operand.start, call.name) for call in calls] == planted, text


@pytest.mark.parametrize("seed", range(4))
def test_rewriting_leaves_stable_output_as_it_was(seed, helm, tmp_path):
    generator = random.Random(seed)
    data, helpers = {}, ""
    for number in range(12):
        text, _ = random_template(generator)
        helpers += f'{{{{ define "h{number}" }}}}{text.replace("genCA", "print")}{{{{ end }}}}\n'
        data[f"k{number}"] = f'{{{{ include "h{number}" . | empty | quote }}}} # {generator.choice(DECOYS[1:4])}'
    path = chart(
        tmp_path / "app",
        {
            "templates/_h.tpl": helpers.replace("bcrypt", "shuffle"),
            "templates/a.yaml": manifest("ConfigMap", "a", **data),
        },
    )
    release = Release(chart="app", path=str(path), name="rel", namespace="ns")
    program = TemplateSet(load(path), release)
    with open_session(Options()) as session:
        renderer = Renderer(session.helm, InstrumentedChart(program, index_calls(program)), release)
        trials = renderer.run_all(
            renderer.pins(conditions) for conditions in (RenderConditions(0), RenderConditions(1, True, 2))
        )
    assert len(renderer.sites) > 20
    untouched = [document.text for document in Render(template(path)).documents]
    assert [[document.text for document in trial.render.documents] for trial in trials] == [untouched] * 2
