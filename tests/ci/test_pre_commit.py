import os
import subprocess

from tests.ci.support import (
    PUBLIC_URL,
    charts_in,
    check,
    commit,
    depending,
    git,
    guarded,
    lend_libraries,
    snippets,
    stable,
    unstable,
)
from tests.harness.run import write


def test_the_documented_hook_guards_real_commits(tmp_path, published_alone, no_helm, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "fleet"
    unstable(folder / "charts/untouched")
    stable(folder / "charts/base")
    stable(folder / "charts/top", depending("top", "base"))
    guarded(folder / "charts/web", {"values.yaml": "token: fixed"})
    commit(
        folder,
        {
            ".pre-commit-config.yaml": snippets("guides/gate-a-repository.md", "pre-commit")[0].replace(
                PUBLIC_URL, str(published_alone)
            )
        },
    )
    subprocess.run(["pre-commit", "install", "--install-hooks"], cwd=folder, check=True)
    lend_libraries(tmp_path / "cache")

    def try_commit(env=None):
        git(folder, "add", "--all")
        done = subprocess.run(
            ["git", "commit", "-m", "Change"], cwd=folder, capture_output=True, text=True, env=os.environ | (env or {})
        )
        git(folder, "reset", "--hard")
        return done.returncode, done.stderr

    unstable(folder / "charts/base")
    status, said = try_commit()
    assert status == 1 and "charts/base/templates/app.yaml:6" in said
    assert "charts/top 1.0.0 is not idempotent" in said and "untouched" not in said

    (folder / "charts/web/values.yaml").unlink()
    status, said = try_commit()
    assert status == 1 and "charts/web 1.0.0 is not idempotent" in said

    write(folder, {"charts/web/values.yaml": "token: another"})
    status, said = try_commit()
    assert status == 0 and "Passed" in said

    write(folder, {"README.md": "", "settings.yaml": "a: 1"})
    status, said = try_commit(no_helm)
    assert status == 0 and "Passed" in said


def test_files_select_their_outermost_chart_once(tmp_path):
    stable(tmp_path / "web", {"Chart.lock": "", "files/a.txt": ""})
    stable(tmp_path / "web/charts/db")
    stable(tmp_path / ".deploy/hidden")
    stable(tmp_path / "web/example")
    stable(tmp_path / "other")
    commit(tmp_path)
    files = ["web/Chart.lock", "web/files/a.txt", "web/charts/db/Chart.yaml", ".deploy/hidden/templates/app.yaml"]
    data = check(tmp_path, "--pre-commit", *files, "web/example/Chart.yaml")
    assert sorted(charts_in(data)) == [".deploy/hidden", "web", "web/example"]


def test_a_repository_with_no_chart_passes(tmp_path, no_helm):
    commit(tmp_path, {"README.md": ""})
    assert check(tmp_path, "--pre-commit", "README.md", env=no_helm)["releases"] == []


def test_a_push_that_deletes_a_file_is_checked(tmp_path):
    guarded(tmp_path / "web", {"values.yaml": "token: fixed"})
    before = commit(tmp_path)
    (tmp_path / "web/values.yaml").unlink()
    refs = {"PRE_COMMIT_FROM_REF": before, "PRE_COMMIT_TO_REF": commit(tmp_path)}
    assert [each["status"] for each in check(tmp_path, "--pre-commit", env=refs)["releases"]] == ["unstable"]
