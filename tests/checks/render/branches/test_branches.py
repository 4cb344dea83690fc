"""A volatile result that decides a branch is never called idempotent, unless the test has one answer."""

import pytest

from helmidem.chart.load import load
from helmidem.fixes.templates import added_templates
from tests.checks.render.support import causes, examined, made, pointers_of
from tests.harness.run import chart, manifest

TEXT = "(randAlphaNum 12)"
RARE = 'hasPrefix "zzz"'  # no stand-in starts so, and hardly any real draw
HELPERS = f"""
{{{{ define "draw" }}}}{{{{ randAlphaNum 12 }}}}{{{{ end }}}}
{{{{ define "judge" }}}}{{{{ if {RARE} . }}}}a{{{{ end }}}}{{{{ end }}}}
{{{{ define "judge-key" }}}}{{{{ if {RARE} .text }}}}a{{{{ end }}}}{{{{ end }}}}
{{{{ define "fill" }}}}{{{{ $_ := set .into "key" {TEXT} }}}}{{{{ end }}}}
"""
VALUES = f"""
password: ""
pools: {{a: 1, b: 2, c: 3, d: 4, e: 5}}
draws: '{{{{ randAlphaNum 12 }}}}'
judges: '{{{{ if {RARE} .text }}}}a{{{{ end }}}}'
state: {{}}
"""
CERTIFICATE = '(genCA "ca" 1).Cert'
FOUND = 'lookup "v1" "ConfigMap" .Release.Namespace "a"'
KEEP = f'{{{{ $_ := set (get .Release "kept") "k" {TEXT} }}}}'
KEPT = '{{ $kept := get .Release "kept" | default dict }}{{ $_ := set .Release "kept" $kept }}' + KEEP


def when(condition):
    return f"{{{{ if {condition} }}}}a{{{{ end }}}}"


def from_revision(number, text):
    return f"{{{{ if ge .Release.Revision {number} }}}}{text}{{{{ end }}}}"


def files_with(text):
    data = manifest("ConfigMap", "a", it=f"x{text}")
    return {"templates/a.yaml": data, "templates/_h.tpl": HELPERS, "values.yaml": VALUES}


