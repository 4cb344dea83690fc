"""Argo CD Applications."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem.inputs import argocd_manifests, kustomize, paths, remotes
from helmidem.inputs.argocd_settings import describe_application
from helmidem.inputs.argocd_values import SourceValues
from helmidem.inputs.builder import Context, ReleaseBuilder, builder_of, target_in
from helmidem.inputs.checkouts import inside
from helmidem.inputs.documents import DeployerObject, YamlNode
from helmidem.inputs.patches import merged
from helmidem.inputs.reader import Reading
from helmidem.model import Remote, ValuePath
from helmidem.model.release import Found, ValuesTarget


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
        given = SourceValues(self.application, self.source, self.builder, self.root, self.folder)
        files = given.add_files(helm)
        self.builder.set(values_target=self._target(helm[inline], files))
        if helm[inline]:
            self.builder.values.append(helm[inline].as_values())
        if helm["values"] and inline != "values":
            self.builder.notes.append("Argo CD does not read helm.values here, because helm.valuesObject is set")
        given.add_parameters(helm)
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
