"""The kustomize program. It runs in a scratch folder, on files that it is handed, and can read no others."""

import json
import logging
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.tools.helm import Helm
from helmidem.tools.install import cache_folder, install

log = logging.getLogger(__name__)

PINNED_VERSION = "5.8.1"
FILE_NAME = "kustomization.yaml"
WITH_ORIGINS = {"buildMetadata": ["originAnnotations"]}

_SEPARATOR = re.compile(r"(?m)^---[ \t]*\r?$\n?")
_SOURCE = re.compile(r"(?m)^# Source: .*$")
_HOOK = re.compile(r"""["']?helm\.sh/hook["']?\s*:""")
_ORIGIN = re.compile(r"(?m)^    config\.kubernetes\.io/origin: \|\n((?:      .*\n)+)")
# Its errors quote whole objects and patches, which may be Secrets.
_QUOTED_CONTENT = re.compile(r"map\[.*\]|\{.*\}|`[^`]*`|\[[^\]]*=[^\]]*\]|\"[^\"]*\\n.*\"")
# With `sh` for its Helm, kustomize runs `sh version …` and `sh template …`, which are these scripts.
_RECORDER = {
    "version": b"echo v3.19.0",
    "template": b"""printf '%s\\0' "$@" > arguments; while [ "$1" != -f ]; do shift; done; cp "$2" values""",
}


class Built(NamedTuple):
    """One object that kustomize printed."""

    origin: str  # the file that held it, as a path from the top kustomization; empty if it was generated
    text: str


def find_kustomize() -> str:
    """The one on PATH, or a pinned copy in the user's cache."""
    try:
        own = cache_folder() / f"kustomize-{PINNED_VERSION}"
        found = shutil.which("kustomize") or install(f"kustomize={PINNED_VERSION}", own) / "kustomize"
        return str(Path(found).absolute())
    except HelmidemError as error:
        raise HelmidemError(f"no kustomize to be had: {error}. Put kustomize 5 on PATH") from None


def build(helm: Helm, contents: Mapping[str, bytes], names: Mapping[str, str]) -> list[Built]:
    """Build the kustomization at the top of `contents`. An error calls each file by its entry in `names`."""
    with _folder_with(helm, contents) as folder:
        return [_built(text) for text in _SEPARATOR.split(_run(helm, folder, names)) if text.strip()]


def recorded_helm_call(helm: Helm, contents: Mapping[str, bytes]) -> tuple[list[str], bytes]:
    """The arguments and the values file that a kustomization with one chart hands to `helm template`."""
    with _folder_with(helm, {**contents, **_RECORDER}) as folder:
        _run(helm, folder, {FILE_NAME: "of a helmCharts entry"}, "--enable-helm", "--helm-command=sh")
        arguments = (folder / "arguments").read_text(errors="replace").split("\0")[:-1]
        return arguments, (folder / "values").read_bytes()


@contextmanager
def _folder_with(helm: Helm, contents: Mapping[str, bytes]) -> Iterator[Path]:
    folder = helm.new_folder().resolve()
    try:
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _run(helm: Helm, folder: Path, names: Mapping[str, str], *flags: str) -> str:
    log.debug("kustomize build %s", names.get(FILE_NAME, "of a render"))
    # It writes a chart's values to a temporary file, which then goes away with the folder even if it is killed.
    environment = {"TMPDIR": str(folder)}
    try:
        return helm.runner.run([find_kustomize(), "build", *flags, str(folder)], cwd=folder, env=environment)
    except ProgramError as error:
        raise ProgramError(f"kustomize failed: {_reason(str(error).replace(f'{folder}/', ''), names)}") from None


def _built(text: str) -> Built:
    origin = _ORIGIN.search(text)
    if not origin:
        return Built("", text)
    path = re.search(r"path: (.*)", origin[1])
    before, after = text[: origin.start()], text[origin.end() :]
    if not after.startswith("    "):
        before = before.removesuffix("  annotations:\n")
    return Built(path[1] if path else "", before + after)


def _reason(complaints: str, names: Mapping[str, str]) -> str:
    """The innermost cause. Kustomize puts its way through the folders before it."""
    reason = complaints.rpartition("Error: ")[2].partition("\n")[0]
    reason = re.split(r"recursed (?:accumulation|merging) (?:of|from) path '[^']*': ", reason)[-1]
    if of_a_file := re.search(r"accumulation err='(.*)': must build at directory", reason):
        reason = of_a_file[1]  # it has then tried the file as a folder too
    reason = _QUOTED_CONTENT.sub("<hidden>", reason)
    by_file_name = {staged.rpartition("/")[2]: name for staged, name in names.items() if not staged.endswith(FILE_NAME)}
    reason = re.sub(r"(?:[\w.-]+/)*([\w.-]+\.yaml)", lambda found: by_file_name.get(found[1], found[0]), reason)
    return reason[:600]


class HelmOutput:
    """Helm's output as files for kustomize: one for each document, so that each can get its "# Source:" back."""

    def __init__(self, output: str, *, with_hooks: bool = True) -> None:
        self.files: dict[str, bytes] = {}
        self._sources: dict[str, str] = {}
        self._untouched: list[str] = []
        for index, text in enumerate(_SEPARATOR.split(output)):
            if not with_hooks and _HOOK.search(text):
                self._untouched.append(text)
            elif re.search(r"(?m)^\s*[^#\s]", text):
                name, source = f"rendered-{index}.yaml", _SOURCE.search(text)
                self.files[name] = text.encode(errors="replace")
                self._sources[name] = f"{source[0]}\n" if source else ""

    def holds(self, built: Built) -> bool:
        return built.origin.rpartition("/")[2] in self.files

    def after(self, objects: Sequence[Built]) -> str:
        """The output again, with what kustomize made of it."""
        texts = [self._sources.get(built.origin.rpartition("/")[2], "") + built.text for built in objects]
        return "".join(f"---\n{text.rstrip()}\n" for text in (*texts, *self._untouched))


def setting_metadata(labels: Mapping[str, str], annotations: Mapping[str, str]) -> dict[str, Any]:
    """A post-renderer's step that sets these on each object itself, and not on its pods or in its selectors."""
    transformer = {
        "apiVersion": "builtin",
        "kind": "AnnotationsTransformer",
        "metadata": {"name": "common"},
        "annotations": annotations,
        "fieldSpecs": [{"path": "metadata/annotations", "create": True}],
    }
    return {"labels": [{"pairs": labels}], "transformers": [json.dumps(transformer, indent=1)]}


@dataclass(frozen=True)
class PostRenderer:
    """Flux's `postRenderers` and `commonMetadata`. Each step is the settings of a kustomization, and names no file."""

    helm: Helm = field(repr=False)
    steps: Sequence[Mapping[str, Any]]
    with_hooks: bool = False

    def __call__(self, output: str) -> str:
        for step in self.steps:
            rendered = HelmOutput(output, with_hooks=self.with_hooks)
            if rendered.files:
                spec = json.dumps({**step, "resources": list(rendered.files), **WITH_ORIGINS}, ensure_ascii=False)
                contents = {**rendered.files, FILE_NAME: spec.encode(errors="replace")}
                output = rendered.after(build(self.helm, contents, {}))
        return output
