"""Helmfiles, as the helmfile program itself evaluates them."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from helmidem import files, values, yamlio
from helmidem.charts.fetch import without_login
from helmidem.errors import HelmidemError, ProgramError
from helmidem.inputs import paths, remotes
from helmidem.inputs.builder import Context, ReleaseBuilder
from helmidem.inputs.documents import YamlNode
from helmidem.inputs.reader import Reading
from helmidem.model import Remote, ValueInput
from helmidem.model.release import ToCheck

_NAME = re.compile(r"(.*[._-])?helmfile([._-].*)?\.ya?ml(\.gotmpl)?")
_STATE = re.compile(r"(?m)^---\n#  Source: (.*)\n")
_NOT_APPLIED = ("jsonPatches", "strategicMergePatches", "transformers", "dependencies", "postRenderer")


def readings(context: Context) -> Iterator[Reading]:
    """The outermost first, since a helmfile that another takes in may need that one's values."""
    helmfiles = [file for file in context.files if _is_helmfile(file, context)]
    built: set[Path] = set()
    for file in sorted(helmfiles, key=lambda file: (len(file.absolute().parts), not file.name.startswith("helmfile."))):
        yield Reading(file, partial(_releases, file, built, context))


def _is_helmfile(file: Path, context: Context) -> bool:
    """By its name and its text. A file that the user named needs only the text."""
    if not (file in context.named or _NAME.fullmatch(file.name) or file.parent.name == "helmfile.d"):
        return False
    keys = rb"releases|helmfiles" + rb"|bases" * (file.name not in ("kustomization.yaml", "kustomization.yml"))
    is_default = file.name in ("helmfile.yaml", "helmfile.yaml.gotmpl")
    return is_default or bool(re.search(rb"(?m)^(?:%b):" % keys, context.shelf.glance(file)))


def _releases(file: Path, built: set[Path], context: Context) -> Iterator[ToCheck]:
    if file.resolve() in built:
        return
    # Twice, because its own templates can be as random as a chart's.
    first, second = _build(file, context), _build(file, context)
    for state, again in zip(first, second, strict=False):
        built.add(state.file.resolve())
        yield from _releases_of(state, again, file, context)


def _build(file: Path, context: Context) -> list[YamlNode]:
    program = shutil.which("helmfile")
    if not program:
        raise HelmidemError("reading a helmfile takes the helmfile program, which is not on PATH")
    command = [
        program,
        f"--file={file.absolute()}",
        f"--helm-binary={context.session.helm.program}",
        "--quiet",
        "--no-color",
    ]
    try:
        output = context.session.helm.runner.run([*command, "--allow-no-matching-release", "build", "--embed-values"])
    except ProgramError as error:
        reason = re.sub(r"`[^`\n]*`", "<hidden>", without_login(str(error)))  # YAML errors quote the value
        raise HelmidemError(f"helmfile build failed: {reason[:1500]}") from None
    _, *parts = _STATE.split(output)
    states = [yamlio.load(text, "the output of helmfile build") for text in parts[1::2]]
    sources = [Path(name if file.is_absolute() else os.path.relpath(name)) for name in parts[::2]]
    return list(map(YamlNode, states, sources))


def _releases_of(state: YamlNode, again: YamlNode, outermost: Path, context: Context) -> Iterator[ToCheck]:
    text = files.read(state.file).decode("utf-8-sig", errors="replace") if state.file.is_file() else ""
    for entry, repeated in zip(state["releases"].items, again["releases"].items, strict=False):
        if entry["installed"].value is False or not _enabled(entry["condition"].text, state["renderedvalues"].map):
            continue
        line = _line_of(entry["name"].text, text)
        builder = ReleaseBuilder(context, "helmfile", "helmfile release", replace(entry, line=line), ())
        builder.read_from.append(outermost)
        with builder.reading():
            builder.set(
                name=entry["name"].text,
                namespace=state["namespace"].text or entry["namespace"].text,
                cluster=entry["kubeContext"].text or state.at("helmDefaults", "kubeContext").text,
                kube_version=entry["kubeVersion"].text,
                api_versions=tuple(entry["apiVersions"].texts),
                skips_schema=any(part["skipSchemaValidation"].flag for part in (entry, state["helmDefaults"])),
                moving_values=_moving(entry, repeated),
            )
            if not _find_chart(entry, state, builder):
                continue
            _add_values(entry, builder)
            _name_what_is_left(entry, state, builder)
        yield builder.result()


