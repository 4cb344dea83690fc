import shutil
from pathlib import Path

import pytest

from helmidem.checks.deployers import DEPLOYERS
from helmidem.ci import config_file
from helmidem.ci.schemas import load_schema
from helmidem.support.errors import HelmidemError
from tests.ci.support import RANDOM, charts_in, check, commit, guarded, reasons, snippets, stable, stale, unstable
from tests.harness.run import helmidem, manifest, write

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def fleet(tmp_path):
    guarded(tmp_path / "charts/web")
    unstable(tmp_path / "charts/legacy-db")
    unstable(tmp_path / "examples/demo")
    return write(tmp_path, {"env/production.yaml": "token: fixed\n"})


def test_version_1_files_stay_readable(fleet):
    unstable(fleet / "charts/worker")
    needs = (
        '{{ if not (and (.Capabilities.APIVersions.Has "example.com/v1") (eq .Capabilities.KubeVersion.Minor "30")) }}'
    )
    unstable(
        fleet / "charts/known", {"ci/ha-values.yaml": "", "templates/needs.yaml": needs + '{{ fail "" }}{{ end }}'}
    )
    shutil.copytree(FIXTURES, fleet, dirs_exist_ok=True)
    data = check(fleet, "--config", "config-v1.yaml")
    assert [(each["chart"], each["variant"], each["name"], list(each["verdicts"])) for each in data["releases"]] == [
        ("charts/known", None, "release-name", ["argocd", "helm"]),
        ("charts/known", "ci/ha-values.yaml", "release-name", ["argocd", "helm"]),
        ("charts/web", "env/production.yaml", "web", ["flux"]),
        ("charts/worker", None, "release-name", ["argocd", "helm"]),
    ]
    assert reasons(data) == ["in the baseline", "in the baseline", "the workers restart on every deploy"]
    assert stale(data) == ["config-v1.yaml:25: stale ignore: it matches no finding"]


def test_the_documented_file_and_comment_work(fleet):
    pod = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: w\nspec:\n  template:\n    metadata:\n"
    stable(fleet / "charts/worker", {"templates/pod.yaml": pod + f"      annotations:\n        rollme: {RANDOM}\n"})
    stable(
        fleet / "charts/inline", {"templates/pod.yaml": pod + snippets("reference/configuration.md", "In the chart")[0]}
    )
    write(fleet, {".helmidem.yaml": snippets("reference/configuration.md", "`.helmidem.yaml`")[0]})
    done = helmidem("check", "--details", cwd=fleet)
    assert done.returncode == 0, done.stdout
    assert "the workers restart on every deploy" in done.stdout and "the pods restart on every deploy" in done.stdout
    assert "stale" not in done.stdout


def test_each_entry_is_a_release_and_flags_outrank_it(fleet):
    entries = "charts:\n- {path: charts/web, values: env/production.yaml, namespace: shop}\n- {path: charts/w*}\n"
    write(fleet, {".helmidem.yaml": f"paths: charts/web\ndeployers: flux\n{entries}"})
    first, second = check(fleet)["releases"]
    assert (first["status"], first["namespace"], second["status"]) == ("stable", "shop", "unstable")
    first, _ = check(fleet, "--set", "token=", "-n", "other", "--deployer", "argocd")["releases"]
    assert (first["namespace"], first["verdicts"]) == ("other", {"argocd": "out-of-sync"})


def test_it_is_found_from_a_folder_below(fleet):
    commit(fleet, {".helmidem.yaml": "paths: [charts]\ncharts: [{path: charts/web, values: [env/production.yaml]}]"})
    assert [each["status"] for each in check(fleet / "charts/web")["releases"]] == ["stable"]
    assert [each["status"] for each in check(fleet / "charts/web", "--no-config")["releases"]] == ["unstable"]


def test_an_excluded_chart_is_checked_when_named_and_excluding_all_is_no_pass(fleet):
    write(fleet, {".helmidem.yaml": "exclude: [charts, examples/*]"})
    assert charts_in(check(fleet, "charts/legacy-db")) == ["charts/legacy-db"]
    done = helmidem("check", cwd=fleet)
    assert done.returncode == 2 and "excludes every release" in done.stderr


def test_fail_on_is_a_default(tmp_path):
    unstable(tmp_path, {".helmidem.yaml": "fail-on: never"})
    assert helmidem("check", "--no-fix", cwd=tmp_path).returncode == 0
    assert helmidem("check", "--no-fix", "--fail-on", "error", cwd=tmp_path).returncode == 1


def test_a_missing_values_file_leaves_its_release_unchecked(fleet):
    write(fleet, {".helmidem.yaml": "paths: [charts/web]\ncharts: [{path: charts/web, values: [gone.yaml]}]"})
    (release,) = check(fleet)["releases"]
    assert release["status"] == "error" and "gone.yaml" in release["error"]


