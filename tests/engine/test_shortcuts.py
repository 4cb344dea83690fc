"""What saves a render, or makes one smaller, changes no answer."""

import os
import subprocess

import pytest

from helmidem import Options, check
from helmidem.analysis.assess import assess
from helmidem.charts.load import load
from helmidem.fixes.prover import Prover
from helmidem.helm import commands
from helmidem.model import Release
from helmidem.model.values_fix import Setting
from helmidem.session import open_session
from tests.engine.support import causes, deployment, made
from tests.support.run import chart, manifest

SECRET = 'include "app/templates/secret.yaml" .'
SUMS = {
    "whole": (f"{SECRET} | sha256sum", ["randAlpha", "uuidv4"], 4),
    "cut short": (f"{SECRET} | sha256sum | trunc 20", ["randAlpha", "uuidv4"], 4),
    "data": (f'pick ({SECRET} | fromYaml) "data" | toYaml | sha256sum', ["randAlpha"], 4),
    "content": (f'omit ({SECRET} | fromYaml) "apiVersion" "kind" "metadata" | toYaml | sha256sum', ["randAlpha"], 4),
    "something else": (f"({SECRET} | fromYaml).metadata | toJson | sha256sum", ["uuidv4"], 5),
}


@pytest.mark.parametrize(("summed", "functions", "renders"), SUMS.values(), ids=SUMS)
def test_a_checksum_has_the_causes_of_just_what_it_sums(summed, functions, renders, tmp_path):
    secret = """{{/* Blank lines count in a sum. */}}

apiVersion: v1
kind: Secret
metadata: {name: a, annotations: {id: "{{ uuidv4 }}"} }
type: Opaque
data: {it: {{ randAlpha 12 | b64enc }} }
"""
    workload = deployment(annotations=f'{{sum: "{{{{ {summed} }}}}"}}')
    path = chart(tmp_path / "app", {"templates/secret.yaml": secret, "templates/app.yaml": workload})
    with open_session(Options()) as session:
        findings = assess(session.helm, load(path), Release(chart="app", path=str(path))).findings
    assert sorted(finding.cause.function for finding in findings if finding.restarts) == functions
    assert session.helm.renders == renders


KEPT = '{{ $old := dig "data" "it" "" (lookup "v1" "Secret" .Release.Namespace "a") | b64dec }}'
PASSWORD = KEPT + manifest("Secret", "a", it="{{ .Values.password | default $old | default (randAlpha 9 | shuffle) }}")
BLIND = '(and .Release.IsUpgrade (not (lookup "v1" "ConfigMap" .Release.Namespace "b")))'
BESIDE_THE_FIX = {
    "nothing": ("1", []),
    "a refusal": (f'{{{{ if {BLIND} }}}}{{{{ fail "no" }}}}{{{{ end }}}}', ["upgrade-refused"]),
    "a change": (f"{{{{ {BLIND} }}}}", ["lookup-drift"]),
    "a late revision": ('{{ gt (get .Release (print "Revi" "sion")) 5 }}', ["release-revision"]),
    "an early one": ('{{ $it := .Release }}{{ eq (get $it (print "Revi" "sion")) 3 }}', ["release-revision"]),
}


@pytest.mark.parametrize(("uncovered", "rules"), BESIDE_THE_FIX.values(), ids=BESIDE_THE_FIX)
def test_a_proof_in_fewer_renders_finds_what_a_check_does(uncovered, rules, tmp_path):
    other = manifest("ConfigMap", "b", it=f'"{{{{ if .Values.password }}}}{uncovered}{{{{ end }}}}"')
    path = chart(tmp_path / "app", {"templates/a.yaml": PASSWORD, "templates/b.yaml": other})
    with open_session(Options()) as session:
        original = assess(session.helm, load(path), Release(chart="app", path=str(path)))
        prover = Prover(session.helm.metered(), original)
        proof = prover.prove([Setting(("password",), "mine")])
    (checked,) = check(path, options=Options(set=["password=mine"], fix=False)).releases
    assert [finding.rule for finding in checked.findings] == rules
    assert [(found.id, found.verdicts) for found in proof.findings] == [
        (found.id, found.verdicts) for found in checked.findings
    ]
    assert rules or prover.helm.renders == 3


def test_a_proof_sees_into_a_subchart_that_the_fix_switches_on(tmp_path):
    files = {
        "Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, condition: own}]}",
        "values.yaml": "own: false",
        "templates/a.yaml": f"{{{{ if not .Values.own }}}}{PASSWORD}{{{{ end }}}}",
        "charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}",
        "charts/db/templates/b.yaml": manifest("ConfigMap", "b", it=f'"{{{{ {BLIND} }}}}"'),
    }
    path = chart(tmp_path / "app", files)
    with open_session(Options()) as session:
        original = assess(session.helm, load(path), Release(chart="app", path=str(path)))
        proof = Prover(session.helm, original).prove([Setting(("own",), True)])
    assert [(found.rule, found.cause.file) for found in proof.findings] == [
        ("lookup-drift", "charts/db/templates/b.yaml")
    ]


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
def test_an_object_that_only_an_upgrade_has_is_not_left_out(switch, function, tmp_path):
    found = '(lookup "v1" "ConfigMap" .Release.Namespace "z")'
    files = {
        "templates/_helpers.tpl": f'{{{{ define "found" }}}}{{{{ if {found} }}}}yes{{{{ end }}}}{{{{ end }}}}',
        "templates/a.yaml": f"{{{{ if {switch} }}}}\n{manifest('Secret', 'late', it='x')}{{{{ end }}}}",
        "templates/z.yaml": f'{{{{ $_ := set .Values "seen" (not (empty {found})) }}}}\n{manifest("ConfigMap", "z", it="x")}',
    }
    (finding,) = made(tmp_path, files)["findings"]
    assert (finding["cause"]["function"], finding["fields"][0]["name"]) == (function, "late")


def test_lines_keep_their_numbers_below_an_object_that_is_left_out(tmp_path):
    off = f"{{{{ if .Values.off }}}}\n{manifest('Secret', 'off', it='x')}{{{{ end }}}}\n"
    refusal = '{{ if and .Release.IsUpgrade (not (lookup "v1" "Pod" "ns" "a")) }}\n{{ fail "no" }}{{ end }}'
    files = {"templates/a.yaml": off + refusal, "templates/b.yaml": manifest("ConfigMap", "b", it="x")}
    assert [line for _, _, line in causes(made(tmp_path, files))] == [10]


@pytest.mark.parametrize(
    "value", ['{{ title "élan" }} {{ date "Monday 2 January" 0 }} {{ 1.5 }}', "{{ nope }}", "a: b"]
)
def test_helm_says_the_same_in_the_environment_that_starts_it_quickly(value, helm, tmp_path):
    command = [helm, *commands.template(chart(tmp_path, {"templates/a.yaml": manifest("ConfigMap", "a", it=value)}))]
    plain, quick = (
        subprocess.run(command, env=os.environ | added, capture_output=True, text=True)
        for added in ({"TZ": "UTC", "LC_MESSAGES": "C"}, commands.environment("template"))
    )
    assert "Thursday 1 January" in quick.stdout or quick.stderr.startswith("Error: ")
    assert (quick.stdout, quick.stderr) == (plain.stdout, plain.stderr)


def test_a_helper_whose_name_is_computed_is_not_left_out(tmp_path):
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
