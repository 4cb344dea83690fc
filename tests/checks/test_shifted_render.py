"""Nothing is called idempotent because the call finder missed a spelling, or guessed wrongly at Helm's rules."""

import random
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from helmidem.chart.templates import calls
from tests.checks.render.support import causes, examined, made
from tests.harness.run import chart, manifest

REVISION = "{{ .Release.Revision | quote }}"
CRD = """apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object}
"""


def holding(text, before=""):
    """A ConfigMap with the text on line 6."""
    return {"templates/a.yaml": before + manifest("ConfigMap", "a", it=text)}


def helper(name, text, folder=""):
    return {f"{folder}templates/_h.tpl": f'{{{{ define "{name}" }}}}{text}{{{{ end }}}}'}


def subchart(text):
    return {
        "charts/s/Chart.yaml": "{apiVersion: v2, name: s, version: 1.0.0}",
        "charts/s/templates/a.yaml": manifest("ConfigMap", "s", it=text),
    }


def depending(entry):
    return {"Chart.yaml": f"{{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{entry}]}}"}


A1, A6, HELPER, SUBCHART = (
    ("templates/a.yaml", 1),
    ("templates/a.yaml", 6),
    ("templates/_h.tpl", 1),
    ("charts/s/templates/a.yaml", 6),
)
TRACED = {
    "an empty define replaces none": (
        holding('{{ include "h" . }}') | helper("h", "") | subchart("x") | helper("h", REVISION, "charts/s/"),
        ("charts/s/templates/_h.tpl", 1),
    ),
    "a literal through a helper": (
        holding(f'{{{{ include "h" (dict "text" "{REVISION}" "context" $) }}}}') | helper("h", "{{ tpl .text .context }}"),
        A6,
    ),
    "a literal escaped twice": (holding("{{ tpl (tpl .Values.a .) . }}") | {"values.yaml": f"a: '{{{{ `{REVISION}` }}}}'"}, ("values.yaml", 1)),
    "a literal as a default": (holding("{{ tpl $name . }}", '{{ $name := .Values.n | default "a-{{ .Release.Revision }}" }}'), A1),
    "a literal with escaped quotes": (holding("{{ tpl $text . }}", r'{{ $text := "{{ now | date \"2006\" | quote }}" }}'), A1),
    "tpl before a line break": (holding("{{ tpl\n .Values.a . }}") | {"values.yaml": f"a: '{REVISION}'"}, ("values.yaml", 1)),
    "a computed include": (
        holding('{{ include (printf "%s.v" (base $.Template.BasePath)) . }}') | helper("templates.v", '{{ now | unixEpoch | quote }}'),
        HELPER,
    ),
    "an include in a literal": (holding(r'{{ tpl "{{ include \"h\" . }}" . }}') | helper("h", '{{ dateInZone "2006" now "UTC" | quote }}'), HELPER),
    "a class in .helmignore": (holding(REVISION) | {".helmignore": "[^t]*.md\ntemplates/[^a]*\n"}, A6),
    "an entry for another version": (
        depending("{name: s, version: 2.x, alias: one, condition: one.on}") | subchart(REVISION) | {"values.yaml": "one: {'on': false}"},
        SUBCHART,
    ),
    "a condition after a space": (
        depending('{name: s, version: 1.0.0, condition: "x.enabled, s.enabled"}') | subchart('{{ now | date "2006" | quote }}') | {"values.yaml": "s: {enabled: false}"},
        SUBCHART,
    ),
    ".Release by index": (holding('{{ index . "Release" | toJson | quote }}'), A6),
    ".Release by a computed key": (holding('{{ get .Release (print "Rev" "ision") | quote }}'), A6),
    ".Release that holds state": (holding("{{ toJson .Release | quote }}", '{{ $_ := set .Release "x" 1 }}'), A6),
    ".Release in a dict": (holding('{{ include "h" (dict "rel" .Release) | quote }}') | helper("h", "{{ toJson .rel }}"), A6),
    "the whole context": (holding("{{ toYaml . | sha256sum | quote }}"), A6),
    "the context in the values": (holding('"{{ .Values.ctx.Release.Revision }}"', '{{ $_ := set .Values "ctx" (pick . "Release") }}'), A6),
    "a range over .Release": (holding("{{ $all | quote }}", '{{ $all := "" }}{{ range $value := .Release }}{{ $all = print $all $value }}{{ end }}'), A1),
    "one index in seven": (holding('{{ index (list "a" "a" "b" "a" "a" "a" "a") (randInt 0 7) }}'), A6),
    "one character of a UUID": (holding("{{ uuidv4 | trunc 1 | quote }}"), A6),
    "a weekday from a helper": (holding('{{ eq (include "day" .) "Sunday" | quote }}') | helper("day", '{{ now | date "Monday" }}'), HELPER),
    "a key of the values": (holding("{{ range $key, $_ := .Values.m }}{{ tpl $key $ }}{{ end }}") | {"values.yaml": "m: {'a{{ now.Unix }}': 1}"}, ("values.yaml", 1)),
    "the revision, plucked, modulo 3": (holding('{{ mod (pluck "Revision" .Release | first) 3 | quote }}'), A6),
    "any node": (holding('"{{ if (lookup "v1" "Node" "" "").items }}{{ randAlpha 8 }}{{ end }}"'), A6),
    "the date of a string": (holding('{{ date "2006-01-02" "now" | quote }}'), A6),
    "a nil-safe .Release": (
        holding(f'x{{{{ include "h" . }}}}{REVISION}') | helper("h", "{{ $it := (.root).Release | default .Release }}{{ $it.Name }}"),
        A6,
    ),
    "the release's namespace": (holding('"{{ if lookup "v1" "Namespace" "" .Release.Namespace }}{{ randAlpha 8 }}{{ end }}"'), A6),
    "kube-system": (holding('"{{ if lookup "v1" "Namespace" "" "kube-system" }}{{ randAlpha 8 }}{{ end }}"'), A6),
    "Helm's own Secrets": (holding('{{ (lookup "v1" "Secret" "ns" "").items | default list | len | quote }}'), A6),
    "a CRD in crds/": (
        holding('"{{ if lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "widgets.example.com" }}{{ randAlpha 8 }}{{ end }}"') | {"crds/w.yaml": CRD},
        A6,
    ),
    "a CRD that is there only while it is not": ({"templates/a.yaml": f'{{{{ if not (.Capabilities.APIVersions.Has "example.com/v1/Widget") }}}}\n{CRD}{{{{ end }}}}'}, A1),
}  # fmt: skip


