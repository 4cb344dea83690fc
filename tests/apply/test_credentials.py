"""`helmidem fix` loses no credential: it copies first, publishes none, and says in Git where a Secret comes from."""

import base64
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from helmidem.model.secrets import SecretId
from helmidem.reports.declarations import secret_as_yaml
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError
from tests.apply.support import contents, git, run, token_chart, web_chart
from tests.harness.argocd import Application
from tests.harness.gitops import application, flux_source, git_source, helm_release, save, thing
from tests.harness.programs import program
from tests.harness.run import chart, manifest, write

pytestmark = pytest.mark.usefixtures("repository")
BARE = ("charts/web", "-f", "values.yaml")
READY = ("--write", "--secrets-ready")
NEW = "my-app-auth-secret"


def load(file):
    return yamlio.load(Path(file).read_bytes())


def external_secret(name, namespace, store="ClusterSecretStore", **spec):
    spec = {"secretStoreRef": {"kind": store, "name": "safe"}, **spec}
    return thing("external-secrets.io/v1", "ExternalSecret", name, namespace, spec=spec)


def test_each_release_gets_a_script_of_its_own_and_no_edit_until_the_secrets_are_ready():
    web_chart()
    for place in ("prod", "test"):
        save(f"{place}.yaml", application(git_source("charts/web"), destination={"namespace": place}))
    before = contents()
    for place in ("prod", "test", "prod"):
        done = run("fix", f"{place}.yaml", "--write", "--fail-on", "never")
        assert done.exit_code == 1 and "again with --secrets-ready" in done.stderr
    after = contents()
    assert b"-n prod" in after.pop("helmidem-keep-app.sh")
    assert b"-n test" in after.pop("helmidem-keep-app.test.sh")
    assert after == before
    for taken in ("helmidem-keep-app.sh", "prod.yaml"):
        with pytest.raises(HelmidemError, match="name another file"):
            run("fix", "test.yaml", *READY, "--script", taken)
    assert Path("test.yaml").read_bytes() == before["test.yaml"]


def test_a_fix_that_hands_nothing_over_is_written_at_once():
    stamp = manifest("ConfigMap", "stamp", at="{{ .Values.deployedAt | default (now | unixEpoch) | quote }}")
    chart("charts/web", {"values.yaml": 'deployedAt: ""\n', "templates/stamp.yaml": stamp.replace("'", "")})
    write(".", {"values.yaml": ""})
    done = run("fix", *BARE, "--write", "--supply", "deployedAt=1700000000")
    assert done.exit_code == 0, done.stderr
    assert not list(Path().glob("*.sh"))


def test_the_made_up_release_name_goes_into_no_file():
    web_chart()
    write(".", {"values.yaml": ""})
    before = contents()
    for flags in (["--write"], [*READY, "--script", "keep.sh"]):
        assert "pass --release NAME" in run("fix", *BARE, *flags).stderr
    assert contents() == before
    run("check", "charts/web", "--write-values", "fix.yaml")
    assert "release-name" not in Path("fix.yaml").read_text()
    assert load("fix.yaml") == {"auth": {"existingSecret": "my-web-auth-secret"}}


@pytest.mark.parametrize(("name", "reason"), [("shop", "is the chart's own"), ("Shop_DB", "Kubernetes refuses")])
def test_a_harmful_name_gets_no_edit_and_no_script(name, reason):
    web_chart()
    write(".", {"values.yaml": ""})
    before = contents()
    supply = f"--supply=auth.existingSecret={name}"
    done = run("fix", *BARE, *READY, "--release", "shop", "--script", "keep.sh", supply)
    assert (done.exit_code, contents()) == (1, before)
    assert reason in done.stderr and "kubectl" not in done.stderr


