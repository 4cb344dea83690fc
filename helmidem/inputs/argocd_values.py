"""The values that an Application's source takes from files and parameters."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from helmidem.boundary import Boundary
from helmidem.errors import HelmidemError
from helmidem.inputs import patterns
from helmidem.inputs.builder import ReleaseBuilder, expand
from helmidem.inputs.checkouts import inside
from helmidem.inputs.documents import DeployerObject, YamlNode
from helmidem.inputs.flags import set_file
from helmidem.inputs.no_downloads import NoDownloads
from helmidem.logins import without_login
from helmidem.model import ValueInput

_COMMIT = "abcdef0123456789abcdef0123456789abcdef01"  # stands for the commit, which one sync does not change


class SourceValues:
    """Adds them to a release whose chart is found. `root` is the chart's checkout, and None for a remote chart."""

    def __init__(
        self, application: DeployerObject, source: YamlNode, builder: ReleaseBuilder, root: Path | None, folder: Path
    ) -> None:
        self.application, self.spec, self.source, self.builder = application, application.spec, source, builder
        self.root, self.folder = root, folder

    def _expanded(self, text: str) -> str:
        variables = {
            "NAME": self.application.name,
            "NAMESPACE": self.spec.at("destination", "namespace").text,
            "PROJECT_NAME": self.spec["project"].text,
            "REVISION": _COMMIT,
            "REVISION_SHORT": _COMMIT[:7],
            "REVISION_SHORT_8": _COMMIT[:8],
            "SOURCE_REPO_URL": self.source["repoURL"].text,
            "SOURCE_PATH": self.source["path"].text,
            "SOURCE_TARGET_REVISION": self.source["targetRevision"].text,
        }
        return expand(text, {"$": "$"} | {f"ARGOCD_APP_{name}": value for name, value in variables.items()})

    def add_files(self, helm: YamlNode) -> list[Path | str]:
        found: list[tuple[bool, Path | str]] = []
        for entry in helm["valueFiles"].texts:
            try:
                matches = self._files(entry)
                if not (matches or helm["ignoreMissingValueFiles"].flag or self._is_not_pulled):
                    raise HelmidemError("there is no such file")
                found += [(patterns.is_glob(entry), match) for match in matches]
            except HelmidemError as error:
                self.builder.unresolved.append(f"valueFiles {without_login(entry)}: {error}")
        # A file that is also named by itself takes that place, not the one that a glob would give it.
        named = {file for by_glob, file in found if not by_glob}
        files = list(dict.fromkeys(file for by_glob, file in found if not (by_glob and file in named)))
        for file in files:
            if isinstance(file, Path):
                self.builder.add_values_file(file)
            else:
                self.builder.add_values(self.builder.chart_files()[file], f"{self.builder.release().chart}/{file}")
        return files

    @property
    def _is_not_pulled(self) -> bool:
        return not self.root and isinstance(self.builder.context.session.fetcher, NoDownloads)

    def _files(self, entry: str) -> list[Path] | list[str]:
        """What an entry names: paths on disk, or names inside the remote chart."""
        if "://" in entry:
            raise HelmidemError("values are not downloaded; pass a copy with -f")
        first, _, rest = entry.partition("/")
        referenced = next((other for other in self.spec["sources"].items if f"${other['ref'].text}" == first), None)
        if referenced:
            entry = self._expanded(rest)
            fixed = re.split(r"[^/]*[*?\[]", entry)[0]
            root = base = self._checkout_for(referenced, fixed)
        elif first.startswith("$") and "ARGOCD_" not in first:
            raise HelmidemError(f"no source has the ref {first[1:]}")
        elif self.root:
            root, base, entry = self.root, self.folder, self._expanded(entry)
        else:
            return _matching(posixpath.normpath(self._expanded(entry)).lstrip("/"), self.builder.chart_files())
        place = inside(root, base, entry)
        if not patterns.is_glob(entry):
            return [place] if place.is_file() else []
        top = next(folder for folder in place.parents if not patterns.is_glob(str(folder)))
        held = (file for file in top.rglob("*") if file.is_file() and file.resolve().is_relative_to(root.resolve()))
        return list(map(Path, _matching(str(place), map(str, held))))

    def _checkout_for(self, source: YamlNode, path: str) -> Path:
        """A file may be missing by design, so its folder is enough to tell the checkout by."""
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
            try:
                file = next(iter(self._files(path)), None)
                if not file and self._is_not_pulled:
                    continue
                if not file:
                    raise HelmidemError("there is no such file")
            except HelmidemError as error:
                self.builder.unresolved.append(f"fileParameters {without_login(path)}: {error}")
                continue
            if isinstance(file, Path):
                self.builder.read_from.append(file)
                self.builder.values.append(set_file(name, file, self.builder.context.session.boundary))
            else:
                copy = self.builder.context.session.helm.new_folder() / "file"
                copy.write_bytes(self.builder.chart_files()[str(file)])
                self.builder.values.append(set_file(name, copy, Boundary()))


def _matching(pattern: str, names: Iterable[str]) -> list[str]:
    """In the order of a walk that takes a folder's files before its subfolders."""
    found = (name for name in names if patterns.glob_matches(pattern, name))
    return sorted(found, key=lambda name: (name.split("/")[:-1], name))


def _escaped(value: str) -> str:
    """Argo CD escapes a parameter's commas, unless it is a {list}."""
    return value if value.startswith("{") and value.endswith("}") else re.sub(r"(?<!\\),", r"\\,", value)
