"""Each kind of volatile call is found, named and described; what only looks like one is not."""

import subprocess

import pytest

from helmidem import check
from helmidem.checks.render.idle_calls import TRY_EXPLORING
from helmidem.reports.gap_words import gap_in_words
from tests.checks.render.support import causes, deployment, examined, made, pointers_of
from tests.harness.run import chart, manifest, write

CA = '(genCAWithKey "ca" 1 (genPrivateKey "ecdsa"))'
VOLATILE = {
    "piped": ("12 | randAlpha", "randAlpha", "a new value of 12 characters"),
    "one-digit": ("randNumeric 1", "randNumeric", "another number"),
    "one-letter": ("randAlphaNum 1", "randAlphaNum", "a new value"),
    "ascii": ("randAscii 90 | sha256sum", "randAscii", "64 new hexadecimal characters"),
    "bytes": ("randBytes 16", "randBytes", "a new value"),
    "coin": ("randInt 0 2", "randInt", "another number"),
    "odd-range": ("mod (randInt 0 101) 2", "randInt", "another number"),
    "uuid": ("uuidv4", "uuidv4", "a new UUID"),
    "shuffle": ('shuffle "ab"', "shuffle", "a new value"),
    "bcrypt": ('bcrypt "x"', "bcrypt", "a bcrypt hash with a new salt"),
    "htpasswd-split": ('htpasswd "u" "p" | splitList ":" | last', "htpasswd", "a bcrypt hash with a new salt"),
    "key": ('genPrivateKey "ecdsa"', "genPrivateKey", "a new EC 256 key"),
    "certificate": ('(genCA "x" 1).Cert', "genCA", "same subject and SANs; new key, serial and validity"),
    "year": ("now.Year", "now", "a new value"),
    "method": ('now.Format "2006-01-02"', "now", "a timestamp"),
    "date-of-a-float": ('date "2006-01-02" .Values.since', "date", "a timestamp"),
    "date-of-text": ('dateInZone "2006-01-02" "yesterday" "UTC"', "dateInZone", "a timestamp"),
    "ago": ('ago (toDate "2006" "2020")', "ago", "a new value of 12 characters"),
    "age": ('durationRound (toDate "2006" "2020")', "durationRound", "a new value"),
    "two-keys": ('keys .Values.pair | join ","', "keys", "a new value"),
    "middle-key": ("index (keys .Values.trio) 1", "keys", "a new value"),
    "values": ("values .Values.pair | first", "values", "another number"),
    "url": ('printf "db://me:%s@host/app" (randAlpha 9)', "randAlpha", "the password inside a URL"),
    "ini": ('printf "[db]\\nhost = a\\nsalt = %s" (randAlpha 9)', "randAlpha", "salt inside it"),
    "json": ('dict "a" (dict "b" (randAlpha 9)) "c" 1 | toJson', "randAlpha", "a.b inside it"),
    "literal-for-tpl": ('tpl "{{ randAlpha 9 }}" .', "randAlpha", "a new value of 9 characters"),
    "whole-release": ("toJson .Release", ".Release", "IsInstall, IsUpgrade, Revision inside it"),
}
STILL = [
    'date "2006" (int64 .Values.since)',
    'durationRound "2h10m"',
    'keys .Values.trio | uniq | sortAlpha | join ","',
    'has "a" (keys .Values.trio)',
    'derivePassword 1 "long" "password" "user" "site"',
    "randInt 3 4",
    "randAlphaNum 0",
    'encryptAES "key" "text" | decryptAES "key"',
    '"randAlphaNum 5"',
    ".Values.now",
    '(dict "Revision" 2.0).Revision',
    "now | typeOf",
]
VALUES = "since: 1600000000\npair: {a: 1, b: 2}\ntrio: {a: 1, b: 2, c: 3}\nnow: then\n"


def printing(expression):
    return {"values.yaml": VALUES, "templates/a.yaml": manifest("ConfigMap", "a", it=f"{{{{ {expression} | quote }}}}")}


@pytest.mark.parametrize("name", VOLATILE)
def test_a_volatile_call(name, tmp_path):
    expression, function, detail = VOLATILE[name]
    release = made(tmp_path, printing(expression))
    (finding,) = release["findings"]
    assert finding["cause"] == {
        "file": "templates/a.yaml",
        "line": 6,
        "column": 10 + expression.index(function),
        "function": function,
        "via": None,
    }
    assert [(field["pointer"], field["detail"]) for field in finding["fields"]] == [("/data/it", detail)]
    assert release["verdicts"]["helm"] == "every-upgrade"


