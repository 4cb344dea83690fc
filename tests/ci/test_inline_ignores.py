import os
import subprocess

import pytest

from tests.ci.support import RANDOM, check, reasons, stable, stale, unstable
from tests.harness.run import manifest, write

HEAD = manifest("ConfigMap", "app")
COMMENT = "{{- /* helmidem: ignore on purpose */}}"


def ignored_keys(data):
    findings = [finding for release in data["releases"] for finding in release["findings"]]
    fields = [(field, finding) for finding in findings for field in finding["fields"]]
    return {field["pointer"].removeprefix("/data/"): finding["ignored"] for field, finding in fields}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_comment_covers_its_line_or_the_next_and_no_other(tmp_path, ending):
    lines = [
        f"  {COMMENT}",
        f"  above: {RANDOM}",
        f"  after-above: {RANDOM}",
        f"  beside: {RANDOM} {{{{/* helmidem: ignore on purpose */}}}}",
        f"  after-beside: {RANDOM}",
        "  {{- /* helmidem: ignore on\n  purpose */}}",
        "  # another comment",
        f"  long: {RANDOM}",
        "  {{- /* helmidem: ignore */}}",
        f"  no-reason: {RANDOM}",
        "  {{- /* helmidem: ignored on purpose */}}",
        f"  other-word: {RANDOM}",
    ]
    stable(tmp_path, {"templates/app.yaml": (HEAD + "\n".join(lines)).replace("\n", ending).encode()})
    data = check(tmp_path)
    assert ignored_keys(data) == dict.fromkeys(["above", "beside", "long"], "on purpose") | dict.fromkeys(
        ["after-above", "after-beside", "no-reason", "other-word"]
    )
    assert data["notes"] == [
        "templates/app.yaml:15: this ignore does nothing until it has a reason: `helmidem: ignore REASON`"
    ]


def test_at_an_include_it_covers_that_use_and_at_the_call_every_use(tmp_path):
    uses = f'  {COMMENT}\n  a: {{{{ include "token" . }}}}\n  b: {{{{ include "token" . }}}}\n'
    helper = '{{- define "token" -}}\n%s\n{{- randAlphaNum 8 | quote }}\n{{- end }}'
    stable(tmp_path, {"templates/app.yaml": HEAD + uses, "templates/_helpers.tpl": helper % ""})
    assert ignored_keys(check(tmp_path)) == {"a": "on purpose", "b": None}
    write(tmp_path, {"templates/_helpers.tpl": helper % COMMENT})
    assert ignored_keys(check(tmp_path)) == {"a": "on purpose", "b": "on purpose"}


def test_at_a_dependency_it_covers_that_dependency(tmp_path):
    for name in ("db", "cache"):
        unstable(tmp_path / "charts" / name, {"templates/app.yaml": manifest("ConfigMap", name, **{name: RANDOM})})
    metadata = """
        apiVersion: v2
        name: shop
        version: 1.0.0
        dependencies:
          # helmidem: ignore reported upstream
          - name: db
            version: 1.0.0
            alias: store
          - name: cache
            version: 1.0.0
    """
    stable(tmp_path, {"Chart.yaml": metadata})
    assert ignored_keys(check(tmp_path)) == {"db": "reported upstream", "cache": None}


def test_in_values_files(tmp_path):
    template = manifest("ConfigMap", "app", a="{{ tpl .Values.a . | quote }}", b="{{ tpl .Values.b . | quote }}")
    defaults = "# helmidem: ignore the chart's\na: '{{ randAlphaNum 8 }}'\n"
    stable(tmp_path / "web", {"templates/app.yaml": template, "values.yaml": defaults})
    write(tmp_path, {"own.yaml": "b: '{{ uuidv4 }}'  # helmidem: ignore the user's\n"})
    assert ignored_keys(check(tmp_path, "web", "-f", "own.yaml")) == {"a": "the chart's", "b": "the user's"}


def test_a_packaged_chart_keeps_its_ignores(tmp_path):
    stable(tmp_path / "web", {"templates/app.yaml": f"{HEAD}  {COMMENT}\n  a: {RANDOM}\n"})
    subprocess.run([os.environ["HELM_BIN"], "package", "web"], cwd=tmp_path, check=True, capture_output=True)
    assert reasons(check(tmp_path, "web-1.0.0.tgz")) == ["on purpose"]


def test_it_is_stale_only_if_no_release_of_the_chart_needs_it(tmp_path):
    template = f"{HEAD}  {{{{- if .Values.roll }}}}\n  {COMMENT}\n  a: {RANDOM}\n  {{{{- end }}}}\n"
    stable(tmp_path, {"templates/app.yaml": template, "ci/roll-values.yaml": "roll: true"})
    assert stale(check(tmp_path, "--ci-values")) == []
    (note,) = stale(check(tmp_path))
    assert note.startswith("templates/app.yaml:7: stale ignore")
    write(tmp_path, {"ci/roll-values.yaml": "roll: ["})
    assert stale(check(tmp_path, "--ci-values")) == []
