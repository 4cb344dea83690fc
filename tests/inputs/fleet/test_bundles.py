import os
from pathlib import Path

import pytest

from helmidem.reports.gap_words import gap_in_words
from tests.harness.gitops import GIT_URL, checkout, deployed, echo_chart, mesh_chart, save, thing
from tests.harness.passed_over import passed_over
from tests.harness.programs import program
from tests.harness.run import checked, helmidem, manifest, report, write

ECHO = {"chart": "../charts/echo", "releaseName": "app"}


def bundle(*customizations, helm=(), **options):
    save("app/fleet.yaml", {"helm": ECHO | dict(helm), "targetCustomizations": list(customizations), **options})


def target(name, helm=(), **more):
    return {"name": name, "clusterSelector": {"matchLabels": {"env": name}}, "helm": dict(helm), **more}


def by_target():
    return {found.release.variant: found for found in deployed(".")}


def git_repo(**spec):
    return thing("fleet.cattle.io/v1alpha1", "GitRepo", "infra", spec={"repo": GIT_URL, **spec})


def test_each_customization_is_a_release_and_files_beat_inline_values(echo):
    write("app", {"base.yaml": "{a: file, b: file}", "prod.yaml": "c: prod file"})
    prod = target("prod", {"values": {"b": "prod", "c": "prod"}, "valuesFiles": ["prod.yaml"]}, namespace="live")
    helm = {"values": {"a": "inline", "d": "inline"}, "valuesFiles": ["base.yaml"]}
    bundle(target("dev"), prod, target("off", doNotDeploy=True), helm=helm, defaultNamespace="apps")
    found = by_target()
    assert list(found) == [None, "dev", "prod"]
    assert found[None].values == found["dev"].values == {"a": "file", "b": "file", "d": "inline"}
    assert found["prod"].values == {"a": "file", "b": "prod", "c": "prod file", "d": "inline"}
    assert [seen.namespace for seen in found.values()] == ["apps", "apps", "live"]
    assert [(seen.release.values_target.file, seen.release.values_target.at) for seen in found.values()] == [
        ("app/base.yaml", ()),
        ("app/fleet.yaml", ("targetCustomizations", 0, "helm", "values")),
        ("app/prod.yaml", ()),
    ]


def test_nothing_comes_after_a_customization_for_every_cluster(echo):
    bundle(target("dev"), {"clusterSelector": {}}, target("prod"))
    assert list(by_target()) == ["dev", "target001"]


def test_all_matches_combines_what_one_cluster_can_match(echo):
    big = {"name": "big", "clusterGroup": "big", "helm": {"values": {"size": 9}}}
    bundle(target("dev", {"values": {"a": 1}}), target("prod"), big, targetCustomizationMode="AllMatches")
    found = by_target()
    assert list(found) == [None, "dev", "prod", "big", "dev+big", "prod+big"]
    assert found["dev+big"].values == {"a": 1, "size": 9}


def test_remote_charts(server):
    oci = target("oci", {"chart": f"{server.registry}/echo"})
    archive = target("url", {"chart": f"{server.url}/echo-1.1.0.tgz"})
    helm = {"repo": server.url, "chart": "echo", "version": "1.0.0"}
    bundle(target("new", {"version": "1.1.0"}), oci, archive, helm=helm)
    save("oci/fleet.yaml", {"helm": {"repo": f"{server.registry}/echo", "version": "1.0.0"}})
    assert [found.version for found in deployed(".")] == ["1.0.0", "1.1.0", "1.0.0", "1.1.0", "1.0.0"]


def test_a_chart_beside_its_fleet_yaml_is_judged_for_fleet_alone():
    mesh_chart("mesh")
    write(".", {"mesh/fleet.yaml": b"\xef\xbb\xbfnamespace: web\r\n", "plain/fleet.yaml": "namespace: no-chart"})
    release = checked(".", "--no-fix")
    assert (release["name"], release["namespace"], release["verdicts"]) == ("mesh", "web", {"fleet": "every-upgrade"})
    assert any("GitRepo" in note for note in release["notes"])


def test_a_git_repo_gives_names_and_namespaces_and_needs_no_fleet_yaml():
    checkout(".", GIT_URL)
    long = "apps/" + "x" * 50
    for folder in ("apps/bare", "apps/My_App", long):
        echo_chart(Path(folder))
    write(".", {"apps/My_App/fleet.yaml": "namespace: own"})
    save("repo.yaml", git_repo(paths=["/apps/*"], targetNamespace="forced"))
    found = deployed(".")
    assert [seen.name for seen in found] == [
        "infra-apps-my-app-bb508565",
        "infra-apps-bare",
        f"infra-apps-{'x' * 36}-7bb7d",
    ]
    assert {seen.namespace for seen in found} == {"forced"}
    assert "make one in apps/bare/" in found[1].release.values_target.refusal


