import pytest

from tests.editing.support import git
from tests.support.gitops import GIT_URL


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """An empty checkout, as the working directory."""
    monkeypatch.chdir(tmp_path)
    git("init", "--quiet")
    git("remote", "add", "origin", GIT_URL)
    return tmp_path
