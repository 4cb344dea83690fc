"""What makes a preview exit with 1, under each deployer."""

from pathlib import Path

import pytest

from helmidem.reports.render import render_report
from tests.harness.run import manifest, write
from tests.preview.support import APP, CLAIM, changes, committed, edit, failing, previewed

SECRET, DEPLOYMENT = "app/templates/secret.yaml", "app/templates/deployment.yaml"
LOST = ["credential-lost Secret/app"]


@pytest.mark.parametrize(
    ("edits", "under_helm", "under_argo_cd"),
    [
        pytest.param([("password", "db-password")], LOST, LOST, id="the-key-is-renamed"),
        pytest.param([('"app"', '"db"'), ("name: app", "name: db")], LOST, LOST, id="the-secret-is-renamed"),
        pytest.param([("  password:", "  db-password:")], [], LOST, id="the-value-is-carried-over"),
        pytest.param([("randAlphaNum 20", "randAlphaNum 40")], [], [], id="a-new-one-would-be-longer"),
        pytest.param(
            [('{{ get $old "password" | default (randAlphaNum 20 | b64enc) }}', "bWluZQ==")],
            LOST,
            [],
            id="a-fixed-value",
        ),
    ],
)
def test_a_generated_credential(edits, under_helm, under_argo_cd):
    committed({"templates/secret.yaml": APP["templates/secret.yaml"]})
    for old, new in edits:
        edit(SECRET, old, new)
    found = [[one for one in failing(previewed(deployers=[name])) if one in LOST] for name in ("helm", "argocd")]
    assert found == [under_helm, under_argo_cd]


def test_a_lookup_that_no_longer_finds_the_password_matters_only_with_lookup():
    committed()
    edit(SECRET, '.Release.Namespace "app"', '.Release.Namespace "other"')
    assert LOST[0] in failing(previewed(deployers=["flux"]))
    report = previewed(deployers=["argocd"])
    assert (changes(report), report.exit_status()) == ([], 0)


def test_a_chart_that_starts_to_keep_its_password_changes_nothing():
    committed({"templates/secret.yaml": manifest("Secret", "app", password="{{ randAlphaNum 20 }}")})
    write(".", {SECRET: APP["templates/secret.yaml"]})
    report = previewed()
    assert (changes(report), report.exit_status()) == ([], 0)


def test_a_secret_that_is_pruned_while_the_pods_still_need_it():
    committed({**APP, "templates/secret.yaml": manifest("Secret", "app", password="fixed")})
    Path(SECRET).write_text("")
    report = previewed()
    assert failing(report) == LOST and "still needed by Deployment/app" in render_report(report)


def test_a_password_that_the_user_changes_is_a_plain_change():
    committed({"templates/secret.yaml": manifest("Secret", "app", password="one")})
    edit(SECRET, "one", "two")
    report = previewed()
    assert (changes(report), report.exit_status()) == (["Secret/app/stringData/password"], 0)


@pytest.mark.parametrize(
    ("annotations", "deployer", "is_lost"),
    [
        ("{}", "helm", True),
        ("{}", "argocd", True),
        ("{helm.sh/resource-policy: keep}", "helm", False),
        ("{helm.sh/resource-policy: keep}", "argocd", True),
        ("{argocd.argoproj.io/sync-options: Prune=false}", "argocd", False),
        ("{argocd.argoproj.io/sync-options: Prune=false}", "flux", True),
    ],
)
def test_a_claim_that_is_no_longer_rendered(annotations, deployer, is_lost):
    committed({"templates/claim.yaml": CLAIM.replace("{}", annotations)})
    Path("app/templates/claim.yaml").unlink()
    report = previewed(deployers=[deployer])
    assert failing(report) == ["data-lost PersistentVolumeClaim/data"] * is_lost
    assert changes(report) == ["-PersistentVolumeClaim/data"] * is_lost
    assert ("left in the cluster" in render_report(report)) != is_lost