def test_a_git_repo_can_name_the_file_of_options(echo):
    checkout(".", GIT_URL)
    save("charts/echo/prod.yaml", {"helm": {"values": {"a": 1}}})
    save("repo.yaml", git_repo(bundles=[{"base": "charts/echo", "options": "prod.yaml"}]))
    assert [(found.name, found.values) for found in deployed(".")] == [("infra-charts-echo-prod", {"a": 1})]


def test_a_helm_op(server):
    spec = {"namespace": "web", "helm": {"repo": server.url, "chart": "echo", "values": {"default": 2}}}
    save("op.yaml", thing("fleet.cattle.io/v1alpha1", "HelmOp", "op", "fleet-local", spec=spec))
    assert [(found.name, found.namespace, found.values) for found in deployed(".")] == [("op", "web", {"default": 2})]


def test_templates_are_evaluated_and_the_clusters_data_is_named(echo):
    values = {"sum": "${ add 1 2 }", "raw": "{{ .x }}", "host": "a.${ .ClusterName }"}
    values["env"] = "global.fleet.clusterLabels.env"
    bundle(helm={"values": values, "templateValues": {"list": "${ range until 2 }\n- ${ . }\n${ end }"}})
    (found,) = deployed(".")
    assert found.values == {"sum": 3, "raw": "{{ .x }}", "host": "a.unresolved", "env": "unresolved", "list": [0, 1]}
    assert "host, env" in gap_in_words(found.release.unresolved[0])
    bundle(helm={"values": {"shell": "${HOME}"}, "disablePreProcess": True})
    assert deployed(".")[0].values == {"shell": "${HOME}"}


def test_a_random_call_in_its_values_is_a_finding(echo):
    bundle(helm={"values": {"db": {"password": "${ randAlpha 20 }"}}})
    assert checked(".")["findings"][0]["message"].endswith("db.password")


def test_values_from_needs_a_copy(echo):
    bundle(helm={"values": {"a": 1, "b": 1}, "valuesFrom": [{"secretKeyRef": {"name": "more"}}]})
    assert "valuesFrom Secret more" in gap_in_words(deployed(".")[0].release.unresolved[0])
    save("secret.yaml", thing("v1", "Secret", "more", "default", stringData={"values.yaml": "b: hunter2"}))
    (found,) = deployed(".")
    assert (found.values, found.release.unresolved) == ({"a": 1, "b": "hunter2"}, ())
    assert "hunter2" in found.release.secrets


@pytest.mark.parametrize(
    ("name", "document", "reason"),
    [
        ("fleet.yaml", {"helm": {"chart": "git@git.example:a/b//chart"}}, "get a copy"),
        ("fleet.yaml", {"helm": {"chart": "charts/echo", "valuesFiles": ["gone.yaml"]}}, "gone.yaml"),
        ("fleet.yaml", {"helm": ["chart"]}, "helm must be a map"),
        ("repo.yaml", git_repo(paths=["elsewhere"]), "clone it"),
        ("b.yaml", thing("fleet.cattle.io/v1alpha1", "Bundle", "b", spec={"helm": {"chart": "x"}}), "fleet apply"),
    ],
)
def test_what_cannot_be_read_is_passed_over(echo, name, document, reason):
    save(name, document)
    (entry,) = passed_over(".")
    assert entry.file == name and reason in gap_in_words(entry.gap)


def test_a_customizations_kustomization_runs_over_helms_output(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("kustomize")).parent), prepend=os.pathsep)
    echo_chart(Path("charts/echo"), {"templates/drawn.yaml": manifest("ConfigMap", "drawn", key="{{ randAlpha 20 }}")})
    save("app/fixed/patch.yaml", thing("v1", "ConfigMap", "drawn", data={"key": "fixed"}))
    save("app/fixed/kustomization.yaml", {"resources": ["manifests.yaml"], "patches": [{"path": "patch.yaml"}]})
    bundle(target("prod", kustomize={"dir": "fixed"}))
    found = report("check", ".", "--no-fix")
    assert [(seen["variant"], seen["status"]) for seen in found["releases"]] == [(None, "unstable"), ("prod", "stable")]
    assert found["passed_over"] == []


def test_fix_edits_fleet_yaml():
    mesh_chart("mesh")
    write(".", {"mesh/fleet.yaml": "helm:\n  releaseName: mesh  # mine\n"})
    diff = helmidem("fix", ".", "--supply", "tls.issuerRef.name=mine").stdout
    assert "+++ b/mesh/fleet.yaml" in diff and "+  values:" in diff


def test_only_unknown_keys_are_named(echo):
    harmless = {"labels": {"a": "b"}, "dependsOn": [{"name": "a"}], "keepResources": True}
    bundle(target("dev", {"newer": 1}), helm={"atomic": True, "timeoutSeconds": 600}, **harmless)
    gaps = {name: [gap.subject for gap in found.release.unresolved] for name, found in by_target().items()}
    assert gaps == {None: [], "dev": ["helm.newer"]}
