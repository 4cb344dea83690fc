"""The GitHub Action: its inputs from the environment, and its results into the runner's files."""

import json
import os
import re
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import cast, get_args

from helmidem import files, limits, reports, values
from helmidem.deployers import DEPLOYERS
from helmidem.errors import HelmidemError
from helmidem.gate import config
from helmidem.gate.config_node import unknown
from helmidem.gate.request import Request
from helmidem.gate.run import run
from helmidem.gate.shard import Shard
from helmidem.helm.install import install_helm
from helmidem.model import FailOn, Options, Report
from helmidem.reports import github, markdown
from helmidem.reports.tally import Tally

_SUMMARY_BYTES = limits.MIB
# Where each event's payload has the commit that its changes start from.
_BASES = {
    "pull_request": ("pull_request", "base", "sha"),
    "merge_group": ("merge_group", "base_sha"),
    "push": ("before",),
}


def perform() -> tuple[str, int]:
    """What to log, and the exit status."""
    try:
        return _perform()
    except HelmidemError as error:
        return github.command("error", str(error), title="helmidem could not run"), 2


def _perform() -> tuple[str, int]:
    settings = config.load(_input("config") or None)
    fail_on = cast(FailOn, _choice("fail-on", _input("fail-on") or settings.fail_on or "error", get_args(FailOn)))
    changed_only = _switch("changed-only")
    request = Request(
        settings,
        paths=_paths("paths"),
        changed_since=_base_commit() if changed_only else None,
        shard=Shard.parse(_input("shard")) if _input("shard") else None,
        baseline=_input("baseline") or None,
        find_helm=partial(install_helm, _helm_version()) if _input("helm-version") else None,
    )
    deployers = [_choice("deployer", name, DEPLOYERS) for name in _input("deployer").replace(",", " ").split()]
    report = run(request, Options(values=_paths("values"), deployers=deployers, ci_values=_switch("ci-values")))
    _publish(report)
    log = reports.render(report, "text", color=True) + reports.render(report, "github")
    if changed_only and request.changed_since is None:
        log += github.command("notice", "This event has no commit to compare with, so every release was checked.")
    return log, report.exit_status(fail_on)


def _publish(report: Report) -> None:
    sarif = Path(_input("sarif-file") or "helmidem.sarif").absolute()
    files.write(sarif, reports.render(report, "sarif"))
    _append("GITHUB_STEP_SUMMARY", markdown.render(report, most_bytes=_SUMMARY_BYTES))
    outputs = {**Tally.of(report)._asdict(), "sarif-file": sarif}
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("ab") as file:
                file.write(text.encode(errors="replace"))
        except OSError as error:
            raise HelmidemError(f"cannot write {variable} ({path}): {error.strerror}") from None


def _base_commit() -> str | None:
    where = _BASES.get(os.environ.get("GITHUB_EVENT_NAME", ""))
    if not where:
        return None
    event = json.loads(files.read(os.environ.get("GITHUB_EVENT_PATH", ""), "event payload"))
    commit = str(values.dig(event, *where) or "")
    # A new branch has zeros here, and a forced push a commit that no clone holds.
    return commit if commit.strip("0") and not values.dig(event, "forced") else None


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _paths(name: str) -> list[str]:
    """One a line. A line that names nothing may hold several, and patterns, which no shell has expanded."""
    paths = []
    for line in filter(None, map(str.strip, _input(name).splitlines())):
        for word in [line] if os.path.lexists(line) else re.findall(r"[^\s,]+", line):
            paths += [str(path) for path in config.expand(word, Path())] or [word]
    return paths


def _choice(name: str, value: str, known: Collection[str]) -> str:
    if value not in known:
        raise HelmidemError(unknown(f"{name} input", value, known))
    return value


def _switch(name: str) -> bool:
    return _choice(name, _input(name).lower() or "false", ("true", "false")) == "true"


def _helm_version() -> str:
    if not (found := re.fullmatch(r"v?([34](\.\d+){0,2})", _input("helm-version"))):
        raise HelmidemError(f"helm-version must be like 4, 3.19 or 3.19.0, not {_input('helm-version')!r}")
    return found[1]
