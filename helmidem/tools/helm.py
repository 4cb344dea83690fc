"""The Helm commands that helmidem uses."""

import copy
import itertools
import logging
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from helmidem.model.release import RenderSpec, ValueInput
from helmidem.support import values
from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.support.logins import hide_logins
from helmidem.tools import commands
from helmidem.tools.process import Runner

log = logging.getLogger(__name__)


@dataclass
class _Installation:
    """Where Helm is and its version. Each is found out when it is first needed, and only once."""

    locate: Callable[[], str]
    path: str = ""
    version: str = ""
    lock: threading.RLock = field(default_factory=threading.RLock)


class Helm:
    """One Helm program, and a private folder for what it is given."""

    def __init__(
        self,
        locate: Callable[[], str],
        runner: Runner,
        scratch: Path,
        *,
        keep_in: Path | None = None,
    ) -> None:
        self.runner = runner
        self._installation = _Installation(locate)
        self._scratch = scratch
        self._keep_in = keep_in
        self._kept = itertools.count(1)
        self._rendered: list[None] = []  # threads can append without a lock
        # What the renders with every call pinned have printed, by their input, where that is kept.
        self.pinned_outputs: dict[object, str] | None = None

    def metered(self, *, keeps_outputs: bool = False) -> "Helm":
        """The same Helm, with a count of `renders` that starts at nought."""
        twin = copy.copy(self)
        twin._rendered = []
        twin.pinned_outputs = {} if keeps_outputs else None
        return twin

    @property
    def renders(self) -> int:
        return len(self._rendered)

    @property
    def program(self) -> str:
        """The program's path. A run that needs no Helm installs none."""
        installation = self._installation
        if not installation.path:
            with installation.lock:
                installation.path = installation.path or installation.locate()
        return installation.path

    @property
    def version(self) -> str:
        installation = self._installation
        with installation.lock:
            if not installation.version:
                found = re.match(r"v?([3-9]\.\d[\w.-]*)", self.run(*commands.VERSION))
                if not found:
                    raise HelmidemError(f"{self.program} is not Helm 3 or 4; name one with --helm")
                installation.version = found[1]
            return installation.version

    @property
    def major(self) -> int:
        return int(self.version[0])

    def run(
        self, *arguments: str, env: Mapping[str, str] | None = None, timeout: float | None = None, about: str = ""
    ) -> str:
        """Helm's output. The log gets the command's name and `about`, since the other arguments may be secret."""
        command = [self.program, *arguments]
        began, ending = time.monotonic(), "failed"
        try:
            environment = {**commands.environment(arguments[0]), **(env or {})}
            output = self.runner.run(command, env=environment, timeout=timeout)
            ending = "done"
        except ProgramError as error:
            raise ProgramError(hide_logins(_reason(str(error)), arguments)) from None
        finally:
            log.debug("helm %s: %s in %.2f s", f"{arguments[0]} {about}".strip(), ending, time.monotonic() - began)
        return output

    def new_folder(self) -> Path:
        """An empty folder that goes away with the session."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def template(self, spec: RenderSpec, archive: bytes | None = None, *, env: Mapping[str, str] | None = None) -> str:
        """`helm template` of the chart on disk, or of `archive` in its place. No post-renderer is applied."""
        self._rendered.append(None)
        if self._keep_in and archive is not None:
            kept = Path(tempfile.mkdtemp(prefix=f"{next(self._kept):04}-", dir=self._keep_in))
            return self._template(spec, archive, kept, env, f"a copy of {spec.chart}, kept in {kept.name}")
        folder = self.new_folder()
        try:
            return self._template(
                spec, archive, folder, env, spec.chart if archive is None else f"a copy of {spec.chart}"
            )
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _template(
        self, spec: RenderSpec, archive: bytes | None, folder: Path, env: Mapping[str, str] | None, about: str
    ) -> str:
        chart = Path(spec.path or "").absolute() if archive is None else folder / "chart.tgz"
        if archive is not None:
            chart.write_bytes(archive)
        names = {str(chart): spec.chart}
        flags = [*spec.hook_flags, *(f"--api-versions={name}" for name in spec.api_versions)]
        if spec.kube_version:
            flags.append(f"--kube-version={spec.kube_version}")
        flags += values_flags(spec.values, folder)
        names |= {str(_copy_in(folder, index)): value.argument for index, value in enumerate(spec.values)}
        try:
            return self.run(*commands.template(chart, spec.name, spec.namespace, flags), env=env, about=about)
        except ProgramError as error:
            reason = str(error)
            for temporary, name in names.items():
                reason = reason.replace(temporary, name)
            raise ProgramError(reason) from None


def values_flags(inputs: Sequence[ValueInput], folder: Path) -> list[str]:
    """Helm's flags for these values. What has been read already is written into `folder`."""
    for index, value in enumerate(inputs):
        if value.content is not None:
            _copy_in(folder, index).write_bytes(value.content)
    return [f"{value.flag}={_argument(value, _copy_in(folder, index))}" for index, value in enumerate(inputs)]


def _copy_in(folder: Path, index: int) -> Path:
    return folder / f"{index}.yaml"


def _argument(value: ValueInput, copy_of_content: Path) -> str:
    """Helm splits both flags at commas, which a path may hold."""
    if value.flag == "--values":
        name = value.argument if value.content is None else str(copy_of_content)
        return '"' + name.replace('"', '""') + '"'
    if value.content is None:
        return value.argument
    key, _, _ = value.argument.partition("=")
    return f"{key}={values.escaped(str(copy_of_content))}"


def _reason(complaints: str) -> str:
    """Helm's error, without the warnings before it and the hint about its own flags after it."""
    reason = re.split(r"(?m)^Error: ", complaints, maxsplit=1)[-1]
    return reason.replace("Use --debug flag to render out invalid YAML", "").strip()
