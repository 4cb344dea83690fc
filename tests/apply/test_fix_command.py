"""`helmidem fix` for the one who deploys."""

import json
import re
from pathlib import Path

import pytest

from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError
from tests.apply.support import SECRET, contents, git, run, token_chart, web_chart
from tests.harness.gitops import application, flux_source, git_source, helm_release, mesh_chart, save, thing, watch
from tests.harness.programs import program
from tests.harness.run import manifest, valid, write

pytestmark = pytest.mark.usefixtures("repository")
WRITE = ("--write", "--secrets-ready", "--release", "shop")
GIVEN_OR_RANDOM = ".Values.token | default (randAlphaNum 16)"


def fixes(*arguments):
    """`fix --write` ends in a passing check, and a second run changes nothing. Returns the files that it changed."""
    before = contents()
    first = run("fix", *WRITE, *arguments)
    assert (first.exit_code, first.stdout) == (0, ""), first.stderr
    after = contents()
    second = run("fix", *WRITE, *arguments)
    assert (second.exit_code, second.stderr, contents()) == (0, "nothing to fix\n", after)
    return [name for name in after if after[name] != before.get(name)]


def refuses(*arguments):
    before = contents()
    done = run("fix", *WRITE, *arguments)
    assert (done.exit_code, contents()) == (1, before), done.stderr
    return done.stderr


def data(file, *keys):
    found = yamlio.load_all(Path(file).read_bytes())[-1]
    for key in keys:
        found = found[key]
    return found


def test_the_diff_is_what_write_makes():
    web_chart()
    mine = b"\xef\xbb\xbf# mine\r\nreplicas:   2 # two\r\nauth:\r\n    user: 'me'"
    write(".", {"first.yaml": "a: 1\n", "my values.yaml": mine})
    arguments = ("charts/web", "-f", "first.yaml", "-f", "my values.yaml", "--release", "shop")
    shown = run("fix", *arguments)
    assert shown.exit_code == 1
    assert Path("my values.yaml").read_bytes() == mine
    assert fixes(*arguments) == ["my values.yaml"]
    written = Path("my values.yaml").read_bytes()
    assert re.fullmatch(re.escape(mine) + rb"\r\n    existingSecret: [a-z-]*shop-[a-z-]+", written)
    Path("my values.yaml").write_bytes(mine)
    git("apply", input=shown.stdout_bytes)
    assert Path("my values.yaml").read_bytes() == written


def test_a_file_above_the_working_directory_and_behind_a_link(repository, monkeypatch):
    web_chart()
    write(".", {"real/values.yaml": "auth:\n  password: hunter2hunter2\nz: 1\n"})
    Path("link.yaml").symlink_to(repository / "real/values.yaml")
    monkeypatch.chdir("charts")
    shown = run("fix", repository / "charts/web", "-f", "../link.yaml")
    assert f"lead from {repository}" in shown.stderr
    assert "hunter2" not in shown.output
    assert "existingSecret" not in data("../link.yaml", "auth")
    git("apply", input=shown.stdout_bytes, cwd=repository)
    assert run("check", "web", "-f", "../link.yaml").exit_code == 0


def test_a_bare_chart_is_told_its_choices():
    web_chart()
    message = refuses("charts/web")
    assert "-f FILE" in message and "--templates" in message


@pytest.mark.parametrize(
    ("helm", "file", "keys"),
    [
        ({}, "app.yaml", ("spec", "source", "helm", "valuesObject")),
        ({"valuesObject": {"a": 1}}, "app.yaml", ("spec", "source", "helm", "valuesObject")),
        ({"valueFiles": ["/own.yaml"]}, "own.yaml", ()),
    ],
)
def test_an_application(helm, file, keys):
    web_chart()
    write(".", {"own.yaml": "a: 1\n"})
    save("app.yaml", thing("v1", "Namespace", "apps"), application(git_source("charts/web", **helm)))
    assert fixes("app.yaml") == [file]
    assert "app-" in data(file, *keys, "auth", "existingSecret")


