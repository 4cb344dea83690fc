"""The kinds of condition that exploring works its way through."""

import pytest

from tests.checks.render.support import examined
from tests.explore.support import CHARTS, DRAW, behind, explored, moving_with, reaching
from tests.harness.run import manifest

HELPERS = """
{{- define "app.makesCert" -}}
{{- if and .Values.cert.enabled (not .Values.cert.existing) -}}{{- true -}}{{- end -}}
{{- end -}}
{{- define "app.engine" -}}
{{/* It always prints something. */}}
{{- if .Values.engine.external }}external{{ else if .Values.engine.fast }}fast{{ else }}slow{{ end -}}
{{- end -}}
{{- define "app.valueAt" -}}
{{- $at := .root.Values -}}{{- range splitList "." .key }}{{ $at = index $at . }}{{ end -}}{{- $at | default "" -}}
{{- end -}}
{{- define "app.options" }}{{ toYaml .Values.options }}{{ end -}}
{{- define "app.flavour.sweet" }}{{ randAlphaNum 12 }}{{ end -}}
{{- define "app.flavour.plain" }}plain{{ end -}}
"""
VALUES = """
cert: {enabled: false, existing: mine}
engine: {external: true, fast: false}
store: {password: given}
options: {salted: false}
token: fixed
backend: disk
shards: 1
zones: [a]
users: []
tenants: {}
extra: {}
late: false
flavour: plain
motd: {shown: false, text: "{{ randAlphaNum 12 }}"}
hostname: ""
address: localhost
release: 1.0.0
web: {tls: {enabled: false}}
"""


def printing(name, text):
    return manifest("ConfigMap", name, it=text)


# The name of an object, its template, and the values that make it move.
KINDS = {
    "helper": (behind('include "app.makesCert" .', "helper"), {"cert": {"enabled": True, "existing": ""}}),
    "helper-text": (
        behind('eq (include "app.engine" .) "fast"', "helper-text"),
        {"engine": {"external": False, "fast": True}},
    ),
    "by-name": (
        behind('not (include "app.valueAt" (dict "root" . "key" "store.password"))', "by-name"),
        {"store": {"password": ""}},
    ),
    "read-back": (behind('(include "app.options" . | fromYaml).salted', "read-back"), {"options": {"salted": True}}),
    "default": (printing("default", "{{ .Values.token | default (randAlphaNum 12) }}"), {"token": ""}),
    "one-of": (behind('has (lower .Values.backend) (list "s3")', "one-of"), {"backend": "s3"}),
    "number": (behind("ge (.Values.shards | default 1 | int) 3", "number"), {"shards": 3}),
    "length": (behind("gt (len .Values.zones) 1", "length"), {"zones": ["example", "example"]}),
    "item": (
        "{{ range .Values.users }}{{ if .generate }}\n" + printing("item", DRAW) + "{{ end }}{{ end }}",
        {"users": [{"generate": True}]},
    ),
    "key": (behind('hasKey .Values.extra "seed"', "key"), {"extra": {"seed": "example"}}),
    "dig": (behind('dig "deep" "enabled" false .Values.tenants', "dig"), {"tenants": {"deep": {"enabled": True}}}),
    "used-later": (
        "{{ $drawn := randAlphaNum 12 }}\n" + printing("used-later", '{{ ternary $drawn "no" .Values.late }}'),
        {"late": True},
    ),
    "computed-name": (
        printing("computed-name", '{{ include (printf "app.flavour.%s" .Values.flavour) . }}'),
        {"flavour": "sweet"},
    ),
    "in-a-value": (
        "{{ if .Values.motd.shown }}\n" + printing("in-a-value", "{{ tpl .Values.motd.text . }}") + "{{ end }}",
        {"motd": {"shown": True}},
    ),
    "only-helm-knows": (behind('regexMatch "^[a-z]+$" .Values.hostname', "only-helm-knows"), {"hostname": "example"}),
    "address": (behind('regexMatch "^[0-9.]+$" .Values.address', "address"), {"address": "192.0.2.1"}),
    "use-unknown": (
        "{{ $drawn := randAlphaNum 12 }}\n"
        + printing("use-unknown", '{{ if semverCompare ">=2" .Values.release }}{{ $drawn }}{{ end }}'),
        {"release": "2.0.0"},
    ),
    "with": (
        "{{ with .Values.web }}{{ $tls := .tls }}" + behind("$tls.enabled", "with") + "{{ end }}",
        {"web": {"tls": {"enabled": True}}},
    ),
}


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    templates = {f"templates/{name}.yaml": text for name, (text, _) in KINDS.items()}
    return folder / "app", explored(folder, {"values.yaml": VALUES, "templates/_helpers.tpl": HELPERS, **templates})


