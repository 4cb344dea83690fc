"""Reads the chart in an ExternalArtifact: one from a source, with the values files that are copied over its own."""

from collections.abc import Callable
from pathlib import Path

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.source_files import Artifact, path_after_alias
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.model.gap import Gap
from helmidem.support import values, yamlio


def read_artifact_chart(
    release: DeployerObject, builder: ReleaseBuilder, use_source: Callable[[DeployerObject], None]
) -> None:
    """Set the chart that `chartRef` names. `use_source` sets the chart of an OCIRepository or a HelmChart."""
    reference = release.spec["chartRef"]
    artifact = builder.context.objects.sources.artifact(reference, release)
    if not artifact:
        raise reference.fault("names an ExternalArtifact that no ArtifactGenerator in the repository makes")
    builder.uses(artifact.generator)
    files = list(artifact.files_under(artifact.root))
    builder.read_from += [part for file in files for part in artifact.parts_at(file)]
    metadata = min(
        (file for file in files if file.name == "Chart.yaml"), key=lambda file: len(file.parts), default=None
    )
    not_copied = list(artifact.not_copied)
    if metadata:
        folder, own = metadata.parent, artifact.parts_at(metadata)[0].parent
        builder.chart_at(own)
        differing = _differing(artifact, folder, own)
    else:
        rule, source = not_copied.pop(0) if not_copied else (None, None)
        is_whole = rule and path_after_alias(rule["from"]) in ("", "**")
        if not (source and is_whole and source.kind in ("OCIRepository", "HelmChart")):
            raise reference.fault(f"names an artifact in which no chart was found ({artifact.generator.root.file})")
        builder.uses(source)
        use_source(source)
        folder = next((file.parent for file in files if file.name == "values.yaml"), artifact.root)
        is_at_top = folder.parent == artifact.root and folder.name == _name_of_chart(builder, folder.name)
        differing = [file for file in files if not (is_at_top and file == folder / "values.yaml")]
    left_out = [str(file.relative_to(artifact.root)) for file in differing] + [
        rule["to"].text for rule, _ in not_copied
    ]
    builder.unresolved += [Gap("not-applied", f"copy {name}") for name in left_out]
    if folder / "values.yaml" not in differing:
        _replace_defaults(artifact, folder / "values.yaml", builder)


def _name_of_chart(builder: ReleaseBuilder, unless_pulled: str) -> str:
    """A packed chart lies in a folder of its name, so a file that is copied anywhere else is not its own."""
    return str(values.from_file(builder.chart_files().get("Chart.yaml", b""), "Chart.yaml").get("name", unless_pulled))


def _differing(artifact: Artifact, folder: Path, own: Path) -> list[Path]:
    """Return the files, besides its values, in which the chart in the artifact differs from the one on disk."""
    templates = [folder / file.relative_to(own) for file in own.glob("templates/**/*") if file.is_file()]
    return [
        file
        for file in dict.fromkeys([*artifact.files_under(folder), *templates])
        if file != folder / "values.yaml" and list(artifact.parts_at(file)) != [own / file.relative_to(folder)]
    ]


def _replace_defaults(artifact: Artifact, file: Path, builder: ReleaseBuilder) -> None:
    parts, release = artifact.parts_at(file), builder.release()
    if list(parts) == [Path(release.path or "", "values.yaml")] or not (parts or release.path):
        return
    trees = [values.from_file(artifact.boundary.read(part, "values file"), str(part)) for part in parts]
    if release.remote and file in artifact.merged_into_nothing:
        trees.insert(0, values.from_file(builder.chart_files().get("values.yaml", b""), "values.yaml"))
    builder.set(chart_values=yamlio.dump(values.merge(*trees)).encode(errors="replace"))