@pytest.mark.parametrize(("deployer", "is_lost"), [("helm", True), ("argocd", False)])
def test_a_definition_that_moves_into_the_crds_folder(deployer, is_lost):
    crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a.b.c}\n"
    committed({"templates/crd.yaml": crd})
    Path("app/templates").rename("app/crds")
    assert failing(previewed(deployers=[deployer])) == ["data-lost CustomResourceDefinition/a.b.c"] * is_lost


def test_argo_cd_replaces_what_is_marked_so():
    committed(
        {"templates/claim.yaml": CLAIM.replace("{}", "{argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}")}
    )
    edit("app/templates/claim.yaml", "ReadWriteOnce", "ReadWriteMany")
    assert failing(previewed(deployers=["argocd"])) == ["data-lost PersistentVolumeClaim/data"]
    assert failing(previewed(deployers=["helm"])) == ["upgrade-refused PersistentVolumeClaim/data"]


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"templates/NOTES.txt": '{{ if .Release.IsUpgrade }}{{ fail "migrate first" }}{{ end }}'}, 1),
        ({"templates/new.yaml": '{{ required "migrate first" .Values.new }}'}, 1),
        ({"values.schema.json": '{"required": ["migrate"]}'}, 1),
        ({"templates/new.yaml": '{{ if lookup "v1" "Secret" "default" "app" }}{{ fail "migrate first" }}{{ end }}'}, 1),
        ({"templates/new.yaml": "{{ .Values.migrate.first }}"}, 2),
        ({"templates/new.yaml": '{{ $_ := required "migrate" (lookup "v1" "Secret" "default" "app").data }}'}, 2),
    ],
)
def test_the_charts_own_refusal_is_a_finding_and_a_broken_chart_is_not_compared(files, status):
    committed()
    write("app", files)
    report = previewed()
    assert report.exit_status() == status and "migrate" in render_report(report)
    assert ("upgrade-refused" in failing(report)) == (status == 1)


def test_an_old_side_that_does_not_render_is_not_compared():
    committed({**APP, "templates/broken.yaml": "{{ .Values.a.b }}"})
    Path("app/templates/broken.yaml").unlink()
    report = previewed()
    assert report.exit_status("never") == 2 and report.releases[0].error.startswith("at HEAD: ")


def test_only_a_finding_that_is_new_fails():
    committed({"templates/it.yaml": manifest("ConfigMap", "it", old="{{ uuidv4 }}")})
    write("app", {"templates/it.yaml": manifest("ConfigMap", "it", old="{{ uuidv4 | quote }}", level="debug")})
    assert failing(previewed()) == []
    write("app", {"templates/it.yaml": manifest("ConfigMap", "it", new="{{ uuidv4 }}", old="{{ uuidv4 }}")})
    (new,) = (finding for finding in previewed().releases[0].findings if not finding.ignored)
    assert [field.pointer for field in new.fields] == ["/data/new"]


@pytest.mark.parametrize("default", ["logLevel: info", "logLevel: info\nlevel: info"])
def test_a_value_that_the_new_chart_does_not_read(default):
    write(".", {"mine.yaml": "level: warn\nalwaysUnread: 1\n"})
    committed()
    edit("app/values.yaml", "level: info", default)
    edit("app/templates/config.yaml", ".Values.level", ".Values.logLevel")
    report = previewed("app", values=["mine.yaml"])
    assert (failing(report), report.exit_status(), report.exit_status("warning")) == (["value-not-read"], 0, 1)
    assert "the value level; did you mean logLevel?" in render_report(report)


@pytest.mark.parametrize(
    "files",
    [
        {".helmidem.yaml": "ignore: [{rule: upgrade-refused, object: Deployment/app, reason: deleted by hand}]"},
        {
            DEPLOYMENT: "# helmidem: ignore deleted by hand\n"
            + APP["templates/deployment.yaml"].replace("\n    ", "\n").lstrip()
        },
    ],
)
def test_a_harm_is_ignored_like_any_finding(files):
    committed()
    write(".", files)
    edit(DEPLOYMENT, "{app: app}", "{app: web}")
    report = previewed()
    assert report.exit_status() == 0 and "Deployment/app: deleted by hand" in render_report(report)
