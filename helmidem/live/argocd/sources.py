"""An Application's charts and values, as releases that `check` can take."""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from helmidem.chart.session import Session
from helmidem.inputs.argocd.application import application_releases
from helmidem.inputs.argocd.settings import describe_application
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.deployed import DeployedObjects
from helmidem.inputs.reading.builder import builder_of
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources.checkouts import Checkouts, LocalCopy, path_in_repository
from helmidem.live.access import stored_chart
from helmidem.live.access.kubectl import Kubectl
from helmidem.live.argocd.application import Application
from helmidem.model.release import DEFAULT_NAMESPACE, Origin, PassedOver, Release, ToCheck, Unreadable
from helmidem.support.errors import HelmidemError, MissingRevisionError
from helmidem.support.logins import without_login

_IN_NO_CHECKOUT = Path("/Application")
_GIVEN = "given://chart"  # the repository of a source once --chart has taken its place


class _KnownCheckouts(Checkouts):
    """The checkouts of the working directory and of --chart. One stands for a repository only if that is its remote."""

    def __init__(self, named: list[Path], roots: Mapping[str, Path], session: Session) -> None:
        super().__init__(named, session)
        self._roots = roots  # by URL: those that the user has vouched for

    def find(self, url: str, revision: str, path: str, near: Path) -> LocalCopy:
        if url in self._roots:
            return LocalCopy(self._roots[url])
        try:
            found = super().find(url, revision, path, _IN_NO_CHECKOUT)
        except MissingRevisionError:
            raise
        except HelmidemError:
            where = f"`{path.removesuffix('/Chart.yaml')}` is in {without_login(url)}, which is never cloned"
            raise HelmidemError(f"{where}. Run this in a checkout of it, or name the chart with --chart") from None
        note = f"{without_login(url)} was read from the working tree, whatever commit is deployed"
        return found if self.revisions.holding(found.root) else LocalCopy(found.root, (note,))


def named(application: Application, kubectl: Kubectl) -> Release:
    """Enough of a release for a report to say which Application it is about."""
    return Release(
        chart="unknown",
        name=application.name,
        namespace=application.destination_namespace or DEFAULT_NAMESPACE,
        origin=Origin(application.place, 1, "Application"),
        kubectl=kubectl.as_typed,
    )


def releases_of(application: Application, chart: str | None, kubectl: Kubectl, session: Session) -> list[ToCheck]:
    """Make a release of each source that is a chart, and at least one. `kubectl` reaches the destination."""
    body = copy.deepcopy(dict(application.body))
    sources = Application(body).sources
    for source, revision in zip(sources, application.revisions, strict=False):
        if source.get("chart") and revision and not revision.startswith("sha256:"):
            source["targetRevision"] = revision  # of a range, the version that Argo CD has picked
    given, roots = _put_in_place(chart, sources, session) if chart else (None, {})

    common = replace(named(application, kubectl), deployers=tuple(session.options.deployers))
    checkouts = _KnownCheckouts([Path(), *([Path(given.path)] if given and given.path else [])], roots, session)
    context = _context(stored_chart.in_cluster(common, kubectl, session), checkouts, session)
    document = DeployerObject(YamlNode(body, Path(application.place)))
    builder = builder_of(document, context, "argocd")
    builder.set(namespace=common.namespace)
    describe_application(document, document.spec["source"], builder)
    without_chart = builder.release()

    found: list[ToCheck] = []
    for item in map(checkouts.revisions.with_users_names, application_releases(document, context)):
        if isinstance(item, Unreadable):
            found.append(Unreadable(replace(without_chart, chart=item.release.chart), item.reason))
        elif isinstance(item, PassedOver):
            continue
        elif given and _GIVEN in roots and item.path and Path(item.path).resolve() == roots[_GIVEN].resolve():
            found.append(replace(item, chart=given.chart, path=given.path, remote=given.remote))
        else:
            found.append(item)
    return found or [Unreadable(without_chart, "none of its sources is a Helm chart")]


def _context(common: Release, checkouts: Checkouts, session: Session) -> Context:
    """Make a context with no files: the Application is all that there is to read."""
    file_cache = FileCache(session.boundary)
    objects = DeployedObjects((), file_cache, checkouts, session)
    return Context(common, session, (), (), checkouts, file_cache, objects, [], set(), ())


def _put_in_place(chart: str, sources: list[dict[str, Any]], session: Session) -> tuple[Release, dict[str, Path]]:
    """Makes a source lead to the chart that --chart names. Gives that chart, and the folder for the source's URL."""
    versions = [str(source.get("targetRevision")) for source in sources if source.get("chart")]
    given = stored_chart.given_chart(chart, versions[0] if len(versions) == 1 else None, session)
    loaded = session.fetcher.chart_of(given)
    source = _source_of(loaded.name, sources, chart)
    source.setdefault("helm", {})
    if given.path and Path(given.path).is_dir():
        folder = Path(given.path)
        steps = PurePosixPath(str(source.get("path") or "")).parts
        if steps and folder.resolve().parts[-len(steps) :] == steps:  # so the values files around it are there too
            root = folder.resolve().parents[len(steps) - 1]
            return given, {str(source.get("repoURL")): root if folder.is_absolute() else Path(os.path.relpath(root))}
    else:
        folder = session.helm.new_folder()
        for name, content in loaded.files.items():  # the Application may name values files in it
            file = path_in_repository(folder, folder, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    source.pop("chart", None)
    source.update(repoURL=_GIVEN, path=".")
    return given, {_GIVEN: folder}


def _source_of(name: str, sources: list[dict[str, Any]], flag: str) -> dict[str, Any]:
    """Find the source that deploys the chart with this name.

    A folder in git need not have its chart's name, so the only source there is taken as it is.
    """
    deploying = [source for source in sources if source.get("chart") or source.get("path")]
    names = [str(source.get("chart") or PurePosixPath(str(source["path"])).name) for source in deploying]
    if names.count(name) == 1:
        return deploying[names.index(name)]
    if len(deploying) == 1 and not deploying[0].get("chart"):
        return deploying[0]
    raise HelmidemError(f"--chart {flag} is {name}, and the Application deploys {', '.join(names) or 'no chart'}")