@pytest.mark.parametrize("expression", STILL)
def test_a_call_that_moves_nothing(expression, tmp_path):
    release = made(tmp_path, printing(expression))
    assert release["status"] == "stable" and set(release["notes"]) <= {TRY_EXPLORING}


def test_all_stand_ins_render_on_each_helm(helm, tmp_path):
    data = {name: f"{{{{ {expression} | quote }}}}" for name, (expression, _, _) in VOLATILE.items()}
    release = made(tmp_path, {"values.yaml": VALUES, "templates/a.yaml": manifest("ConfigMap", "a", **data)})
    assert {each["cause"]["line"]: [field["pointer"] for field in each["fields"]] for each in release["findings"]} == {
        line: [f"/data/{name}"] for line, name in enumerate(VOLATILE, 6)
    }


@pytest.mark.parametrize(
    "expression",
    [
        'index . "Release" "Revision"',
        'dig "Revision" 0 .Release',
        '(dict "rel" .Release).rel.Revision',
        "tpl `{{ .Release.Revision }}` .",
    ],
)
def test_the_revision_however_it_is_read(expression, tmp_path):
    release = made(tmp_path, printing(expression))
    assert (causes(release), release["verdicts"]["helm"]) == (
        [(".Release.Revision", "templates/a.yaml", 6)],
        "every-upgrade",
    )


def test_a_with_key_form_passes_its_key_on(tmp_path):
    text = f"{{{{ $ca := {CA} }}}}" + manifest("Secret", "a", crt="{{ quote $ca.Cert }}", key="{{ quote $ca.Key }}")
    findings = made(tmp_path, {"templates/a.yaml": text})["findings"]
    assert {each["cause"]["function"]: [field["pointer"] for field in each["fields"]] for each in findings} == {
        "genCAWithKey": ["/stringData/crt"],
        "genPrivateKey": ["/stringData/key"],
    }


@pytest.mark.parametrize(
    ("layout", "period", "verdict"),
    [("15:04:05", "second", "loops"), ("15:04", "minute", "every-upgrade"), ("Jan", "month", "every-upgrade")],
)
def test_the_period_of_a_clock(layout, period, verdict, tmp_path):
    release = made(tmp_path, printing(f'now | date "{layout}"'))
    assert release["findings"][0]["message"].endswith(f"every {period}")
    assert release["verdicts"]["operator-sdk"] == verdict


def test_a_helper_of_an_archived_library_is_one_finding_for_each_way_in(helm, tmp_path):
    library = {
        "Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n",
        "templates/_a.tpl": '{{ define "outer" }}{{ include "inner" . }}{{ end }}\n{{ define "inner" }}{{ uuidv4 }}{{ end }}',
    }
    folder = tmp_path / "app" / "charts"
    subprocess.run([helm, "package", chart(tmp_path / "lib", library), "-d", folder], check=True, capture_output=True)
    text = manifest("Secret", "a", one='{{ include "outer" . }}', two='{{ template "inner" }}')
    findings = made(tmp_path, {"templates/a.yaml": text})["findings"]
    assert [(each["cause"]["file"], each["cause"]["line"]) for each in findings] == [
        ("charts/lib-1.0.0.tgz/lib/templates/_a.tpl", 2)
    ] * 2
    assert [(each["cause"]["via"]["line"], each["fields"][0]["pointer"]) for each in findings] == [
        (6, "/stringData/one"),
        (7, "/stringData/two"),
    ]


def test_only_the_definition_that_helm_uses_is_blamed(tmp_path):
    files = {
        "templates/_h.tpl": '\n\n# mine\n{{ define "it" }}{{ uuidv4 }}{{ end }}',
        "charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
        "charts/sub/templates/_h.tpl": '{{ define "it" }}{{ now }}{{ end }}',
        "charts/sub/templates/a.yaml": manifest("Secret", "a", it='{{ include "it" . }}'),
    }
    assert causes(made(tmp_path, files)) == [("uuidv4", "templates/_h.tpl", 2)]


def test_a_helper_with_a_computed_name(tmp_path):
    files = {
        "templates/_h.tpl": '{{ define "app.day" }}{{ now | date "Mon" }}{{ end }}',
        "templates/a.yaml": manifest("ConfigMap", "a", it='{{ include (print .Chart.Name ".day") . }}'),
    }
    assert causes(made(tmp_path, files)) == [("now", "templates/_h.tpl", 1)]