def test_an_ignore_must_cover_every_field(tmp_path):
    template = "{{- $token := randAlphaNum 8 }}\n" + manifest("ConfigMap", "app", a="x{{ $token }}", b="x{{ $token }}")
    ignore_a = "ignore:\n- {object: ConfigMap/*, pointer: /data/a, reason: one}\n"
    stable(tmp_path, {"templates/app.yaml": template, ".helmidem.yaml": ignore_a})
    assert reasons(check(tmp_path)) == [None]
    write(tmp_path, {".helmidem.yaml": ignore_a + "- {pointer: /data/b, reason: two}\n"})
    assert reasons(check(tmp_path)) == ["one; two"]


def test_an_ignore_is_stale_only_if_all_it_could_match_was_checked(tmp_path):
    stable(tmp_path / "a")
    stable(tmp_path / "b")
    write(tmp_path, {".helmidem.yaml": "ignore:\n- {rule: clock, reason: any}\n- {chart: a, reason: own}\n"})
    assert len(stale(check(tmp_path))) == 2
    assert stale(check(tmp_path, "a")) == [".helmidem.yaml:3: stale ignore: it matches no finding"]
    assert stale(check(tmp_path, "--shard", "2/2")) == []


def test_ci_values_adds_a_release_for_each_file(tmp_path):
    files = {
        "values.yaml": "token: x",
        "ci/bare-values.yaml": "token: ''",
        "ci/other.yaml": "",
        "ci/ok-values.yaml": "",
    }
    guarded(tmp_path, files)
    assert [(each["variant"], each["status"]) for each in check(tmp_path, "--ci-values")["releases"]] == [
        (None, "stable"),
        ("ci/bare-values.yaml", "unstable"),
        ("ci/ok-values.yaml", "stable"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version: 1\nignores: []", ":2: unknown key 'ignores'; did you mean 'ignore'?"),
        ("fail_on: never", "did you mean 'fail-on'?"),
        ("zzz: 1", "use one of version, paths"),
        ("deployers: [argo]", "unknown deployer 'argo'; did you mean 'argocd'?"),
        ("charts:\n- path: .\n  value: [a]", ":3: unknown key 'value'; did you mean 'values'?"),
        ("charts:\n- values: [a]", "add a path"),
        ("charts: [{path: nowhere}]", "there is nothing at 'nowhere'"),
        ("paths: [nowhere/*]", "there is nothing at 'nowhere/*'"),
        ("paths: [[a]]", "each entry of paths must be text"),
        ("ignore: [{rule: clock}]", "add a reason"),
        ("ignore: [{reason: all}]", "say what to ignore"),
        ("ignore: [{chart: , rule: clock, reason: x}]", "chart is empty"),
        ("ignore: [{rule: clocks, reason: x}]", "did you mean 'clock'?"),
        ("ignore: [{rule: clock, deployers: [], reason: x}]", "deployers is empty"),
        ("ci-values: maybe", "true or false"),
        ("exclude: [a]\nexclude: [b]", ":2: exclude is set twice"),
        ("novel: 1\nversion: 2", "reads version 1, not '2'"),
        ("- a", "the file must be a map"),
        ("paths: [.]\n---\nexclude: [a]", "a second YAML document"),
        ("paths: [a\nexclude: {", "not valid YAML"),
    ],
)
def test_a_broken_file_is_refused_with_advice(tmp_path, content, message):
    with pytest.raises(HelmidemError) as refused:
        config_file.load(str(write(tmp_path, {"config.yaml": content}) / "config.yaml"))
    assert message in str(refused.value)


def test_a_broken_file_ends_the_run(tmp_path):
    done = helmidem("check", cwd=stable(tmp_path, {".helmidem.yaml": "path: ."}))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "error: .helmidem.yaml:1: unknown key 'path'; did you mean 'paths'?\n"


@pytest.mark.parametrize(
    ("content", "deployers"),
    [
        (b"", ()),
        (b"# later\n", ()),
        (b"deployers: >\n  flux\n", ("flux",)),
        (b"---\nignore:\n", ()),
        (b"\xef\xbb\xbfdeployers:\r\n- flux\r\n", ("flux",)),
    ],
)
def test_files_as_people_save_them(tmp_path, content, deployers):
    assert config_file.load(str(write(tmp_path, {"config.yaml": content}) / "config.yaml")).deployers == deployers


def test_text_stays_as_it_is_written(tmp_path):
    content = "kube-version: 1.30\nignore: {id: 012345678e01, reason: no}\nclusters: {name: a, labels: {b: on, c: }}"
    config = config_file.load(str(write(tmp_path, {"config.yaml": content}) / "config.yaml"))
    assert (config.kube_version, config.clusters[0].labels) == ("1.30", {"b": "on", "c": ""})
    assert (config.ignore[0].matchers, config.ignore[0].reason) == ({"id": "012345678e01"}, "no")


def test_the_schema_for_editors_lists_every_deployer():
    assert load_schema("config")["$defs"]["deployer"]["enum"] == list(DEPLOYERS)
