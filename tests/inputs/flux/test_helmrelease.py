import base64
import hashlib

import pytest

from helmidem.reports.gap_words import gap_in_words
from tests.harness.gitops import deployed, echo_chart, flux_source, helm_release, save, thing
from tests.harness.run import checked, helmidem, write

ENCRYPTED = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"


def one(release, *others, source=None):
    save("release.yaml", release)
    save("others.yaml", source or flux_source(), *others)
    (found,) = deployed(".")
    return found


def config_map(name, data, namespace="apps"):
    return thing("v1", "ConfigMap", name, namespace, data=data)


def secret(name, text, **more):
    return thing("v1", "Secret", name, "apps", data={"values.yaml": base64.b64encode(text.encode()).decode()}, **more)


def test_target_paths_beat_values_which_beat_values_from_in_their_order(echo, helm):
    references = [
        {"kind": "ConfigMap", "name": "first", "valuesKey": "d", "targetPath": "in.d"},
        {"kind": "ConfigMap", "name": "first"},
        {"kind": "Secret", "name": "second"},
    ]
    found = one(
        helm_release(valuesFrom=references, values={"c": "inline", "in": {"d": "inline"}}),
        config_map("first", {"values.yaml": "{a: first, b: first}", "d": "7"}),
        config_map("first", {"values.yaml": "a: other namespace"}, "other"),
        secret("second", "{b: second, c: second}"),
    )
    assert found.values == {"a": "first", "b": "second", "c": "inline", "in": {"d": 7}}
    assert (found.release.deployers, found.release.inline_values_at) == (("flux",), ("spec", "values"))


@pytest.mark.parametrize(
    ("text", "literal", "value"), [("'7'", False, "7"), ("{a,b}", False, ["a", "b"]), ("{a,b}", True, "{a,b}")]
)
def test_what_stands_at_a_target_path(echo, text, literal, value):
    reference = {"kind": "ConfigMap", "name": "c", "valuesKey": "k", "targetPath": "x", "literal": literal}
    assert one(helm_release(valuesFrom=[reference]), config_map("c", {"k": text})).values == {"x": value}


def test_values_files_replace_the_charts_values(echo):
    write(echo, {"values.yaml": "{a: chart, b: chart}", "prod.yaml": "b: prod"})
    assert one(helm_release(chart={"valuesFiles": ["charts/echo/prod.yaml"]})).values == {"b": "prod"}
    both = ["./charts/echo/values.yaml", "charts/echo/prod.yaml"]
    assert one(helm_release(chart={"valuesFiles": both})).values == {"a": "chart", "b": "prod"}


LONG = "a-long-name-" * 5


@pytest.mark.parametrize(
    ("spec", "name", "namespace"),
    [
        ({}, "app", "apps"),
        ({"targetNamespace": "web"}, "web-app", "web"),
        ({"targetNamespace": "web", "releaseName": "mine"}, "mine", "web"),
        (
            {"targetNamespace": LONG[:-1]},
            f"{LONG[:40]}-{hashlib.sha256(LONG.encode() + b'app').hexdigest()[:12]}",
            LONG[:-1],
        ),
    ],
)
def test_name_and_namespace(echo, spec, name, namespace):
    found = one(helm_release(**spec))
    assert (found.name, found.namespace) == (name, namespace)


@pytest.mark.parametrize("kind", ["url", "registry"])
def test_a_helm_repository_in_another_namespace(server, kind):
    reference = {"kind": "HelmRepository", "name": "source", "namespace": "flux-system"}
    chart = {"chart": "echo", "version": "<1.1", "sourceRef": reference, "valuesFiles": ["values-big.yaml"]}
    source = flux_source("HelmRepository", namespace="flux-system", url=getattr(server, kind), insecure=True)
    found = one(helm_release(chart=chart), source=source)
    assert (found.version, found.values) == ("1.0.0", {"size": "big"})


def test_chart_references(server, tmp_path):
    release = helm_release(chartRef={"kind": "OCIRepository", "name": "source"})
    for reference in ({"tag": "1.0.0"}, {"digest": server.publish(tmp_path / "1.0.0"), "tag": "1.1.0"}):
        source = flux_source("OCIRepository", url=f"{server.registry}/echo", ref=reference)
        assert one(release, source=source).version == "1.0.0"
    chart = flux_source("HelmChart", "c", chart="echo", sourceRef={"kind": "HelmRepository", "name": "source"})
    release = helm_release(chartRef={"kind": "HelmChart", "name": "c"})
    assert one(release, chart, source=flux_source("HelmRepository", url=server.url)).version == "1.1.0"


@pytest.mark.parametrize(
    ("others", "reason"),
    [
        ([], "not among the files given"),
        ([secret("s", ENCRYPTED, sops={"version": "3"})], "others.yaml is encrypted"),
        (
            [thing("bitnami.com/v1alpha1", "SealedSecret", "s", "apps", spec={"encryptedData": {"values.yaml": "x"}})],
            "encrypted",
        ),
        ([thing("v1", "Secret", "s", "apps", stringData={"other": ""})], "no key values.yaml"),
        ([secret("s", "a: 1"), secret("s", "a: 2")], "both define it"),
    ],
)
def test_values_that_cannot_be_read_are_named(echo, others, reason):
    (unresolved,) = map(
        gap_in_words, one(helm_release(valuesFrom=[{"kind": "Secret", "name": "s"}]), *others).release.unresolved
    )
    assert unresolved.startswith("valuesFrom Secret s") and reason in unresolved