@pytest.mark.parametrize("name", TRACED)
def test_it_changes_on_every_upgrade_and_has_its_line(name, helm, tmp_path):
    files, place = TRACED[name]
    release = made(tmp_path, files)
    assert release["verdicts"]["helm"] == "every-upgrade"
    assert {(file, line) for _, file, line in causes(release)} == {place}


def test_an_api_that_the_install_brings_changes_the_first_upgrade(tmp_path):
    asking = holding('"{{ .Capabilities.APIVersions.Has "example.com/v1" }}"')
    release = made(tmp_path, asking | {"templates/crd.yaml": CRD})
    assert (causes(release), release["verdicts"]["helm"]) == ([(".APIVersions.Has", *A6)], "once")


def test_a_date_some_months_ahead_is_traced_to_the_clock(tmp_path):
    soon = date.today() + timedelta(days=150)
    release = made(tmp_path, holding(f'{{{{ (now).After (toDate "2006-01-02" "{soon}") | quote }}}}'))
    assert (causes(release), release["verdicts"]["argocd"]) == ([("now", *A6)], "out-of-sync")


def test_a_late_revision_is_not_stable(tmp_path):
    release = made(tmp_path, holding("{{ gt .Release.Revision 5 | quote }}"))
    assert (causes(release), release["verdicts"]["helm"]) == ([(".Release.Revision", *A6)], "once")


STABLE = {
    "an API from crds/": holding('"{{ .Capabilities.APIVersions.Has "example.com/v1" }}"') | {"crds/w.yaml": CRD},
    "a fixed time in the local zone": holding('{{ date "2006-01-02 15" 1700000000 | quote }}'),
    "a fixed date, parsed": holding('{{ toDate "2006-01-02" "2030-01-01" | unixEpoch | quote }}'),
    "the cluster's identity": holding('{{ dig "metadata" "uid" "" (lookup "v1" "Namespace" "" "kube-system") | quote }}'),
    "a template that .helmignore hides": holding("x") | {".helmignore": "templates/[b-c]*\n", "templates/b.yaml": manifest("ConfigMap", "b", it=REVISION)},
    "a helper that nothing includes": holding("x") | helper("h", "{{ now }}"),
    "a template for another program": holding('{{ "{{ now }}" | quote }}', '{{ tpl "" . }}'),
}  # fmt: skip


@pytest.mark.parametrize("name", STABLE)
def test_the_shifted_render_raises_no_false_alarm(name, tmp_path):
    assert made(tmp_path, STABLE[name], deployers=["helm"])["status"] == "stable"