def test_a_password_goes_into_no_file_that_git_tracks_or_would_track():
    token_chart(default=".Values.token | default (randAlphaNum 16)")
    write(".", {"values.yaml": ""})

    def is_written():
        done = run("fix", *BARE, *READY, "--supply", "token=hunter2hunter2")
        assert "hunter2" not in done.output
        return "hunter2" in Path("values.yaml").read_text()

    assert not is_written()
    git("add", "values.yaml")
    write(".", {".gitignore": "values.yaml"})
    assert not is_written()
    git("rm", "--cached", "values.yaml")
    assert is_written()


def test_a_placeholder_that_is_left_in_the_values_is_a_finding():
    token_chart(default=".Values.token | default (randAlphaNum 16)")
    run("check", "charts/web", "--write-values", "fix.yaml")
    encoded = base64.b64encode(load("fix.yaml")["token"].encode()).decode()
    done = run("check", "charts/web", "-f", "fix.yaml", "--set-literal", f"copy={encoded}", "--format", "json")
    findings = json.loads(done.stdout)["releases"][0]["findings"]
    assert done.exit_code == 1
    assert sorted((found["rule"], found["message"].split()[0]) for found in findings) == [
        ("placeholder-value", "copy"),
        ("placeholder-value", "token"),
    ]


def test_an_external_secret_takes_its_neighbours_form_and_joins_the_kustomization():
    web_chart()
    save("source.yaml", flux_source())
    by_key = [{"secretKey": "a", "remoteRef": {"key": "prod/mail/login", "property": "a"}}]
    neighbour = external_secret("login", None, refreshInterval="1h", data=by_key, target={"deletionPolicy": "Delete"})
    save("mail/login.yaml", neighbour)
    save("mail/kustomization.yaml", {"namespace": "mail", "resources": ["login.yaml"]})
    save("web/release.yaml", helm_release(chart={"chart": "./charts/web"}))
    save("web/kustomization.yaml", {"namespace": "apps", "resources": ["release.yaml"]})
    done = run("fix", ".", *READY)
    assert done.exit_code == 0 and f"into the store safe, as prod/apps/{NEW}" in done.stderr
    data = [{"secretKey": "password", "remoteRef": {"key": f"prod/apps/{NEW}", "property": "password"}}]
    assert load(f"web/{NEW}.yaml") == external_secret(
        NEW, "apps", refreshInterval="1h", target={"name": NEW}, data=data
    )
    assert load("web/kustomization.yaml")["resources"] == ["release.yaml", f"{NEW}.yaml"]
    assert NEW not in run("check", ".").stdout


@pytest.mark.parametrize(
    ("neighbour", "advice"),
    [
        (thing("bitnami.com/v1alpha1", "SealedSecret", "mail", "mail"), f"kubeseal --format yaml > secrets/{NEW}.yaml"),
        (thing("v1", "Secret", "mail", "mail", sops={"version": "3.10.0"}), f"> secrets/{NEW}.sops.yaml"),
        (external_secret("mail", "mail", store="SecretStore"), "would lack it; add an ExternalSecret for it"),
    ],
)
def test_where_no_file_can_be_added_the_next_step_is_named(neighbour, advice):
    web_chart()
    save("app.yaml", application(git_source("charts/web")))
    save("secrets/mail.yaml", neighbour)
    assert advice in run("fix", "app.yaml").stderr