def _line_of(name: str, text: str) -> int:
    start = max(0, text.find("releases:"))
    found = re.compile(rf"""\bname: *["']?{re.escape(name)}(?![\w.-])""").search(text, start)
    return text.count("\n", 0, found.start() if found else start) + 1


def _enabled(condition: str, settings: dict[str, Any]) -> bool:
    return condition.lower() in ("", "true") or values.dig(settings, *condition.split(".")) is True


def _find_chart(entry: YamlNode, state: YamlNode, builder: ReleaseBuilder) -> bool:
    """False for a folder of plain manifests or a kustomization, which helmfile also installs."""
    chart, version = entry["chart"].required, entry["version"].text or None
    builder.set(chart=without_login(chart))
    prefix, _, name = chart.partition("/")
    repository = next((each for each in state["repositories"].items if each["name"].text == prefix), None)
    local = state.file.parent / chart
    if "::" in chart:
        raise HelmidemError("its chart is in another repository, which is not downloaded")
    if "://" in chart:
        builder.pulls(Remote(chart, None, version, entry["plainHttp"].flag))
    elif repository and name:
        builder.pulls(remotes.in_repository(repository["url"].required, name, version, repository["plainHttp"].flag))
    elif local.exists() or not name or chart.startswith((".", "/")):
        builder.chart_at(local)
        return not local.is_dir() or paths.is_chart(local)
    else:
        builder.pulls(Remote(chart, None, version))
    return True


def _add_values(entry: YamlNode, builder: ReleaseBuilder) -> None:
    name = f"{entry.file} (values of {entry['name'].text})"  # helmfile does not say which file each came from
    for tree in entry["values"].items:
        builder.add_values(yamlio.dump(tree.map).encode(errors="replace"), name)
    for key, flag in (("set", "--set"), ("setString", "--set-string")):
        for setting in entry[key].items:
            path = _escaped(setting["name"].required)
            if setting["value"].text:
                builder.values.append(ValueInput(flag, f"{path}={_escaped(setting['value'].text)}"))
            elif setting["file"]:
                builder.values.append(ValueInput("--set-file", f"{path}={entry.file.parent / setting['file'].text}"))
            elif items := setting["values"].items:
                listed = ",".join(
                    _escaped(str(item.value) if isinstance(item.value, float) else item.text) for item in items
                )
                builder.values.append(ValueInput(flag, f"{path}={{{listed}}}"))


def _escaped(text: str) -> str:
    return re.sub(r"([{},])", r"\\\1", text)


def _name_what_is_left(entry: YamlNode, state: YamlNode, builder: ReleaseBuilder) -> None:
    for key in (*_NOT_APPLIED, "env"):
        if entry[key] or state["helmDefaults"][key]:
            builder.unresolved.append(f"its {key} setting is not applied")
    if entry["secrets"]:
        builder.unresolved.append("its secrets are encrypted")
    if re.search(r"\b(secret)?ref\+\w+://", json.dumps([entry[key].value for key in ("values", "set", "setString")])):
        builder.unresolved.append("the ref+ references in its values are not looked up")
    others = sorted(state["environments"].map.keys() - {"default"})
    if others and not os.environ.get("HELMFILE_ENVIRONMENT"):
        builder.notes.append(f"checked in the default environment; set HELMFILE_ENVIRONMENT for {', '.join(others)}")


def _moving(entry: YamlNode, repeated: YamlNode) -> tuple[str, ...]:
    def settings(release: YamlNode) -> dict[str, Any]:
        tree = values.merge(*(each.map for each in release["values"].items))
        flags = {each["name"].text: each.value for key in ("set", "setString") for each in release[key].items}
        return {values.dotted(path): value for path, value in values.leaves(tree)} | flags

    first, second = settings(entry), settings(repeated)
    moved = sorted(path for path in first.keys() & second.keys() if first[path] != second[path])
    return (*moved, *["(the names of values)"] * (first.keys() != second.keys()))
