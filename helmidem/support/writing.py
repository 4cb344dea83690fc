"""The two ways in which helmidem writes outside its own folders: an output, and an edit of the user's files."""

import fcntl
import os
import secrets
import shutil
import signal
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from helmidem.model.edits import FileEdit
from helmidem.support import files
from helmidem.support.errors import HelmidemError
from helmidem.support.files import PathLike


@dataclass(frozen=True)
class Output:
    """A file that a run makes, such as a report. It replaces only an empty file, or one that `is_own` accepts."""

    path: str
    is_own: Callable[[bytes], bool]
    refusal: str  # completes "FILE exists and …", and says how to go on
    executable: bool = False

    @property
    def is_stream(self) -> bool:
        """Whether it is added to and never replaced: a pipe, a device, a redirection or GitHub's job summary."""
        path = Path(self.path)
        if path.exists() and not path.is_file():
            return not path.is_dir()
        is_descriptor = path.absolute().parent in (Path("/dev/fd"), Path("/proc/self/fd"))
        streams = ("/dev/stdout", "/dev/stderr", os.environ.get("GITHUB_STEP_SUMMARY"))
        return is_descriptor or any(stream and _is_same_file(path, stream) for stream in streams)

    def require_free(self, inputs: Iterable[PathLike] = ()) -> None:
        """Refuse it if writing would lose something. `inputs` are the files and folders that the run reads."""
        if self.is_stream:
            return
        target = Path(os.path.realpath(self.path))
        if target.is_dir() or not target.parent.is_dir():
            reason = "it is a folder" if target.is_dir() else "its folder does not exist"
            raise HelmidemError(f"cannot write {self.path}: {reason}")
        if not target.exists():
            return
        if any(_is_same_file(target, path) or target.is_relative_to(os.path.realpath(path)) for path in inputs):
            raise HelmidemError(f"{self.path} is read by this run, so it is not replaced; name another file")
        content = files.read(self.path)
        if content.strip() and not self.is_own(content):
            raise HelmidemError(f"{self.path} exists and {self.refusal}")

    def write(self, text: str, inputs: Iterable[PathLike] = ()) -> None:
        """Write it whole, or leave the file as it was."""
        content, target = text.encode(errors="replace"), Path(os.path.realpath(self.path))
        with _naming(self.path):
            if self.is_stream:
                _append(Path(self.path), content)
                return
            with _locked([target]):
                self.require_free(inputs)
                with _staged(target, content, executable=self.executable) as staged:
                    staged.replace(target)


def require_apart(outputs: Iterable[Output]) -> None:
    """Refuse two outputs of one run that name the same file."""
    seen = set()
    for output in outputs:
        if not output.is_stream and os.path.realpath(output.path) in seen:
            raise HelmidemError(f"{output.path} is named for two outputs; give each a file of its own")
        seen.add(os.path.realpath(output.path))


def edit_files(edits: Sequence[FileEdit]) -> None:
    """Make all of the edits or none, and only if each file is still what was read."""
    with _locked(Path(os.path.realpath(edit.file)) for edit in edits):
        _edit_all(edits)


def update(file: str, change: Callable[[bytes | None], bytes]) -> None:
    """Replace a file with `change` of its content (None if there is none). Runs that overlap take turns."""
    with _locked([Path(os.path.realpath(file))]):
        old = _content_of(file)
        _edit_all([FileEdit(file, old, change(old))])


def why_not_editable(file: str) -> str | None:
    """The reason why an edit of this file would be refused, if there is one."""
    if not Path(file).exists():
        return None
    if not Path(file).is_file():
        return f"{file} is not a regular file"
    if not os.access(file, os.W_OK):
        return f"{file} is read-only"
    if Path(file).stat().st_nlink > 1:
        return f"{file} has other names (hard links), which an edit would leave behind"
    return None


def _append(stream: Path, content: bytes) -> None:
    """A redirection is written through the descriptor that the shell made, so that later output follows it."""
    descriptor = next((number for number in (1, 2) if _is_same_file(stream, f"/dev/fd/{number}")), None)
    with os.fdopen(os.dup(descriptor), "wb") if descriptor else stream.open("ab") as opened:
        opened.write(content)


def _edit_all(edits: Sequence[FileEdit]) -> None:
    # New files come first: if the machine stops halfway, no template includes a helper that is not there.
    edits = sorted(edits, key=lambda edit: edit.old is not None)
    for edit in edits:
        if reason := why_not_editable(edit.file):
            raise HelmidemError(f"{reason}, so nothing was written")
    with _signals_held(), ExitStack() as stack:
        staged = {}
        for edit in edits:
            with _naming(edit.file):
                staged[edit] = stack.enter_context(_staged(Path(os.path.realpath(edit.file)), edit.new))
        for edit in edits:
            now = _content_of(edit.file)
            if now != edit.old or not files.is_as_first_read(edit.file, now or b""):
                raise HelmidemError(f"{edit.file} changed while helmidem ran, so nothing was written; run it again")
        try:
            for edit in edits:
                with _naming(edit.file):
                    staged[edit].replace(os.path.realpath(edit.file))
        except BaseException:
            _undo([edit for edit in reversed(edits) if not staged[edit].exists()])
            raise


def _undo(made: Sequence[FileEdit]) -> None:
    """Put the old contents back in place, since renaming may be what has failed."""
    for index, edit in enumerate(made):
        try:
            if edit.old is None:
                Path(os.path.realpath(edit.file)).unlink()
            else:
                Path(edit.file).write_bytes(edit.old)
        except OSError as error:
            left = ", ".join(edit.file for edit in made[index:])
            raise HelmidemError(f"an edit failed and cannot be undone ({error.strerror}); restore {left}") from None


@contextmanager
def _staged(target: Path, content: bytes, *, executable: bool = False) -> Iterator[Path]:
    """A hidden file beside the target, ready to take its place. It gets the target's permissions before any content."""
    staged = target.with_name(f".helmidem-{secrets.token_hex(8)}")
    is_new = not target.exists()
    mode = (0o777 if executable else 0o666) if is_new else 0o600
    try:
        with os.fdopen(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if not is_new:
                _copy_owner(target, staged)
                shutil.copystat(target, staged)  # the mode, and on Linux the access control list
                os.utime(staged)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)


def _copy_owner(original: Path, copy: Path) -> None:
    """Only root can give a file away. The group must stay wherever it has other rights than everybody."""
    status = original.stat()
    with suppress(OSError):
        os.chown(copy, status.st_uid, -1)
    try:
        os.chown(copy, -1, status.st_gid)
    except OSError:
        has_own_rights = (status.st_mode & stat.S_IRWXG) >> 3 != status.st_mode & stat.S_IRWXO
        if has_own_rights and copy.stat().st_gid != status.st_gid:
            raise


@contextmanager
def _locked(targets: Iterable[Path]) -> Iterator[None]:
    """Keep other runs of helmidem from writing in these files' folders, where the file system has locks."""
    with ExitStack() as stack:
        for folder in sorted({target.parent for target in targets}):
            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _signals_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HelmidemError(f"cannot write {file}: {error.strerror}") from None


def _content_of(file: str) -> bytes | None:
    return files.read(file) if Path(file).exists() else None


def _is_same_file(path: Path, other: PathLike) -> bool:
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False
