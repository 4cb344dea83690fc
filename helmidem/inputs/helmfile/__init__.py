"""Reads helmfiles, by having the helmfile program evaluate them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem.inputs.helmfile import program
from helmidem.inputs.helmfile.release import releases_of
from helmidem.inputs.reading.context import Context, Reading
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver, Unreadable
from helmidem.support.errors import HelmidemError, ProgramError, RefusedError
from helmidem.support.redact import redact

_NAME = re.compile(r"(.*[._-])?helmfile([._-].*)?\.ya?ml(\.gotmpl)?")
_TOP_LEVEL_KEY = re.compile(rb"(?m)^(\w+):")
_CHART_OR_TEMPLATE = re.compile(rb"\b(chart|inherit|defaultInherit|bases):|<<:")
_TAKES_IN = {b"helmfiles", b"bases"}
_KEYS = _TAKES_IN | set(
    b"apiVersions chart commonLabels defaultInherit environments helmBinary helmDefaults hooks kubeContext kubeVersion "
    b"kustomizeBinary lockFilePath missingFileHandler missingFileHandlerConfig namespace releases repositories "
    b"templates values".split()
)


def readings(context: Context) -> Iterator[Reading]:
    """Give one reading for each helmfile, the outermost first: one that another takes in may need its values."""
    read = context.file_cache.read
    candidates = [file for file in context.files if file.suffix.lower() in (".yaml", ".yml", ".gotmpl")]
    by_name = [file for file in candidates if _is_named_as_one(file, context)]
    by_name.sort(key=lambda file: (len(file.absolute().parts), not file.name.startswith("helmfile.")))
    by_content = [file for file in candidates if file not in by_name and _reads_as_one(file, read(file))]
    by_content.sort(key=lambda file: (_TAKES_IN.isdisjoint(_keys_in(read(file))), len(file.absolute().parts)))
    outer = [file for file in by_content if b"helmfiles" in _keys_in(read(file))]
    built: set[Path] = set()
    for file in dict.fromkeys([*outer, *by_name, *by_content]):
        yield Reading(file, partial(_releases, file, built, file in by_name, context))


def _keys_in(text: bytes) -> set[bytes]:
    return set(_TOP_LEVEL_KEY.findall(text))


def _is_named_as_one(file: Path, context: Context) -> bool:
    """Tell whether a file is a helmfile by its name, or because the user named it."""
    if file.name in ("helmfile.yaml", "helmfile.yaml.gotmpl"):
        return True
    if not (file in context.named or _NAME.fullmatch(file.name) or file.parent.name == "helmfile.d"):
        return False
    keys = _keys_in(context.file_cache.read(file))
    return bool(keys & {b"releases", b"helmfiles"}) or (b"bases" in keys and file.stem != "kustomization")


def _reads_as_one(file: Path, text: bytes) -> bool:
    """Tell a helmfile by its content.

    Other tools also have a list of `releases`, but beside keys of their own, or with no chart in it.
    """
    if not (b"releases:" in text or b"helmfiles:" in text) or "helmwave" in file.name:
        return False
    keys = _keys_in(text)
    return keys <= _KEYS and (b"helmfiles" in keys or (b"releases" in keys and bool(_CHART_OR_TEMPLATE.search(text))))


def _releases(file: Path, built: set[Path], is_certain: bool, context: Context) -> Iterator[Found]:
    if file.resolve() in built:
        return
    try:
        # Twice, because its own templates can be as random as a chart's.
        first, second = program.build(file, context.session), program.build(file, context.session)
    except HelmidemError as error:
        reason = redact(str(error), context.common) if isinstance(error, ProgramError) else str(error)
        if is_certain and not isinstance(error, RefusedError):
            yield Unreadable(
                replace(context.common, chart=str(file), read_from=(str(file),), lists_its_files=False), reason
            )
        else:
            detail = reason if is_certain else f"it looks like a helmfile, but {reason}"
            yield PassedOver(
                str(file), 1, Gap("unreadable", detail=detail), deploys=is_certain or isinstance(error, RefusedError)
            )
        return
    for state, again in zip(first, second, strict=False):
        built.add(state.file.resolve())
        built.update((state.file.parent / base).resolve() for base in state["bases"].texts)
        yield from releases_of(state, again, file, context)
