"""Reading both sides from a repository, and pairing their releases."""

import shutil
from pathlib import Path

import pytest

from helmidem.reports.render import render_report
from helmidem.support.errors import HelmidemError
from tests.ci.support import commit, git
from tests.harness.chart_servers import serving
from tests.harness.gitops import application, flux_source, git_source, helm_release, save
from tests.harness.run import chart, helmidem, report, write
from tests.preview.support import APP, CLAIM, changes, committed, edit, failing, previewed, releases_in

REPLICAS = ["Deployment/app/spec/replicas"]
WITH_DATA = {**APP, "templates/claim.yaml": CLAIM}
BOTH_LOST = ["credential-lost Secret/app", "data-lost PersistentVolumeClaim/data"]


def flux(name="app", **spec):
    return flux_source(), helm_release(name, chart={"chart": "./app"}, **spec)


def argo_cd(name="app", **helm):
    return application(git_source("app", **helm), name)


def summary(found):
    return [(release["name"], release["change"]) for release in releases_in(found)]


def test_only_affected_releases_are_rendered_and_nothing_is_touched():
    save("one.yaml", argo_cd("one"))
    save("two.yaml", argo_cd("two"))
    committed()
    assert not previewed().releases
    save("two.yaml", argo_cd("two", valuesObject={"replicas": 2}))
    before = git(".", "status", "--porcelain"), Path(".git/index").read_bytes()
    found = previewed()
    assert (summary(found), changes(found)) == ([("two", "changed")], REPLICAS)
    assert (Path(".git/index").read_bytes(), git(".", "status", "--porcelain")) == before[::-1]


def test_a_release_that_is_added():
    save("one.yaml", argo_cd("one"))
    committed({"templates/claim.yaml": CLAIM})
    save("two.yaml", argo_cd("two"))
    for paths in ([], ["two.yaml"]):
        found = previewed(*paths)
        assert (summary(found), changes(found)) == ([("two", "added")], ["+PersistentVolumeClaim/data"])
        assert found.exit_status() == 0


@pytest.mark.parametrize("paths", [[], ["releases"], ["releases/two.yaml"]])
def test_a_release_that_is_removed(paths):
    save("one.yaml", *flux("one"))
    save("releases/two.yaml", flux("two")[1])
    committed(WITH_DATA)
    shutil.rmtree("releases")
    found = previewed(*paths)
    assert (summary(found)[-1], failing(found), found.exit_status()) == (("two", "removed"), BOTH_LOST, 1)


def test_a_chart_that_is_deleted_and_one_that_is_moved():
    committed({"templates/claim.yaml": CLAIM}, "gone")
    committed(APP, "old/app")
    shutil.rmtree("gone")
    Path("old").rename("new")
    found = previewed()
    assert [(release["chart"], release["change"]) for release in releases_in(found)] == [
        ("new/app", "changed"),
        ("gone", "removed"),
    ]
    assert changes(found) == ["-PersistentVolumeClaim/data"]


def test_a_renamed_release_is_reinstalled_by_flux_and_synced_by_argo_cd():
    save("flux.yaml", *flux())
    save("argo.yaml", argo_cd("web"))
    committed(WITH_DATA)
    save("flux.yaml", *flux(releaseName="shop"))
    save("argo.yaml", argo_cd("web", releaseName="site"))
    by_flux, by_argo_cd = previewed("flux.yaml"), previewed("argo.yaml")
    assert (summary(by_flux), failing(by_flux)) == ([("shop", "renamed")], BOTH_LOST)
    assert "it was apps/app, and is now apps/shop" in render_report(by_flux)
    assert (summary(by_argo_cd), changes(by_argo_cd), failing(by_argo_cd)) == ([("site", "renamed")], [], [])


def test_a_release_that_goes_from_flux_to_argo_cd_loses_what_lookup_kept():
    save("flux.yaml", *flux())
    committed()
    Path("flux.yaml").unlink()
    save("argo.yaml", argo_cd())
    found = previewed()
    assert summary(found) == [("app", "changed")] and "credential-lost Secret/app" in failing(found)


