import base64
import hashlib

import pytest

from tests.support.gitops import deployed, flux_source, helm_release, save, thing
from tests.support.run import helmidem, write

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
    assert (found.release.deployers, found.release.origin.values_at) == (("flux",), ("spec", "values"))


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
    (unresolved,) = one(helm_release(valuesFrom=[{"kind": "Secret", "name": "s"}]), *others).release.unresolved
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
    assert "GitRepository source, is not among the files given" in deployed("release.yaml")[0].release.error


def test_nothing_from_a_secret_reaches_the_report(echo):
    write(echo, {"templates/fail.yaml": '{{ fail (print "cannot use " .Values.colour) }}'})
    release = helm_release(valuesFrom=[{"kind": "Secret", "name": "s"}])
    save("all.yaml", release, flux_source(), secret("s", "colour: ultramarine"))
    done = helmidem("check")
    assert "cannot use <hidden>" in done.stdout and "ultramarine" not in done.stdout + done.stderr
