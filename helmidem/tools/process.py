"""The one place that starts programs: with a time limit, an output limit, and no process left behind."""

import contextlib
import errno
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from helmidem.model.options import RENDER_SECONDS
from helmidem.support import limits
from helmidem.support.errors import TOO_FEW_FILES, HelmidemError, LimitError, ProgramError, Stopped


class Runner:
    """Runs at most `jobs` programs at once. Leaving its `with` block ends those that still run."""

    def __init__(self, jobs: int = 1, timeout: float = RENDER_SECONDS) -> None:
        self.jobs = jobs
        self.timeout = timeout
        self._slots = threading.Semaphore(jobs)
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            running = list(self._running)
        for process in running:
            _kill(process)
            process.wait()

    def run(
        self,
        command: Sequence[str],
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> str:
        """The program's output. `env` adds to this process's environment."""
        name, seconds = Path(command[0]).name, timeout or self.timeout
        with self._slots, tempfile.TemporaryFile() as complaints, tempfile.TemporaryFile() as given:
            given.write(stdin)
            given.seek(0)
            with self._lock:
                if self._stopped:
                    raise Stopped
                try:
                    process = subprocess.Popen(
                        command,
                        stdin=given,
                        stdout=subprocess.PIPE,
                        stderr=complaints,
                        env={**os.environ, **(env or {})},
                        cwd=cwd,
                        start_new_session=True,  # so that a wrapper script's children end with it
                    )
                except OSError as error:
                    if error.errno == errno.EMFILE:
                        raise LimitError(TOO_FEW_FILES) from None
                    raise HelmidemError(f"cannot run {command[0]}: {error.strerror}") from None
                except ValueError:
                    raise HelmidemError(f"cannot run {name}: a value or a name holds a NUL character") from None
                self._running.add(process)
            output, timed_out = self._collect(process, seconds)
            complaints.seek(0)
            reason = complaints.read(limits.MIB).decode(errors="replace").strip()
        if self._stopped:
            raise Stopped
        if timed_out:
            raise LimitError(f"{name} did not finish in {seconds:g} s; if it needs longer, raise --timeout")
        if len(output) > limits.OUTPUT_BYTES:
            raise LimitError(f"{name} printed more than the limit of {limits.OUTPUT_BYTES // limits.MIB} MiB")
        if process.returncode and "fatal error: " in reason and "memory" in reason:
            raise LimitError(f"{name} needed more than the limit of {limits.PROGRAM_MEMORY_BYTES // limits.MIB} MiB")
        if process.returncode < 0:
            raise HelmidemError(f"{name} was killed by signal {-process.returncode}")
        if process.returncode:
            raise ProgramError(reason or f"{name} exited with status {process.returncode}")
        return output.decode(errors="replace")

    def _collect(self, process: subprocess.Popen[bytes], seconds: float) -> tuple[bytes, bool]:
        timed_out = threading.Event()

        def give_up() -> None:
            timed_out.set()
            _kill(process)

        timer = threading.Timer(seconds, give_up)
        try:
            timer.start()
            _limit_memory(process)
            assert process.stdout
            with process.stdout:
                output = process.stdout.read(limits.OUTPUT_BYTES + 1)
            process.wait()
        finally:
            timer.cancel()
            _kill(process)
            process.wait()
            with self._lock:
                self._running.discard(process)
        return output, timed_out.is_set()


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def _limit_memory(process: subprocess.Popen[bytes]) -> None:
    """Helm prints nothing until it is done, so a template that never ends would fill the memory first."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (limits.PROGRAM_MEMORY_BYTES,) * 2)