def test_the_values_text_of_the_right_source():
    web_chart()
    token_chart("charts/still", '"fixed"')
    sources = [git_source("charts/still"), git_source("charts/web", values="# mine\na: 1\n")]
    save("app.yaml", application(sources=sources))
    assert fixes(".") == ["app.yaml"]
    first, second = data("app.yaml", "spec", "sources")
    assert first == sources[0]
    assert second["helm"]["values"].startswith("# mine\na: 1\nauth:\n  existingSecret: ")


def test_two_helm_releases_in_one_file():
    web_chart()
    releases = [helm_release(name, chart={"chart": "./charts/web"}) for name in ("one", "two")]
    save("apps.yaml", flux_source(), *releases)
    assert fixes(".") == ["apps.yaml"]
    _, *edited = yamlio.load_all(Path("apps.yaml").read_bytes())
    for release in edited:
        assert release["metadata"]["name"] in release["spec"]["values"]["auth"]["existingSecret"]


def test_an_operators_resource():
    web_chart()
    save("watches.yaml", [watch("charts/web")])
    save("mesh.yaml", thing("mesh.example/v1", "MeshConfig", "mesh", spec={"a": 1}))
    assert fixes(".") == ["mesh.yaml"]
    assert data("mesh.yaml", "spec", "auth", "existingSecret")


@pytest.mark.parametrize(("values", "file"), [({"values": ["own.yaml"]}, "own.yaml"), ({}, "helmfile.yaml")])
def test_a_helmfile(values, file, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("helmfile")).parent), prepend=":")
    web_chart()
    write(".", {"own.yaml": "a: 1\n"})
    save("helmfile.yaml", {"releases": [{"name": "web", "chart": "./charts/web", **values}]})
    assert fixes("helmfile.yaml") == [file]


def test_a_fleet_bundle():
    web_chart("bundle/web")
    write(".", {"bundle/fleet.yaml": "helm:\n  chart: web\n  releaseName: shop\n"})
    assert fixes(".") == ["bundle/fleet.yaml"]
    assert data("bundle/fleet.yaml", "helm", "values", "auth", "existingSecret")


def test_a_file_that_an_unnamed_release_shares_is_not_edited():
    web_chart()
    write(".", {"common.yaml": "a: 1\n"})
    for name in ("one", "two"):
        save(f"{name}.yaml", application(git_source("charts/web", valueFiles=["/common.yaml"]), name))
    message = refuses("one.yaml")
    assert "common.yaml is shared by one (one.yaml), two (two.yaml)" in message
    assert "belongs in one.yaml, under spec.source.helm.valuesObject" in message


def test_a_base_of_two_overlays_is_not_edited(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("kustomize")).parent), prepend=":")
    web_chart()
    save("base/app.yaml", application(git_source("charts/web")))
    save("base/kustomization.yaml", {"resources": ["app.yaml"]})
    for name in ("prod", "test"):
        save(
            f"{name}/kustomization.yaml",
            {
                "resources": ["../base"],
                "patches": [{"patch": yamlio.dump(application(destination={"namespace": name}))}],
            },
        )
    assert "base/app.yaml is shared by" in refuses("prod")


def test_a_values_file_of_two_charts_is_not_edited():
    web_chart("charts/one")
    web_chart("charts/two")
    write(".", {"values.yaml": ""})
    assert "is shared by" in refuses("charts", "-f", "values.yaml")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("# Code generated by make. DO NOT EDIT.\na: 1\n", "says that it is generated"),
        ("a: ENC[AES256_GCM,data:x]\nsops: {version: 3.9.0}\n", "is encrypted"),
        ("auth: &auth {user: me}\nother: *auth\n", "an anchor there is used elsewhere"),
    ],
)
def test_a_file_that_must_not_be_edited(content, reason):
    web_chart()
    write(".", {"values.yaml": content})
    assert reason in refuses("charts/web", "-f", "values.yaml")


