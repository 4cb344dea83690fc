import pytest

from helmidem.reports.gap_words import gap_in_words
from helmidem.support import values, yamlio
from tests.harness.gitops import deployed, echo_chart, mesh_chart, mesh_config, save, watch
from tests.harness.run import checked, helmidem, write


def one(entry, *resources, **options):
    save("watches.yaml", [entry])
    save("resource.yaml", *resources)
    (found,) = deployed("watches.yaml", "resource.yaml", **options)
    return found


def test_overrides_beat_the_spec(echo, helm, monkeypatch):
    monkeypatch.setenv("IMAGE", "mine")
    overrides = {"b.c": "2", "image": "${IMAGE}:1", "tag": '{{ "$NOT_SET" | default "latest" }}'}
    found = one(watch(overrideValues=overrides), mesh_config(a=1, b={"c": 1, "d": 1}), trust=True)
    assert found.values == {"a": 1, "b": {"c": "2", "d": 1}, "image": "mine:1", "tag": "latest"}
    assert (found.name, found.namespace, found.release.deployers) == ("mine", "mesh", ("operator-sdk",))
    assert not found.release.unresolved


@pytest.mark.parametrize(
    ("entry", "options", "value"),
    [
        ({"dryRunOption": "server"}, {}, "2"),
        ({"maxConcurrentReconciles": 2}, {}, 2),
        ({}, {"deployers": ["operator-plugins"]}, 2),
    ],
)
def test_which_operator_it_is(echo, entry, options, value):
    found = one(watch(overrideValues={"a": "2"}, **entry), mesh_config(), **options)
    assert (found.release.deployers, found.values) == (("operator-plugins",), {"a": value})


def test_only_watched_resources_count(echo):
    labelled = values.merge(mesh_config("chosen"), {"metadata": {"labels": {"mine": "yes"}}})
    others = mesh_config("unlabelled"), labelled | {"apiVersion": "other.example/v1"}
    assert one(watch(selector={"matchLabels": {"mine": "yes"}}), labelled, *others).name == "chosen"


def test_a_path_in_the_operators_image(echo):
    assert one(watch("/opt/helm/charts/echo"), mesh_config()).release.chart == "charts/echo"
    assert "no such chart" in one(watch("charts/gone"), mesh_config()).error


def test_an_unset_variable_and_a_missing_resource_are_named(echo):
    first, second = map(gap_in_words, one(watch(overrideValues={"image": "$NOT_SET"})).release.unresolved)
    assert "no MeshConfig" in first and "$NOT_SET" in second


def test_a_looping_operator_gets_a_spec_that_makes_it_pass():
    mesh_chart("helm-charts/mesh")
    save("watches.yaml", [watch("helm-charts/mesh")])
    save("resource.yaml", mesh_config())
    assert checked("watches.yaml", "resource.yaml", "--no-fix")["verdicts"] == {"operator-sdk": "loops"}
    text = helmidem("check", "watches.yaml", "resource.yaml").stdout
    pasted = yamlio.load(text[text.index("  spec:\n") :].partition("\n\n")[0])
    save("resource.yaml", mesh_config() | pasted)
    assert helmidem("check").returncode == 0


def test_integers_stay_integers(helm):
    spec = {"n": 2, "a.b,c=d": -3, "f": 1.5, "list": [{"port": 80, "name": "x"}, [7, "y"]], "set": 1, "on": True}
    paths = ['"n"', '"a.b,c=d"', '"f"', '"list" 0 "port"', '"list" 1 0', '"set"']
    kinds = " ".join(f"{{{{ kindOf (index .Values {path}) }}}}" for path in paths)
    seen = """{{ if ne "int64 int64 float64 int64 int64 string" (include "kinds" .) }}{{ fail "" }}{{ end }}"""
    echo_chart("charts/echo", {"templates/kinds.yaml": f'{{{{ define "kinds" }}}}{kinds}{{{{ end }}}}{seen}'})
    write(".", {"mine.txt": "set: mine"})
    found = one(watch(), mesh_config(**spec), values=["mine.txt"])
    assert found.values == spec | {"set": "mine"}
    assert (found.release.values_target.file, found.release.values_target.at) == ("resource.yaml", ("spec",))


def test_a_strangers_overrides_get_no_variable(echo, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    found = one(watch(overrideValues={"a": "$TOKEN"}), mesh_config(), untrusted=True)
    assert found.values == {"a": "unresolved"} and "--untrusted" in gap_in_words(found.release.unresolved[0])


@pytest.mark.parametrize(
    ("entry", "users"), [({}, [{"name": "b"}]), ({"maxConcurrentReconciles": 1}, [{"name": "b", "id": 1}])]
)
def test_only_operator_sdk_replaces_a_list_that_an_override_indexes(echo, entry, users):
    resource = mesh_config(users=[{"name": "a", "id": 1}])
    assert one(watch(overrideValues={"users[0].name": "b"}, **entry), resource).values == {"users": users}


@pytest.mark.parametrize(("trust", "value", "gaps"), [(True, "mine", 0), (False, "none", 1)])
def test_an_override_can_call_env(echo, monkeypatch, trust, value, gaps):
    monkeypatch.setenv("IMAGE", "mine")
    found = one(watch(overrideValues={"a": '{{ env "IMAGE" | default "none" }}'}), mesh_config(), trust=trust)
    assert (found.values, len(found.release.unresolved)) == ({"a": value}, gaps)


@pytest.mark.parametrize(("versions", "chosen"), [(["v1", "v2"], "v1"), (["v2"], "v2")])
def test_a_resource_goes_to_the_watch_of_its_version_if_it_has_one(echo, versions, chosen):
    save("watches.yaml", [watch(version=version, overrideValues={"by": version}) for version in versions])
    save("resource.yaml", mesh_config())
    found = deployed("watches.yaml", "resource.yaml")
    assert [release.values for release in found if release.name == "mine"] == [{"by": chosen}]
