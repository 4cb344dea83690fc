"""Lets a deployer's reader put a release together, piece by piece."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from helmidem.chart.load import load
from helmidem.inputs.files import paths
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources import remotes
from helmidem.inputs.sources.remotes import NotDownloadedError
from helmidem.inputs.values import encrypted
from helmidem.model.gap import Gap
from helmidem.model.release import Origin, Release, Remote, ToCheck, Unreadable, ValueInput, ValuesTarget
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError

_ENCRYPTED = "the file is encrypted; edit it with sops"


class ReleaseBuilder:
    """A release under construction. `result` gives it, or says why it is unreadable."""

    def __init__(self, context: Context, deployer: str, kind: str, place: YamlNode) -> None:
        self.context = context
        self.origin = Origin(str(place.file), place.line, kind)
        self.values: list[ValueInput] = []
        self.unresolved: list[Gap] = []
        self.notes: list[str] = []
        self.secrets: list[str] = []
        self.read_from = [place.file]
        self.failure: str | None = None
        self.error: HelmidemError | None = None  # behind the failure
        self._deployer = deployer
        self._release = replace(context.common, chart="unknown", deployers=context.common.deployers or (deployer,))

    def set(self, **fields: Any) -> None:
        """Set fields of the release. An empty one leaves what the command line says."""
        self._release = replace(self._release, **{name: value for name, value in fields.items() if value})

    def uses(self, document: DeployerObject) -> None:
        self.read_from += document.read_from
        self.unresolved += document.unresolved
        self.secrets += document.secrets
        self.notes += document.notes

    def chart_at(self, path: Path) -> None:
        self.set(chart=str(paths.normal(path)))
        self.set(path=str(self.context.session.boundary.follow(paths.normal(path))))

    def pulls(self, remote: Remote) -> None:
        self._release = remotes.release_of(remote, self._release)

    def checkout(self, url: str, revision: str, path: str) -> Path:
        """Return the root of the local checkout that stands for a git repository and holds `path`."""
        found = self.context.checkouts.find(url, revision, path, Path(self.origin.file))
        self.unresolved += found.unresolved
        self.notes += found.notes
        return found.root

    def add_values(self, content: bytes, name: str) -> None:
        tree = values.from_file(content, name)
        if encrypted.MARK.encode() in content:
            made_up = encrypted.without_encryption(tree, name)
            self.notes += made_up.notes
            self.unresolved += made_up.unresolved
            content = yamlio.dump(made_up.tree).encode(errors="replace")
        self.values.append(ValueInput("--values", name, content))

    def add_values_file(self, file: Path) -> None:
        self.read_from.append(file)
        self.add_values(self.context.session.boundary.read(file, "values file"), str(file))

    def target_file(self, file: Path) -> ValuesTarget:
        """Name a values file as the place for a fix, with the reason if it may not be edited."""
        is_encrypted = encrypted.MARK.encode() in self.context.file_cache.read(file)
        refusal = _ENCRYPTED if is_encrypted else self.context.checkouts.revisions.refusal_to_edit(file)
        return ValuesTarget(str(file), refusal=refusal)

    def chart_files(self) -> Mapping[str, bytes]:
        """Return the chart's files, pulling it if it is remote. A run that pulls no chart gets none."""
        session, release = self.context.session, self._release
        try:
            if release.remote:
                return remotes.files_of(release.remote, session.fetcher)
            return load(release.path or "", boundary=session.boundary).files
        except NotDownloadedError:
            return {}

    def hide(self, tree: Any) -> None:
        """Keep every string in the tree out of reports."""
        if isinstance(tree, Mapping | list):
            for child in tree.values() if isinstance(tree, Mapping) else tree:
                self.hide(child)
        elif isinstance(tree, str):
            self.secrets.append(tree)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Catch a fault in the block: it makes this release unreadable, and leaves the other releases alone."""
        try:
            yield
        except HelmidemError as error:
            self.failure, self.error = str(error), error
        except OSError as error:
            self.failure = f"cannot read {error.filename}: {error.strerror}"

    def result(self) -> ToCheck:
        return Unreadable(self.release(), self.failure) if self.failure else self.release()

    def release(self) -> Release:
        """Return as much of the release as has been read so far."""
        return replace(
            self._release,
            origin=self.origin,
            deployer_settings=self._release.deployer_settings._replace(deployer=self._deployer),
            values=(*self.values, *self.context.common.values),
            unresolved=tuple(dict.fromkeys(self.unresolved)),
            notes=tuple(dict.fromkeys(self.notes)),
            secrets=tuple(self.secrets),
            read_from=tuple(dict.fromkeys(map(str, self.read_from))),
        )


def builder_of(document: DeployerObject, context: Context, deployer: str) -> ReleaseBuilder:
    builder = ReleaseBuilder(context, deployer, document.kind, document.root)
    metadata = document.root["metadata"]
    name = metadata["generateName"].text.rstrip("-") or metadata["name"].required
    builder.set(name=metadata["name"].text or name, namespace=metadata["namespace"].text, variant=document.overlay)
    builder.uses(document)
    builder.origin = builder.origin._replace(
        is_generated=bool(document.generated_by) or document.kind == "ApplicationSet"
    )
    return builder


def target_in(document: DeployerObject, inline: YamlNode, form: Literal["map", "text"] = "map") -> ValuesTarget:
    """Return where an object's inline values are edited."""
    refusal = None
    if document.generated_by:
        refusal = f"it is rendered by {document.generated_by}; change that chart's template or values"
    elif document.was_encrypted:
        refusal = _ENCRYPTED
    return ValuesTarget(str(inline.file), document.root.line, inline.keys, form, refusal)
