import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helmidem.support import yamlio
from tests.harness.chart_servers import serving
from tests.harness.gitops import application, deployed, echo_chart, mesh_chart, save
from tests.harness.programs import program
from tests.harness.run import chart, checked, helmidem, manifest, report, write

LOGIN = ["--username=me", "--password=opensesame"]


def test_the_three_ways_to_name_a_chart(server, helm):
    subprocess.run([helm, "repo", "add", "mine", server.url], check=True, capture_output=True)
    assert deployed("echo", repo=server.url, version="1.0.0")[0].version == "1.0.0"
    assert deployed("mine/echo")[0].version == "1.1.0"
    assert deployed(f"{server.registry}/echo", version="1.0.0")[0].version == "1.0.0"


def test_a_remote_chart_is_pulled_once(server):
    releases = report("check", "--repo", server.url, "echo", "--ci-values")["releases"]
    assert [(release["variant"], release["status"]) for release in releases] == [
        (None, "stable"),
        ("ci/ha-values.yaml", "stable"),
    ]
    assert server.requests.count("/echo-1.1.0.tgz") == 1


def test_helms_logins_apply(echo, helm, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with serving(echo, login="me:opensesame", certificate=tmp_path / "ca.pem") as server:
        ways = [[f"{server.registry}/echo"], ["--repo", server.url, "echo"]]
        assert [checked(*way)["status"] for way in ways] == ["error", "error"]
        for login in (["registry", "login", server.address], ["repo", "add", "mine", server.url]):
            subprocess.run([helm, *login, *LOGIN], check=True, capture_output=True)
        assert [checked(*way)["status"] for way in ways] == ["stable", "stable"]


def test_a_failed_pull_says_why_and_holds_no_password(server):
    done = helmidem("check", "--repo", f"http://me:opensesame@{server.address}", "echo", "--version", "9.9.9")
    assert done.returncode == 2 and "9.9.9" in done.stdout and "opensesame" not in done.stdout + done.stderr


def test_a_repository_that_was_never_added():
    assert "`helm repo list` has no nowhere" in checked("nowhere/echo")["error"]


def test_annotations_point_at_the_deployers_file(tmp_path):
    with serving(mesh_chart(tmp_path / "mesh")) as server:
        save("app.yaml", {"kind": "Namespace"}, application({"repoURL": server.url, "chart": "mesh"}))
        (finding,) = checked(".", "--no-fix")["findings"]
    assert finding["cause"]["file"] == "templates/relay-tls.yaml"
    assert finding["anchor"] == {"file": "app.yaml", "line": 3}


def parent_of(**dependency):
    dependencies = [{"name": "echo", "version": "^1.0.0", **dependency}]
    metadata = {"apiVersion": "v2", "name": "parent", "version": "1.0.0", "dependencies": dependencies}
    return chart(Path("parent"), {"Chart.yaml": yamlio.dump(metadata)})


@pytest.mark.parametrize("kind", ["url", "registry"])
def test_a_missing_dependency_is_pulled_at_the_locked_version(server, helm, kind):
    parent = parent_of(repository=getattr(server, kind))
    assert deployed(parent)[0].version == "1.1.0"
    write(parent, {"Chart.lock": "dependencies: [{name: echo, version: 1.0.0}]"})
    assert deployed(parent)[0].version == "1.0.0"
    assert sorted(file.name for file in parent.iterdir()) == ["Chart.lock", "Chart.yaml"]


def test_a_file_dependency_is_traced_to_its_own_folder():
    echo_chart(Path("echo"), {"templates/secret.yaml": manifest("Secret", "s", key="{{ randAlpha 20 }}")})
    parent = parent_of(repository="file://../echo")
    (finding,) = checked(parent, "--no-fix")["findings"]
    assert finding["cause"]["file"] == "../echo/templates/secret.yaml"
    assert [file.name for file in parent.iterdir()] == ["Chart.yaml"]


@pytest.mark.parametrize(("url", "reason"), [("", "no repository"), ("file://../gone", "cannot read")])
def test_a_dependency_that_cannot_be_had(url, reason):
    error = checked(parent_of(repository=url))["error"]
    assert "the dependency echo" in error and reason in error


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HELMIDEM_CHART_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_second_run_downloads_nothing(server, cache):
    def versions():
        found = deployed("echo", repo=server.url, version="1.0.0")
        found += deployed(f"{server.registry}/echo", version="1.1.0")
        found += deployed(f"{server.url}/echo-1.0.0.tgz")
        found += deployed(parent_of(repository=server.url, version="1.1.0"))
        return [release.version for release in found]

    assert versions() == ["1.0.0", "1.1.0", "1.0.0", "1.1.0"]
    server.requests.clear()
    assert versions() == ["1.0.0", "1.1.0", "1.0.0", "1.1.0"]
    assert server.requests == []


@pytest.mark.parametrize("version", [None, "1.0", "^1.0.0", "1.x"])
def test_a_range_is_not_kept(server, cache, version):
    assert deployed("echo", repo=server.url, version=version)[0].version
    assert not cache.exists()


def test_a_repositorys_name_can_come_to_mean_another(server, cache, tmp_path):
    with serving(echo_chart(tmp_path / "other", {"values.yaml": "default: 2"})) as other:
        for url, default in ((server.url, 1), (other.url, 2)):
            add = [program("helm4"), "repo", "add", "--force-update", "mine", url]
            subprocess.run(add, check=True, capture_output=True)
            assert deployed("mine/echo", version="1.0.0")[0].values == {"default": default}


def test_a_damaged_archive_is_pulled_again(server, cache):
    deployed("echo", repo=server.url, version="1.0.0")
    (archive,) = cache.rglob("*.tgz")
    whole = archive.read_bytes()
    archive.write_bytes(whole[:50])
    assert deployed("echo", repo=server.url, version="1.0.0")[0].version == "1.0.0"
    assert archive.read_bytes() == whole


def test_a_cache_that_cannot_be_written_stops_nothing(server, cache):
    cache.write_text("a file")
    assert deployed("echo", repo=server.url, version="1.0.0")[0].version == "1.0.0"


def test_runs_at_once_share_the_cache(server, cache):
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(deployed, "echo", repo=server.url, version="1.0.0") for _ in range(4)]
    assert [run.result()[0].version for run in runs] == ["1.0.0"] * 4
    assert [file.name for file in cache.rglob("*") if file.is_file()] == ["echo-1.0.0.tgz"]
