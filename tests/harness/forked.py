"""The command line in a process of its own that has done its imports, which would else take half of the tests' time."""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import helmidem
from helmidem.cli.main import main

_PROCESSES = multiprocessing.get_context("forkserver")
_MODULES = [found.name for found in pkgutil.walk_packages(helmidem.__path__, "helmidem.")]
_PROCESSES.set_forkserver_preload(["pytest", __name__, *(name for name in _MODULES if name != "helmidem.__main__")])


def run_forked(command, cwd=None):
    """As `subprocess.run(command, capture_output=True, text=True)`, with nothing on standard input."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = _PROCESSES.Process(
            target=_run, args=(command, dict(os.environ), Path(cwd or ".").absolute(), outputs)
        )
        process.start()
        process.join()
        return subprocess.CompletedProcess(command, process.exitcode, *(output.read_text() for output in outputs))


def _run(command, environment, cwd, outputs):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    for descriptor, output in enumerate(outputs, start=1):
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = command
    main()