def test_an_applicationsets_template_is_not_edited():
    web_chart()
    template = {key: application(git_source("charts/web"), "{{name}}")[key] for key in ("metadata", "spec")}
    spec = {"generators": [{"list": {"elements": [{"name": "one"}]}}], "template": template}
    save("set.yaml", thing("argoproj.io/v1alpha1", "ApplicationSet", "set", spec=spec))
    assert "belongs in a values file that this Application alone reads" in refuses("set.yaml")


def test_values_from_a_pipe():
    web_chart()
    write(".", {"values.yaml": ""})
    assert "not in a file on disk" in run("fix", "charts/web", "-f", "-", input="a: 1\n").stderr
    assert run("fix", "charts/web", "-f", "-", "-f", "values.yaml", *WRITE, input="a: 1\n").exit_code == 0


def test_an_issuer_must_be_supplied():
    mesh_chart("mesh")
    write(".", {"values.yaml": ""})
    arguments = ("mesh", "-f", "values.yaml")
    assert "--supply tls.issuerRef.name=ISSUER" in refuses(*arguments)
    with pytest.raises(HelmidemError, match=r"names tls\.isuer, but"):
        run("fix", *arguments, "--supply", "tls.isuer=ours")
    fixes(*arguments, "--supply", "tls.issuerRef.name=123", "--supply", "tls.issuerRef.kind=Issuer")
    assert data("values.yaml", "tls", "issuerRef") == {"group": "cert-manager.io", "kind": "Issuer", "name": "123"}


def test_a_supplied_password_goes_into_the_file_alone():
    token_chart(default=GIVEN_OR_RANDOM)
    write(".", {"values.yaml": "", ".gitignore": "values.yaml"})
    arguments = ("charts/web", "-f", "values.yaml")
    assert "--supply token=VALUE" in refuses(*arguments)
    done = run("fix", *arguments, "--supply", "token=hunter2=x", *WRITE, "--format", "json", "--script", "keep.sh")
    (release,) = valid(json.loads(done.stdout))["releases"]
    assert release["edit"] == {
        "files": ["values.yaml"],
        "written": True,
        "hides": False,
        "reason": None,
        "script": "keep.sh",
        "to_do": [],
    }
    assert data("values.yaml") == {"token": "hunter2=x"}
    assert "hunter2" not in done.output + Path("keep.sh").read_text()


def test_a_supplied_value_is_proven_too():
    token_chart(default='ternary (randAlpha 4) (.Values.token | default (randAlphaNum 16)) (eq .Values.token "dice")')
    write(".", {"values.yaml": "", ".gitignore": "values.yaml"})
    assert "did not hold on a copy" in refuses("charts/web", "-f", "values.yaml", "--supply", "token=dice")


def test_a_flag_that_outranks_the_file():
    web_chart()
    write(".", {"values.yaml": ""})
    assert "not edited" in refuses("charts/web", "-f", "values.yaml", "--set", "auth.existingSecret=")


def test_a_rule_hides_what_no_value_stops():
    token_chart()
    save("app.yaml", application(git_source("charts/web"), syncPolicy={"syncOptions": ["CreateNamespace=true"]}))
    assert "do not cure it" in run("fix", "app.yaml").stderr
    assert fixes("app.yaml") == ["app.yaml"]
    spec = data("app.yaml", "spec")
    assert spec["ignoreDifferences"] == [{"kind": "Secret", "name": "web", "jsonPointers": ["/data/token"]}]
    assert spec["syncPolicy"]["syncOptions"] == ["CreateNamespace=true", "RespectIgnoreDifferences=true"]
    assert "does not cure it" in Path("app.yaml").read_text()


def test_with_no_way_out_nothing_is_written():
    token_chart()
    write(".", {"values.yaml": ""})
    assert "no value was found that stops random-value" in refuses("charts/web", "-f", "values.yaml")