def test_a_field_that_argo_cd_is_told_to_leave_alone():
    rules = [{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]
    sync = {"syncOptions": ["RespectIgnoreDifferences=true"]}
    save("argo.yaml", application(git_source("app"), ignoreDifferences=rules, syncPolicy=sync))
    committed()
    edit("app/values.yaml", "replicas: 1", "replicas: 2")
    assert changes(previewed()) == []


def test_a_remote_chart_whose_version_changes(tmp_path):
    old, new = chart(tmp_path / "1/app", APP), chart(tmp_path / "2/app", APP)
    edit(new / "Chart.yaml", "1.0.0", "2.0.0")
    edit(new / "templates/secret.yaml", "password", "db-password")
    with serving(old, new) as server:

        def pin(version):
            source = {"repoURL": server.url, "chart": "app", "targetRevision": "1.0.0"}
            save("apps.yaml", application(source, "other"), application(source | {"targetRevision": version}))

        pin("1.0.0")
        commit(Path())
        pin("2.0.0")
        found = previewed()
        assert (summary(found), failing(found)) == ([("app", "changed")], ["credential-lost Secret/app"])
        assert "1.0.0 → 2.0.0" in render_report(found)
        pin("3.0.0")
        assert previewed().exit_status() == 2


def test_a_source_that_is_pinned_to_a_tag():
    committed()
    git(".", "tag", "v1")
    edit("app/values.yaml", "replicas: 1", "replicas: 2")
    save("argo.yaml", application(git_source("app") | {"targetRevision": "v1"}))
    commit(Path())
    git(".", "tag", "v2")
    edit("argo.yaml", "v1\n", "v2\n")
    assert changes(previewed()) == REPLICAS


def test_a_file_that_can_no_longer_be_read_is_not_taken_for_a_removal():
    save("argo.yaml", argo_cd())
    committed(WITH_DATA)
    Path("argo.yaml").write_text(Path("argo.yaml").read_text() + "  broken: [")
    found = previewed()
    assert found.exit_status() == 2 and ("app", "removed") not in summary(found)
    commit(Path())
    save("argo.yaml", argo_cd())
    assert previewed().exit_status() == 2


def test_values_files_in_git_outside_it_and_in_a_pipe(tmp_path):
    write(".", {"mine.yaml": "replicas: 2"})
    committed()
    write(".", {"mine.yaml": "replicas: 3", "untracked.yaml": "level: warn", "../outside.yaml": "level: error"})
    assert (
        changes(previewed("app", values=[Path("mine.yaml").absolute(), "untracked.yaml", "../outside.yaml"]))
        == REPLICAS
    )
    edit("app/values.yaml", "replicas: 1", "replicas: 5")
    (release,) = report("preview", "app", "--since=HEAD", "-f", "-", input="level: warn")["releases"]
    assert [change["pointers"] for change in release["changes"]] == [["/spec/replicas"]]


def test_the_configuration_of_each_side_gives_its_values():
    write(".", {"a.yaml": "replicas: 2", "b.yaml": "replicas: 3"})
    write(".", {".helmidem.yaml": "charts: [{path: app, values: [a.yaml]}]"})
    committed()
    edit(".helmidem.yaml", "a.yaml", "b.yaml")
    assert changes(previewed()) == REPLICAS


def test_from_a_folder_below_and_from_outside(monkeypatch, repository):
    committed()
    edit("app/values.yaml", "replicas: 1", "replicas: 2")
    for here, path in (("app/templates", ".."), ("..", "repository/app"), ("/", str(repository))):
        monkeypatch.chdir(repository / here)
        assert changes(previewed(path)) == REPLICAS


def test_a_downloaded_dependency_that_git_ignores(tmp_path):
    needs = (
        "apiVersion: v2\nname: top\nversion: 1.0.0\ndependencies: [{name: app, version: 1.0.0, repository: '@none'}]"
    )
    write(".", {".gitignore": "*.tgz", "top/Chart.yaml": needs, "top/values.yaml": "app: {replicas: 1}"})
    Path("top/charts").mkdir()
    Path(shutil.make_archive(tmp_path / "archive", "gztar", chart(tmp_path / "app", APP).parent, "app")).rename(
        "top/charts/app-1.0.0.tgz"
    )
    commit(Path())
    edit("top/values.yaml", "1", "2")
    assert changes(previewed()) == REPLICAS


def test_the_revision_itself_is_compared_with_and_not_the_fork_point():
    committed()
    git(".", "branch", "feature")
    edit("app/values.yaml", "replicas: 1", "replicas: 2")
    commit(Path())
    git(".", "checkout", "feature")
    found = previewed(since="main")
    assert changes(found) == REPLICAS and "main has commits that this branch lacks" in found.notes[0]


def test_selection_by_name_and_by_shard():
    save("argo.yaml", argo_cd("one"), argo_cd("two"))
    committed({"templates/claim.yaml": CLAIM})
    save("argo.yaml", argo_cd("one"))
    for flags, wanted in ((["--only=two"], ["two"]), (["--skip=two"], ["one"]), (["--shard=2/2"], ["two"])):
        found = report("preview", "--since=HEAD", *flags, cwd=Path.cwd())
        assert [release["name"] for release in found["releases"]] == wanted


def test_what_cannot_be_compared_at_all(tmp_path):
    committed()
    with pytest.raises(HelmidemError, match="git knows no commit 'nowhere'"):
        previewed(since="nowhere")
    assert previewed("mistyped").exit_status() == 2
    done = helmidem("preview", "--since=HEAD", cwd=chart(tmp_path / "alone", APP))
    assert (done.returncode, "is in no git repository" in done.stderr) == (2, True)
