import os
from pathlib import Path

import pytest

from tests.ci.support import charts_in, check, commit, depending, git, stable
from tests.harness.programs import program
from tests.harness.run import helmidem, write

APPLICATION = """
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop}
    spec:
      destination: {namespace: shop}
      source:
        repoURL: https://example.com/fleet.git
        path: charts/alone
        helm: {valueFiles: [../../env/shop.yaml]}
"""
HELM_RELEASE = """
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: till, namespace: shop}
    spec:
      chart:
        spec: {chart: ./charts/alone, sourceRef: {kind: GitRepository, name: fleet}}
      valuesFrom: [{kind: ConfigMap, name: till}]
    ---
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {name: fleet, namespace: shop}
    spec: {url: https://example.com/fleet.git}
"""
VALUES_MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: till, namespace: shop}, data: {values.yaml: 'a: %d'}}"


@pytest.fixture
def fleet(tmp_path):
    folder = tmp_path / "fleet"
    stable(folder / "charts/alone", {"files/a b é.txt": "", "values.yaml": ""})
    stable(folder / "charts/base")
    stable(folder / "charts/middle", depending("middle", "base"))
    stable(folder / "charts/top", depending("top", "middle"))
    commit(folder, {"README.md": ""})
    git(folder, "switch", "--create", "topic")
    return folder


def changed(folder, *arguments, **options):
    return charts_in(check(folder, "--changed-since", "main", *arguments, **options))


def merge(folder, files=None):
    git(folder, "branch", "--force", "main", commit(folder, files))


@pytest.mark.parametrize("file", ["files/a b é.txt", "values.yaml", "untracked.txt"])
def test_any_file_of_a_chart_selects_it(fleet, file):
    write(fleet, {f"charts/alone/{file}": "# changed"})
    assert changed(fleet) == ["charts/alone"]


def test_dependants_are_selected_however_indirect(fleet):
    git(fleet, "rm", "charts/base/templates/app.yaml")
    commit(fleet)
    assert changed(fleet / "charts") == ["base", "middle", "top"]


def test_a_links_target_belongs_to_the_chart(fleet):
    (fleet / "charts/alone/files/shared.txt").symlink_to("../../../README.md")
    merge(fleet)
    write(fleet, {"README.md": "changed"})
    assert changed(fleet) == ["charts/alone"]


def test_what_main_has_gained_since_is_no_change_and_needs_no_helm(fleet, no_helm):
    git(fleet, "switch", "main")
    commit(fleet, {"charts/alone/values.yaml": "a: 1"})
    git(fleet, "switch", "topic")
    commit(fleet, {"README.md": "changed"})
    assert changed(fleet, env=no_helm) == []


def test_a_configured_values_file_selects_its_release_and_the_configuration_all(fleet):
    settings = "paths: [charts/alone, charts/base]\ncharts: [{path: charts/alone, values: [env.yaml]}]\n"
    merge(fleet, {".helmidem.yaml": settings, "env.yaml": ""})
    write(fleet, {"env.yaml": "a: 1"})
    assert changed(fleet) == ["charts/alone"]
    (fleet / "env.yaml").unlink()
    assert helmidem("check", "--changed-since", "main", cwd=fleet).returncode == 2
    write(fleet, {"env.yaml": "", ".helmidem.yaml": settings + "fail-on: warning\n"})
    assert changed(fleet) == ["charts/alone", "charts/base"]


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"apps/shop.yaml": APPLICATION + "# changed"}, {"shop"}),
        ({"env/shop.yaml": "a: 2"}, {"shop"}),
        ({"apps/till-values.yaml": VALUES_MAP % 2}, {"till"}),
        ({"charts/alone/values.yaml": "a: 2"}, {"shop", "till"}),
        ({"README.md": "changed"}, set()),
    ],
)
def test_deployers_releases(fleet, change, names):
    git(fleet, "remote", "add", "origin", "https://example.com/fleet.git")
    files = {"apps/shop.yaml": APPLICATION, "apps/till.yaml": HELM_RELEASE, "apps/till-values.yaml": VALUES_MAP % 1}
    merge(fleet, {**files, "env/shop.yaml": "a: 1"})
    write(fleet, change)
    releases = check(fleet, "apps", "--changed-since", "main")["releases"]
    assert {release["name"]: release["status"] for release in releases} == dict.fromkeys(names, "stable")


