"""Reads an Argo CD Application into a release for each source that is a chart."""

from collections.abc import Iterator
from pathlib import Path

from helmidem.inputs.argocd.later_sources import yielding_to
from helmidem.inputs.argocd.manifest_sources import releases_behind
from helmidem.inputs.argocd.settings import describe_application, names_tool, overridden, override_files
from helmidem.inputs.argocd.values import SourceValues
from helmidem.inputs.files import paths
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.sandbox import file_in
from helmidem.inputs.reading.builder import ReleaseBuilder, builder_of, target_in
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources import remotes
from helmidem.inputs.sources.checkouts import path_in_repository
from helmidem.model.gap import Gap
from helmidem.model.release import Found, Release, Remote, ValuePath, ValuesTarget


def application_releases(application: DeployerObject, context: Context, under: ValuePath = ()) -> Iterator[Found]:
    """Yield a release for each source that is a chart, and what the others lead to.

    `under` holds the keys that lead to the Application in its file.
    """
    sources = all_sources_of(application.spec)
    found = [list(_releases_of(application, source, context, under)) for source in sources]
    for index, own in enumerate(found):
        later = list(zip(sources, found, strict=True))[index + 1 :]
        for item in own:
            yield yielding_to(later, item, application, context) if later and isinstance(item, Release) else item


def _releases_of(application: DeployerObject, source: YamlNode, context: Context, under: ValuePath) -> Iterator[Found]:
    builder = builder_of(application, context, "argocd")
    is_chart = may_be_chart(source)  # the answer if the source cannot be read
    with builder.reading():
        if is_chart or not (names_tool(source, "kustomize") or names_tool(source, "directory")):
            is_chart = _ChartSource(application, source, builder).read(under)
    if is_chart:
        yield builder.result()
    else:
        yield from releases_behind(application, source, context)


def all_sources_of(spec: YamlNode) -> list[YamlNode]:
    """Return an Application's sources, without those that only lend their files to others."""
    hydrated = spec.at("sourceHydrator", "drySource")
    sources = [hydrated] if hydrated else spec["sources"].items or [spec["source"]]
    return [source for source in sources if source and (source["chart"] or source["path"] or not source["ref"])]


def may_be_chart(source: YamlNode) -> bool:
    is_of_other_tool = any(source[key].value is not None for key in ("kustomize", "directory"))
    return bool(source["chart"] or source["helm"] or not is_of_other_tool)


class _ChartSource:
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
        overrides = override_files(self.application, self.folder) if self.root else []
        self.builder.read_from += overrides
        source = overridden(self.source, overrides, self.builder.context)
        helm = source["helm"]
        self.builder.set(
            name=helm["releaseName"].text,
            namespace=helm["namespace"].text,
            kube_version=helm["kubeVersion"].text,
            api_versions=tuple(helm["apiVersions"].texts),
            skips_schema=helm["skipSchemaValidation"].flag,
            hook_flags=("--skip-tests",) if helm["skipTests"].flag else (),
        )
        # A valuesObject beside `values` would switch `values` off, so a fix goes into whichever is in use.
        inline = "values" if helm["values"] and helm["valuesObject"].value is None else "valuesObject"
        self._describe_origin(under, inline)
        describe_application(self.application, source, self.builder)
        given = SourceValues(self.application, self.source, self.builder, self.root, self.folder)
        files = given.add_files(helm)
        self.builder.set(values_target=self._target(helm[inline], files))
        if helm[inline]:
            self.builder.values.append(helm[inline].as_values())
        if helm["values"] and inline != "values":
            self.builder.notes.append("Argo CD does not read helm.values here, because helm.valuesObject is set")
        given.add_parameters(helm)
        if self.source["plugin"].value is not None:
            self.builder.unresolved.append(Gap("not-applied", "plugin"))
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
        checkouts = self.builder.context.checkouts
        if source["plugin"].value is not None and not checkouts.local_root(url, revision, path, source.file):
            return False
        self.root = self.builder.checkout(url, revision, f"{path}/Chart.yaml" if source["helm"] else path)
        self.folder = path_in_repository(self.root, self.root, path)
        if not self.folder.is_dir():
            raise source["path"].fault(f"names {path}, which is not in the local checkout")
        if source["helm"].value is None and (not paths.is_chart(self.folder) or file_in(self.folder)):
            if self.builder.unresolved == list(self.application.unresolved):
                return False
            raise source["repoURL"].fault("is not in the local checkout, so there is no telling if it holds a chart")
        self.builder.chart_at(self.folder)
        return True

    def _describe_origin(self, under: ValuePath, inline: str) -> None:
        listed = self.spec["sources"].items
        source = ("sourceHydrator", "drySource") if self.spec["sourceHydrator"] else ("source",)
        self.builder.set(inline_values_at=("helm", inline) if listed else (*under, "spec", *source, "helm", inline))
        self.builder.origin = self.builder.origin._replace(
            line=self.source.line if listed else self.builder.origin.line,
            shares_rules=bool(under) or sum(bool(source["chart"] or source["path"]) for source in listed) > 1,
        )

    def _target(self, inline: YamlNode, files: list[Path | str]) -> ValuesTarget:
        """Choose where a fix goes: into the inline values if there are any, or else the last values file."""
        last = files[-1] if files and not inline else None
        if isinstance(last, Path) and last != self.folder / "values.yaml":
            target = self.builder.target_file(last)
            if not target.refusal:
                return target
        return target_in(self.application, inline, "text" if isinstance(inline.value, str) else "map")
