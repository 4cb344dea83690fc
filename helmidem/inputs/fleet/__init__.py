"""Reads Fleet's bundles: folders with a fleet.yaml, the charts that a GitRepo names, and HelmOps."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem.inputs.files import globs, paths
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.fleet.bundle import Bundle, releases_of
from helmidem.inputs.reading.context import Context, Reading
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver
from helmidem.support import values
from helmidem.support.boundary import repository_root
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login

_GROUP = "fleet.cattle.io"
_FILE_NAMES = ("fleet.yaml", "fleet.yml")


def readings(context: Context) -> Iterator[Reading]:
    deployed: set[Path] = set()  # the folders that a GitRepo leads to
    if any(_GROUP.encode() in context.file_cache.read(file) for file in context.files):
        for kind, read in (("GitRepo", partial(_of_git_repo, deployed)), ("HelmOp", _of_helm_op), ("Bundle", _packed)):
            for document in context.objects.in_focus(kind):
                if document.group == _GROUP:
                    yield Reading(document.root.file, partial(_or_passed_over, read, document, context))
    for file in context.files:
        if file.name in _FILE_NAMES:
            yield Reading(file, partial(_of_lone_file, file, deployed, context))


def _or_passed_over(
    read: Callable[[DeployerObject, Context], Iterator[Found]], document: DeployerObject, context: Context
) -> Iterator[Found]:
    try:
        yield from read(document, context)
    except HelmidemError as error:
        yield _passed_over(document, str(error), deploys=True)


def _passed_over(document: DeployerObject, reason: str, *, deploys: bool) -> PassedOver:
    gap = Gap("unreadable", f"{document.kind} {document.name}", reason)
    return PassedOver(str(document.root.file), document.root.line, gap, deploys)


def _of_lone_file(file: Path, deployed: set[Path], context: Context) -> Iterator[Found]:
    if file.parent.resolve() in deployed:
        return
    try:
        options = context.file_cache.first_node(file)
        if isinstance(options.value, dict | None) and "kind" not in options.map:  # else a manifest of that name
            root = repository_root(file.absolute().parent) or Path.cwd()
            path = os.path.relpath(file.parent, root) if file.absolute().is_relative_to(root) else file.parent.name
            yield from releases_of(Bundle(options, file.parent, "fleet.yaml", path), context)
    except HelmidemError as error:
        yield PassedOver(str(file), 1, Gap("unreadable", detail=str(error)), deploys=True)


def _of_git_repo(deployed: set[Path], repository: DeployerObject, context: Context) -> Iterator[Found]:
    spec, boundary = repository.spec, context.session.boundary
    listed = [(entry["base"].text, entry["options"].text) for entry in spec["bundles"].items]
    for pattern, options_name in listed or [(path, "") for path in spec["paths"].texts or ["."]]:
        pattern, url = pattern.strip("/") or ".", spec["repo"].required
        fixed_start = globs.fixed_start(pattern) or "."
        root = context.checkouts.local_root(url, spec["revision"].text, fixed_start, repository.root.file)
        if root is None or not (tops := [top for top in boundary.glob(pattern, root) if top.is_dir()]):
            missing = f"{pattern} of {without_login(url)} is not in the local checkout"
            yield _passed_over(repository, f"{missing}; clone it and name its folder too", deploys=False)
            continue
        folders = tops if listed else [folder for top in tops for folder in _bundle_folders(top, context)]
        for folder in folders:
            if boundary.excludes(in_working_tree := context.checkouts.revisions.in_working_tree(folder)):
                continue
            deployed.add(in_working_tree.resolve())
            name = Path(repository.name, os.path.relpath(folder, root), Path(options_name).stem).as_posix()
            own_files = [folder / name for name in _FILE_NAMES if (folder / name).is_file()]
            if file := folder / options_name if options_name else next(iter(own_files), None):
                bundle = Bundle(context.file_cache.first_node(file), folder, "fleet.yaml", name, repository)
            else:
                bundle = Bundle(replace(repository.root, value=None, node=None), folder, "GitRepo", name, repository)
            yield from releases_of(bundle, context)


def _bundle_folders(top: Path, context: Context) -> list[Path]:
    """List the bundles at a GitRepo's path: the path itself, and each folder under it that has a fleet.yaml."""
    is_pinned = context.checkouts.revisions.holding(top)
    files = paths.walk(top, context.session.boundary) if is_pinned else context.files
    under = [file.parent for file in files if file.name in _FILE_NAMES]
    under = [folder for folder in under if folder.resolve().is_relative_to(top.resolve())]
    return list({folder.resolve(): folder for folder in (paths.normal(top), *under)}.values())


def _of_helm_op(operation: DeployerObject, context: Context) -> Iterator[Found]:
    yield from releases_of(Bundle(operation.spec, None, operation.kind, operation.name, operation), context)


def _packed(bundle: DeployerObject, context: Context) -> Iterator[Found]:
    names = [resource["name"].text for resource in bundle.spec["resources"].items]
    if values.dig(bundle.spec.value, "helm", "chart") or any(Path(name).name == "Chart.yaml" for name in names):
        yield _passed_over(
            bundle, "its chart is packed into it; check the folder that `fleet apply` made it from", deploys=True
        )
