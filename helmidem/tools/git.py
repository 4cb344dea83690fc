"""Asks git which files have changed, and what a checkout held at a revision."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from helmidem.support.boundary import repository_root
from helmidem.support.errors import HelmidemError, MissingRevisionError, ProgramError
from helmidem.tools.process import Runner

_SHALLOW = (
    "This clone is shallow: run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout "
    "or `GIT_DEPTH: 0` in GitLab"
)
_SUBMODULE_MODE = "160000"
_DIFF = ("diff", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none")


class Refs(NamedTuple):
    """The names that a clone knows."""

    tags: frozenset[str]
    branches: frozenset[str]  # its own and its remotes', without the remote's name


def refs_in(checkout: Path) -> Refs:
    """Return the tags and branches of the checkout at this root. A folder that git cannot read has none."""
    names: list[str] = []
    with Runner() as runner, suppress(HelmidemError):
        names += _ask(runner, checkout, "for-each-ref", "--format=%(refname)").split()
        names += _ask(runner, checkout, "symbolic-ref", "--quiet", "HEAD").split()  # it may have no commit yet
    tags = {name.split("/", 2)[-1] for name in names if name.startswith("refs/tags/")}
    own = {name.split("/", 2)[-1] for name in names if name.startswith("refs/heads/")}
    remote = {name.split("/", 3)[-1] for name in names if name.startswith("refs/remotes/")}
    return Refs(frozenset(tags), frozenset(own | remote))


def at_revision(checkout: Path, revision: str, store: Path) -> Path:
    """Return a folder in `store` with the files that the checkout at this root has at a revision, and no `.git`.

    Nothing is fetched, and the checkout is not touched. A commit that is in `store` already is not written again.
    """
    with Runner() as runner:
        try:
            wanted = f"{revision}^{{commit}}"
            commit = _ask(runner, checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", wanted).strip()
            if not (store / commit).exists():
                store.mkdir(exist_ok=True)
                with tempfile.TemporaryDirectory(dir=store) as scratch:
                    _write_commit(runner, checkout, commit, Path(scratch, "files"), Path(scratch))
                    with suppress(OSError):  # another thread was first
                        Path(scratch, "files").rename(store / commit)
        except HelmidemError as error:
            cause = "" if isinstance(error, ProgramError) else f" ({error})"
            raise MissingRevisionError(
                f"the revision {revision} is not in the clone at {checkout}/{cause}; fetch it: `git fetch --tags`, "
                "`fetch-depth: 0` on actions/checkout, or `GIT_DEPTH: 0` in GitLab"
            ) from None
    return store / commit


def _write_commit(runner: Runner, checkout: Path, commit: str, folder: Path, scratch: Path) -> None:
    """Check it out in a new repository that borrows the objects, so that no hook or filter of the user's runs."""
    folder.mkdir(exist_ok=True)
    repository = tempfile.mkdtemp(dir=scratch)
    env = {
        "GIT_DIR": repository,
        "GIT_COMMON_DIR": repository,
        "GIT_INDEX_FILE": f"{repository}/index",
        "GIT_WORK_TREE": str(folder),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }

    def git(*arguments: str) -> str:
        return runner.run(["git", *arguments], env=env, cwd=folder)

    git("init", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    objects = _ask(runner, checkout, "rev-parse", "--git-path", "objects").removesuffix("\n")
    Path(repository, "objects/info/alternates").write_bytes(os.fsencode(Path(objects).absolute()))
    git("read-tree", commit)
    git("checkout-index", "--all")
    for entry in git("ls-files", "--stage", "-z").split("\0"):
        if entry.startswith(_SUBMODULE_MODE):
            path = entry.partition("\t")[2]
            if (checkout / path / ".git").exists():  # else it stays empty, as in the working tree
                _write_commit(runner, checkout / path, entry.split()[1], folder / path, scratch)


def _ask(runner: Runner, checkout: Path, *arguments: str) -> str:
    """Run git on this checkout, whatever a hook's variables say, and let a partial clone fetch nothing."""
    return runner.run(["git", f"--git-dir={checkout.absolute() / '.git'}", *arguments], env={"GIT_ALLOW_PROTOCOL": ""})


def changed_since(ref: str) -> list[Path]:
    """Return what differs from where HEAD branched off `ref`: committed, staged, edited or untracked."""
    with Runner() as runner:
        top = _top(runner)
        base = _fork_point(runner, ref)
        return _paths(top, _git(runner, *_DIFF, base, "--")) + _untracked(runner, top)


class TreeDifference(NamedTuple):
    """How the working tree differs from a commit."""

    commit: str
    tracked: frozenset[Path]  # the files that are committed, staged or edited otherwise
    untracked: frozenset[Path]
    is_ancestor: bool  # of HEAD


def difference_from(ref: str) -> TreeDifference:
    """Compare with `ref` itself, and not with where HEAD branched off it."""
    with Runner() as runner:
        top, commit, is_ancestor = _top(runner), _commit(runner, ref), False
        with suppress(ProgramError):
            is_ancestor = not _git(runner, "merge-base", "--is-ancestor", commit, "HEAD")
        tracked = _paths(top, _git(runner, *_DIFF, commit, "--"))
        return TreeDifference(commit, frozenset(tracked), frozenset(_untracked(runner, top)), is_ancestor)


def folder_of(checkout: Path) -> str:
    """Return the git folder of the checkout at this root."""
    with Runner() as runner:
        return _ask(runner, checkout, "rev-parse", "--absolute-git-dir").removesuffix("\n")


def _untracked(runner: Runner, top: Path) -> list[Path]:
    return _paths(top, _git(runner, "-C", str(top), "ls-files", "-z", "--others", "--exclude-standard"))


def deleted_for_hook() -> list[Path]:
    """pre-commit names no deleted file, though a chart can lose the very line that kept it still."""
    with Runner() as runner:
        return _paths(_top(runner), _git(runner, *_DIFF, "--diff-filter=D", *_compared_by_hook(), "--"))


def removed_for_hook() -> str:
    """Return the lines that the commit removes from YAML files."""
    plain = ("diff", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
    with Runner() as runner:
        lines = _git(runner, *plain, *_compared_by_hook(), "--", "*.yaml", "*.yml").splitlines()
    return "\n".join(line for line in lines if line.startswith("-"))


def _compared_by_hook() -> tuple[str, ...]:
    old, new = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return ("--end-of-options", f"{old}...{new}") if old and new else ("--cached",)


def would_store_in_clear(file: Path) -> bool:
    """Whether git tracks the file or would track it, and git-crypt does not encrypt it. In doubt, it does."""
    file = file.resolve()
    if repository_root(file) is None:
        return False
    with Runner() as runner:

        def answer(*arguments: str) -> str:
            try:
                return _git(runner, "-C", str(file.parent), *arguments)
            except HelmidemError:  # git also says no by its exit status
                return ""

        if answer("check-ignore", "--", f"./{file.name}"):  # it names no file that is tracked
            return False
        filter_name = answer("check-attr", "filter", "--", file.name).rpartition(": ")[2].strip()
        return "git-crypt" not in answer("config", "--get", f"filter.{filter_name}.clean")


def _commit(runner: Runner, ref: str) -> str:
    try:
        return _git(runner, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}").strip()
    except ProgramError:
        fetch = "Fetch its branch, or check the spelling; in CI a branch is usually named like origin/main"
        raise HelmidemError(f"git knows no commit {ref!r}. {_shallow(runner, f'{_SHALLOW}. ')}{fetch}") from None


def _fork_point(runner: Runner, ref: str) -> str:
    commit = _commit(runner, ref)
    try:
        return _git(runner, "merge-base", commit, "HEAD").strip()
    except ProgramError:
        advice = _shallow(runner, _SHALLOW) or "Name a commit that this branch comes from"
        raise HelmidemError(f"{ref!r} and HEAD have no commit in common here. {advice}") from None


def _shallow(runner: Runner, advice: str) -> str:
    return advice if _git(runner, "rev-parse", "--is-shallow-repository").strip() == "true" else ""


def _top(runner: Runner) -> Path:
    try:
        return Path(_git(runner, "rev-parse", "--show-toplevel").removesuffix("\n"))
    except ProgramError as error:
        raise HelmidemError(f"finding what has changed needs a git checkout; run helmidem in one ({error})") from None


def _paths(top: Path, listing: str) -> list[Path]:
    return [top / name for name in listing.split("\0") if name]


def _git(runner: Runner, *arguments: str) -> str:
    return runner.run(["git", *arguments], env={"GIT_OPTIONAL_LOCKS": "0"})
