"""What upgrades do, under each deployer."""

import pytest

from tests.checks.render.support import causes, deployment, example, made
from tests.harness.programs import CHARTS, program
from tests.harness.run import helmidem, manifest

ORDER = ("argocd", "flux", "helm", "helmfile", "operator-sdk", "operator-plugins")
VERDICTS = {
    "mesh": "out-of-sync every-upgrade every-upgrade out-of-sync loops loops",
    "guarded-password-in-url": "out-of-sync stable stable stable loops stable",
    "checksum-reincludes-secret": "out-of-sync once once once loops once",
    "date-label-daily": "out-of-sync every-upgrade every-upgrade out-of-sync every-upgrade every-upgrade",
    "install-only-secret": "out-of-sync once once once once once",
    "job-template-timestamp": "fails fails fails fails fails fails",
    "preinstall-hook-key": "every-upgrade stable stable out-of-sync stable stable",
    "revision-job-name": "stable every-upgrade every-upgrade out-of-sync loops loops",
    "stable-users-own-secret": "stable stable stable stable fails stable",
    "upgrade-demands-password": "out-of-sync fails fails fails fails fails",
}
GUARDED = CHARTS / "guarded-password-in-url"


@pytest.mark.parametrize("name", VERDICTS)
def test_verdicts(name):
    assert example(name, program("helm4"))["verdicts"] == dict(zip(ORDER, VERDICTS[name].split(), strict=True))


def test_helmfile_has_no_lookup_on_helm_3():
    assert example(GUARDED.name, program("helm3"))["verdicts"]["helmfile"] == "out-of-sync"


def test_a_guarded_password_fails_by_default_and_says_who_is_safe():
    everyone, flux, operator = (
        helmidem("check", GUARDED, *flags) for flags in ([], ["--deployer", "flux"], ["--deployer", "operator-sdk"])
    )
    assert (everyone.returncode, flux.returncode, operator.returncode) == (1, 0, 1)
    assert "stable (--deployer NAME" in everyone.stdout
    assert "is idempotent under flux" in flux.stdout
    assert "dryRunOption: server" in operator.stdout


@pytest.mark.parametrize(
    ("name", "severity"),
    [("checksum-reincludes-secret", "warning"), ("job-name-random", "warning"), ("install-only-secret", "error")],
)
def test_severity_follows_the_consequence(name, severity):
    done = helmidem("check", CHARTS / name, "--deployer", "helm", "--no-fix")
    assert (done.stdout.partition("[")[0].split()[-1], done.returncode) == (severity, int(severity == "error"))


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("mesh", "Deployment/relay keeps running with the old contents of Secret/relay-tls"),
        ("htpasswd-salt", "the pods of Deployment/rel-store restart"),
        ("install-only-secret", "Secret/rel-superuser is deleted, and new pods of StatefulSet/rel-keeper cannot start"),
        ("webhook-ca-bundle", "on an Argo CD sync, ValidatingWebhookConfiguration/rel-admission trusts a new CA"),
        ("job-template-timestamp", "the API server refuses the change"),
    ],
)
def test_the_worst_consequence_comes_first(name, sentence):
    assert example(name, program("helm4"))["findings"][0]["consequences"][0].startswith(sentence)


def guarded(lookup='"Secret" .Release.Namespace "db"', read='dig "data" "password" "" $old | b64dec'):
    password = f"{{{{ {read} | default (randAlphaNum 16) }}}}"
    return {
        "templates/a.yaml": f'{{{{ $old := lookup "v1" {lookup} }}}}\n' + manifest("Secret", "db", password=password)
    }


def test_string_data_is_read_back_as_data(helm, tmp_path):
    assert made(tmp_path, guarded())["verdicts"]["helm"] == "stable"


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        ({"lookup": '"Secret" .Release.Namespace "other"'}, "asks for Secret/other, but the chart creates Secret/db"),
        ({"lookup": '"Secret" "default" "db"'}, 'asks in the namespace "default", but Secret/db is in "ns"'),
        ({"read": 'dig "data" "pass" "" $old'}, "reads the key pass, and the chart writes password"),
        ({"read": 'dig "stringData" "password" "" $old'}, "reads stringData, which the API server never returns"),
        ({"read": 'get $old "password"'}, "reads the key from the object itself"),
        ({"read": '""'}, "its result is not used"),
    ],
)
def test_why_a_guard_does_not_hold(mistake, reason, tmp_path):
    release = made(tmp_path, guarded(**mistake))
    assert release["verdicts"]["helm"] == "every-upgrade"
    assert reason in release["findings"][0]["advice"][0]


