"""git takes each diff, and makes the new file of it."""

from pathlib import Path

import pytest

from helmidem.model.edits import FileEdit
from helmidem.support.diffs import diff_of
from tests.apply.support import git


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git("init", "--quiet")


@pytest.mark.parametrize("name", ["a.yaml", "with space é.yaml", 'a"b\tc.yaml'])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (None, b"a\n"),
        (b"", b"a\n"),
        (b"a", b"a\nb"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nx\r\nb\r\n"),
        (b"a\x0cb\rc\xff\n", b"z\na\x0cb\rc\xff\n"),
        (b"secret\nb\n", b"secret\nx\nb\n"),
        (b"a\nsecret\n", b"a\nsecret\nx\n"),
        (b"secret\n", b"secret\nx\n"),
        (b"a\nsecret\nb\nc\nsecret\nd\n", b"a\nsecret\nx\nc\nsecret\nd\n"),
    ],
)
def test_git_applies_it(name, old, new):
    if old is not None:
        Path(name).write_bytes(old)
    git("apply", input=diff_of([FileEdit(name, old, new)], lambda line: b"secret" in line))
    assert Path(name).read_bytes() == new


def test_a_secret_near_the_change_is_not_shown():
    old = b"a\nsecret\nb\nsecret\nc\n"
    diff = diff_of([FileEdit("a", old, old.replace(b"b\n", b"x\nb\n"))], lambda line: b"secret" in line)
    assert b"secret" not in diff