def test_a_decrypted_copy_is_preferred(echo):
    release = helm_release(valuesFrom=[{"kind": "Secret", "name": "s"}])
    found = one(release, secret("s", "x", sops={}), secret("s", "a: 1"))
    assert (found.values, found.release.unresolved) == ({"a": 1}, ())


def test_optional_values_that_are_absent_get_a_note(echo):
    release = one(helm_release(valuesFrom=[{"kind": "Secret", "name": "s", "optional": True}])).release
    assert not release.unresolved and any("optional valuesFrom Secret s" in note for note in release.notes)


def test_a_source_that_was_not_given_is_an_error():
    save("release.yaml", helm_release())
    assert "GitRepository source, is not among the files given" in deployed("release.yaml")[0].error


def test_nothing_from_a_secret_reaches_the_report(echo):
    write(echo, {"templates/fail.yaml": '{{ fail (print "cannot use " .Values.colour) }}'})
    release = helm_release(valuesFrom=[{"kind": "Secret", "name": "s"}])
    save("all.yaml", release, flux_source(), secret("s", "colour: ultramarine"))
    done = helmidem("check")
    assert "cannot use <hidden>" in done.stdout and "ultramarine" not in done.stdout + done.stderr


def test_an_unknown_key_is_named_and_harmless_ones_are_not(echo):
    upgrade = {"remediation": {"retries": 3}, "cleanupOnFail": True, "novel": False}
    release = helm_release(interval="5m", dependsOn=[{"name": "db"}], upgrade=upgrade, empty={})
    found = one(release, source=flux_source(interval="1m", ref={"branch": "main", "pullRequest": 7}))
    assert [gap.subject for gap in found.release.unresolved] == ["upgrade.novel", "GitRepository's ref.pullRequest"]


GATE = "- --feature-gates=OOMWatch=true,UseHelm3Defaults=true"


@pytest.mark.parametrize(
    ("spec", "installation", "client_side", "hooks_too"),
    [
        ({}, "image: ghcr.io/fluxcd/helm-controller:v1.6.0", False, True),
        ({}, "image: ghcr.io/fluxcd/helm-controller:v1.4.5", True, False),
        ({}, GATE, True, False),
        ({}, "kind: FluxInstance\nspec:\n  distribution:\n    registry: a\n    version: 2.7.x", True, False),
        ({}, "kind: FluxInstance\nspec:\n  distribution:\n    version: 2.x", False, True),
        ({}, f"# {GATE}", False, True),
        ({"install": {"serverSideApply": True}, "postRenderStrategy": "separate"}, GATE, False, True),
        ({"install": {"serverSideApply": False}, "postRenderStrategy": "nohooks"}, "", True, False),
        ({"install": {"serverSideApply": False}, "upgrade": {"serverSideApply": "enabled"}}, "", False, True),
        ({"upgrade": {"serverSideApply": "disabled"}}, "", True, True),
    ],
)
def test_how_it_is_applied(echo, spec, installation, client_side, hooks_too):
    write(".", {"flux/patch.yaml": installation})
    upgrade = {"force": True, **spec.get("upgrade", {})}
    settings = one(helm_release(**spec | {"upgrade": upgrade})).release.deployer_settings
    assert (settings.applies_with == "client-side", settings.post_renders_hooks) == (client_side, hooks_too)
    assert settings.replaces_objects == client_side


@pytest.mark.parametrize(
    ("reference", "version"),
    [
        ({}, "1.0.0"),
        ({"tag": "latest"}, "1.0.0"),
        ({"semver": "1.0", "tag": "1.1.0"}, "1.0.0"),
        ({"semver": ">=1.0.0-0"}, "1.1.0"),
        ({"semver": ">=1.0.0-0", "semverFilter": ".*-rc.*"}, "1.1.0-rc.1"),
    ],
)
def test_the_tag_that_an_oci_repository_takes(server, tmp_path, helm, reference, version):
    server.publish(echo_chart(tmp_path / "rc", version="1.1.0-rc.1"))
    server.pages["/v2/charts/echo/manifests/latest"] = server.pages["/v2/charts/echo/manifests/1.0.0"]
    source = flux_source("OCIRepository", url=f"{server.registry}/echo", ref=reference, insecure=True)
    found = one(helm_release(chartRef={"kind": "OCIRepository", "name": "source"}), source=source)
    assert (found.error, found.version) == (None, version)


@pytest.mark.parametrize(
    ("files", "source"),
    [({".sourceignore": "values.yaml"}, {}), ({"charts/.sourceignore": "/echo/v*"}, {}), ({}, {"ignore": "*s.yaml"})],
)
def test_a_chart_has_only_the_files_of_the_artifact(echo, files, source):
    write(".", {"charts/echo/values.yaml": "a: 1", **files})
    assert one(helm_release(), source=flux_source(**source)).values == {}


def test_a_chart_that_the_artifact_lacks_is_an_error(echo):
    assert "leaves the chart" in one(helm_release(), source=flux_source(sparseCheckout=["apps"])).error


@pytest.mark.parametrize(("label", "restarts"), [("{{ .Chart.Version | sha1sum }}", True), ("a", False)])
def test_a_version_for_each_commit_names_the_pods_that_restart(echo, label, restarts):
    pods = {"template": {"metadata": {"labels": {"chart": f"v{label}"}}, "spec": {"containers": [{"name": "web"}]}}}
    save("charts/echo/templates/web.yaml", thing("apps/v1", "Deployment", "web", spec=pods))
    save("all.yaml", helm_release(chart={"reconcileStrategy": "Revision"}), flux_source())
    assert ("any commit restarts the pods of Deployment/web" in " ".join(checked(".")["notes"])) == restarts
