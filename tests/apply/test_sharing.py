"""A values file is not edited while another reader of it is known, or may be unread."""

from pathlib import Path

import pytest

from helmidem.apply.unread_files import may_read
from helmidem.model.release import Origin, Release
from helmidem.support import yamlio
from tests.apply.support import run
from tests.harness.gitops import application, git_source, save
from tests.harness.programs import program
from tests.harness.run import chart, manifest, write

pytestmark = pytest.mark.usefixtures("repository")
SOURCE = git_source("charts/web", valueFiles=["/env/common.yaml"])
BILLING = yamlio.dump(application(SOURCE, "billing"))
HELMFILE = "releases:\n- {name: billing, chart: ../charts/web, values: [../env/common.yaml]}\n"


def fix(files, *arguments):
    chart(
        Path("charts/web"),
        {"templates/a.yaml": manifest("ConfigMap", "a", at="{{ .Values.stamp | default now | quote }}")},
    )
    write(".", {"env/common.yaml": "a: 1\n", **files})
    save("app.yaml", application(SOURCE))
    done = run("fix", *arguments, "--write", "--secrets-ready", "--supply", "stamp=x")
    return done.stderr, Path("env/common.yaml").read_text() != "a: 1\n"


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({"old/app.yaml": BILLING, ".helmidem.yaml": "exclude: [old]"}, ["."], "billing (old/app.yaml)"),
        ({"a/.deploy/app.yaml": BILLING}, ["app.yaml"], "billing (a/.deploy/app.yaml)"),
        ({".app.yaml": BILLING}, ["app.yaml"], "billing (.app.yaml)"),
        ({"other/helmfile.yaml": HELMFILE}, ["app.yaml"], "may also be read by other/helmfile.yaml"),
        ({"other/helmfile.yaml": HELMFILE}, ["other/helmfile.yaml"], "app (app.yaml)"),
        ({}, ["charts/web", "-f", "env/common.yaml", "--release", "shop"], "app (app.yaml)"),
    ],
    ids=["excluded", "hidden folder", "hidden file", "helmfile not run", "helmfile run", "named by flags"],
)
def test_another_reader_stops_the_edit(files, arguments, said, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program("helmfile")).parent), prepend=":")
    message, is_edited = fix(files, *arguments)
    assert said in message and not is_edited


def test_unread_files_that_cannot_read_it_do_not():
    unrelated = {
        "other/helmfile.yaml": HELMFILE.replace("common", "own"),
        ".github/workflows/deploy.yaml": "run: helm upgrade a ./a -f a.yaml --version v$VERSION\n",
    }
    message, is_edited = fix(unrelated, "app.yaml")
    assert is_edited, message


@pytest.mark.parametrize(
    ("text", "reads"),
    [
        ("helm upgrade a ./a --values=../env/common.yaml", True),
        ("helm upgrade a ./a -f $ROOT/env/${NAME}.yaml", True),
        ("for file in env/*; do helm upgrade a ./a -f $file; done", True),
        ("helm upgrade a ./a -f link.yaml", True),
        ("releases:\n- values: ['{{ .Values.file }}']", True),
        ("bases: [templates.yaml]", True),
        ("helm upgrade a ./a -f prod/common.yaml -f uncommon.yaml --version c$1 $FLAGS", False),
    ],
)
def test_what_a_text_may_read(text, reads):
    write(".", {"env/common.yaml": "", "unread": text})
    Path("link.yaml").symlink_to("env/common.yaml")
    deployed = Release(chart="web", origin=Origin("app.yaml", 1, "Application"))
    assert may_read(Path("unread"), Path("env/common.yaml"), deployed) is reads


def test_the_script_that_deploys_the_named_release_is_no_other_reader():
    write(".", {"Makefile": "\thelm upgrade --install shop ./web -f v.yaml\n"})
    assert not may_read(Path("Makefile"), Path("v.yaml"), Release(chart="web", name="shop"))
    assert may_read(Path("Makefile"), Path("v.yaml"), Release(chart="web", name="billing"))