@pytest.mark.parametrize("text", ['{{ now | date "2006" | quote }}', REVISION, "{{ .Release.IsUpgrade | quote }}"])
def test_the_shifted_render_needs_no_call_finder(text, helm, tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "_calls_in_text", lambda _: [])
    release = made(tmp_path, holding(text))
    assert release["verdicts"]["helm"] != "stable"
    assert [field["pointer"] for field in release["findings"][0]["fields"]] == ["/data/it"]


def test_values_that_only_helm_can_read(tmp_path):
    class Values(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"s: {enabled: true}\nstamp: '{{ now.UTC.Year | quote }}'\n")

    files = depending("{name: s, version: 1.0.0, condition: s.enabled}") | subchart(REVISION)
    files |= holding("{{ tpl .Values.stamp . }}") | {"values.yaml": "s: {enabled: false}"}
    with HTTPServer(("127.0.0.1", 0), Values) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/values.yaml"
        release = made(tmp_path, files, values=[url])
        server.shutdown()
    assert causes(release) == [(".Release.Revision", *SUBCHART), ("now", url, 1)]


# How a context is handed to a helper, and how the helper gets at `.Release` again.
WAYS = [
    (".", ".Release"),
    ("$", "$.Release"),
    ('(dict "root" $)', ".root.Release"),
    ('(dict "root" $)', "((.root).Release | default .Release)"),
    (".", "((.root).Release | default .Release)"),
    ('(dict "Release" .Release)', "(coalesce .Missing .Release)"),
    ("(list $ 1)", "(first .).Release"),
    ("(list 1 $)", "(index . 1).Release"),
    ('(merge (dict "more" 1) .)', ".Release"),
    ("(deepCopy .)", '(get . "Release")'),
    ('(pick . "Release" "Chart")', '(dig "Release" dict .)'),
    (".Release", "."),
    ('(dict "context" . "Release" "a name")', '(ternary .context.Release .Release (kindIs "string" .Release))'),
]
READS = ["{{ %s.Revision }}", "{{ $it := %s }}{{ $it.Revision }}", '{{ with %s }}{{ get . "Revision" }}{{ end }}', "{{ toJson %s | sha1sum }}"]  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_any_way_of_passing_the_context_survives_instrumenting(seed, tmp_path):
    generator = random.Random(seed)
    data, helpers, moving = {}, "", set()
    for number in range(12):
        given, release = generator.choice(WAYS)
        moves = generator.random() < 0.5
        text = generator.choice(READS if moves else ["{{ $it := %s }}{{ $it.Name }}"]) % release
        helpers += f'{{{{ define "h{number}" }}}}{text.replace("{ ..", "{ .")}{{{{ end }}}}\n'
        data[f"k{number}"] = f'{{{{ include "h{number}" {given} | quote }}}}'
        if moves:
            moving.add(f"/data/k{number}")
    release = made(tmp_path, {"templates/_h.tpl": helpers, "templates/a.yaml": manifest("ConfigMap", "a", **data)})
    assert {field["pointer"] for finding in release["findings"] for field in finding["fields"]} == moving
    assert all(finding["cause"] for finding in release["findings"])


@pytest.mark.parametrize("call", ["now.UTC.Year", 'lookup \\"v1\\" \\"Node\\" \\"\\" \\"\\" | len'])
def test_a_call_in_text_that_is_put_together_is_checked_in_part(call, helm, tmp_path):
    files = holding(f'{{{{ tpl (printf "%s %s }}}}}}}}" "{{{{" "{call}") . | quote }}}}')
    release = examined(chart(tmp_path / "app", files), fix=False)
    assert release["status"] == "error" and "put together while rendering" in release["error"]


def test_a_call_in_a_file_for_set_file(tmp_path):
    (tmp_path / "stamp").write_text("{{ now.UTC.Year }}")
    release = made(tmp_path, holding("{{ tpl .Values.stamp . | quote }}"), set_file=[f"stamp={tmp_path}/stamp"])
    assert causes(release) == [("now", f"{tmp_path}/stamp", 1)]


def test_two_files_with_one_base_name_are_never_missed(helm, tmp_path):
    config = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {{ (.Files.Glob "*/a.conf").AsConfig | nindent 2 }}'
    release = made(tmp_path, {"one/a.conf": "one", "two/a.conf": "two", "templates/a.yaml": config})
    assert [finding["rule"] for finding in release["findings"]] == ["unexplained"]


def test_a_difference_that_only_the_shifted_render_shows_is_checked_in_part(tmp_path):
    # The shifted render makes quick keys, and the stand-ins are of one kind in every render.
    files = holding('{{ get (genPrivateKey "rsa" | len | lt 1000 | toString | dict "k") "k" | quote }}')
    release = examined(chart(tmp_path / "app", files), fix=False)
    assert release["status"] == "error" and "ConfigMap/a differed in one render" in release["error"]
