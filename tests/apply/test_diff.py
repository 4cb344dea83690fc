"""The diff of `helmidem fix` holds no value of the user's, under any key, and git makes the edit of it."""

import subprocess
from pathlib import Path

import pytest

from helmidem.apply.diff import private_diff
from helmidem.apply.yaml_edit import with_changes
from helmidem.model.edits import FileEdit
from helmidem.model.release import ValuesTarget
from tests.apply.support import git

pytestmark = pytest.mark.usefixtures("repository")
CHANGE = {"auth": {"existingSecret": "web-auth"}}
IN_TEXT = {"at": ("values",), "form": "text"}


def edit_of(old, change=CHANGE, file="my values é.yaml", **target):
    Path(file).write_bytes(old.encode())
    return FileEdit(file, old.encode(), with_changes(old.encode(), [(ValuesTarget(file, **target), change)]))


@pytest.mark.parametrize(
    ("old", "target"),
    [
        ("auth:\n  user: app\nsmtp: swordfish\n", {}),
        ("\ufeffa: é😀\r\nauth:\r\n  user: swordfish\r\n# was swordfish\r\n", {}),
        ("a: swordfish", {}),
        ("a: swordfish\n", {}),
        ("a: |\n  swordfish:\nauth:\n  existingSecret: swordfish  # swordfish\nz: [swordfish]\n", {}),
        ("auth: {word: swordfish}\n" + "# more\n" * 200, {}),
        ('{"auth": {"word": "swordfish"}}', {}),
        ("a: 1\n---\nauth:\n  a: 1\n---\n", {}),
        ("values: |\n  auth: {word: swordfish}\n  z: swordfish\nz: 1\n", IN_TEXT),
    ],
)
def test_git_applies_it_and_no_value_shows(old, target, monkeypatch):
    Path("below").mkdir()
    monkeypatch.chdir("below")
    edit = edit_of(old, **target)
    text, folder = private_diff([edit, FileEdit("new.yaml", None, b"kind: Thing\n")])
    assert b"swordfish" not in text and b"web-auth" in text
    git("apply", input=text, cwd=folder)
    assert (Path(edit.file).read_bytes(), Path("new.yaml").read_bytes()) == (edit.new, b"kind: Thing\n")


def test_it_is_a_plain_diff_where_git_needs_no_value():
    text, _ = private_diff([edit_of("auth:\n  word: swordfish\nreplicas: 2\n", file="v.yaml")])
    assert text == b"--- a/v.yaml\n+++ b/v.yaml\n@@ -3,1 +3,2 @@\n+  existingSecret: web-auth\n replicas: 2\n"


@pytest.mark.parametrize(
    ("old", "change", "target"),
    [
        ("a: 1\n", {"token": "it's swordfish"}, {}),
        ('values: "word: swordfish\\nz: 1\\n"\n', CHANGE, IN_TEXT),
        ("a: &a {auth: {word: swordfish}}\n<<: *a\n", CHANGE, {}),
    ],
    ids=["supplied", "written anew", "repeated"],
)
def test_an_edit_that_writes_a_secret_is_only_for_reading(old, change, target):
    text, folder = private_diff([edit_of(old, change, **target), FileEdit("b", None, b"a: 1\n")], ["it's swordfish"])
    assert folder is None and b"swordfish" not in text and b"binary" not in text
    with pytest.raises(subprocess.CalledProcessError):
        git("apply", input=text)


def test_a_templates_unchanged_lines_show_no_text():
    old = b'a: swordfish\nb: {{ randAlpha 8 }}\nc: {{ .Values.c | default "swordfish" }}\n'
    edit = FileEdit("secret.yaml", old, old.replace(b"randAlpha 8", b".Values.b"))
    Path(edit.file).write_bytes(old)
    text, _ = private_diff([edit], is_chart=True)
    assert b"swordfish" not in text and b"-b: {{ randAlpha 8 }}\n+b: {{ .Values.b }}\n" in text
    git("apply", input=text)
    assert Path(edit.file).read_bytes() == edit.new
