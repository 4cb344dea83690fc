"""Reads the values that an Application's source takes from files and parameters."""

import posixpath
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from helmidem.inputs.argocd.settings import expanded
from helmidem.inputs.files import globs
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.sources.checkouts import path_in_repository
from helmidem.inputs.sources.remotes import NoDownloads
from helmidem.inputs.values.flags import set_file
from helmidem.model.gap import Gap
from helmidem.model.release import ValueInput
from helmidem.support.boundary import UNRESTRICTED
from helmidem.support.errors import HelmidemError, MissingRevisionError
from helmidem.support.logins import without_login


class SourceValues:
    """Adds them to a release whose chart is found. `root` is the chart's checkout, and None for a remote chart."""

    def __init__(
        self, application: DeployerObject, source: YamlNode, builder: ReleaseBuilder, root: Path | None, folder: Path
    ) -> None:
        self.application, self.spec, self.source, self.builder = application, application.spec, source, builder
        self.root, self.folder = root, folder
        self._expanded = partial(expanded, application, source)

    def add_files(self, helm: YamlNode) -> list[Path | str]:
        found: list[tuple[bool, Path | str]] = []
        for entry in helm["valueFiles"].texts:
            matches = self._existing("valueFiles", entry, may_lack=helm["ignoreMissingValueFiles"].flag)
            found += [(globs.is_glob(entry), match) for match in matches]
        # A file that is also named by itself takes that place, not the one that a glob would give it.
        named = {file for by_glob, file in found if not by_glob}
        files = list(dict.fromkeys(file for by_glob, file in found if not (by_glob and file in named)))
        for file in files:
            if isinstance(file, Path):
                self.builder.add_values_file(file)
            else:
                self.builder.add_values(self.builder.chart_files()[file], f"{self.builder.release().chart}/{file}")
        return files

    def _existing(self, key: str, entry: str, *, may_lack: bool = False) -> list[Path] | list[str]:
        """Return the files that an entry names. If it cannot be read, the release is checked in part."""
        is_not_pulled = not self.root and isinstance(self.builder.context.session.fetcher, NoDownloads)
        try:
            if (files := self._files(entry)) or may_lack or is_not_pulled:
                return files
            reason = "there is no such file"
        except MissingRevisionError:
            raise
        except HelmidemError as error:
            reason = str(error)
        self.builder.unresolved.append(Gap("unread-values", f"{key} {without_login(entry)}", reason))
        return []

    def _files(self, entry: str) -> list[Path] | list[str]:
        """Return what an entry names: paths on disk, or names inside the remote chart."""
        if "://" in entry:
            raise HelmidemError("values are not downloaded; pass a copy with -f")
        first, _, rest = entry.partition("/")
        referenced = next((other for other in self.spec["sources"].items if f"${other['ref'].text}" == first), None)
        if referenced:
            entry = self._expanded(rest)
            root = base = self._checkout_for(referenced, globs.fixed_start(entry))
        elif first.startswith("$") and "ARGOCD_" not in first:
            raise HelmidemError(f"no source has the ref {first[1:]}")
        elif self.root:
            root, base, entry = self.root, self.folder, self._expanded(entry)
        else:
            return _matching(posixpath.normpath(self._expanded(entry)).lstrip("/"), self.builder.chart_files())
        place = path_in_repository(root, base, entry)
        if not globs.is_glob(entry):
            return [place] if place.is_file() else []
        top = next(folder for folder in place.parents if not globs.is_glob(str(folder)))
        held = (file for file in top.rglob("*") if file.is_file() and file.resolve().is_relative_to(root.resolve()))
        return list(map(Path, _matching(str(place), map(str, held))))

    def _checkout_for(self, source: YamlNode, path: str) -> Path:
        """Find the checkout of a `ref` source. A file may be missing by design, so its folder is enough."""
        url, revision = source["repoURL"].required, source["targetRevision"].text
        try:
            return self.builder.checkout(url, revision, path)
        except HelmidemError:
            if not (folder := path.strip("/").partition("/")[0]) or folder == path:
                raise
            return self.builder.checkout(url, revision, folder)

    def add_parameters(self, helm: YamlNode) -> None:
        for parameter in helm["parameters"].items:
            flag = "--set-string" if parameter["forceString"].flag else "--set"
            text = _escaped(self._expanded(parameter["value"].text))
            self.builder.values.append(ValueInput(flag, f"{parameter['name'].required}={text}"))
        for parameter in helm["fileParameters"].items:
            name, path = parameter["name"].required, parameter["path"].required
            file = next(iter(self._existing("fileParameters", path)), None)
            if isinstance(file, Path):
                self.builder.read_from.append(file)
                self.builder.values.append(set_file(name, file, self.builder.context.session.boundary))
            elif file:
                copy = self.builder.context.session.helm.new_folder() / "file"
                copy.write_bytes(self.builder.chart_files()[str(file)])
                self.builder.values.append(set_file(name, copy, UNRESTRICTED))


def _matching(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names that match, with a folder's files before its subfolders."""
    found = (name for name in names if globs.glob_matches(pattern, name))
    return sorted(found, key=lambda name: (name.split("/")[:-1], name))


def _escaped(value: str) -> str:
    """Escape a parameter's commas as Argo CD does, unless it is a {list}."""
    return value if value.startswith("{") and value.endswith("}") else re.sub(r"(?<!\\),", r"\\,", value)
