"""Whole repositories, and files as people save them."""

from pathlib import Path

import pytest

from helmidem.support import yamlio
from tests.harness import gitops
from tests.harness.gitops import application, deployed, git_source, helm_release, save
from tests.harness.run import chart, checked, helmidem, manifest, report, write

APPLICATION = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: &name app
spec:
  source:
    repoURL: https://git.example/team/gitops.git
    path: charts/echo
    helm:
      valuesObject:
        owner: *name
"""


def test_one_command_checks_all_four_kinds(helmfile):
    gitops.mesh_chart("charts/mesh")
    gitops.echo_chart(Path("charts/unused"))
    save("argo/app.yaml", application(git_source("charts/mesh")))
    save("flux/release.yaml", helm_release(chart={"chart": "charts/mesh"}), gitops.flux_source())
    save("watches.yaml", [gitops.watch("charts/mesh")])
    save("samples/mesh.yaml", gitops.mesh_config())
    save("helmfile.yaml", {"releases": [{"name": "app", "chart": "./charts/mesh"}]})
    other = {"ci.yml": "on: push", "empty.yaml": "", "list.yaml": "- 1", "broken.yaml": "kind: ConfigMap\n{{ x"}
    write("other", {**other, "app.yaml": "apiVersion: app.k8s.io/v1beta1\nkind: Application", "binary.yaml": b"\xff\0"})
    unused, *releases = report("check", "--no-fix", "--trust")["releases"]
    assert (unused["chart"], unused["status"]) == ("charts/unused", "stable")
    assert [(release["origin"]["file"], release["verdicts"]) for release in releases] == [
        ("argo/app.yaml", {"argocd": "out-of-sync"}),
        ("flux/release.yaml", {"flux": "every-upgrade"}),
        ("samples/mesh.yaml", {"operator-sdk": "loops"}),
        ("helmfile.yaml", {"helmfile": "out-of-sync"}),
    ]


@pytest.mark.parametrize(
    "content",
    [
        APPLICATION.encode("utf-8-sig"),
        APPLICATION.encode("utf-16"),
        APPLICATION.replace("\n", "\r\n").encode(),
        f"---\n# nothing\n---\n- 1\n---\n{APPLICATION}---\n".encode(),
        yamlio.dump({"kind": "List", "items": [yamlio.load(APPLICATION)]}).encode(),
    ],
)
def test_files_as_they_are_saved(echo, content):
    write(".", {"app.yml": content})
    assert [release.values for release in deployed(".")] == [{"owner": "app"}]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("path: charts/echo", "path: [", "app.yaml:10: not valid YAML"),
        ("path: charts/echo", "path: {a: b}", "app.yaml:8: spec.source.path must be a string"),
        ("valuesObject:", "valueFiles:", "app.yaml:10: spec.source.helm.valueFiles must be a list"),
        ("repoURL", "repoUrl", "spec.source.repoURL is missing"),
        ("path: charts/echo", "targetRevision: 1.10", "put it in quotes"),
        ("  source:", "  sources:", "app.yaml:6: spec.sources must be a list"),
    ],
)
def test_a_broken_file_is_named_with_its_line(echo, old, new, message):
    write(".", {"app.yaml": APPLICATION.replace(old, new)})
    done = helmidem("check")
    assert (done.returncode, message in done.stdout) == (2, True), done.stdout + done.stderr


def test_other_yaml_alone_is_nothing_to_check():
    write(".", {"values.yaml": "a: 1"})
    assert all("no chart here" in checked(path)["error"] for path in (".", "values.yaml"))


def test_a_release_with_an_unread_input_keeps_its_findings_and_never_passes(echo):
    gitops.mesh_chart("charts/mesh")
    lacking = {"valuesFrom": [{"kind": "Secret", "name": "absent"}]}
    releases = helm_release("a", **lacking), helm_release("b", chart={"chart": "charts/mesh"}, **lacking)
    save("all.yaml", *releases, gitops.flux_source())
    found = report("check", "--no-fix")["releases"]
    assert [(release["status"], release["verdicts"], len(release["findings"])) for release in found] == [
        ("error", {}, 0),
        ("error", {"flux": "every-upgrade"}, 1),
    ]
    assert all("valuesFrom Secret absent" in release["error"] for release in found)


@pytest.mark.parametrize("key", ["valuesObject:", "values: |"])
def test_a_call_in_inline_values_is_reported_at_its_line(key):
    chart(Path("charts/echo"), {"templates/a.yaml": manifest("ConfigMap", "a", owner="{{ tpl .Values.owner . }}")})
    write(".", {"app.yaml": APPLICATION.replace("valuesObject:", key).replace("*name", '"{{ randAlpha 20 }}"')})
    (finding,) = checked(".", "--no-fix")["findings"]
    assert [finding["cause"][key] for key in ("file", "line")] == ["app.yaml", 11]
