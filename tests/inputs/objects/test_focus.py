"""A part of a checkout gives what the whole gives for that part, and builds no more than it needs."""

import json
from pathlib import Path

import pytest

from helmidem.chart.session import open_session
from helmidem.ci.config import Config
from helmidem.ci.request import Request
from helmidem.ci.selection import select
from helmidem.model.options import Options
from helmidem.model.release import release_in
from helmidem.tools import kustomize
from tests.ci.support import commit, git
from tests.harness.gitops import GIT_URL, application, deployed, echo_chart, flux_source, helm_release, save, thing
from tests.harness.run import write

APPS = ("mail", "shop", "wiki")


def applier(name, path, **spec):
    spec |= {"path": path, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    return thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


@pytest.fixture(autouse=True)
def fleet(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    save("clusters/root.yaml", applier("apps", "./apps"), applier("setup", "./setup"))
    save("setup/source.yaml", flux_source(namespace="flux-system"))
    save("setup/vars.yaml", thing("v1", "ConfigMap", "vars", "flux-system", data={"DOMAIN": "example"}))
    save("shared/wiki-values.yaml", thing("v1", "ConfigMap", "extra", "wiki", data={"values.yaml": "size: 1"}))
    for name in APPS:
        echo_chart(Path("charts", name))
        variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
        save(f"apps/{name}/ks.yaml", applier(name, f"./apps/{name}/app", targetNamespace=name, postBuild=variables))
        save(f"apps/{name}/kustomization.yaml", {"resources": ["ks.yaml"]})
        chart = {
            "chart": f"./charts/{name}",
            "sourceRef": {"kind": "GitRepository", "name": "source", "namespace": "flux-system"},
        }
        more = {"valuesFrom": [{"kind": "ConfigMap", "name": "extra"}]} if name == "wiki" else {}
        save(f"apps/{name}/app/release.yaml", helm_release(name, None, chart, values={"host": "${DOMAIN}"}, **more))
        save(f"apps/{name}/app/kustomization.yaml", {"resources": ["release.yaml"]})
    commit(Path(), {"README.md": ""})


@pytest.fixture
def built(monkeypatch):
    """The folders of the overlays that kustomize builds."""
    folders, build = [], kustomize.build

    def noting(helm, contents, names):
        folders.append(str(Path(names[kustomize.FILE_NAME]).parent))
        return build(helm, contents, names)

    monkeypatch.setattr(kustomize, "build", noting)
    return folders


def essence(found):
    return [(each.name, each.namespace, each.values, each.release.variant, each.release.unresolved) for each in found]


@pytest.mark.parametrize("path", ["apps/wiki", "apps/wiki/app", "apps/wiki/app/release.yaml", "apps/wiki/ks.yaml"])
def test_a_part_is_read_as_in_the_whole(path, built):
    assert essence(deployed(path)) == [("wiki", "wiki", {"host": "example", "size": 1}, "wiki/wiki", ())]
    assert not {"apps/mail/app", "apps/shop/app"} & set(built)


def test_from_inside_the_folder(monkeypatch):
    whole = essence(deployed("."))
    monkeypatch.chdir("apps/shop/app")
    (found,) = deployed(".")
    assert (essence([found]), found.release.origin.file) == ([whole[1]], "release.yaml")


def test_what_is_broken_elsewhere_costs_nothing():
    write(".", {"apps/mail/app/release.yaml": json.dumps(helm_release())[:-1], "apps/shop/kustomization.yaml": "["})
    assert [(found.name, found.error) for found in deployed("apps/wiki")] == [("wiki", None)]


def test_an_overlays_chart_is_judged_as_its_application_says():
    save("site/kustomization.yaml", {"helmGlobals": {"chartHome": "../charts"}, "helmCharts": [{"name": "mail"}]})
    rules = [{"kind": "ConfigMap", "jsonPointers": ["/data"]}]
    save("argo/site.yaml", application({"repoURL": GIT_URL, "path": "site"}, ignoreDifferences=rules))
    assert [list(found.release.origin.ignore_differences) for found in deployed("site")] == [rules]


def hook(*files):
    git(Path(), "add", "--all")
    with open_session(Options()) as session:
        selection = select(Request(Config(), files, pre_commit=True), session)
    return sorted(release_in(found).name for found in selection.chosen)


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("README.md", []),
        ("apps/shop/app/release.yaml", ["shop"]),
        ("apps/shop/ks.yaml", ["shop"]),
        ("charts/mail/templates/echo.yaml", ["mail"]),
        ("shared/wiki-values.yaml", ["wiki"]),
        ("setup/vars.yaml", list(APPS)),
        ("setup/source.yaml", list(APPS)),
    ],
)
def test_the_hook_builds_the_overlays_of_what_the_commit_affects(file, names, built):
    assert hook(file) == names
    assert {name for name in APPS if f"apps/{name}/app" in built} == set(names)
    assert names or not built


def test_the_hook_checks_a_release_whose_values_were_renamed_away():
    save("shared/wiki-values.yaml", thing("v1", "ConfigMap", "other", "wiki", data={"values.yaml": "size: 1"}))
    assert hook("shared/wiki-values.yaml") == ["wiki"]
