"""The releases that an ApplicationSet or a parent chart makes of a folder: `fix` and `exclude`."""

import json
from pathlib import Path

import pytest

from helmidem.support import yamlio
from tests.apply.support import run
from tests.harness.gitops import application, git_source, save, thing
from tests.harness.run import chart, manifest, write

pytestmark = pytest.mark.usefixtures("repository")
STAMPED = {
    "templates/a.yaml": manifest("ConfigMap", "a", at="{{ .Values.at | default now | quote }}"),
    "values.yaml": "at: ''\n",
}


def by_a_set(path, **helm):
    template = {key: application(git_source(path, **helm), "{{name}}")[key] for key in ("metadata", "spec")}
    spec = {"generators": [{"list": {"elements": [{"name": "one"}, {"name": "two"}]}}], "template": template}
    save("set.yaml", thing("argoproj.io/v1alpha1", "ApplicationSet", "set", spec=spec))


def by_a_parent(path, **helm):
    text = yamlio.dump(application(git_source(path, **helm), "{{name}}")).replace("{{name}}", "{{ . }}")
    chart(Path("root"), {"templates/apps.yaml": '{{- range list "one" "two" }}\n---\n' + text + "{{- end }}\n"})


def edited_by_fix():
    before = {file: file.read_bytes() for file in Path().rglob("*.yaml")}
    run("fix", "--only", "one", "--write", "--secrets-ready", "--supply", "at=x")
    return [str(file) for file, content in before.items() if file.read_bytes() != content]


def names_listed():
    releases = json.loads(run("list", "--format=json").stdout)["releases"]
    return [release["name"] for release in releases if release["origin"]]


@pytest.mark.parametrize("generate", [by_a_set, by_a_parent])
def test_its_own_folder_takes_its_fix_and_can_be_excluded(generate):
    for name in ("one", "two"):
        chart(Path("apps", name), STAMPED)
    generate("apps/{{name}}")
    assert edited_by_fix() == ["apps/one/values.yaml"]
    write(".", {".helmidem.yaml": "exclude: [apps/two]"})
    assert names_listed() == ["one"]


def test_with_a_shared_chart_its_own_values_file_does():
    chart(Path("base"), STAMPED)
    write(".", {"apps/one/values.yaml": "a: 1\n", "apps/two/values.yaml": "a: 2\n", "all.yaml": "b: 1\n"})
    by_a_set("base", valueFiles=["/apps/{{name}}/values.yaml", "/all.yaml"])
    assert edited_by_fix() == ["apps/one/values.yaml"]
    write(".", {".helmidem.yaml": "exclude: [base, apps/two]"})
    assert names_listed() == ["one"]


def test_a_chart_that_another_depends_on_is_not_edited():
    needs = "dependencies: [{name: one, version: 1.0.0, repository: 'file://../one'}]"
    chart(Path("apps/one"), STAMPED)
    chart(Path("apps/two"), {"Chart.yaml": f"apiVersion: v2\nname: two\nversion: 1.0.0\n{needs}\n"})
    by_a_set("apps/{{name}}")
    assert edited_by_fix() == []
