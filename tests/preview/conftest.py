import pytest

from tests.ci.support import git


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """The working directory is a new repository."""
    folder = tmp_path / "repository"
    folder.mkdir()
    monkeypatch.chdir(folder)
    git(folder, "init", "--initial-branch=main")
    git(folder, "config", "user.name", "helmidem")
    git(folder, "config", "user.email", "helmidem@example.com")
    return folder
