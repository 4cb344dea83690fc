"""An edit of the user's files is whole or absent, and keeps all else about them."""

import os
import signal
import threading
from pathlib import Path

import pytest

from helmidem.model.edits import FileEdit
from helmidem.support import files
from helmidem.support.errors import HelmidemError
from helmidem.support.writing import edit_files, update

EDITS = [FileEdit("a", b"1", b"2"), FileEdit("b", b"1", b"2"), FileEdit("new", None, b"2")]
BEFORE, AFTER = {"a": b"1", "b": b"1"}, {"a": b"2", "b": b"2", "new": b"2"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in BEFORE.items():
        Path(name).write_bytes(content)


def contents():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


def before_replacing(name, action, monkeypatch):
    replace = os.replace

    def replacing(staged, target):
        if Path(target).name == name:
            action()
        replace(staged, target)

    monkeypatch.setattr(os, "replace", replacing)


def test_the_mode_stays_and_no_copy_is_ever_easier_to_read(monkeypatch):
    Path("a").chmod(0o600)
    modes, sync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda number: (modes.append(os.fstat(number).st_mode & 0o777), sync(number)))
    edit_files(EDITS[:1])
    assert modes == [Path("a").stat().st_mode & 0o777] == [0o600]


def test_a_failed_write_undoes_the_others(monkeypatch):
    def fail():
        raise OSError(5, "Input/output error")

    before_replacing("b", fail, monkeypatch)
    with pytest.raises(HelmidemError, match="cannot write b: Input/output error"):
        edit_files(EDITS)
    assert contents() == BEFORE


def test_a_signal_waits_for_the_last_file(monkeypatch):
    before_replacing("b", lambda: signal.raise_signal(signal.SIGTERM), monkeypatch)
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        edit_files(EDITS)
    signal.signal(signal.SIGTERM, handler)
    assert contents() == AFTER


@pytest.mark.parametrize("name", ["b", "new"])
def test_a_file_that_was_saved_meanwhile_stops_all(name):
    Path(name).write_bytes(b"mine")
    with pytest.raises(HelmidemError, match=f"{name} changed while"):
        edit_files(EDITS)
    assert contents() == {**BEFORE, name: b"mine"}


def test_so_does_one_that_was_saved_between_two_readings():
    with files.watching():
        files.read("a")
        Path("a").write_bytes(b"mine")
        with pytest.raises(HelmidemError, match="a changed while"):
            edit_files([FileEdit("a", files.read("a"), b"2")])


def test_hard_links_are_not_split():
    os.link("b", "twin")
    with pytest.raises(HelmidemError, match="hard links"):
        edit_files(EDITS)
    assert contents() == {**BEFORE, "twin": b"1"}


def test_overlapping_updates_lose_nothing():
    threads = [threading.Thread(target=update, args=("a", lambda old: old + b"+")) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert Path("a").read_bytes() == b"1++++++++"
