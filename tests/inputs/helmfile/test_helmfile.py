import json
import os
import subprocess
from pathlib import Path

import pytest

from helmidem.reports.gap_words import gap_in_words
from helmidem.support import yamlio
from tests.harness.gitops import deployed, mesh_chart, save
from tests.harness.passed_over import passed_over
from tests.harness.programs import program
from tests.harness.run import checked, helmidem, report, write


def test_set_beats_values_in_their_order(echo, helmfile, helm):
    write(
        ".",
        {
            "one.yaml": "{a: one, b: one}",
            "two.yaml.gotmpl": "b: {{ .Release.Name }}\nc: two",
            "text.txt": "from a file",
            "helmfile.yaml": """
                releases:
                  - name: app
                    namespace: apps
                    chart: ./charts/echo
                    values: [one.yaml, two.yaml.gotmpl, {c: inline, d: inline}]
                    set:
                      - {name: d, value: "1,2"}
                      - {name: list, values: [1, b]}
                      - {name: file, file: text.txt}
                    setString: [{name: text, value: 1}]
            """,
        },
    )
    (found,) = deployed(".", trust=True)
    expected = {"a": "one", "b": "app", "c": "inline", "d": "1,2", "list": [1, "b"], "file": "from a file", "text": "1"}
    assert found.values == expected
    assert (found.name, found.namespace, found.release.deployers) == ("app", "apps", ("helmfile",))
    assert (found.release.origin.file, found.release.origin.line) == ("helmfile.yaml", 2)


def test_environments_conditions_and_nested_helmfiles(echo, helmfile, monkeypatch):
    write(
        ".",
        {
            "helmfile.yaml.gotmpl": """
                environments:
                  default: {values: [{extra: {enabled: false}}]}
                  prod: {values: [{extra: {enabled: true}}]}
                ---
                helmfiles: [{path: team/helmfile.yaml.gotmpl, values: [{team: blue}]}]
                releases:
                  - {name: extra, chart: charts/echo, condition: extra.enabled}
                  - {name: removed, chart: charts/echo, installed: false}
            """,
            "team/helmfile.yaml.gotmpl": """
                environments: {default: {}, prod: {}}
                ---
                releases: [{name: "{{ .Values.team }}", chart: ../charts/echo}]
            """,
        },
    )
    assert [found.name for found in deployed(".", trust=True)] == ["blue"]
    monkeypatch.setenv("HELMFILE_ENVIRONMENT", "prod")
    assert [found.name for found in deployed(".", trust=True)] == ["blue", "extra"]


def test_repositories_and_the_lock_file(server, helmfile):
    repositories = [
        {"name": "web", "url": server.url},
        {"name": "oci", "url": f"{server.address}/charts", "oci": True, "plainHttp": True},
    ]
    releases = [{"name": "a", "chart": "web/echo"}, {"name": "b", "chart": "oci/echo", "version": "1.0.0"}]
    save("helmfile.yaml", {"repositories": repositories, "releases": releases})
    assert [found.version for found in deployed("helmfile.yaml")] == ["1.1.0", "1.0.0"]
    save("helmfile.yaml", {"repositories": repositories, "releases": releases[:1]})
    save(
        "helmfile.lock",
        {"version": "1.0.0", "dependencies": [{"name": "echo", "repository": server.url, "version": "1.0.0"}]},
    )
    assert [found.version for found in deployed("helmfile.yaml")] == ["1.0.0"]


def test_random_values_in_the_helmfile_are_a_finding(echo, helmfile):
    releases = "releases: [{name: app, chart: charts/echo, values: [{db: {password: {{ randAlpha 20 }} }}]}]"
    write(".", {"helmfile.yaml.gotmpl": releases})
    release = checked(".", "--trust")
    assert release["verdicts"] == {"helmfile": "out-of-sync"}
    assert release["findings"][0]["message"].endswith("db.password")


def test_what_is_not_applied_is_named(echo, helmfile):
    write(".", {"secrets.yaml": "a: ENC[x]"})
    more = {"postRenderer": "x", "secrets": ["secrets.yaml"], "values": [{"a": "ref+echo://a"}]}
    save("helmfile.yaml", {"releases": [{"name": "app", "chart": "charts/echo", **more}]})
    error = checked(".", "--trust")["error"]
    assert all(word in error for word in ("postRenderer", "secrets", "ref+"))


