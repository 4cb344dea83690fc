"""Without --trust, nothing outside the repository reaches the report, and what is left out is named."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from helmidem import HelmidemError, Options
from helmidem.ci import config_file
from helmidem.ci.request import Request
from helmidem.ci.run import run
from tests.ci.support import stable
from tests.harness.programs import program
from tests.harness.run import chart, helmidem, manifest, write
from tests.support.support import SHOWS_VALUE, SOURCE, application, every_format

OUTSIDE = "canary7x"
APPLICATION_SET = """apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: s}
spec:
  generators: [{git: {repoURL: 'http://127.0.0.1:9/r.git', revision: HEAD, files: [{path: '%s'}]}}]
  template:
    metadata: {name: 'n-{{x}}'}
    spec: {destination: {namespace: ns}, source: {repoURL: 'http://127.0.0.1:9/r.git', path: app}}
"""
HELM_RELEASE = """apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: a, namespace: ns}
spec:
  chart: {spec: {chart: ./app, %s sourceRef: {kind: GitRepository, name: flux-system}}}
  %s
"""
TERRAFORM = 'resource "helm_release" "a" {\n  name = "a"\n  chart = "./app"\n  values = [%s]\n}\n'
WATCHES = "- {group: a.example, version: v1, kind: A, chart: %s, overrideValues: {x: '%s'}}"
DEPENDENT = "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: other, version: 1.0.0, repository: '%s'}]"
HELMFILE = """{{ exec "touch" (list "ran") }}\nreleases: [{name: a, chart: ../app}]\n"""

# The repository's files, beside the chart `app`, which names an object after the value x. A Path is a link to it.
WAYS_OUT = {
    "link-as-values": {"app/values.yaml": Path("../../outside/v.yaml")},
    "link-as-template": {"app/templates/b.yaml": Path("../../../outside/other/templates/a.yaml")},
    "link-as-subchart": {"app/charts/other": Path("../../../outside/other")},
    "link-through-link": {"app/templates/more": Path("../../.more"), ".more/b.yaml": Path("../../outside/object.yaml")},
    "link-as-chart": {"linked": Path("../outside/other")},
    "link-as-application": {"a.yaml": Path("../outside/application.yaml")},
    "link-as-ci-values": {"app/ci/a-values.yaml": Path("../../../outside/v.yaml")},
    "link-into-git": {"app/values.yaml": Path("../.git/v.yaml")},
    "link-as-config": {".helmidem.yaml": Path("../outside/config.yaml")},
    "dependency": {"app/Chart.yaml": DEPENDENT % "file://../../outside/other"},
    "link-in-dependency": {
        "app/Chart.yaml": DEPENDENT % "file://../.other",
        ".other/Chart.yaml": "apiVersion: v2\nname: other\nversion: 1.0.0",
        ".other/templates/a.yaml": Path("../../../outside/object.yaml"),
    },
    "config-values": {".helmidem.yaml": "charts: [{path: app, values: [../outside/v.yaml]}]"},
    "config-paths": {".helmidem.yaml": "paths: [../outside/other]"},
    "config-pattern": {".helmidem.yaml": "paths: ['.l*']", ".link": Path("../outside/other")},
    "config-baseline": {".helmidem.yaml": "baseline: ../outside/baseline.json"},
    "value-files": {"a.yaml": application("{valueFiles: [../.v.yaml]}"), ".v.yaml": Path("../outside/v.yaml")},
    "file-parameter": {"a.yaml": application("{fileParameters: [{name: x, path: ../../outside/text}]}")},
    "file-parameter-in-git": {"a.yaml": application("{fileParameters: [{name: x, path: ../.git/text}]}")},
    "file-parameter-name": {
        "a.yaml": application("{fileParameters: [{name: 'x=../outside/text,y', path: Chart.yaml}]}")
    },
    "generator-link": {"s.yaml": APPLICATION_SET % "envs/*.json", "envs/a.json": Path("../../outside/v.yaml")},
    "flux-values-files": {
        "r.yaml": HELM_RELEASE % ("valuesFiles: [.v.yaml],", ""),
        ".v.yaml": Path("../outside/v.yaml"),
    },
    "kustomize-generator": {
        "r.yaml": HELM_RELEASE % ("", "valuesFrom: [{kind: ConfigMap, name: v}]"),
        "kustomization.yaml": """
            namespace: ns
            resources: [r.yaml, source.yaml]
            generatorOptions: {disableNameSuffixHash: true}
            configMapGenerator: [{name: v, files: [values.yaml=../outside/v.yaml]}]
            """,
    },
    "kustomize-base": {
        "r.yaml": HELM_RELEASE % ("", ""),
        "kustomization.yaml": "resources: [r.yaml, source.yaml, ../outside/base]",
    },
    "kustomize-chart": {
        "kustomization.yaml": "helmGlobals: {chartHome: .}\nhelmCharts: [{name: app, valuesFile: ../outside/v.yaml}]"
    },
    "kustomize-patch": {
        "r.yaml": HELM_RELEASE % ("", ""),
        "kustomization.yaml": "resources: [r.yaml, source.yaml]\npatches: [{path: .p.yaml, target: {name: a}}]",
        ".p.yaml": Path("../outside/base/r.yaml"),
    },
    "application-path": {"a.yaml": application(path=".other"), ".other": Path("../outside/other")},
    "fleet-chart": {"fleet.yaml": "helm: {chart: ../outside/other}"},
    "terraform-variables": {
        "main.tf": TERRAFORM % '"x: ${var.x}"' + 'variable "x" {}\n',
        "terraform.tfvars.json": Path("../outside/v.yaml"),
    },
    "variable": {"watches.yaml": WATCHES % ("app", "$TOKEN")},
    "operator-chart": {"watches.yaml": WATCHES % ("../outside/other", "a")},
    "fleet": {"fleet.yaml": "helm: {chart: ./app, valuesFiles: [../outside/v.yaml]}"},
    "terraform": {"main.tf": TERRAFORM % 'file("../outside/v.yaml")'},
    "helmfile": {"h/helmfile.yaml.gotmpl": HELMFILE},
    "schema": {"app/values.schema.json": json.dumps({"$ref": "file://OUTSIDE/schema.json"})},
}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    values = json.dumps({"x": OUTSIDE})
    named = manifest("ConfigMap", OUTSIDE, v="{{ randAlpha 8 }}")
    chart(tmp_path / "outside/other", {"templates/a.yaml": named})
    outside = {
        "v.yaml": values,
        "text": OUTSIDE,
        "object.yaml": named,
        "config.yaml": f"{OUTSIDE}: 1",
        "baseline.json": json.dumps({"version": OUTSIDE}),
        "schema.json": json.dumps({"required": [OUTSIDE]}),
        "application.yaml": application(f"{{valuesObject: {values}}}"),
        "base/kustomization.yaml": "resources: [r.yaml]",
        "base/r.yaml": (HELM_RELEASE % ("", f"values: {values}")).replace("name: a", "name: b"),
    }
    write(tmp_path / "outside", outside)
    folder = write(tmp_path / "repo", {"source.yaml": SOURCE, ".git/v.yaml": values, ".git/text": OUTSIDE})
    chart(folder / "app", SHOWS_VALUE)
    monkeypatch.chdir(folder)
    for name in ("kustomize", "helmfile"):
        monkeypatch.setenv("PATH", str(Path(program(name)).parent), prepend=os.pathsep)
    monkeypatch.setenv("TOKEN", OUTSIDE)
    return folder


def plant(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (folder / name).symlink_to(content)
        else:
            write(folder, {name: content.replace("OUTSIDE", str(folder.parent / "outside"))})


def shown(*paths, untrusted=False, trust=False, **options):
    try:
        request = Request(config_file.load(trust=trust, untrusted=untrusted), paths=paths)
        return every_format(
            run(request, Options(fix=False, ci_values=True, trust=trust, untrusted=untrusted, **options))
        )
    except HelmidemError as error:
        return str(error)


@pytest.mark.parametrize("way", WAYS_OUT)
def test_a_way_out_is_closed_and_named(way, repository):
    plant(repository, WAYS_OUT[way])
    said = shown(untrusted=way == "dependency")
    assert OUTSIDE not in said and not list(repository.rglob("ran"))
    assert re.search("pass --trust|out of the repository|is not the path of a value", said)


@pytest.mark.parametrize("way", ["link-as-values", "config-values", "schema", "variable"])
def test_trusted_files_may_lead_anywhere(way, repository):
    plant(repository, WAYS_OUT[way])
    assert OUTSIDE in shown(trust=True)


def test_a_file_dependency_is_read_wherever_it_lies_but_not_edited_there(repository):
    plant(repository, WAYS_OUT["dependency"])
    template = repository.parent / "outside/other/templates/a.yaml"
    before = template.read_text()
    assert OUTSIDE in shown()
    helmidem("fix", "--templates", "--write")
    assert template.read_text() == before


def test_a_link_that_helm_ignores_is_no_obstacle(repository):
    plant(repository, {"app/.helmignore": "result", "app/result": Path("../../outside")})
    assert "--trust" not in shown()


@pytest.mark.parametrize(
    "command, runs",
    [
        ("list .", False),
        ("list --pre-commit h/helmfile.yaml.gotmpl", False),
        ("fix --untrusted h/helmfile.yaml.gotmpl", False),
        ("list h/helmfile.yaml.gotmpl", True),
        ("list --trust .", True),
    ],
)
def test_a_helmfile_runs_only_if_it_is_named_or_trusted(command, runs, repository):
    plant(repository, WAYS_OUT["helmfile"] | {".helmidem.yaml": "paths: [h/helmfile.yaml.gotmpl]"})
    subprocess.run(["git", "init", "-q"], check=True)
    done = helmidem(*command.split())
    assert bool(list(repository.rglob("ran"))) == runs
    assert runs or "can run commands" in done.stdout + done.stderr


@pytest.mark.parametrize(
    "files",
    [{"s.yaml": APPLICATION_SET % "../outside/v.yaml"}, {"watches.yaml": WATCHES % ("app", '{{ env "TOKEN" }}')}],
    ids=["generator", "function"],
)
def test_what_reaches_nothing_outside(files, repository):
    plant(repository, files)
    assert OUTSIDE not in shown()


def test_a_chart_at_the_top_cannot_read_gits_files(repository):
    chart(
        repository, {"templates/a.yaml": manifest("ConfigMap", 'n-{{ .Files.Get ".git/text" }}', v="{{ randAlpha 8 }}")}
    )
    assert OUTSIDE not in shown()


def test_without_git_the_named_folder_is_the_repository(repository, monkeypatch):
    plant(repository, WAYS_OUT["link-as-values"])
    (repository / ".git").rename(repository / ".was-git")
    monkeypatch.chdir(repository.parent)
    said = shown("repo")
    assert OUTSIDE not in said and "values.yaml leads out of the repository" in said


def test_links_within_the_repository_are_followed(repository):
    plant(repository, {".shared/v.yaml": "x: inside", "app/values.yaml": Path("../.shared/v.yaml")})
    assert "n-inside" in shown()


def test_a_file_that_the_user_names_may_lie_outside_but_not_lead_there(repository):
    plant(repository, {".v.yaml": Path("../outside/v.yaml"), ".chart": Path("../outside/other")})
    assert OUTSIDE in shown("app", values=["../outside/v.yaml"])
    assert OUTSIDE in shown("../outside/other")
    assert OUTSIDE not in shown("app", values=[".v.yaml"])
    assert OUTSIDE not in shown("app", set_file=["x=.v.yaml"])
    assert OUTSIDE not in shown(".chart")


@pytest.mark.parametrize("command", ["check -o", "list -o", "fix --script"])
def test_no_output_is_written_through_a_link(command, repository):
    plant(repository, {"report.txt": Path("../outside/text")})
    assert helmidem(*command.split(), "report.txt").returncode == 2
    assert (repository.parent / "outside/text").read_text() == OUTSIDE


def test_helm_is_not_started_on_a_chart_before_its_links_are_known(repository, tmp_path):
    plant(repository, WAYS_OUT["link-as-values"])
    logging_helm = write(tmp_path, {"helm": f'#!/bin/sh\necho "$1" >> {tmp_path}/runs\nexec {program("helm4")} "$@"\n'})
    (logging_helm / "helm").chmod(0o755)
    done = helmidem("check", cwd=repository / "app", env={"HELM_BIN": str(tmp_path / "helm")})
    assert done.returncode == 2 and "template" not in (tmp_path / "runs").read_text()


def test_an_excluded_file_is_neither_run_nor_read(repository):
    plant(repository, {"h/helmfile.yaml.gotmpl": HELMFILE, "h/broken.yaml": "kind: Application\nargoproj.io/: ["})
    stable(repository / "h/chart")
    plant(repository, {".helmidem.yaml": "exclude: [h]"})
    assert "broken.yaml" not in shown(trust=True) and not list(repository.rglob("ran"))
    shown("h/helmfile.yaml.gotmpl")  # a path on the command line outranks the exclusion
    assert list(repository.rglob("ran"))


def test_a_pattern_ends_though_links_go_round_in_circles(repository):
    plant(repository, {"a": Path(), "b": Path(), ".helmidem.yaml": "exclude: ['**/templates']"})
    assert Path("app/templates").resolve() in [path.resolve() for path in config_file.load().exclude]