def test_a_call_in_the_users_own_values(tmp_path):
    own = write(tmp_path, {"my.yaml": 'base: &a |\n  first\n  on {{ now | date "Mon" }}\ntext: *a\n'}) / "my.yaml"
    files = {"templates/a.yaml": manifest("ConfigMap", "a", it="{{ tpl .Values.text . | quote }}")}
    (finding,) = made(tmp_path, files, values=[own])["findings"]
    assert finding["cause"] == {
        "file": str(own),
        "line": 3,
        "column": 9,
        "function": "now",
        "via": {"file": "templates/a.yaml", "line": 6},
    }
    assert causes(made(tmp_path, files, set_literal=["text=in {{ now.Year }}"])) == [("now", "--set-literal", 1)]


@pytest.mark.parametrize(
    ("text", "files", "options"),
    [
        (".Values.text", {"values.yaml": "text: |\n  # made in {{ now.Year }}\n"}, {}),
        (".Values.text", {"values.yaml": """text: '{{ printf "${A}-%d" now.Year }}'"""}, {}),
        (".Values.text", {}, {"set_json": ['text="{{ now | date \\"2006\\" }}"']}),
        ('(.Files.Get "README.md")', {"README.md": "{{ now.Year }}"}, {}),
        (
            ".Chart.Description",
            {"Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\ndescription: in {{ now.Year }}"},
            {},
        ),
    ],
    ids=["like-a-comment", "after-a-brace", "set-json", "readme", "metadata"],
)
def test_a_clock_wherever_tpl_reaches(text, files, options, tmp_path):
    template = manifest("ConfigMap", "a", it=f"{{{{ tpl {text} . | quote }}}}")
    assert [each[0] for each in causes(made(tmp_path, {**files, "templates/a.yaml": template}, **options))] == ["now"]


@pytest.mark.parametrize(
    "condition",
    [
        'lt (now | date "15" | atoi) 6',
        'eq (now | date "Mon") "Sun"',
        'eq (now | date "01") "02"',
        "eq (randInt 0 10) 3",
    ],
)
def test_a_call_that_seldom_decides_a_branch(condition, tmp_path):
    release = made(tmp_path, printing(f'ternary "a" "b" ({condition})'))
    assert (len(causes(release)), release["verdicts"]["helm"]) == (1, "every-upgrade")


def test_an_application_that_a_chart_renders_is_named_as_unchecked(tmp_path):
    text = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: child}\n"
    text += "spec: {source: {repoURL: 'http://127.0.0.1:9/apps.git', path: child, plugin: {name: own}}}\n"
    (entry,) = check(chart(tmp_path / "app", {"templates/a.yaml": text})).passed_over
    assert "plugin" in gap_in_words(entry.gap)


def test_a_checksum_stands_in_the_finding_of_each_of_its_causes(tmp_path):
    files = {
        "templates/a.yaml": manifest("Secret", "a", one="{{ uuidv4 }}", two='{{ bcrypt "x" }}'),
        "templates/b.yaml": manifest("Secret", "b", three="{{ uuidv4 }}"),
        "templates/c.yaml": deployment(annotations='{sum: {{ include "app/templates/a.yaml" . | sha256sum }} }'),
    }
    findings = made(tmp_path, files)["findings"]
    assert {each["cause"]["line"] for each in findings if each["restarts"] == ["Deployment/app"]} == {6, 7}
    assert [each["restarts"] for each in findings if each["cause"]["file"] == "templates/b.yaml"] == [[]]


def test_a_moving_comment_loops_the_operators_alone(tmp_path):
    release = made(tmp_path, {"templates/a.yaml": manifest("ConfigMap", "a", it="1 # {{ now }}").replace(" 1", ' "1"')})
    assert (causes(release), pointers_of(release)) == ([("now", "templates/a.yaml", 6)], [])
    assert [name for name, verdict in release["verdicts"].items() if verdict == "stable"] == ["argocd", "flux", "helm"]
    assert release["verdicts"]["operator-plugins"] == "loops"


@pytest.mark.parametrize(
    "files",
    [
        printing('printf "%v" .'),
        {
            "values.yaml": "sizes: {1g: a, 2g: b, 10g: c, 3g: d, 20g: e, 30g: f}",
            "templates/a.yaml": manifest("ConfigMap", "a", it="|\n{{ toYaml .Values.sizes | indent 4 }}"),
        },
    ],
    ids=["addresses", "keys-that-sort-in-a-circle"],
)
def test_what_no_call_explains_is_still_reported(files, tmp_path):
    innocent = {"templates/b.yaml": "{{ $unused := uuidv4 }}"}
    (finding,) = made(tmp_path, files | innocent)["findings"]
    assert (finding["rule"], finding["cause"], finding["fields"][0]["pointer"]) == ("unexplained", None, "/data/it")


