"""Small repositories under repositories/, each with one thing that decides its result."""

import shutil
from pathlib import Path

import pytest

import helmidem

REPOSITORIES = Path(__file__).with_name("repositories")


def copy_of(name):
    shutil.copytree(REPOSITORIES / name, ".", dirs_exist_ok=True)
    Path(".git").mkdir()


def check(*paths):
    return helmidem.check(*paths, options=helmidem.Options(fix=False))


@pytest.mark.parametrize(
    ("name", "status", "namespace"),
    [
        ("anchor-defined-twice", "stable", "web"),
        ("app-of-apps", "unstable", "web"),
        ("encrypted-substitution", "stable", "web"),
        ("flux-path-from-subfolder", "unstable", "web"),
        ("flux-root-patches-children", "unstable", "web"),
        ("flux-target-path-and-inline", "unstable", "default"),
        ("flux-target-path-then-file", "unstable", "default"),
        ("flux-target-path-wins", "stable", "default"),
        ("kustomize-file-name", "unstable", "default"),
        ("kustomize-helm-charts", "unstable", "default"),
        ("kustomize-labels", "unstable", "default"),
        ("post-renderer-removes-it", "stable", "web"),
    ],
)
def test_the_deployed_release(name, status, namespace):
    copy_of(name)
    report = check(".")
    deployed = [found for found in report.releases if found.release.origin]
    assert [(found.release.name, found.release.namespace, found.status) for found in deployed] == [
        ("app", namespace, status)
    ]
    assert not report.passed_over


def test_a_missing_resource_is_an_error_at_its_line():
    copy_of("kustomize-missing-resource")
    Path(".git").mkdir(exist_ok=True)
    report = check("prod")
    (entry,) = report.passed_over
    assert (entry.file, entry.line, report.exit_status()) == ("prod/kustomization.yaml", 1, 2)
    assert entry.gap.detail == "resources[1] names prod/typo.yaml, which does not exist"


def test_a_plugin_source_is_passed_over_and_its_chart_that_cannot_be_pulled_fails_the_run(server):
    copy_of("plugin-source")
    overlay = Path("svc/kustomization.yaml")
    overlay.write_text(overlay.read_text().replace("http://127.0.0.1:1", server.url))  # it has no such chart
    report = check(".")
    assert [entry.file for entry in report.passed_over] == ["application.yaml"]
    assert any("cannot pull" in (release.error or "") for release in report.releases)
    assert report.exit_status() == 2
