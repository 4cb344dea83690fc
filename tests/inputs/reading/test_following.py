"""Apps of apps: what a release's render, or an Application's folder, deploys in its turn."""

import json
from pathlib import Path

import helmidem
from helmidem.chart.session import open_session
from helmidem.inputs.discover import find_releases
from helmidem.reports.gap_words import gap_in_words
from helmidem.support import yamlio
from tests.ci.support import commit
from tests.harness.chart_servers import serving
from tests.harness.gitops import GIT_URL, application, flux_source, git_source, helm_release, save, thing
from tests.harness.passed_over import passed_over
from tests.harness.run import chart, write
from tests.harness.run import helmidem as run

ALL_OF_THE_VALUES = {"templates/all.yaml": "{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}\n"}


def parent(folder, *objects):
    return chart(Path(folder), {**ALL_OF_THE_VALUES, "values.yaml": yamlio.dump({"objects": list(objects)})})


def found_at(*paths, **options):
    with open_session(helmidem.Options(**options)) as session:
        return find_releases(paths, session).releases


def names(*paths):
    return [release.name for release in found_at(*paths)]


def listed(*arguments):
    done = run("list", "--format", "json", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_three_levels_and_a_chart_in_use_is_not_also_taken_with_its_defaults(echo):
    parent("middle", application(git_source(), "by-default"))
    leaf = application(git_source(), "leaf")
    parent("root", application(git_source("middle", valuesObject={"objects": [leaf]}), "middle"))
    assert names(".") == ["release-name", "middle", "leaf"]


def test_a_circle_ends(echo):
    parent("a", application(git_source("b"), "b"))
    parent("b", application(git_source("a"), "a"), application(git_source(), "leaf"))
    save("start.yaml", application(git_source("a"), "a"))
    assert sorted(set(names("."))) == ["a", "b", "leaf"]


def test_a_circle_that_never_repeats_itself_is_passed_over():
    endless = yamlio.dump(application(git_source("a"), "NAME")).replace("NAME", "{{ .Release.Name }}x")
    chart(Path("a"), {"templates/app.yaml": endless})
    (entry,) = passed_over("a")
    assert "Applications deep" in gap_in_words(entry.gap)


def test_rendered_sets_and_helm_releases(echo):
    template = {"metadata": {"name": "{{env}}"}, "spec": application(git_source())["spec"]}
    spec = {"generators": [{"list": {"elements": [{"env": "dev"}, {"env": "prod"}]}}], "template": template}
    parent("root", thing("argoproj.io/v1alpha1", "ApplicationSet", "set", spec=spec), helm_release(), flux_source())
    root, *children = found_at("root", set=["meant=for-the-root"])
    assert [(child.name, child.deployers, child.values) for child in children] == [
        ("dev", ("argocd",), ()),
        ("prod", ("argocd",), ()),
        ("app", ("flux",), ()),
    ]
    assert root.is_followed and all(child.values_target.refusal for child in children)


def test_a_child_in_another_repository_is_not_checked_and_fails_the_run():
    parent("root", application(git_source("elsewhere", releaseName="far")))
    report = helmidem.check("root")
    assert (report.exit_status(), [entry.file for entry in report.passed_over]) == (2, ["root/templates/all.yaml"])


def test_the_folder_of_an_application_is_followed(echo):
    save("apps/one.yaml", application(git_source(), "one"))
    save("apps/deep/two.yaml", application(git_source(), "two"))
    save("apps/skipped.yaml", application(git_source(), "skipped"))
    directory = {"recurse": True, "exclude": "{skipped.yaml,other.yaml}"}
    save("root.yaml", application({"repoURL": GIT_URL, "path": "apps", "directory": directory}, "root"))
    assert names("root.yaml") == ["two", "one"]
    assert sorted(names(".")) == ["one", "skipped", "two"]


def test_a_remote_parent_is_followed_by_check_and_not_downloaded_by_list(echo, tmp_path):
    with serving(parent(tmp_path / "apps")) as server:
        helm = {"valuesObject": {"objects": [application(git_source(), "leaf")]}}
        save("root.yaml", application({"repoURL": server.url, "chart": "apps", "helm": helm}, "root"))
        (entry,) = listed("root.yaml")["passed_over"]
        assert "downloads no chart" in entry["reason"] and not server.requests
        assert names("root.yaml") == ["root", "leaf"]


def test_changes_and_shards_follow(echo):
    chart(Path("charts/other"), {})
    parent("root", application(git_source(), "one"), application(git_source("charts/other"), "two"))
    start = commit(Path())

    def taken(*arguments):
        return [release["name"] for release in listed(*arguments)["releases"]]

    assert sorted(taken("--shard", "1/2") + taken("--shard", "2/2")) == ["one", "release-name", "two"]
    write(echo, {"values.yaml": "a: 1"})
    assert taken("--changed-since", start) == ["one"]
    start = commit(Path())
    write("root", {"templates/_more.tpl": ""})
    assert taken("--changed-since", start) == ["release-name", "one", "two"]