def test_a_deleted_or_renamed_source_of_values_is_no_pass(fleet):
    git(fleet, "remote", "add", "origin", "https://example.com/fleet.git")
    merge(fleet, {"apps/till.yaml": HELM_RELEASE, "apps/till-values.yaml": VALUES_MAP % 1})
    write(fleet, {"apps/till-values.yaml": VALUES_MAP.replace("till", "other") % 1})
    assert helmidem("check", "apps", "--changed-since", "main", cwd=fleet).returncode == 2
    (fleet / "apps/till-values.yaml").unlink()
    assert helmidem("check", "apps", "--changed-since", "main", cwd=fleet).returncode == 2


def test_a_helmfile_is_read_only_if_a_change_may_concern_it(fleet, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(program('helmfile')).parent}{os.pathsep}{os.environ['PATH']}")
    helmfile = "releases: [{name: shop, chart: ./charts/alone, values: [env/shop.yaml]}]"
    merge(fleet, {"helmfile.yaml": helmfile, "env/shop.yaml": "a: 1"})
    spy = write(fleet.parent, {"helm": "#!/bin/sh\ntouch $0.started\n"}) / "helm"
    spy.chmod(0o755)
    write(fleet, {"README.md": "changed", ".github/workflows/ci.yml": ""})
    assert changed(fleet, "--trust", env={"HELM_BIN": str(spy)}) == [] and not spy.with_suffix(".started").exists()
    write(fleet, {"env/shop.yaml": "a: 2"})
    assert changed(fleet, "--trust") == ["charts/alone"]


def test_a_configured_chart_is_checked_beside_the_application_that_installs_it(fleet):
    git(fleet, "remote", "add", "origin", "https://example.com/fleet.git")
    settings = "exclude: [charts/base, charts/middle, charts/top]\ncharts: [{path: charts/a*, release: own}]"
    write(fleet, {"apps/shop.yaml": APPLICATION, "env/shop.yaml": "", ".helmidem.yaml": settings})
    assert [release["name"] for release in check(fleet)["releases"]] == ["own", "shop"]


def test_a_wrong_path_fails_although_nothing_has_changed(fleet):
    assert helmidem("check", "chrats/", "--changed-since", "main", cwd=fleet).returncode == 2


@pytest.mark.parametrize("ref", ["mian", "", "--cached"])
def test_a_missing_ref_says_what_to_do(fleet, ref):
    done = helmidem("check", f"--changed-since={ref}", cwd=fleet)
    assert done.returncode == 2 and f"git knows no commit '{ref}'. Fetch its branch" in done.stderr


def test_a_shallow_clone_says_what_to_do(fleet, tmp_path):
    commit(fleet, {"charts/alone/values.yaml": "a: 1"})
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", fleet.as_uri(), "clone")
    for ref in ("origin/main", "HEAD~1"):
        done = helmidem("check", "--changed-since", ref, cwd=tmp_path / "clone")
        assert done.returncode == 2 and "git fetch --unshallow" in done.stderr and "fetch-depth: 0" in done.stderr


def test_outside_a_repository_it_says_so(tmp_path):
    done = helmidem("check", "--changed-since", "main", cwd=stable(tmp_path))
    assert done.returncode == 2 and "needs a git checkout" in done.stderr


def test_shards_hold_every_release_once(fleet, no_helm):
    shares = [charts_in(check(fleet, "--shard", f"{number}/3")) for number in (1, 2, 3)]
    assert shares == [["charts/alone", "charts/top"], ["charts/base"], ["charts/middle"]]
    assert helmidem("check", "--shard", "5/5", cwd=fleet, env=no_helm).returncode == 0


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", ""])
def test_a_wrong_shard_is_refused(tmp_path, shard):
    done = helmidem("check", "--shard", shard, cwd=stable(tmp_path))
    assert done.returncode == 2 and "I from 1 to N" in done.stderr
