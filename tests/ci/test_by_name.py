import json

import pytest

from tests.harness.gitops import application, echo_chart, git_source, save
from tests.harness.run import helmidem, write


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    echo_chart(tmp_path / "charts/echo")
    echo_chart(tmp_path / "charts/spare")
    for name, namespace in [("web", "shop"), ("web-old", "shop"), ("mail", "office")]:
        save(f"apps/{name}.yaml", application(git_source(), name, destination={"namespace": namespace}))
    return tmp_path


def listed(folder, *arguments):
    data = json.loads(helmidem("list", "--format=json", *arguments, cwd=folder).stdout)
    return sorted(release["name"] for release in data["releases"]), data


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("--only web", ["web"]),
        ("--only web* --skip *-old", ["web"]),
        ("--only office/* --only shop/web", ["mail", "web"]),
        ("--only spare", ["release-name"]),
        ("--skip shop/* --skip spare", ["mail"]),
        ("--skip s*", ["mail", "web", "web-old"]),
    ],
)
def test_flags_select_by_name(fleet, arguments, names):
    assert listed(fleet, *arguments.split())[0] == names


def test_a_mistyped_name_does_not_pass(fleet):
    ran = helmidem("check", "--only", "mial", cwd=fleet)
    assert (ran.returncode, "did you mean 'mail'?" in ran.stderr) == (2, True)


def test_a_broken_file_counts_only_if_it_may_hold_a_wanted_release(fleet):
    write(fleet, {"apps/more.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: mail\n"})
    assert [helmidem("check", "--only", name, cwd=fleet).returncode for name in ("web", "mail")] == [0, 2]


def test_the_configuration_skips_with_a_reason_unless_the_release_is_asked_for(fleet):
    write(fleet, {".helmidem.yaml": "skip:\n- {release: shop/*, reason: it moves out}\n- {release: gone, reason: old}"})
    names, data = listed(fleet)
    assert names == ["mail", "release-name"]
    assert ".helmidem.yaml:2 skips shop/web: it moves out" in data["notes"]
    assert ".helmidem.yaml:3: stale skip: it matches no release" in data["notes"]
    assert listed(fleet, "--only", "web", "--only", "*")[0] == ["mail", "release-name", "web"]
