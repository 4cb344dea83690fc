import pytest

from tests.apply.support import git
from tests.harness.gitops import GIT_URL


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """An empty checkout, as the working directory."""
    monkeypatch.chdir(tmp_path)
    git("init", "--quiet")
    git("remote", "add", "origin", GIT_URL)
    return tmp_path
