"""Argo CD Applications."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem.boundary import Boundary
from helmidem.errors import HelmidemError
from helmidem.inputs import argocd_manifests, kustomize, paths, patterns, remotes
from helmidem.inputs.argocd_settings import describe_application
from helmidem.inputs.builder import Context, ReleaseBuilder, builder_of, expand, target_in
from helmidem.inputs.checkouts import inside
from helmidem.inputs.documents import DeployerObject, YamlNode
from helmidem.inputs.flags import set_file
from helmidem.inputs.no_downloads import NoDownloads
from helmidem.inputs.patches import merged
from helmidem.inputs.reader import Reading
from helmidem.logins import without_login
from helmidem.model import Remote, ValueInput, ValuePath
from helmidem.model.release import Found, ValuesTarget

_COMMIT = "abcdef0123456789abcdef0123456789abcdef01"  # stands for the commit, which one sync does not change


def readings(context: Context) -> Iterator[Reading]:
    for application in context.manifests.deploying("argoproj.io", "Application"):
        yield Reading(application.root.file, partial(releases, application, context))


def releases(application: DeployerObject, context: Context, under: ValuePath = ()) -> Iterator[Found]:
    """One for each source that is a chart, and what the others lead to. `under` leads to it in its file."""
    for source in all_sources_of(application.spec):
        builder = builder_of(application, context, "argocd", ())
        is_chart = _may_be_chart(source)
        with builder.reading():
            is_chart = is_chart and _Source(application, source, builder).read(under)
        if is_chart:
            yield builder.result()
        else:
            yield from argocd_manifests.behind(application, source, context)


def all_sources_of(spec: YamlNode) -> list[YamlNode]:
    """Those that deploy anything, and do not only lend their files."""
    hydrated = spec.at("sourceHydrator", "drySource")
    sources = spec["sources"].items or [hydrated or spec["source"]]
    return [source for source in sources if source and (source["chart"] or source["path"] or not source["ref"])]


def sources_of(spec: YamlNode) -> list[YamlNode]:
    """Those that may be charts."""
    return list(filter(_may_be_chart, all_sources_of(spec)))


def _may_be_chart(source: YamlNode) -> bool:
    is_of_other_tool = any(source[key].value is not None for key in ("kustomize", "directory"))
    return bool(source["chart"] or source["helm"] or not is_of_other_tool)


class _Source:
    """One source of an Application, read into a release."""

    def __init__(self, application: DeployerObject, source: YamlNode, builder: ReleaseBuilder) -> None:
        self.application, self.source, self.builder = application, source, builder
        self.spec = application.spec
        self.root: Path | None = None
        self.folder = Path()
        self.remote: Remote | None = None

    def read(self, under: ValuePath) -> bool:
        """Fill in the builder. False if the source turns out to be no chart."""
        self.builder.set(
            namespace=self.spec.at("destination", "namespace").text or self.builder.context.common.namespace
        )
        if not self._find_chart():
            return False
        helm = self._overridden()["helm"]
        self.builder.set(
            name=helm["releaseName"].text,
            namespace=helm["namespace"].text,
            kube_version=helm["kubeVersion"].text,
            api_versions=tuple(helm["apiVersions"].texts),
            skips_schema=helm["skipSchemaValidation"].flag,
        )
        # A valuesObject beside `values` would switch `values` off, so a fix goes into whichever is in use.
        inline = "values" if helm["values"] and helm["valuesObject"].value is None else "valuesObject"
        self._describe_origin(under, inline)
        describe_application(self.application, self.builder, skips_crds=helm["skipCrds"].flag)
        files = self._add_files(helm)
        self.builder.set(values_target=self._target(helm[inline], files))
        if helm[inline]:
            self.builder.values.append(helm[inline].as_values())
        if helm["values"] and inline != "values":
            self.builder.notes.append("Argo CD does not read helm.values here, because helm.valuesObject is set")
        self._add_parameters(helm)
        if self.source["plugin"].value is not None:
            self.builder.unresolved.append("a config management plugin renders this source")
        return True

    def _find_chart(self) -> bool:
        source = self.source
        url, revision, name = source["repoURL"].required, source["targetRevision"].text, source["chart"].text
        path = source["path"].text or "."
        self.builder.set(chart=name or path)
        if "{{" in url + name + path + revision:
            raise source.fault("holds a {{parameter}} that nothing sets")
        if url.startswith("oci://") and url.rstrip("/").endswith(f"/{name}" if name else ""):
            digest = revision.startswith("sha256:")
            self.remote = Remote(f"{url}@{revision}") if digest else Remote(url.rstrip("/"), None, revision or None)
        elif name:
            self.remote = remotes.in_repository(url, name, "" if revision == "HEAD" else revision)
        if self.remote:
            self.builder.pulls(self.remote)
            return True
        if source["plugin"].value is not None and not self.builder.context.checkouts.local_root(url, path, source.file):
            return False
        self.root = self.builder.checkout(url, revision, f"{path}/Chart.yaml" if source["helm"] else path)
        self.folder = inside(self.root, self.root, path)
        if not self.folder.is_dir():
            raise source["path"].fault(f"names {path}, which is not in the local checkout")
        if source["helm"].value is None and (not paths.is_chart(self.folder) or kustomize.file_in(self.folder)):
            if self.builder.unresolved == list(self.application.unresolved):
                return False
            raise source["repoURL"].fault("is not in the local checkout, so there is no telling if it holds a chart")
        self.builder.chart_at(self.folder)
        return True

    def _overridden(self) -> YamlNode:
        """The source, with the overrides that Argo CD reads from the chart's folder."""
        source = self.source
        for name in (".argocd-source.yaml", f".argocd-source-{self.application.name}.yaml"):
            if self.root and (file := self.folder / name).is_file():
                self.builder.read_from.append(file)
                for override in self.builder.context.shelf.parts(file):
                    source = replace(source, value=merged(source.map, override.map))
        return source

    def _describe_origin(self, under: ValuePath, inline: str) -> None:
        listed = self.spec["sources"].items
        self.builder.origin = self.builder.origin._replace(
            line=self.source.line if listed else self.builder.origin.line,
            values_at=("helm", inline) if listed else (*under, "spec", "source", "helm", inline),
            shares_rules=bool(under) or sum(bool(source["chart"] or source["path"]) for source in listed) > 1,
        )

    def _target(self, inline: YamlNode, files: list[Path | str]) -> ValuesTarget:
        """The inline values if there are any, or else the last of its own values files."""
        last = files[-1] if files and not inline else None
        if isinstance(last, Path) and last != self.folder / "values.yaml":
            target = self.builder.target_file(last)
            if not target.refusal:
                return target
        return target_in(self.application, inline, "text" if isinstance(inline.value, str) else "map")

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

    def _add_files(self, helm: YamlNode) -> list[Path | str]:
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
        return bool(self.remote) and isinstance(self.builder.context.session.fetcher, NoDownloads)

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

    def _add_parameters(self, helm: YamlNode) -> None:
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
