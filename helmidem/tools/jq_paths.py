"""The paths that a jq expression selects, worked out in another process: nothing can interrupt jq in this one."""

import atexit
import contextlib
import json
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from helmidem.support import limits
from helmidem.support.errors import HelmidemError, LimitError


class _Evaluator:
    """One jq_worker.py for the whole run, started when it is first needed and again after it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def ask(self, expression: str, body: Any) -> Any:
        with self._lock:
            worker = self._worker = self._worker or _start_worker()
            assert worker.stdin and worker.stdout
            answer = b""
            try:
                with contextlib.suppress(BrokenPipeError):
                    worker.stdin.write(json.dumps([expression, body]).encode() + b"\n")
                    worker.stdin.flush()
                    answer = worker.stdout.readline()
            finally:
                if not answer.endswith(b"\n"):
                    self._stop()
        if not answer.endswith(b"\n"):
            raise LimitError(
                f"ignoreDifferences: a jq expression needs more than the limit of {limits.JQ_SECONDS:g} s "
                f"or {limits.JQ_MEMORY_BYTES // limits.MIB} MiB: {expression}"
            )
        return json.loads(answer)

    def _stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            with contextlib.suppress(BrokenPipeError), worker:
                worker.kill()


def _start_worker() -> subprocess.Popen[bytes]:
    script = Path(__file__).with_name("jq_worker.py")
    command = [sys.executable, "-I", "-S", str(script), str(limits.JQ_SECONDS), str(limits.JQ_MEMORY_BYTES), *sys.path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


_evaluator = _Evaluator()


def selected_paths(expression: str, body: Any) -> list[list[Any]]:
    """Empty where the expression fails on `body`. Raises HelmidemError if it is not valid jq, or does not end."""
    answer: list[list[Any]] | str = _evaluator.ask(expression, body)
    if isinstance(answer, str):
        raise HelmidemError(f"ignoreDifferences: {answer}")
    return answer


def matches_pattern(pattern: str, text: str) -> bool:
    """Whether a user's regular expression matches all of a text. The worker ends one that would run for ever."""
    if re.fullmatch(r"[\w-]+", pattern):
        return pattern == text
    test = "select(.pattern as $pattern | .text | test($pattern)) | .text"
    return bool(selected_paths(test, {"pattern": f"^(?:{pattern})$", "text": text}))
