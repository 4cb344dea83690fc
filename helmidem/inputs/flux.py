"""Flux HelmReleases."""

import hashlib
import posixpath
from collections.abc import Callable, Iterator
from functools import partial

from helmidem import values, yamlio
from helmidem.errors import HelmidemError
from helmidem.helm.kustomize import PostRenderer
from helmidem.inputs import remotes
from helmidem.inputs.builder import Context, ReleaseBuilder, builder_of, target_in
from helmidem.inputs.checkouts import inside
from helmidem.inputs.documents import DeployerObject, YamlNode
from helmidem.inputs.flux_kustomization import inline_settings
from helmidem.inputs.flux_objects import HOLDERS, Objects
from helmidem.inputs.flux_values import add_values
from helmidem.inputs.no_downloads import NoDownloads
from helmidem.inputs.reader import Reading
from helmidem.model import Remote
from helmidem.model.release import DeployerSettings, ToCheck

SOURCE_KINDS = ("HelmRepository", "GitRepository", "OCIRepository", "HelmChart")
_LONGEST_NAME = 53


def readings(context: Context) -> Iterator[Reading]:
    if documents := context.manifests.deploying("helm.toolkit.fluxcd.io", "HelmRelease"):
        objects = Objects(context.manifests.of_kinds(*SOURCE_KINDS, *HOLDERS))
        for document in documents:
            yield Reading(document.root.file, partial(_releases, document, objects, context))


def _releases(document: DeployerObject, objects: Objects, context: Context) -> Iterator[ToCheck]:
    builder = builder_of(document, context, "flux", ("spec", "values"))
    with builder.reading():
        spec = document.spec
        target = spec["targetNamespace"].text
        builder.set(
            name=_shortened(spec["releaseName"].text or "-".join(filter(None, (target, document.name)))),
            namespace=target,
            cluster=spec.at("kubeConfig", "secretRef", "name").text,
            skips_schema=spec.at("install", "disableSchemaValidation").flag,
            deployer_settings=_settings(spec),
            values_target=target_in(document, spec["values"]),
        )
        _find_chart(document, objects, builder)
        add_values(document, objects, builder)
        if steps := [inline_settings(entry["kustomize"]) for entry in spec["postRenderers"].items]:
            with_hooks = spec["postRenderStrategy"].text in ("combined", "separate")
            builder.set(post_renderer=PostRenderer(context.session.helm, steps, with_hooks))
    yield builder.result()


def _settings(spec: YamlNode) -> DeployerSettings:
    return DeployerSettings(
        takes_post_renderers=True,
        disabled_hooks=frozenset(action for action in ("install", "upgrade") if spec.at(action, "disableHooks").flag),
        drift_detection=spec["driftDetection"].map or None,
        crds_on_upgrade=True if spec.at("upgrade", "crds").text == "CreateReplace" else None,
    )


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _source(reference: YamlNode, owner: DeployerObject, objects: Objects, builder: ReleaseBuilder) -> DeployerObject:
    kind, name = reference["kind"].required, reference["name"].required
    if kind not in SOURCE_KINDS:
        raise reference.fault(f"is a {kind}, which cannot be read from here")
    try:
        source = objects.find(kind, name, reference["namespace"].text or owner.namespace, owner)
    except HelmidemError as error:
        raise HelmidemError(f"{kind} {name}: {error}") from None
    if not source:
        raise HelmidemError(f"its source, the {kind} {name}, is not among the files given; name that file too")
    builder.uses(source)
    return source


def _find_chart(document: DeployerObject, objects: Objects, builder: ReleaseBuilder) -> None:
    chart = document.spec.at("chart", "spec")
    if document.spec["chartRef"]:
        document = _source(document.spec["chartRef"], document, objects, builder)
        if document.kind == "OCIRepository":
            return builder.pulls(_artifact(document.spec))
        chart = document.spec
    name = chart["chart"].required
    builder.set(chart=name)
    source = _source(chart["sourceRef"], document, objects, builder)
    url, reference = source.spec["url"].required, source.spec["ref"]
    if source.kind == "HelmRepository":
        remote = remotes.in_repository(url, name, chart["version"].text, source.spec["insecure"].flag)
        builder.pulls(remote)
        if isinstance(builder.context.session.fetcher, NoDownloads):
            return None
        return _replace_defaults(chart, builder, lambda path: builder.chart_files().get(path))
    revisions = (reference[key].text for key in ("commit", "name", "semver", "tag", "branch"))
    root = builder.checkout(url, next(filter(None, revisions), ""), name)
    if not (place := inside(root, root, name)).exists():
        raise chart["chart"].fault(f"names {name}, which is not in the local checkout")
    builder.chart_at(place)

    def read(path: str) -> bytes | None:
        builder.read_from.append(file := inside(root, root, path))
        return builder.context.session.boundary.read(file) if file.is_file() else None

    return _replace_defaults(chart, builder, read)


def _artifact(spec: YamlNode) -> Remote:
    url, reference, plain_http = spec["url"].required, spec["ref"], spec["insecure"].flag
    if digest := reference["digest"].text:
        return Remote(f"{url}@{digest}", plain_http=plain_http)
    return Remote(url, None, reference["semver"].text or reference["tag"].text or None, plain_http)


def _replace_defaults(chart: YamlNode, builder: ReleaseBuilder, read: Callable[[str], bytes | None]) -> None:
    """`valuesFiles` take the place of the chart's values.yaml."""
    trees = []
    for path in filter(None, (chart["valuesFile"].text, *chart["valuesFiles"].texts)):
        if (content := read(posixpath.normpath(path))) is not None:
            trees.append(values.from_file(content, path))
        elif not chart["ignoreMissingValuesFiles"].flag:
            builder.unresolved.append(f"valuesFiles {path}: there is no such file")
    if merged := values.merge(*trees):
        builder.set(chart_values=yamlio.dump(merged).encode(errors="replace"))