@pytest.mark.parametrize(
    ("annotations", "verdict"), [("{}", "every-upgrade"), ("{helm.sh/resource-policy: keep}", "once")]
)
def test_an_object_that_is_rendered_only_while_it_is_absent(annotations, verdict, tmp_path):
    secret = manifest("Secret", f"db\n  annotations: {annotations}", user="me")
    release = made(
        tmp_path, {"templates/a.yaml": f'{{{{ if not (lookup "v1" "Secret" "ns" "db") }}}}\n{secret}{{{{ end }}}}'}
    )
    assert (causes(release), release["verdicts"]["helm"]) == ([("lookup", "templates/a.yaml", 1)], verdict)


def test_a_guard_with_the_wrong_api_version(tmp_path):
    release = made(tmp_path, {name: text.replace('"v1"', '"apps/v1"') for name, text in guarded().items()})
    assert "has the wrong apiVersion: Secret/db is v1" in release["findings"][0]["advice"][0]


@pytest.mark.parametrize(
    ("read", "verdict"),
    [
        ("ternary 1 0 (gt .spec.revisionHistoryLimit 0)", "stable"),
        ("ternary 1 0 (eq (print .spec.revisionHistoryLimit) `1000660000`)", "stable"),
        ("default 1 .status.observedGeneration", "stable"),
        ("add1 .metadata.generation", "every-upgrade"),
    ],
)
def test_lookup_answers_as_a_server_does(read, verdict, helm, tmp_path):
    kept = f'{{{{ with lookup "apps/v1" "Deployment" "ns" "app" }}}}{{{{ {read} }}}}{{{{ else }}}}1{{{{ end }}}}'
    text = deployment().replace("spec:\n", f"spec:\n  revisionHistoryLimit: 1000660000\n  replicas: {kept}\n", 1)
    assert made(tmp_path, {"templates/a.yaml": text})["verdicts"]["helm"] == verdict


def test_a_lookup_for_a_list_sees_the_release(tmp_path):
    count = '{{ (lookup "v1" "ConfigMap" "ns" "").items | default list | len | quote }}'
    assert made(tmp_path, {"templates/a.yaml": manifest("ConfigMap", "a", count=count)})["verdicts"]["helm"] == "once"


def test_a_lookup_outside_the_release_is_a_note(tmp_path):
    files = {
        "templates/a.yaml": manifest("ConfigMap", "a", it='{{ lookup "v1" "Namespace" "" "monitoring" | len | quote }}')
    }
    release = made(tmp_path, files)
    assert release["status"] == "stable"
    assert release["notes"][0].startswith("lookup asks for Namespace/monitoring, outside the release")


def test_a_secret_that_the_user_brings_whole_has_the_keys_that_are_read(tmp_path):
    check = '{{ if and .Release.IsUpgrade (not (dig "data" "token" "" (lookup "v1" "Secret" "ns" "mine"))) }}{{ fail "no" }}{{ end }}'
    files = {"templates/a.yaml": check + deployment(container="envFrom: [{secretRef: {name: mine}}]")}
    assert made(tmp_path, files, deployers=["helm"])["status"] == "stable"


@pytest.mark.parametrize(
    "text",
    [
        manifest("Secret", "a", it="{{ uuidv4 }}") + "immutable: true\n",
        deployment().replace("{app: app}", "{app: {{ uuidv4 }} }"),
        "{apiVersion: v1, kind: PersistentVolume, metadata: {name: a}, spec: {csi: {volumeHandle: {{ uuidv4 }} }}}",
    ],
    ids=["immutable-secret", "selector", "volume-source"],
)
def test_an_immutable_field_that_moves_fails_the_upgrade(text, tmp_path):
    assert made(tmp_path, {"templates/a.yaml": text})["verdicts"]["helm"] == "fails"


def test_a_refusal_in_a_helper_names_the_fail_and_hides_what_it_quotes(helm, tmp_path):
    files = {
        "templates/_h.tpl": '{{ define "check" }}\n{{ if .Release.IsUpgrade }}\n{{ fail (print "not with " .Values.token) }}{{ end }}{{ end }}',
        "templates/a.yaml": '# one\n{{ include "check" . }}',
    }
    (finding,) = made(tmp_path, files, set=["token=hunter2-hunter2"])["findings"]
    assert finding["message"].endswith(": not with <hidden>")
    assert (finding["cause"]["line"], finding["cause"]["via"]) == (3, {"file": "templates/a.yaml", "line": 2})


def test_a_hook_job_named_by_revision_bothers_only_helmfile(tmp_path):
    job = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: j-{{ .Release.Revision }}\n  annotations: {helm.sh/hook: pre-upgrade}\n"
    release = made(tmp_path, {"templates/a.yaml": job})
    assert [name for name, verdict in release["verdicts"].items() if verdict != "stable"] == ["helmfile"]
    assert release["findings"][0]["severity"] == "warning"
