"""What must hold for any input, tried on seeded random ones."""

import base64
import random
from dataclasses import replace

import pytest

from helmidem import Options, check
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model.invocation import Invocation
from helmidem.reports.render import FORMATS, render_report
from tests.checks.render.support import CASES, template
from tests.harness.programs import CHARTS
from tests.harness.run import chart, manifest, write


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
    for name in FORMATS:
        text = render_report(report, name) + render_report(replace(report, invocation=Invocation(details=True)), name)
        for secret in (in_file, in_flag, in_template):
            assert secret[:7] not in text and base64.b64encode(secret.encode()).decode()[:10] not in text, name
