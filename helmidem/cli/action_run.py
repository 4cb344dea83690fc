"""The GitHub Action: its inputs from the environment, and its results into the runner's files."""

import json
import os
import re
import tempfile
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast, get_args

from helmidem.checks.deployers import DEPLOYERS
from helmidem.ci import config_file, read_files
from helmidem.ci.config_file import expand
from helmidem.ci.request import Request, Shard
from helmidem.ci.run import run
from helmidem.ci.schemas import unknown
from helmidem.model.invocation import Invocation
from helmidem.model.options import FailOn, Options
from helmidem.model.report import Report
from helmidem.preview.run import preview
from helmidem.reports import report_file
from helmidem.reports.formats import github, markdown, preview_markdown
from helmidem.reports.formats.tally import Tally
from helmidem.reports.render import render_report
from helmidem.support import files, limits, values
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login
from helmidem.tools.install import install_helm

_SUMMARY_BYTES = limits.MIB
# Where each event's payload has the commit that its changes start from.
_BASES = {
    "pull_request": ("pull_request", "base", "sha"),
    "merge_group": ("merge_group", "base_sha"),
    "push": ("before",),
}
# Where it has the repository that its changes come from.
_HEAD_REPOSITORIES = {
    "pull_request": ("pull_request", "head", "repo"),
    "pull_request_target": ("pull_request", "head", "repo"),
    "pull_request_review": ("pull_request", "head", "repo"),
    "pull_request_review_comment": ("pull_request", "head", "repo"),
    "workflow_run": ("workflow_run", "head_repository"),
}


def perform() -> tuple[str, int]:
    """Run the Action, and return what to log and the exit status."""
    try:
        return _perform()
    except HelmidemError as error:
        return github.command("error", str(error), title="helmidem could not run"), 2


def _perform() -> tuple[str, int]:
    untrusted = _is_untrusted()
    if untrusted and not Path.cwd().is_relative_to(_workspace()):
        raise HelmidemError("working-directory leads out of the workspace, so it is not read in an untrusted run")
    sarif = _sarif_file()
    boundary = Boundary.around(trust=not untrusted, untrusted=untrusted)
    settings = config_file.load(_input("config") or None, trust=not untrusted, untrusted=untrusted)
    if _input("baseline"):
        boundary.follow_named(_input("baseline"))
    fail_on = cast(FailOn, _choice("fail-on", _input("fail-on") or settings.fail_on or "error", get_args(FailOn)))
    changed_only = _switch("changed-only")
    request = Request(
        settings,
        paths=_paths("paths", boundary),
        changed_since=_base_commit() if changed_only else None,
        shard=Shard.parse(_input("shard")) if _input("shard") else None,
        baseline=_input("baseline") or None,
        find_helm=partial(install_helm, _helm_version()) if _input("helm-version") else None,
    )
    deployers = [_choice("deployer", name, DEPLOYERS) for name in _input("deployer").replace(",", " ").split()]
    options = Options(
        values=_paths("values", boundary),
        deployers=deployers,
        ci_values=_switch("ci-values"),
        explore=_switch("explore"),
        strict=_switch("strict"),
        trust=not untrusted,
        untrusted=untrusted,
    )
    report_file.output_at(str(sarif)).require_free(read_files.named_in(request, options))
    since = _base_commit() if _switch("preview") else None
    report = preview(request._replace(changed_since=None), options, since) if since else run(request, options)
    report = replace(report, invocation=_as_command_line(request, options))
    _publish(report, sarif)
    log = render_report(report, "text", color=True, fail_on=fail_on) + render_report(report, "github")
    if (changed_only or _switch("preview")) and not _base_commit():
        log += github.command("notice", "This event has no commit to compare with, so every release was checked.")
    return log, report.exit_status(fail_on)


def _as_command_line(request: Request, options: Options) -> Invocation:
    """The arguments with which `helmidem check` takes the same releases, for the report's next command."""
    pairs = [("-f", without_login(str(file))) for file in options.values]
    pairs += [("--deployer", name) for name in options.deployers]
    pairs += [(f"--{name}", _input(name)) for name in ("config", "baseline") if _input(name)]
    flags = [word for pair in pairs for word in pair]
    flags += [f"--{name}" for name in ("ci-values", "explore") if _switch(name)]
    return Invocation(paths=tuple(map(without_login, request.paths)), flags=tuple(flags))


def _is_untrusted() -> bool:
    choice = _choice("untrusted", _input("untrusted").lower() or "auto", ("auto", "true", "false"))
    return _may_come_from_a_fork() if choice == "auto" else choice == "true"


def _may_come_from_a_fork() -> bool:
    """Whether the changes may be a stranger's.

    A deleted fork leaves no repository in the event, so only one that is known to be this one is trusted.
    """
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    if name == "issue_comment":  # it does not say where its pull request comes from
        return True
    if name not in _HEAD_REPOSITORIES:
        return False
    event = _event()
    head = values.dig(event, *_HEAD_REPOSITORIES[name], "full_name")
    base = values.dig(event, "pull_request", "base", "repo", "full_name") or os.environ.get("GITHUB_REPOSITORY")
    return head is None or head != base


def _workspace() -> Path:
    return Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()


def _sarif_file() -> Path:
    """The path for the SARIF report. A link on the way is refused: it could lead to any file of the runner."""
    file = Path(_input("sarif-file") or "helmidem.sarif").absolute()
    for path in (file, *file.parents):
        if path.is_symlink() and path.parent.resolve().is_relative_to(_workspace()):
            raise HelmidemError(f"{os.path.relpath(path)} is a link, so the SARIF report is not written; remove it")
    return file


def _publish(report: Report, sarif: Path) -> None:
    inputs = read_files.read_for(checked.release for checked in report.releases)
    report_file.write(str(sarif), render_report(report, "sarif"), "sarif", inputs)
    page = preview_markdown if report.since else markdown
    _append("GITHUB_STEP_SUMMARY", page.render(report, most_bytes=_SUMMARY_BYTES))
    outputs = {**Tally.of(report)._asdict(), "sarif-file": sarif}
    if report.since:
        comment = Path(tempfile.mkdtemp(prefix="helmidem-", dir=os.environ.get("RUNNER_TEMP")), "preview.md")
        comment.write_bytes(page.render(report).encode(errors="replace"))
        outputs["preview-file"] = comment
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
    event = _event()
    commit = str(values.dig(event, *where) or "")
    # A new branch has zeros here, and a forced push a commit that no clone holds.
    return commit if commit.strip("0") and not values.dig(event, "forced") else None


def _event() -> Any:
    return json.loads(files.read(os.environ.get("GITHUB_EVENT_PATH", ""), "event payload"))


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _paths(name: str, boundary: Boundary) -> list[str]:
    """The paths in an input, one a line. A line that names nothing is split into words, and patterns are expanded."""
    paths = []
    for line in filter(None, map(str.strip, _input(name).splitlines())):
        for word in [line] if os.path.lexists(line) else re.findall(r"[^\s,]+", line):
            paths += [str(path) for path in expand(word, Path(), boundary)] or [word]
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
