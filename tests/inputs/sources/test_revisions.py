"""A source that is pinned to a git tag or commit is read at that revision."""

import json
import subprocess
from pathlib import Path

import pytest

from helmidem.tools.git import at_revision
from tests.harness.gitops import GIT_URL, application, deployed, flux_source, git_source, helm_release, save, thing
from tests.harness.run import chart, helmidem, manifest, write


def git(*arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.invalid", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(tag):
    if not Path(".git").exists():
        git("init", "-b", "main")
        git("remote", "add", "origin", GIT_URL)
    git("add", "-A")
    git("commit", "--allow-empty", "-m", tag)
    git("tag", tag)


@pytest.fixture
def history(echo):
    """The chart's value `at` and the file's value `file` say which revision they are from."""
    for name in ("v1.2.0", "v1.10.0", "v2.0.0", "tree"):
        write(".", {"charts/echo/values.yaml": f"at: {name}", "env/values.yaml": f"file: {name}"})
        if name != "tree":
            commit(name)


def pinned(revision, **helm):
    return git_source(**helm) | {"targetRevision": revision}


def test_argo_reads_each_source_at_its_own_revision(history):
    git("branch", "staging", "v1.2.0")
    revisions = {"v1.2.0": "v1.2.0", git("rev-parse", "v2.0.0"): "v2.0.0", "1.*": "v1.10.0", "staging": "tree"}
    applications = [application(pinned(revision), f"app{index}") for index, revision in enumerate(revisions)]
    values = {"repoURL": GIT_URL, "ref": "env", "targetRevision": "v1.2.0"}
    helm = {"valueFiles": ["$env/env/values.yaml"], "fileParameters": [{"name": "text", "path": "values.yaml"}]}
    save("apps.yaml", *applications, application(name="ref", sources=[pinned("v2.0.0", **helm), values]))
    status = git("status", "--porcelain")
    *plain, with_ref = deployed("apps.yaml")
    assert [found.values["at"] for found in plain] == list(revisions.values())
    assert with_ref.values | {"text": with_ref.values["text"].strip()} == {
        "at": "v2.0.0",
        "file": "v1.2.0",
        "text": "at: v2.0.0",
    }
    assert (with_ref.release.path, with_ref.release.values[0].argument) == ("charts/echo", "env/values.yaml")
    assert with_ref.release.values_target.file == "apps.yaml"
    assert git("status", "--porcelain") == status


def test_a_git_generator_lists_the_folders_of_its_revision(history):
    write(".", {"env/new/values.yaml": "{}", "env/old/values.yaml": "{}"})
    git("add", "env/old")
    git("commit", "-m", "old")
    git("tag", "old")
    generator = {"git": {"repoURL": GIT_URL, "revision": "old", "directories": [{"path": "env/*"}]}}
    template = application(git_source(), "{{path.basename}}")
    spec = {"generators": [generator], "template": template}
    save("set.yaml", thing("argoproj.io/v1alpha1", "ApplicationSet", "set", spec=spec))
    assert [found.name for found in deployed("set.yaml")] == ["old"]


def test_flux_applies_a_pinned_folder_in_place_of_the_working_trees(history):
    save("apps/release.yaml", helm_release(values={"inline": "tagged"}))
    commit("v3.0.0")
    save("apps/release.yaml", helm_release(values={"inline": "tree"}))
    spec = {"path": "./apps", "sourceRef": {"kind": "GitRepository", "name": "source"}}
    applier = thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", "apps", spec=spec)
    save("cluster/apps.yaml", applier, flux_source(ref={"semver": "3.x", "branch": "main"}))
    (found,) = deployed(".")
    assert (found.values["inline"], found.release.origin.file) == ("tagged", "apps/release.yaml")
    assert "apps/release.yaml is deployed at the revision v3.0.0" in found.release.values_target.refusal


def test_fleet_reads_a_pinned_bundle(history):
    spec = {"repo": GIT_URL, "revision": "v1.2.0", "paths": ["charts/echo"]}
    save("repo.yaml", thing("fleet.cattle.io/v1alpha1", "GitRepo", "repo", spec=spec))
    assert [found.values["at"] for found in deployed(".")] == ["v1.2.0"]


def test_a_revision_that_the_clone_lacks_is_not_checked(history):
    values = {"repoURL": GIT_URL, "ref": "env", "targetRevision": "v9"}
    with_ref = application(name="ref", sources=[git_source(valueFiles=["$env/env/values.yaml"]), values])
    save("apps.yaml", application(pinned("v9")), with_ref)
    releases = json.loads(helmidem("check", "apps.yaml", "--format=json").stdout)["releases"]
    assert ["the revision v9 is not in the clone" in release["error"] for release in releases] == [True, True]


def test_a_fix_is_proven_on_the_revision_and_edits_nothing_of_it():
    template = manifest("ConfigMap", "a", stamp="{{ .Values.old | default (now | unixEpoch) }}")
    chart(Path("app"), {"templates/a.yaml": template, "values.yaml": "old: ''", "prod.yaml": "other: 1"})
    commit("v1")
    write("app", {"templates/a.yaml": template.replace("old", "new")})
    save("app.yaml", application(pinned("v1", path="app", valueFiles=["prod.yaml"])))
    before = git("diff")
    assert "git tag or commit" in helmidem("fix", "--templates", "--write").stderr
    assert helmidem("fix", "--write", "--secrets-ready", "--supply", "old=1700000000").returncode == 0
    assert "old:" in Path("app.yaml").read_text() and git("diff") == before


def test_a_revision_is_whole_and_runs_no_filter(tmp_path):
    write(".", {"kept.txt": "a", ".gitattributes": "kept.txt export-ignore filter=own"})
    commit("inner")
    git("-c", "protocol.file.allow=always", "submodule", "add", str(Path.cwd()), "part")
    commit("v1")
    git("config", "filter.own.smudge", "echo filtered")
    copy = at_revision(Path(), "v1", tmp_path / "store")
    assert (copy / "kept.txt").read_text().strip() == (copy / "part/kept.txt").read_text().strip() == "a"
