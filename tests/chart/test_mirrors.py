import json
from pathlib import Path

import pytest

from helmidem.chart.load import load
from helmidem.chart.mirrors import mirrored
from helmidem.chart.session import open_session
from helmidem.ci import config_file
from helmidem.model.options import Mirror, Options
from helmidem.model.release import Remote
from helmidem.support.errors import HelmidemError
from tests.harness.chart_servers import serving
from tests.harness.gitops import application, echo_chart, save
from tests.harness.run import chart, helmidem, write

ORIGIN, REGISTRY = "https://charts.example", "oci://registry.example/team"


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / "repository/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "repository")
    for name in ("HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELMIDEM_CHART_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))


def version_pulled(remote, mirrors):
    write(".", {".helmidem.yaml": json.dumps({"mirrors": mirrors})})
    with open_session(Options(mirrors=config_file.load().mirrors)) as session:
        return load(session.fetcher.pull(remote)).metadata["version"]


@pytest.mark.parametrize(
    ("remote", "wanted"),
    [
        (Remote("web", f"{ORIGIN}/", "1"), Remote("web", "https://near/a", "1")),
        (Remote("web", "https://me:Made-Up@charts.example/x"), Remote("web", "https://near/a/x")),
        (Remote("web", f"{ORIGIN}/beta"), Remote("oci://near/beta/web")),
        (Remote(f"{ORIGIN}/web-1.0.0.tgz"), Remote("https://near/a/web-1.0.0.tgz")),
        (Remote(f"{REGISTRY}/web:1.0.0", plain_http=True), Remote("web", "https://near/team", "1.0.0")),
        (Remote("oci://other:5000/web@sha256:1"), Remote("oci://near/all/other:5000/web@sha256:1")),
        (Remote("web", f"{ORIGIN}.other"), None),
        (Remote("web", f"{ORIGIN}:8443"), None),
    ],
)
def test_the_longest_prefix_is_replaced_and_no_login_goes_along(remote, wanted):
    urls = {ORIGIN: "https://near/a/", f"{ORIGIN}/beta": "oci://near/beta", REGISTRY: "https://near/team"}
    found = mirrored(remote, [Mirror("oci://", "oci://near/all"), *(Mirror(*pair) for pair in urls.items())])
    assert (found and found.at_url()) == wanted


def test_a_release_and_its_dependencies_come_from_the_server(tmp_path):
    needs = f"dependencies: [{{name: echo, version: 1.x, repository: '{REGISTRY}'}}]"
    chart(Path("top"), {"Chart.yaml": f"apiVersion: v2\nname: top\nversion: 1.0.0\n{needs}\n"})
    save("app.yaml", application({"repoURL": ORIGIN, "chart": "echo", "targetRevision": "1.0.0"}))
    with serving(echo_chart(tmp_path / "echo")) as server:
        write(".", {".helmidem.yaml": json.dumps({"mirrors": {ORIGIN: server.url, REGISTRY: server.registry}})})
        ran = helmidem("check", "--format=json")
    releases = json.loads(ran.stdout)["releases"]
    assert [(one["chart"], one["status"]) for one in releases] == [("top", "stable"), (f"{ORIGIN}/echo", "stable")]
    assert {"/echo-1.0.0.tgz", "/v2/charts/echo/manifests/1.0.0"} <= set(server.requests)


def test_the_login_for_the_origin_is_not_sent_to_the_mirror(tmp_path):
    echo = echo_chart(tmp_path / "echo")
    with serving(echo, login="me:Made-Up") as origin, serving(echo, login="me:Made-Up") as mirror:
        with open_session(Options()) as session:
            session.helm.run("repo", "add", "own", origin.url, "--username=me", "--password=Made-Up")
        for remote in (Remote("own/echo"), Remote("echo", f"http://me:Made-Up@{origin.address}")):
            with pytest.raises(HelmidemError, match=r"from the mirror http.*401"):
                version_pulled(remote, {origin.url: mirror.url})


def test_what_a_mirror_gave_is_not_cached_as_the_origins(tmp_path):
    with serving() as origin, serving(echo_chart(tmp_path / "echo")) as mirror:
        remote = Remote("echo", origin.url, "1.0.0")
        assert version_pulled(remote, {origin.url: mirror.url}) == "1.0.0"
        with pytest.raises(HelmidemError, match="cannot pull"):
            version_pulled(remote, {})


def test_a_folder_gives_the_version_that_is_asked_for():
    for folder, version in [("echo", "1.0.0"), ("echo-1.2.0", "1.2.0"), ("echo-server", "1.9.0")]:
        echo_chart(Path("vendor", folder), version=version)
    mirrors = {ORIGIN: "vendor", f"{REGISTRY}/echo": "vendor/echo"}
    assert [version_pulled(Remote("echo", ORIGIN, wanted), mirrors) for wanted in ("1.0.0", "1.x")] == [
        "1.0.0",
        "1.2.0",
    ]
    with pytest.raises(HelmidemError, match=r"vendor/echo: it has the version 1.0.0, and not 2.0.0"):
        version_pulled(Remote(f"{REGISTRY}/echo", None, "2.0.0"), mirrors)


@pytest.mark.parametrize(
    ("mirror", "name", "message"),
    [
        ("../outside", "echo", "leads out of the repository"),
        ("vendor", "link", "leads out of the repository"),
        ("vendor", "../../outside/echo", "lead out of the mirror"),
        ("s3://bucket", "echo", "a mirror is a folder, or a URL"),
    ],
)
def test_a_mirror_reads_nothing_outside_the_repository(tmp_path, mirror, name, message):
    Path("vendor").mkdir()
    Path("vendor/link").symlink_to(echo_chart(tmp_path / "outside/echo"))
    with pytest.raises(HelmidemError, match=message):
        version_pulled(Remote(name, ORIGIN), {ORIGIN: mirror})


def test_a_mirrored_copy_is_checked_only_as_the_release_that_uses_it():
    echo_chart(Path("vendor/echo"), version="1.0.0")
    write(".", {".helmidem.yaml": json.dumps({"mirrors": {ORIGIN: "vendor"}})})
    save("app.yaml", application({"repoURL": ORIGIN, "chart": "echo", "targetRevision": "1.0.0"}))
    releases = json.loads(helmidem("list", "--format=json").stdout)["releases"]
    assert [release["chart"] for release in releases] == [f"{ORIGIN}/echo"]


def test_a_chart_that_cannot_be_pulled_stays_out_of_the_baseline():
    Path("vendor").mkdir()
    entry = {"name": "echo", "repo": ORIGIN, "version": "1.0.0", "valuesInline": {"a": 1}}
    settings = {".helmidem.yaml": {"mirrors": {ORIGIN: "vendor"}}, "app/kustomization.yaml": {"helmCharts": [entry]}}
    write(".", {name: json.dumps(content) for name, content in settings.items()})
    assert helmidem("check", "--write-baseline", "known.json").returncode == 2
    assert helmidem("check", "--baseline", "known.json").returncode == 2