FLIPS = {
    "a pattern": when(f'regexMatch "^000" {TEXT}'),
    "a pipe into ternary": f'{{{{ randAlphaNum 12 | {RARE} | ternary "a" "b" }}}}',
    "an order of texts": when(f'lt {TEXT} "00"'),
    "a short text that is equal": when('eq (randAlpha 4) "zzzz"'),
    "two texts that are equal": when("eq (randAlpha 4) (randAlpha 4)"),
    "a hash": when(f'hasPrefix "0000" (sha256sum {TEXT})'),
    "a UUID": when('hasSuffix "0000" uuidv4'),
    "a certificate": when(f'contains "zzzzz" {CERTIFICATE}'),
    "a salted hash": when('contains "zzzzz" (bcrypt "x")'),
    "a number inside its range": when("eq (randInt 0 100000) 777"),
    "a number that may be zero": when("not (randInt -5000 5000)"),
    "a window": "{{ $n := randInt 0 100000 }}" + when("and (gt $n 700) (lt $n 702)"),
    "a remainder": when("mod (randInt 1 100000) 99991 | eq 0"),
    "a day of the year": when("eq now.YearDay 366"),
    "a time of day": when('eq (now | date "15:04:05") "03:00:00"'),
    "a far year": when("gt now.Year 2500"),
    "a far moment": when('now.After (toDate "2006" "2500")'),
    "a moment as the dot": "{{ with now }}" + when('.Before (toDate "2006" "2500")') + "{{ end }}",
    "with": f'{{{{ with regexFind "^zzz" {TEXT} }}}}a{{{{ end }}}}',
    "default": f'{{{{ regexFind "^zzz" {TEXT} | default "none" }}}}',
    "what is left of a text": f'{{{{ regexReplaceAll "^(zzz)?.*" {TEXT} "${{1}}" }}}}',
    "range": f'{{{{ range regexFindAll "zzz" {TEXT} -1 }}}}a{{{{ end }}}}',
    "the pieces of a text": f'{{{{ range splitList "zzz" {TEXT} }}}}a{{{{ end }}}}',
    "the rounds of a loop": "{{ $n := 0 }}{{ range until (randInt 0 100) }}{{ $n = add1 $n }}{{ end }}" + when("eq $n 77"),
    "an index": '{{ index (list "a" "a" "b" "a" "a" "a" "a") (randInt 0 7) }}',
    "a field of an entry": '{{ (index (list (dict "k" 1 "n" 1) (dict "k" 1 "n" 2) (dict "k" 2) (dict "k" 1) (dict "k" 1 "n" 3)) (randInt 0 5)).k }}',
    "a key": '{{ get (dict "zzzz" "a") (randAlpha 4) }}',
    "hasKey": when('hasKey (dict "zzzz" 1) (randAlpha 4)'),
    "has": when('has "zzzz" (list "a" (randAlpha 4))'),
    "the first key of a map": when('eq (first (keys .Values.pools)) "c"'),
    "the middle key of a map": when('eq (index (keys .Values.pools) 2) "a"'),
    "the last key of a loop": '{{ $last := "" }}{{ range keys .Values.pools }}{{ $last = . }}{{ end }}' + when('eq $last "c"'),
    "a key's place": "{{ range $place, $key := keys .Values.pools }}" + when('and (eq $key "c") (eq $place 0)') + "{{ end }}",
    "a map's keys, joined": when('eq (keys .Values.pools | join "") "badce"'),
    "two tests together": when(f"and ({RARE} {TEXT}) ({RARE} {TEXT})"),
    "two answers together": f"{{{{ $a := {RARE} {TEXT} }}}}{{{{ $b := {RARE} {TEXT} }}}}" + when("and $a $b"),
    "else if": f"{{{{ if false }}}}{{{{ else if {RARE} {TEXT} }}}}a{{{{ end }}}}",
    "a variable that is set later": f'{{{{ $t := "" }}}}{{{{ range until 2 }}}}{when(f"{RARE} $t")}{{{{ $t = {TEXT} }}}}{{{{ end }}}}',
    "a helper's output": when(f'{RARE} (include "draw" .)'),
    "a helper's argument": f'{{{{ include "judge" {TEXT} }}}}',
    "a key of a helper's argument": f'{{{{ include "judge-key" (dict "text" {TEXT} "root" $) }}}}',
    "a helper with a computed name": f'{{{{ include (print "jud" "ge") {TEXT} }}}}',
    "the output of tpl": when(f"{RARE} (tpl .Values.draws .)"),
    "the context of tpl": f'{{{{ tpl .Values.judges (merge (dict "text" {TEXT}) .) }}}}',
    "a literal for tpl": f"{{{{ tpl `{when(f'{RARE} {TEXT}')}` . }}}}",
    "parsed text": when(f'{RARE} (printf "k: %q" {TEXT} | fromYaml).k'),
    "set": f'{{{{ $m := dict }}}}{{{{ $_ := set $m "key" {TEXT} }}}}' + when(f"{RARE} $m.key"),
    "set in a helper": '{{ $m := dict }}{{ include "fill" (dict "into" $m) }}' + when(f"{RARE} $m.key"),
    "set through a second name": f'{{{{ $s := .Values.state }}}}{{{{ $_ := set $s "key" {TEXT} }}}}' + when(f"{RARE} .Values.state.key"),
    "set under a computed key": f'{{{{ $k := "it" }}}}{{{{ $_ := set .Release $k {TEXT} }}}}' + when(f"{RARE} (get $.Release $k)"),
    "a part of a UUID": when('eq (uuidv4 | splitList "-" | rest | first) "0000"'),
    "a text and what is made of it": "{{ $t := randAlphaNum 20 }}" + when('eq $t (replace "zz" "" $t)'),
    "merge": f'{{{{ $_ := merge .Values.state (dict "key" {TEXT}) }}}}' + when(f'{RARE} (get .Values.state "key")'),
    "set under a name that .Release has too": f'{{{{ $_ := set .Release "db" (dict "Name" {TEXT}) }}}}' + when(f"{RARE} .Release.db.Name"),
    "set, and read by index from the root": f'{{{{ $_ := set .Release "k" {TEXT} }}}}' + when(f'{RARE} (index . "Release" "k")'),
    "set in a map on the root": f'{{{{ $_ := set $ "c" dict }}}}{{{{ $k := "a" }}}}{{{{ $_ := set $.c $k {TEXT} }}}}' + when(f"{RARE} (get $.c $k)"),
    "set in a helper, and read by a computed key": '{{ $k := print "k" "ey" }}{{ include "fill" (dict "into" .Values.state) }}' + when(f"{RARE} (get .Values.state $k)"),
    "set in a helper, and read by a loop": '{{ include "fill" (dict "into" .Values.state) }}{{ range .Values.state }}' + when(f"{RARE} .") + "{{ end }}",
    "kept in .Release, and read by a computed key": KEPT + when(f'{RARE} (index . (print "Rel" "ease") "kept" "k")'),
    "kept in .Release, and read by a loop over the root": KEPT + '{{ range $key, $it := . }}{{ if eq $key (print "Rel" "ease") }}' + when(f"{RARE} $it.kept.k") + "{{ end }}{{ end }}",
    "kept in .Release, and read in a helper": KEPT + '{{ include "judge" (pick . (print "Rel" "ease") | values | first).kept.k }}',
    "kept in .Release, and read by tpl": KEPT + f"{{{{ tpl `{when(f'{RARE} .Release.kept.k')}` . }}}}",
    "kept in .Release, and read through the values": '{{ $_ := set .Values "root" $ }}' + KEPT + when(f"{RARE} .Values.root.Release.kept.k"),
    "kept in .Release, and read by an earlier name": '{{ $_ := set .Release "kept" dict }}{{ $early := .Release.kept }}' + KEEP + when(f"{RARE} $early.k"),
    "a map of the values that .Release holds": '{{ $_ := set .Release "kept" .Values.pools }}' + KEPT + when(f"{RARE} .Values.pools.k"),
    "a map of the values, merged into .Release": '{{ $_ := merge .Release (dict "kept" .Values.pools) }}' + KEPT + when(f"{RARE} .Values.pools.k"),
    "another map by the name of Release": f'{{{{ with dict "Release" .Values.state }}}}{{{{ $_ := set .Release "k" {TEXT} }}}}{{{{ end }}}}' + when(f"{RARE} .Values.state.k"),
    "a variable that is .Release no longer": f'{{{{ $other := dict }}}}{{{{ $m := .Release }}}}{{{{ $m = $other }}}}{{{{ $_ := set $m "k" {TEXT} }}}}' + when(f"{RARE} $other.k"),
    "a computed key that is one of Helm's": f'{{{{ $_ := set .Release (print "Ser" "vice") {TEXT} }}}}' + when(f"{RARE} .Release.Service"),
    "a formatted key that is one of Helm's": f'{{{{ $k := printf "%sice" "Serv" }}}}{{{{ $_ := set .Release $k {TEXT} }}}}' + when(f"{RARE} .Release.Service"),
    "a value for tpl, read by index from the root": when(f'{RARE} (tpl (index . "Values" "draws") .)'),
}  # fmt: skip


