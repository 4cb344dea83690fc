"""Runs helmfile for the state that it builds, and for the values files that it hands to Helm."""

import base64
import glob
import logging
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.chart.session import Session
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError, ProgramError, RefusedError
from helmidem.support.logins import without_login

log = logging.getLogger(__name__)

_STATE = re.compile(r"(?m)^---\n#  Source: (.*)\n")
_MARKER = "helmidem-next-file"
_YAML_PATH = re.compile(r"[\w./*-]+\.(?:ya?ml|gotmpl)\b")

# helmfile pulls OCI charts even to print its state. As its Helm, this gives it an empty chart for each.
# With HELMIDEM_PRINT_VALUES, `template` prints each values file as one line of base64.
_QUIET_HELM = """#!/bin/sh
command= folder= chart= previous=
for argument; do
  case "$previous" in
    --destination | --untardir) folder=$argument ;;
    --values) [ "$command" = print ] && printf 'values: %s\\n' "$(base64 < "$argument" | tr -d '\\n')" ;;
    pull | fetch) command=pull chart=${argument##*/} ;;
    template) [ -n "$HELMIDEM_PRINT_VALUES" ] && command=print ;;
  esac
  previous=$argument
done
case "$command" in
  print) ;;
  pull) chart=${chart%%[:@]*}; mkdir -p "$folder/$chart" &&
    echo "{apiVersion: v2, name: $chart, version: 1.0.0}" > "$folder/$chart/Chart.yaml" ;;
  *) exec HELM "$@" ;;
esac
"""


class ValuesFile(NamedTuple):
    """An entry of a release's `values` that it takes helmfile to render, find or look something up in."""

    entry: YamlNode  # the release
    name: str


def build(file: Path, session: Session) -> list[YamlNode]:
    """Return the state of the helmfile and of each that it takes in. Their `values` still name files."""
    session.boundary.require_runnable(file)
    if excluded := next(filter(session.boundary.excludes, _parts_of(file, set())), None):
        raise RefusedError(f"{excluded} is excluded, so it is not run")
    try:
        output = _run_without_charts(file, ["build"], session)
    except ProgramError:  # a release with patches or dependencies is built from its real chart
        output = _run(file, ["build"], session.helm.program, {}, session)
    _, *parts = _STATE.split(output)
    sources = [Path(name if file.is_absolute() else os.path.relpath(name)) for name in parts[::2]]
    states = [yamlio.load(text, "the output of helmfile build") for text in parts[1::2]]
    return list(map(YamlNode, states, sources))


def rendered_files(state: YamlNode, items: Sequence[ValuesFile], session: Session) -> dict[ValuesFile, bytes]:
    """Return what `helmfile template` gives Helm for each file. One that is missing, and may be, is empty.

    `build --embed-values` would parse them by rules other than Helm's. The real `template` would also decrypt secrets
    and run hooks, so it is given a helmfile with these files and their releases alone.
    """
    releases: dict[YamlNode, dict[str, Any]] = {}
    for index, item in enumerate(items):
        release = releases.setdefault(item.entry, _bare_release(item.entry))
        release["values"] += [{_MARKER: index}, item.name]
    environment = os.environ.get("HELMFILE_ENVIRONMENT") or "default"
    settings = _picked(state.at("environments", environment), "kubeContext") | {"values": ["state.yaml"]}
    shared = _picked(state, "namespace", "commonLabels", "missingFileHandler")
    documents = [{"environments": {environment: settings}}, shared | {"releases": list(releases.values())}]
    helmfile = session.helm.new_folder() / "helmfile.yaml"
    helmfile.write_text("---\n".join(map(yamlio.dump, documents)), errors="replace")
    helmfile.with_name("state.yaml").write_text(yamlio.dump(state["renderedvalues"].map), errors="replace")
    try:
        output = _run_without_charts(helmfile, ["template", "--skip-deps", "--concurrency=1"], session)
    except ProgramError as error:
        raise ProgramError(re.sub(r"\bin \S*helmfile\.yaml: ", "", str(error), count=1)) from None
    contents: dict[ValuesFile, bytes] = {}
    for printed in map(base64.b64decode, re.findall(r"(?m)^values: (.*)$", output)):
        if marker := re.fullmatch(rf"{_MARKER}: (\d+)\s*".encode(), printed):
            contents[item := items[int(marker[1])]] = b""
        else:
            contents[item] = printed
    if len(contents) != len(set(items)):
        raise HelmidemError("helmfile template did not hand its values files to Helm")
    return contents


def _bare_release(entry: YamlNode) -> dict[str, Any]:
    """Cut a release down to what a values template can see."""
    local = entry.file.parent / entry["chart"].text
    chart = str(local.absolute()) if local.exists() else entry["chart"].text
    seen = _picked(entry, "name", "namespace", "labels", "version", "kubeContext", "missingFileHandler")
    return seen | {"chart": chart, "values": []}


def _picked(node: YamlNode, *keys: str) -> dict[str, Any]:
    return {key: node.map[key] for key in keys if node[key]}


def _parts_of(file: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the file, and the helmfiles and bases that its text names."""
    seen.add(file.resolve())
    yield file
    for section in re.findall(r"(?ms)^(?:helmfiles|bases):(.*?)(?=^\w|\Z)", file.read_text(errors="replace")):
        for pattern in _YAML_PATH.findall(section):
            for name in glob.glob(pattern, root_dir=file.parent):  # noqa: PTH207 (it may be absolute)
                if (file.parent / name).resolve() not in seen:
                    yield from _parts_of(file.parent / name, seen)


def _run_without_charts(file: Path, command: list[str], session: Session) -> str:
    folder = session.helm.new_folder()
    helm = folder / "helm"
    helm.write_text(_QUIET_HELM.replace("exec HELM", f"exec {shlex.quote(session.helm.program)}"))
    helm.chmod(0o700)
    # The empty charts must stay out of the user's own helmfile cache.
    env = {"HELMFILE_CACHE_HOME": str(folder / "cache"), "HELMIDEM_PRINT_VALUES": "1" if "template" in command else ""}
    return _run(file, command, str(helm), env, session)


def _run(file: Path, command: list[str], helm: str, env: dict[str, str], session: Session) -> str:
    program = shutil.which("helmfile")
    if not program:
        raise HelmidemError("reading a helmfile takes the helmfile program, which is not on PATH")
    flags = [
        f"--file={file.absolute()}",
        f"--helm-binary={helm}",
        "--quiet",
        "--no-color",
        "--allow-no-matching-release",
    ]
    log.debug("helmfile %s %s", command[0], file)
    try:
        return session.helm.runner.run([program, *flags, *command], env=env)
    except ProgramError as error:
        reason = re.sub(r"`[^`\n]*`", "<hidden>", without_login(str(error)))  # YAML errors quote the value
        raise ProgramError(f"helmfile {command[0]} failed: {reason[:1500]}") from None
