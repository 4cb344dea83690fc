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


class _Run:
    """One command, which is run by whoever comes to it first."""

    def __init__(self, runner: Runner, command: Sequence[str]) -> None:
        self.command = tuple(command)
        self._runner = runner
        self._lock = threading.Lock()
        self._outcome: str | BaseException | None = None

    def finish(self) -> str | BaseException:
        with self._lock:
            if self._outcome is None:
                try:
                    self._outcome = self._runner.run(self.command, env=commands.environment(self.command[1]))
                except BaseException as error:
                    self._outcome = error
            return self._outcome

    def output(self) -> str:
        if isinstance(outcome := self.finish(), BaseException):
            raise outcome
        return outcome


class HeadStart:
    """Runs of Helm that are under way before anything has asked for them."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._untaken: list[_Run] = []
        self._lock = threading.Lock()

    def begin(self, helm: str, chart: Path) -> None:
        template, version = (helm, *commands.template(chart)), (helm, *commands.VERSION)
        self._untaken = [_Run(self._runner, command) for command in (template, version, template)]
        threading.Thread(target=self._in_turn, args=tuple(self._untaken)).start()

    def _in_turn(self, first_render: _Run, version: _Run, second_render: _Run) -> None:
        """One at a time, so that the imports keep a core of their own."""
        first_render.finish()
        version.finish()
        if first_render in self._untaken:  # else the check has begun, and may want another second render
            second_render.finish()

    def take(self, command: Sequence[str]) -> Callable[[], str] | None:
        """If this very command was started ahead, a function that waits for its output."""
        with self._lock:
            run = next((run for run in self._untaken if run.command == tuple(command)), None)
            if run is None:
                return None
            self._untaken.remove(run)
        return run.output


@contextlib.contextmanager
def head_start(arguments: Sequence[str]) -> Iterator[HeadStart]:
    """A wrong guess costs nothing but the runs, which end with the block."""
    with Runner(jobs=2) as runner:
        started = HeadStart(runner)
        with contextlib.suppress(HelmidemError, OSError):
            if (chart := _only_chart(arguments)) and (helm := installed_helm()):
                started.begin(helm, chart)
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