@pytest.mark.parametrize("name", FLIPS)
def test_a_test_that_may_flip_is_traced_to_the_call(name, tmp_path):
    release = made(tmp_path, files_with(FLIPS[name]), deployers=["argocd", "helm"])
    assert release["verdicts"] == {"argocd": "out-of-sync", "helm": "every-upgrade"}
    assert causes(release) and pointers_of(release) == ["/data/it"]


HOLDS = {
    "a text is never empty": when(TEXT) + when(f'ne {TEXT} ""') + f"{{{{ {TEXT} | default 1 | len }}}}",
    "a text has its length": when(f"gt (len {TEXT}) 8") + when(f'eq {TEXT} "admin"'),
    "a certificate is never empty": when(f"gt (len {CERTIFICATE}) 0") + when(CERTIFICATE),
    "parsed text keeps its shape": '{{ $it := printf "{a: [{n: %d}, {n: 1}], b: c}" (mod now.Unix 997) | fromYaml }}{{ range $it.a }}a{{ end }}{{ index $it "b" }}' + when("$it.a"),
    "a long text equals nothing": when("eq (randAlphaNum 32) (randAlphaNum 32)"),
    "a text has no punctuation": when(f'contains ":" {TEXT}'),
    "a fixed start": when(f'hasPrefix "pg-" (print "pg-" {TEXT})') + when(f'contains "BEGIN CERT" {CERTIFICATE}'),
    "a number stays in its range": when("lt (randInt 1 10) 10") + when("eq (randInt 1 10) 11") + when("randInt 1 10"),
    "the past stays past": when("gt now.Year 2000") + when('now.After (toDate "2006" "2000")'),
    "two moments a fixed span apart": "{{ $now := now }}" + when('ne $now ($now | dateModify "1h")') + when("(now.Add 1000).After now"),
    "a guard": f'{{{{ if {RARE} {TEXT} }}}}{{{{ fail "no" }}}}{{{{ end }}}}',
    "a guard by search": f'{{{{ if regexFind "[^a-zA-Z0-9]" {TEXT} }}}}{{{{ fail "no" }}}}{{{{ end }}}}',
    "two equal arms": f"{{{{ if {RARE} {TEXT} }}}}a{{{{ else }}}}a{{{{ end }}}}",
    "equal entries": '{{ index (list "a" "a" "a") (randInt 0 3) }}',
    "a value in place of the draw": when(f'{RARE} (default {TEXT} "given")'),
    "a branch that is off": "{{ if .Values.password }}" + when(f"{RARE} {TEXT}") + "{{ end }}",
    "another key of the argument": f'{{{{ include "judge-key" (dict "text" "given" "other" {TEXT}) }}}}',
    "a map of results has fixed keys": '{{ $k := "it" }}{{ $_ := set .Release $k (dict $k (randInt 0 9)) }}{{ range get .Release $k }}a{{ end }}' + when("hasKey (get .Release $k) $k") + when(".Values.pools"),
    "each key in turn": '{{ range keys .Values.pools }}{{ if eq . "c" }}{{ index $.Values.pools . }}{{ end }}{{ end }}',
    "keys that are sorted later": "{{ $keys := keys .Values.pools }}" + when('eq (first (sortAlpha $keys)) "c"') + when('has "c" $keys'),
}  # fmt: skip


