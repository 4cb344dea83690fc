"""The program behind `jq_paths`: a line of JSON in, a line out. The kernel ends it when one takes too long."""

import contextlib
import functools
import json
import os
import resource
import signal
import sys
from typing import Any


@functools.cache
def _compiled(expression: str) -> Any:
    import jq

    return jq.compile(f"path({expression})")


def _paths(expression: str, body: Any) -> Any:
    """The paths, or why there is no answer."""
    try:
        program = _compiled(expression)
    except ValueError:
        return f"not a valid jq expression: {expression}"
    except Exception as error:  # if this process ended, the expression would be blamed for passing a limit
        return f"jq could not be loaded: {error!r}"
    try:
        return program.input_value(body).all()
    except ValueError:  # Argo CD, too, leaves the object whole where an expression fails on it
        return []


def _serve(seconds: str, memory_bytes: str, *import_path: str) -> None:
    sys.path += import_path
    os.environ.clear()  # jq's `env` would read it
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(OSError, ValueError):  # macOS may refuse it
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory_bytes), int(memory_bytes)))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin:
        expression, body = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, float(seconds))  # processor time, so that a busy machine does no harm
        paths = _paths(expression, body)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(paths), flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