@pytest.mark.parametrize("name", KINDS)
def test_the_smallest_values_are_found(name, every_kind):
    path, release = every_kind
    _, values = KINDS[name]
    assert reaching(release).get(name) == values
    assert moving_with(path, values) == {name}


def test_every_kind_is_counted_as_reached(every_kind):
    _, release = every_kind
    assert release["coverage"] == {"calls": len(KINDS), "reached": len(KINDS), "unreached": []}


def test_ten_ways_in():
    release = examined(CHARTS / "ten-ways-in", explore=True, fix=False)
    by_line = {finding["cause"]["line"]: finding["reached_with"] for finding in release["findings"]}
    assert sorted(by_line) == [8, 10, 14, 17, 20, 23, 26, 29, 35, 39]
    assert by_line[8] == {"values": {"revisionAnnotation": True}, "api_versions": []}
    assert by_line[10]["values"] == {"installJob": True}
    assert len(by_line[14]["values"]["labels"]) == 2
    assert by_line[39] == {"values": {}, "api_versions": ["route.openshift.io/v1"]}
    assert release["coverage"] == {"calls": 10, "reached": 10, "unreached": []}


def test_a_subchart_is_turned_on_and_its_finding_has_the_id_of_a_plain_check(helm):
    (finding,) = examined(CHARTS / "disabled-subchart", explore=True, fix=False)["findings"]
    (plain,) = examined(CHARTS / "disabled-subchart", set=["sub.enabled=true"], fix=False)["findings"]
    assert finding == plain | {"reached_with": {"values": {"sub": {"enabled": True}}, "api_versions": []}}


def test_tags_aliases_and_globals(tmp_path):
    entry = "dependencies: [{name: db, version: 1.0.0, alias: store, tags: [storage]}]"
    files = {
        "Chart.yaml": f"apiVersion: v2\nname: app\nversion: 1.0.0\n{entry}\n",
        "values.yaml": "tags: {storage: false}\n",
        "charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n",
        "charts/db/values.yaml": "secure: false\nglobal: {tls: false}\n",
        "charts/db/templates/a.yaml": behind("and .Values.secure .Values.global.tls"),
    }
    wanted = {"tags": {"storage": True}, "store": {"secure": True}, "global": {"tls": True}}
    assert reaching(explored(tmp_path, files)) == {"a": wanted}


def test_settings_that_clash_are_both_found(tmp_path):
    files = {f"templates/{mode}.yaml": behind(f'eq .Values.mode "{mode}"', mode) for mode in ("one", "two")}
    release = explored(tmp_path, {"values.yaml": "mode: none\n", **files})
    assert reaching(release) == {"one": {"mode": "one"}, "two": {"mode": "two"}}


def test_a_set_flag_is_overridden_too(tmp_path):
    release = explored(tmp_path, {"templates/a.yaml": behind(".Values.salt")}, set=["salt=false"])
    assert reaching(release) == {"a": {"salt": True}}


def test_what_the_chart_then_demands_is_supplied(tmp_path, helm):
    notes = """{{- $faults := list }}
{{- if and .Values.ui (not .Values.relay) }}{{ $faults = append $faults "the UI needs its companion" }}{{ end }}
{{- if $faults }}{{ fail (join ", " $faults) }}{{ end }}"""
    schema = '{"if": {"properties": {"audit": {"const": true}}}, "then": {"required": ["sink"]}}'
    files = {
        "values.yaml": "ui: false\nrelay: false\nsso: {enabled: false}\nmail: {enabled: false}\naudit: false\n",
        "values.schema.json": schema,
        "templates/NOTES.txt": notes,
        "templates/ui.yaml": behind(".Values.ui", "ui"),
        "templates/sso.yaml": behind('and .Values.sso.enabled (required "who?" .Values.sso.issuer | print "x")', "sso"),
        "templates/mail.yaml": behind(".Values.mail.enabled", "mail"),
        "templates/login.yaml": "{{ if .Values.mail.enabled }}# {{ b64enc .Values.mail.user }}{{ end }}",
        "templates/audit.yaml": behind(".Values.audit", "audit"),
    }
    assert reaching(explored(tmp_path, files)) == {
        "ui": {"ui": True, "relay": True},
        "sso": {"sso": {"enabled": True, "issuer": "example"}},
        "mail": {"mail": {"enabled": True, "user": "example"}},
        "audit": {"audit": True, "sink": "example"},
    }