@pytest.mark.parametrize("name", HOLDS)
def test_a_test_with_one_answer_or_no_effect_is_stable(name, tmp_path):
    assert made(tmp_path, files_with(HOLDS[name]), deployers=["argocd", "helm"])["status"] == "stable"


BY_DEPLOYER = {
    "only on an upgrade": ("{{ if .Release.IsUpgrade }}" + when("eq now.YearDay 366") + "{{ end }}", "stable", "every-upgrade"),
    "only once it is installed": (f"{{{{ if {FOUND} }}}}" + when(f"{RARE} {TEXT}") + "{{ end }}", "stable", "every-upgrade"),
    "one revision": (when("eq .Release.Revision 7"), "stable", "once"),
    "a late revision": (when("gt .Release.Revision 5000"), "stable", "once"),
    "a draw from some revision on": (from_revision(50, f"{{{{ {TEXT} }}}}"), "stable", "every-upgrade"),
    "a draw from a late revision on": (from_revision(5000, f"{{{{ {TEXT} }}}}"), "stable", "every-upgrade"),
    "a branch from some revision on": (from_revision(50, when(f"{RARE} {TEXT}")), "stable", "every-upgrade"),
    "the revision from some revision on": (from_revision(50, "{{ .Release.Revision }}"), "stable", "every-upgrade"),
    "every 50th revision": (when("eq (mod .Release.Revision 50) 0"), "stable", "every-upgrade"),
    "every 97th revision": (when("eq (mod .Release.Revision 97) 11"), "stable", "every-upgrade"),
    "a draw at one revision": (f"{{{{ if eq .Release.Revision 7 }}}}{{{{ {TEXT} }}}}{{{{ end }}}}", "stable", "once"),
}  # fmt: skip