def test_helmfiles_own_complaint_is_shown(helmfile):
    write(".", {"helmfile.yaml.gotmpl": 'releases: {{ requiredEnv "NOT_SET" }}'})
    assert "NOT_SET" in checked(".", "--trust")["error"]


def test_without_the_program(tmp_path):
    write(".", {"helmfile.yaml": "releases: []"})
    assert "helmfile program" in checked(".", "--trust", env={"PATH": str(tmp_path)})["error"]


def test_values_are_those_that_helmfile_template_gives_helm(echo, helmfile, helm):
    tricky = "flag: no\nmode: 0755\nbig: 1e3\nday: 2024-01-02\nversion: 1.10\n---\nlater: document\n"
    write(
        ".",
        {
            "plain.yaml": tricky,
            "sub/text.txt": "read",
            "sub/drawn.yaml.gotmpl": (
                "other: off\nwho: {{ .Release.Name }}-{{ .Release.Namespace }}-{{ .Release.Labels.tier }}\n"
                'where: {{ .Environment.Name }}-{{ .Values.region }}-{{ readFile "text.txt" }}\n'
            ),
            "helmfile.yaml": """
                environments: {default: {values: [{region: eu}]}}
                ---
                releases:
                  - name: app
                    namespace: apps
                    labels: {tier: web}
                    chart: ./charts/echo
                    missingFileHandler: Warn
                    values: [gone.yaml, plain.yaml, sub/drawn.yaml.gotmpl, {inline: no}]
            """,
        },
    )
    output = subprocess.run(["helmfile", "-b", helm, "template"], capture_output=True, text=True, check=True).stdout
    _, _, expected, *_ = json.loads(yamlio.load(output)["data"]["seen"])
    (found,) = deployed(".", trust=True)
    assert found.values == expected
    assert (expected["flag"], expected["other"], expected["where"]) == (False, False, "default-eu-read")
    assert {"plain.yaml", "sub/drawn.yaml.gotmpl"} <= set(found.release.read_from)


def test_random_values_in_a_values_template_are_a_finding(echo, helmfile):
    write(".", {"v.yaml.gotmpl": "key: {{ randAlpha 20 }}"})
    save("helmfile.yaml", {"releases": [{"name": "app", "chart": "charts/echo", "values": ["v.yaml.gotmpl"]}]})
    assert deployed(".", trust=True)[0].release.moving_values == ("key",)


def test_a_missing_values_file_costs_its_release_alone(echo, helmfile):
    releases = [{"name": name, "chart": "charts/echo"} for name in ("a", "b")]
    releases[0]["values"] = ["gone.yaml"]
    save("helmfile.yaml", {"releases": releases})
    first, second = deployed(".", trust=True)
    assert "gone.yaml" in first.error and second.name == "b"


def test_it_is_found_by_its_content(echo, helmfile):
    write(
        ".",
        {
            "deploy/a-part.yaml": "releases: [{name: part, chart: ../charts/echo}]",
            "deploy/stack.yaml": "bases: [a-part.yaml]\nreleases: []",
            "other/apps.yaml.gotmpl": "releases: [{name: {{ print `app` }}, chart: ../charts/echo}]",
            "bosh.yaml": "name: x\nreleases: [{name: a, chart: b}]",
            "changes.yaml": "releases: [{name: one, date: 2024-01-01}]",
            "broken.yaml": "releases: [{name: a, chart: b, typo: 1}]",
        },
    )
    assert sorted(found.name for found in deployed(".", trust=True)) == ["app", "part"]
    assert [entry.file for entry in passed_over(".", trust=True)] == ["broken.yaml"]


def test_reading_it_downloads_no_chart(server, helmfile):
    write(".", {"v.yaml.gotmpl": "a: 1"})
    release = {"name": "a", "chart": f"{server.registry}/echo", "version": "1.0.0", "values": ["v.yaml.gotmpl"]}
    save("helmfile.yaml", {"releases": [release]})
    assert passed_over(".", trust=True) == [] and server.requests == []
    assert deployed(".", trust=True)[0].values == {"default": 1, "a": 1}