def test_a_chart_that_cannot_be_instrumented_keeps_its_findings_and_does_not_pass(tmp_path):
    text = '{{ if ne "t" (encryptAES "k" "t" | decryptAES "k") }}{{ fail "broken" }}{{ end }}'
    path = chart(tmp_path / "app", {"templates/a.yaml": text + manifest("Secret", "a", it="{{ uuidv4 }}")})
    release = examined(path)
    assert [finding["rule"] for finding in release["findings"]] == ["unexplained"]
    assert pointers_of(release) == ["/stringData/it"]
    assert release["status"] == "error" and "stable" not in release["verdicts"].values()
    assert "checked only in part" in release["error"] and "templates/a.yaml:1" in release["error"]
    assert "_helmidem" not in release["error"]


def test_odd_yaml_in_a_list(tmp_path):
    text = """
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: still}, data: {op: =, at: 2020-13-45, n: "1"}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: moves}, data: {a: x, a: {{ uuidv4 }} }}
        ---
        # nothing
        """
    (finding,) = made(tmp_path, {"templates/a.yaml": text})["findings"]
    assert [(field["name"], field["pointer"]) for field in finding["fields"]] == [("moves", "/data/a")]


def test_an_id_survives_moved_lines_and_tells_twins_apart(tmp_path):
    text = manifest("Secret", "a", one="{{ uuidv4 }}", two="{{ uuidv4 }}")
    before, after = (
        [each["id"] for each in made(tmp_path, {"templates/a.yaml": lead + text})["findings"]]
        for lead in ("", "# a\n# b\n")
    )
    assert before == after
    assert len(set(before)) == 2


def test_helmignore_hides_a_template_from_the_copy_too(tmp_path):
    files = {".helmignore": "old-*\n", "templates/old-a.yaml": manifest("ConfigMap", "a", it="{{ now.Year }}")}
    assert made(tmp_path, files | {"templates/b.yaml": "{{ $unused := now }}"})["status"] == "stable"


SECRET = 'include "app/templates/secret.yaml" .'
SUMS = {
    "whole": (f"{SECRET} | sha256sum", ["randAlpha", "uuidv4"]),
    "cut short": (f"{SECRET} | sha256sum | trunc 20", ["randAlpha", "uuidv4"]),
    "data": (f'pick ({SECRET} | fromYaml) "data" | toYaml | sha256sum', ["randAlpha"]),
    "content": (f'omit ({SECRET} | fromYaml) "apiVersion" "kind" "metadata" | toYaml | sha256sum', ["randAlpha"]),
    "something else": (f"({SECRET} | fromYaml).metadata | toJson | sha256sum", ["uuidv4"]),
}


@pytest.mark.parametrize(("summed", "functions"), SUMS.values(), ids=SUMS)
def test_a_checksum_has_the_causes_of_just_what_it_sums(summed, functions, tmp_path):
    secret = """{{/* Blank lines count in a sum. */}}

apiVersion: v1
kind: Secret
metadata: {name: a, annotations: {id: "{{ uuidv4 }}"} }
type: Opaque
data: {it: {{ randAlpha 12 | b64enc }} }
"""
    workload = deployment(annotations=f'{{sum: "{{{{ {summed} }}}}"}}')
    findings = made(tmp_path, {"templates/secret.yaml": secret, "templates/app.yaml": workload})["findings"]
    assert sorted(finding["cause"]["function"] for finding in findings if finding["restarts"]) == functions


def test_each_of_many_calls_is_paired_with_its_own_checksum(tmp_path):
    files = {}
    for number in range(20):
        files[f"templates/s{number}.yaml"] = manifest("Secret", f"s{number}", it="{{ randAlphaNum 12 }}")
        checksum = f'{{sum: {{{{ include "app/templates/s{number}.yaml" . | sha256sum }}}} }}'
        files[f"templates/d{number}.yaml"] = deployment(f"d{number}", annotations=checksum)
    findings = made(tmp_path, files)["findings"]
    assert sorted((each["fields"][0]["name"][1:], each["restarts"]) for each in findings) == sorted(
        (str(number), [f"Deployment/d{number}"]) for number in range(20)
    )