@pytest.mark.parametrize("name", BY_DEPLOYER)
def test_a_test_counts_for_the_deployers_whose_renders_reach_it(name, helm, tmp_path):
    text, argocd, under_helm = BY_DEPLOYER[name]
    release = made(tmp_path, files_with(text), deployers=["argocd", "helm"])
    assert release["verdicts"] == {"argocd": argocd, "helm": under_helm}
    assert causes(release)


def test_a_draw_that_starts_late_makes_an_operator_loop(tmp_path):
    release = made(tmp_path, files_with(from_revision(50, f"{{{{ {TEXT} }}}}")), deployers=["operator-sdk"])
    assert release["verdicts"] == {"operator-sdk": "loops"}
    assert ("randAlphaNum", "templates/a.yaml", 6) in causes(release)


def test_a_draw_that_starts_late_and_is_kept_settles(tmp_path):
    kept = from_revision(50, f'\n  text: {{{{ dig "data" "text" {TEXT} ({FOUND}) | quote }}}}')
    release = made(tmp_path, {"templates/a.yaml": manifest("ConfigMap", "a", it="x" + kept)}, deployers=["helm"])
    assert release["verdicts"] == {"helm": "once"}


def test_a_draw_that_lookup_keeps_decides_the_same_way_on_each_upgrade(tmp_path):
    kept = f'{{{{ $text := dig "data" "text" {TEXT} ({FOUND}) }}}}'
    data = manifest("ConfigMap", "a", text="{{ $text | quote }}", it="x" + when(f"{RARE} $text"))
    release = made(tmp_path, {"templates/a.yaml": kept + data}, deployers=["argocd", "helm"])
    assert release["verdicts"] == {"argocd": "out-of-sync", "helm": "stable"}
    assert pointers_of(release) == ["/data/it", "/data/text"]


@pytest.mark.parametrize("helper", [added_templates.once_helper, added_templates.keep_helper], ids=["once", "keep"])
def test_a_draw_cached_in_the_release_leaves_the_tests_of_values_alone(helper, tmp_path):
    """Each test that is suspected costs a render, so a large chart would be checked in part."""
    name = helper.__name__.removesuffix("_helper")
    cached = f'{{{{ include "app.{name}" (dict "context" $ "key" "k" "new" {TEXT}) | len }}}}'
    tests = '{{ range until 100 }}{{ include "judge-key" (dict "text" (print $.Values.password .)) }}{{ end }}'
    files = files_with(
        cached + tests + '{{ range until 100 }}{{ include "judge" (print $.Values.password .) }}{{ end }}'
    )
    files["templates/_cache.tpl"] = helper(load(chart(tmp_path / "app", files))).text
    assert made(tmp_path, files, deployers=["argocd", "helm"])["status"] == "stable"


def test_a_result_stored_by_one_template_decides_in_another(tmp_path):
    files = files_with(when(f"{RARE} .Values.state.key"))
    files["templates/z.yaml"] = f'{{{{ $_ := set .Values.state "key" {TEXT} }}}}'
    release = made(tmp_path, files)
    assert causes(release) == [("randAlphaNum", "templates/z.yaml", 1)]
    assert "the test at templates/a.yaml:6 goes the other way" in release["findings"][0]["advice"][0]


def test_a_value_that_replaces_the_draw_is_the_fix(tmp_path):
    text = f"{{{{ $p := .Values.password | default {TEXT} }}}}{{{{ $p }}}}" + when(f"{RARE} $p")
    release = made(tmp_path, files_with(text), fix=True)
    assert list(release["fix"]["values"]) == ["password"]


UNFORCED = {
    "regexReplaceAll": f'{{{{ regexReplaceAll "^(zzz)?.*" {TEXT} "a${{1}}" }}}}',
    "len": when('eq (len (genPrivateKey "ecdsa")) 223'),
}


@pytest.mark.parametrize(("function", "text"), UNFORCED.items(), ids=UNFORCED)
def test_what_cannot_be_forced_is_checked_in_part(function, text, tmp_path):
    release = examined(chart(tmp_path / "app", files_with(text)), fix=False)
    assert release["status"] == "error" and "stable" not in release["verdicts"].values()
    assert f"{function} at templates/a.yaml:6" in release["error"]
