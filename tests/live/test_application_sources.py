"""The releases that `live` makes of an Application's sources."""

import subprocess

import pytest

from helmidem.chart.session import open_session
from helmidem.live.access.connection import ConnectionFlags
from helmidem.live.access.kubectl import connect
from helmidem.live.argocd.application import Application
from helmidem.live.argocd.sources import releases_of
from helmidem.model.options import Options
from helmidem.model.release import Remote
from helmidem.reports.gap_words import gap_in_words
from helmidem.support import values
from helmidem.support.errors import HelmidemError
from tests.harness.run import write

GIT = "https://git.example/team/deploy.git"
FROM_A_REPOSITORY = {"repoURL": "https://charts.example", "chart": "web", "targetRevision": "1.*"}


@pytest.fixture
def read(site, monkeypatch):
    """Nothing is pulled until a release is checked."""
    monkeypatch.chdir(site.folder)

    def releases(sources, revisions, chart=None):
        spec = {"sources": sources, "destination": {"name": "in-cluster", "namespace": "shop"}}
        status = {"sync": {"revisions": revisions}}
        body = {
            "kind": "Application",
            "metadata": {"name": "web", "namespace": "argocd"},
            "spec": spec,
            "status": status,
        }
        return releases_of(Application(body), chart, kubectl, session)

    with connect(ConnectionFlags(site.cluster.kubeconfig()), Options()) as kubectl, open_session(Options()) as session:
        yield releases


def test_a_range_is_the_version_that_argo_cd_picked_and_values_in_git_need_its_checkout(site, read):
    sources = [FROM_A_REPOSITORY | {"helm": {"valueFiles": ["$own/web.yaml"]}}, {"repoURL": GIT, "ref": "own"}]
    write(site.folder, {"web.yaml": "mode: fast\n"})
    (release,) = read(sources, ["1.4.2", "abc"])
    assert release.remote == Remote("web", "https://charts.example", "1.4.2") and release.namespace == "shop"
    assert release.values == () and "never cloned" in gap_in_words(release.unresolved[0])
    for command in ("init -q", "remote add origin git@git.example:team/deploy"):
        subprocess.run(["git", *command.split()], check=True)
    (release,) = read(sources, ["1.4.2", "abc"])
    assert (values.given(release.values), release.unresolved) == ({"mode": "fast"}, ())


def test_a_named_chart_brings_the_values_files_around_it(site, read):
    site.chart({}, "copy/charts/web")
    write(site.folder, {"copy/values/prod.yaml": "mode: slow\n"})
    source = {"repoURL": GIT, "path": "charts/web", "helm": {"valueFiles": ["../../values/prod.yaml"]}}
    (release,) = read([source], ["abc"], "copy/charts/web")
    assert (release.chart, values.given(release.values)) == ("copy/charts/web", {"mode": "slow"})


def test_a_named_chart_takes_the_place_of_the_source_with_its_name(site, read):
    sources = [FROM_A_REPOSITORY | {"chart": "db"}, FROM_A_REPOSITORY]
    db, web = read(sources, ["2.0.0", "1.4.2"], str(site.chart({})))
    assert (db.remote.version, web.remote, web.path) == ("2.0.0", None, str(site.folder / "web"))
    with pytest.raises(HelmidemError, match="is other, and the Application deploys db, web"):
        read(sources, ["2.0.0", "1.4.2"], str(site.chart({}, "other")))