@pytest.mark.parametrize(
    ("defaults", "own", "has_lookup"),
    [
        ({}, {}, None),
        ({}, {"disableValidation": True}, False),
        ({"disableValidation": True}, {}, False),
        ({"disableValidation": True}, {"disableValidation": False}, None),
        ({"diffArgs": ["--context 3 --dry-run=server"]}, {}, True),
        ({"diffArgs": ["--dry-run"]}, {}, False),
        ({"diffArgs": ["--disable-validation"]}, {}, False),
        ({"diffArgs": ["--dry-run=server"]}, {"disableValidation": True}, False),
    ],
)
def test_whether_the_diff_has_lookup(echo, helmfile, defaults, own, has_lookup):
    save("helmfile.yaml", {"helmDefaults": defaults, "releases": [{"name": "app", "chart": "charts/echo", **own}]})
    assert deployed(".", trust=True)[0].release.deployer_settings.compares_with_lookup is has_lookup


def test_where_a_fix_goes(echo, helmfile):
    write(".", {"v.yaml": "a: 1", "v.yaml.gotmpl": "a: 1"})
    layers = [[], ["v.yaml", {"a": 1}], [{"a": 1}, "v.yaml"], ["v.yaml.gotmpl"]]
    releases = [{"name": f"r{index}", "chart": "charts/echo", "values": own} for index, own in enumerate(layers)]
    save("helmfile.yaml", {"releases": releases})
    *edited, refused = (found.release.values_target for found in deployed(".", trust=True))
    assert [(target.file, target.at, target.refusal) for target in edited] == [
        ("helmfile.yaml", ("releases", 0, "values", 0), None),
        ("helmfile.yaml", ("releases", 1, "values", 1), None),
        ("v.yaml", (), None),
    ]
    assert "not plain YAML" in refused.refusal


def test_a_strangers_helmfile_is_not_run(helmfile):
    write(".", {"helmfile.yaml.gotmpl": 'releases: [] {{ exec "touch" (list "ran") }}'})
    (entry,) = passed_over(".", untrusted=True)
    assert "--untrusted" in gap_in_words(entry.gap) and not Path("ran").exists()


def test_an_excluded_helmfile_is_not_run_through_another(echo, helmfile):
    write(
        ".",
        {
            ".helmidem.yaml": "exclude: [vendor]",
            "helmfile.yaml": "helmfiles: [vendor/*.gotmpl]",
            "vendor/part.yaml.gotmpl": 'releases: [] {{ exec "touch" (list "ran") }}',
        },
    )
    assert (
        "is excluded" in report("check", "helmfile.yaml")["passed_over"][0]["reason"]
        and not Path("vendor/ran").exists()
    )


def test_a_patched_release_is_built_from_its_real_chart(server, helmfile, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("kustomize")).parent), prepend=os.pathsep)
    patch = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "echo"}, "data": {"a": "b"}}
    repository = {"name": "oci", "url": f"{server.address}/charts", "oci": True, "plainHttp": True}
    release = {"name": "a", "chart": "oci/echo", "version": "1.0.0", "strategicMergePatches": [patch]}
    save("helmfile.yaml", {"repositories": [repository], "releases": [release]})
    (found,) = deployed(".", trust=True)
    assert found.version == "1.0.0" and "strategicMergePatches" in gap_in_words(found.release.unresolved[0])


def test_encrypted_secrets_get_made_up_text(echo, helmfile):
    write(".", {"s.yaml": "db: {password: 'ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]'}\nsops: {mac: x}"})
    save("helmfile.yaml", {"releases": [{"name": "app", "chart": "charts/echo", "secrets": ["s.yaml"]}]})
    (found,) = deployed(".", trust=True)
    assert list(found.values) == ["db"] and "ENC[" not in found.values["db"]["password"]
    assert found.release.notes and not found.release.unresolved


def test_fix_gives_a_release_its_first_values(helmfile):
    mesh_chart("mesh")
    write(".", {"helmfile.yaml": "releases:\n  - name: mesh\n    chart: ./mesh\n"})
    assert (
        "+    values:\n+      - tls:" in helmidem("fix", "helmfile.yaml", "--supply", "tls.issuerRef.name=mine").stdout
    )