def test_a_release_that_cannot_be_checked_does_not_stop_the_others():
    web_chart()
    web_chart("charts/broken", {"templates/bad.yaml": '{{ fail "no" }}'})
    for name in ("web", "broken"):
        save(f"{name}.yaml", application(git_source(f"charts/{name}"), name))
    done = run("fix", ".", *WRITE)
    assert done.exit_code == 2 and "could not be checked" in done.stderr
    assert run("check", "web.yaml").exit_code == 0


def test_the_script_is_kept_by_a_second_run_and_follows_a_supplied_name():
    web_chart()
    write(".", {"values.yaml": ""})
    arguments = ("charts/web", "-f", "values.yaml", "--script", "keep.sh", "--supply", "auth.existingSecret=ours")
    assert sorted(fixes(*arguments)) == ["keep.sh", "values.yaml"]
    assert "create secret generic ours" in Path("keep.sh").read_text()
    assert Path("keep.sh").stat().st_mode & 0o100


def test_a_chart_with_a_dependency_beside_it_and_values_from_the_configuration():
    web_chart("library/web")
    dependency = "dependencies:\n- {name: web, version: 1.0.0, repository: 'file://../../library/web'}\n"
    settings = "version: 1\ncharts:\n- path: charts/shop\n  values: [.env/prod.yaml]\n"
    write("charts/shop", {"Chart.yaml": f"apiVersion: v2\nname: shop\nversion: 1.0.0\n{dependency}"})
    write(".", {".helmidem.yaml": settings, ".env/prod.yaml": "a: 1\n"})
    assert fixes("charts/shop") == [".env/prod.yaml"]


def test_supplying_for_an_alternative_takes_that_route():
    web_chart(
        files={
            "templates/secret.yaml": SECRET.replace(
                "randAlphaNum 16", ".Values.auth.password | default (randAlphaNum 16)"
            )
        }
    )
    write(".", {"values.yaml": "", ".gitignore": "values.yaml"})
    fixes("charts/web", "-f", "values.yaml", "--supply", "auth.password=hunter2")
    assert data("values.yaml") == {"auth": {"password": "hunter2"}}


def test_a_value_for_one_finding_and_a_rule_for_the_other():
    web_chart(files={"templates/id.yaml": manifest("ConfigMap", "id", id="{{ uuidv4 }}")})
    save("app.yaml", application(git_source("charts/web")))
    assert fixes("app.yaml") == ["app.yaml"]
    spec = data("app.yaml", "spec")
    assert spec["source"]["helm"]["valuesObject"]["auth"]["existingSecret"]
    assert [rule["kind"] for rule in spec["ignoreDifferences"]] == ["ConfigMap"]


def test_a_chart_that_kustomize_inflates(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("kustomize")).parent), prepend=":")
    web_chart("app/charts/web")
    save("app/kustomization.yaml", {"helmCharts": [{"name": "web", "releaseName": "shop"}]})
    assert fixes("app") == ["app/kustomization.yaml"]


def test_values_are_edited_where_there_is_no_application_for_the_rules():
    web_chart(files={"templates/id.yaml": manifest("ConfigMap", "id", id="{{ uuidv4 }}")})
    save("apps.yaml", flux_source(), helm_release(chart={"chart": "./charts/web"}))
    done = run("fix", ".", "--deployer", "argocd", *WRITE)
    assert done.exit_code == 1 and "fixes it in part" in done.stderr
    assert data("apps.yaml", "spec").keys() == {"chart", "values"}


def test_the_values_file_of_a_terraform_release():
    web_chart()
    release = (
        'resource "helm_release" "web" {\n name = "web"\n chart = "./charts/web"\n values = [file("own.yaml")]\n}\n'
    )
    write(".", {"main.tf": release, "own.yaml": "a: 1\n"})
    assert fixes(".") == ["own.yaml"]
