"""What must hold for any input, tried on seeded random ones."""

import base64
import random

import pytest

from helmidem import Options, check, reports
from helmidem.analysis.tracing.renderer import RenderConditions, Renderer
from helmidem.charts.load import load
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model import Release
from helmidem.session import open_session
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.sites import calls_in, index_calls
from helmidem.templates.sources import File, Source
from helmidem.templates.template_set import TemplateSet
from tests.engine.support import CASES, template
from tests.support.programs import CHARTS
from tests.support.run import chart, manifest, write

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


def test_a_render_never_differs_from_itself_in_any_order():
    generator = random.Random(0)
    for name in CASES:
        parts = template(CHARTS / name).split("---\n")
        shuffled = generator.sample(parts, len(parts))
        assert compare(Render("---\n".join(parts)), Render("---\n".join(shuffled))) == {}


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_secret_appears_in_no_format(seed, tmp_path):
    generator = random.Random(seed)
    in_file, in_flag, in_template = ("".join(generator.choices("abcdefXYZ123", k=20)) for _ in range(3))
    mixed = manifest(
        "Secret",
        "a",
        url='"db://{{ .Values.password }}:{{ randAlpha 9 }}@host"',
        config='{{ dict "old" .Values.token "new" uuidv4 | toJson | quote }}',
        hash="{{ htpasswd `me` .Values.password | quote }}",
        text="{{ tpl .Values.text . | quote }}",
    )
    refusing = "{{ if .Release.IsUpgrade }}{{ fail (print .Values.password ` ` (b64enc .Values.token)) }}{{ end }}"
    chart(tmp_path / "all/moves", {"templates/a.yaml": mixed, "templates/NOTES.txt": refusing})
    chart(tmp_path / "all/fails", {"templates/a.yaml": "{{ fail (toJson (pick .Values `password` `token`)) }}"})
    chart(tmp_path / "all/breaks", {"templates/a.yaml": "kind: A\nmetadata: {{ .Values.password }}"})
    own = f"password: {in_file}\ntext: '{in_template} {{{{ print \"{in_template}\" uuidv4 }}}}'\n"
    options = Options(
        values=[write(tmp_path, {"my.yaml": own}) / "my.yaml"], set=[f"token={in_flag},pasword={in_flag}"]
    )
    report = check(tmp_path / "all", options=options)
    assert [each.status for each in report.releases] == ["error", "error", "unstable"]
    for name in reports.FORMATS:
        text = reports.render(report, name)
        for secret in (in_file, in_flag, in_template):
            assert secret[:7] not in text and base64.b64encode(secret.encode()).decode()[:10] not in text, name