def test_check_names_only_the_secrets_that_nothing_in_the_repository_makes():
    names = ["plain", "sealed", "sops", "issued", "generated", "rendered", "terraform", "elsewhere", "absent"]
    pod = {"containers": [{"name": "a", "image": "a", "envFrom": [{"secretRef": {"name": name}} for name in names]}]}
    pod["containers"][0]["envFrom"].append({"secretRef": {"name": "optional", "optional": True}})
    chart("charts/web", {"templates/pod.yaml": yamlio.dump(thing("v1", "Pod", "web", spec=pod))})
    chart("charts/maker", {"templates/secret.yaml": yamlio.dump(thing("v1", "Secret", "rendered"))})
    save("apps.yaml", *(application(git_source(f"charts/{name}"), name) for name in ("web", "maker")))
    save(
        "secrets.yaml",
        thing("v1", "Secret", "plain"),
        thing("v1", "Secret", "elsewhere", "other"),
        thing("bitnami.com/v1alpha1", "SealedSecret", "sealed", "apps"),
        thing("isindir.github.com/v1alpha3", "SopsSecret", "all", "apps", spec={"secretTemplates": [{"name": "sops"}]}),
        thing("cert-manager.io/v1", "Certificate", "web", "apps", spec={"secretName": "issued"}),
    )
    generated = {"name": "generated", "literals": ["a=b"], "options": {"disableNameSuffixHash": True}}
    save("made/kustomization.yaml", {"secretGenerator": [generated]})
    write(".", {"main.tf": 'resource "kubernetes_secret" "a" {\n metadata {\n name = "terraform"\n }\n}\n'})
    done = run("check", "apps.yaml", "--format", "json")
    notes = [note for release in json.loads(done.stdout)["releases"] for note in release["notes"]]
    assert [note.split()[2] for note in notes if note.startswith("the Secret")] == ["absent", "elsewhere"]
    assert done.exit_code == 0


def test_a_fix_is_not_offered_for_a_place_that_other_releases_share():
    web_chart()
    template = application(git_source("charts/web"), "{{name}}")
    spec = {"generators": [{"list": {"elements": [{"name": "one"}]}}], "template": template}
    save("set.yaml", thing("argoproj.io/v1alpha1", "ApplicationSet", "set", spec=spec))
    save("base/app.yaml", application(git_source("charts/web")))
    save("base/kustomization.yaml", {"resources": ["app.yaml"]})
    save("prod/kustomization.yaml", {"resources": ["../base"]})
    each = 'for_each = toset(["a", "b"])\n name = each.key\n chart = "./charts/web"'
    write(".", {"main.tf": f'resource "helm_release" "web" {{\n {each}\n}}\n'})
    targets = [{"name": "edge", "clusterName": "edge", "helm": {"values": {"a": 1}}}]
    save("bundle/fleet.yaml", {"helm": {"chart": "../charts/web"}, "targetCustomizations": targets})
    shown = run("check", "set.yaml", "prod", "main.tf", "bundle", "--details").stdout
    for place in ("this Application alone reads", "a patch of prod alone", "each.key", "target customization edge"):
        assert place in shown
    assert "valuesObject:" not in shown and "  helm:\n" not in shown


def test_the_password_outlasts_a_sync_that_prunes(argocd):
    """From the install through the script and the edit to the sync, on a real Argo CD."""
    app = Application("handover", web_chart().resolve())
    save("app.yaml", application(git_source("charts/web"), app.name, destination={"namespace": app.name}))

    def passwords():
        return {found["metadata"]["name"]: found["data"]["password"] for found in argocd.objects("secrets", app.name)}

    def bash(command):
        path = f"{Path(program('kubectl')).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "KUBECONFIG": argocd.kubeconfig(), "PATH": path}
        return subprocess.run([*argocd.enter, "bash", "-ec", command], env=environment, check=True, capture_output=True)

    assert argocd.sync(app) == {app.name: None}
    (password,) = passwords().values()
    assert run("fix", "app.yaml", "--write").exit_code == 1
    bash(shlex.join(["bash", f"helmidem-keep-{app.name}.sh"]))
    assert run("fix", "app.yaml", *READY).exit_code == 0
    app.values = load("app.yaml")["spec"]["source"]["helm"]["valuesObject"]
    new = app.values["auth"]["existingSecret"]
    argocd.refresh(app)
    assert argocd.sync(app) == {app.name: None}

    assert passwords() == {new: password}
    (deployment,) = argocd.objects("deployments", app.name)
    (variable,) = deployment["spec"]["template"]["spec"]["containers"][0]["env"]
    assert variable["valueFrom"]["secretKeyRef"] == {"name": new, "key": "password"}
    for_git = yamlio.load(bash(secret_as_yaml(SecretId(new, app.name))).stdout)
    assert (for_git["metadata"], for_git["data"]) == ({"name": new, "namespace": app.name}, {"password": password})
