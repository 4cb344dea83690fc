"""The first runs of Helm for one plain chart, started while Python is still importing the rest.

For a small chart the imports take longer than the renders. This module must therefore import next to nothing.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from helmidem.errors import HelmidemError
from helmidem.helm import commands
from helmidem.helm.install import installed_helm
from helmidem.helm.process import Runner

# The flags that cannot change the first renders, with the number of arguments that each takes.
_HARMLESS = {"--": 0, "--no-fix": 0, "--no-config": 0, "--format": 1, "--color": 1, "--deployer": 1, "--fail-on": 1}


class HeadStart:
    """Runs of Helm that are under way before anything has asked for them."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._under_way: dict[tuple[str, ...], list[Callable[[], str]]] = {}

    def begin(self, command: Sequence[str]) -> None:
        self._under_way.setdefault(tuple(command), []).append(_start(self._runner, command))

    def take(self, command: Sequence[str]) -> Callable[[], str] | None:
        """If this very command was started ahead, a function that waits for its output."""
        with contextlib.suppress(KeyError, IndexError):
            return self._under_way[tuple(command)].pop()
        return None


@contextlib.contextmanager
def head_start(arguments: Sequence[str]) -> Iterator[HeadStart]:
    """A wrong guess costs nothing but the runs, which end with the block."""
    with Runner(jobs=2) as runner:
        started = HeadStart(runner)
        with contextlib.suppress(HelmidemError, OSError):
            if (chart := _only_chart(arguments)) and (helm := installed_helm()):
                for run in (commands.template(chart), commands.template(chart), commands.VERSION):
                    started.begin((helm, *run))
        yield started


def _only_chart(arguments: Sequence[str]) -> Path | None:
    rest, paths = list(arguments[1:]), []
    while rest:
        if (argument := rest.pop(0)) in _HARMLESS:
            del rest[: _HARMLESS[argument]]
        else:
            paths.append(argument)
    if arguments[:1] != ["check"] or len(paths) > 1 or "--untrusted" in arguments:
        return None
    chart = Path(*paths)
    return chart if (chart / "Chart.yaml").is_file() else None


def _start(runner: Runner, command: Sequence[str]) -> Callable[[], str]:
    outcome: list[str | BaseException] = []

    def run() -> None:
        try:
            outcome.append(runner.run(command, env=commands.ENVIRONMENT))
        except BaseException as error:
            outcome.append(error)

    def output() -> str:
        thread.join()
        if isinstance(outcome[0], BaseException):
            raise outcome[0]
        return outcome[0]

    (thread := threading.Thread(target=run)).start()
    return output
