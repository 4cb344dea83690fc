import json
import shutil

import pytest

from tests.ci.support import RANDOM, check, commit, reasons, shell, snippets, stable, stale, unstable
from tests.harness.programs import program
from tests.harness.run import helmidem, manifest, write

KNOWN = "in the baseline"


def sources(folder):
    return [release["source"] for release in json.loads((folder / "known.json").read_text())["releases"]]


@pytest.fixture
def fleet(tmp_path):
    unstable(tmp_path / "a")
    unstable(tmp_path / "b")
    commit(tmp_path)
    assert helmidem("check", "--write-baseline", "known.json", cwd=tmp_path).returncode == 0
    return tmp_path


def test_the_documented_start_passes_until_a_new_fault_comes(tmp_path):
    unstable(tmp_path / "charts/old")
    done = shell(snippets("guides/gate-a-repository.md", "Start without fixing every chart")[0], tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    unstable(tmp_path / "charts/new")
    done = helmidem("check", "--format", "github", "--no-fix", cwd=tmp_path)
    (annotation,) = done.stdout.splitlines()
    assert done.returncode == 1 and annotation.startswith("::error file=charts/new/templates/app.yaml,line=6,")


def test_a_finding_stays_known_when_lines_move_and_from_another_folder(fleet):
    write(fleet, {"a/templates/app.yaml": "# one\n# two\n" + manifest("ConfigMap", "app", first="x", token=RANDOM)})
    data = check(fleet / "a", "--baseline", "../known.json")
    assert (reasons(data), stale(data)) == ([KNOWN], [])


def test_a_new_field_of_a_known_cause_is_new(tmp_path):
    template = "{{- $token := randAlphaNum 8 | quote }}\n" + manifest("ConfigMap", "app", a="{{ $token }}")
    stable(tmp_path / "web", {"templates/app.yaml": template})
    check(tmp_path, "--write-baseline", "known.json")
    write(tmp_path, {"web/templates/app.yaml": template + "  b: {{ $token }}\n"})
    assert reasons(check(tmp_path, "--baseline", "known.json")) == [None]


def test_a_warning_that_has_become_an_error_is_new(fleet):
    write(fleet, {"known.json": (fleet / "known.json").read_text().replace('"error"', '"warning"')})
    assert reasons(check(fleet, "a", "--baseline", "known.json")) == [None]


def test_losing_a_lookup_guard_is_new_but_another_helm_or_fewer_deployers_change_nothing(tmp_path):
    template = """
        {{- $old := lookup "v1" "ConfigMap" .Release.Namespace "app" | dig "data" "token" "" }}
        {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {token: {{ $old | default uuidv4 | quote }} }}
    """
    stable(tmp_path / "web", {"templates/app.yaml": template})
    check(tmp_path, "--write-baseline", "known.json")
    assert reasons(check(tmp_path, "--baseline", "known.json", "--helm", program("helm3"))) == [KNOWN]
    narrowed = check(tmp_path, "--baseline", "known.json", "--deployer", "flux")
    assert (reasons(narrowed), stale(narrowed)) == ([], [])
    write(tmp_path, {"web/templates/app.yaml": template.replace('"app" |', '"other" |')})
    (finding,) = check(tmp_path, "--baseline", "known.json")["releases"][0]["findings"]
    assert not finding["ignored"] and "under flux it has gone from stable to every-upgrade" in finding["advice"][0]


def test_fixed_and_deleted_charts_are_stale_where_the_run_looked(fleet):
    stable(fleet / "a")
    shutil.rmtree(fleet / "b")
    assert len(stale(check(fleet, "--baseline", "known.json"))) == 2
    (note,) = stale(check(fleet, "a", "--baseline", "known.json"))
    assert "random-value" in note and " in a is gone" in note
    check(fleet, "--write-baseline", "known.json")
    assert sources(fleet) == []


def test_writing_keeps_what_the_run_did_not_check(fleet):
    before = (fleet / "known.json").read_bytes()
    check(fleet, "b", "--write-baseline", "known.json")
    assert (fleet / "known.json").read_bytes() == before
    stable(fleet / "a")
    write(fleet, {"b/templates/app.yaml": "{{ broken"})
    assert helmidem("check", "--write-baseline", "known.json", cwd=fleet).returncode == 2
    assert sources(fleet) == ["./b"]


def test_it_may_have_a_bom_and_crlf(fleet):
    write(fleet, {"known.json": b"\xef\xbb\xbf" + (fleet / "known.json").read_bytes().replace(b"\n", b"\r\n")})
    assert reasons(check(fleet, "a", "--baseline", "known.json")) == [KNOWN]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"version": 3}', "upgrade helmidem"),
        (b'{"name": "package"}', "not a helmidem baseline"),
        (b'{"version": 1, "releases": [{"source": "a"}]}', "baseline (at /releases/0: add a variant"),
        (b'{\n<<<<<<< HEAD\n"version": 1}', "known.json:2: a merge conflict"),
        (b"replicas: 2", "not valid JSON"),
        (b'{"version": "\xe9"}', "not UTF-8"),
    ],
)
def test_another_file_is_refused_and_not_overwritten(tmp_path, content, message):
    stable(tmp_path, {"known.json": content})
    done = helmidem("check", "--write-baseline", "known.json", cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert (tmp_path / "known.json").read_bytes() == content


def test_a_missing_baseline_says_how_to_make_one(tmp_path):
    done = helmidem("check", "--baseline", "known.json", cwd=stable(tmp_path))
    assert done.returncode == 2 and "--write-baseline known.json" in done.stderr
