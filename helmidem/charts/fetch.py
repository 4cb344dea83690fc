"""Getting a release's chart whole: pulled if it is remote, with the dependencies that it lacks."""

import json
import os
import re
import threading
from pathlib import Path
from typing import Any

from helmidem import limits
from helmidem.boundary import Boundary
from helmidem.charts import cache
from helmidem.charts.load import load
from helmidem.charts.tree import Chart
from helmidem.errors import HelmidemError, LimitError, ProgramError, RefusedError
from helmidem.helm.program import Helm
from helmidem.logins import without_login
from helmidem.model.release import Remote, RenderSpec

_LOOPBACK_REGISTRY = re.compile(r"oci://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?/")


class _Pull:
    """The outcome of pulling one chart, for the threads that wait for it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.archive: Path | None = None
        self.failure = ""


class Fetcher:
    """Pulls each remote chart once a session, through Helm, so that the user's logins apply."""

    def __init__(self, helm: Helm, boundary: Boundary | None = None) -> None:
        self._helm = helm
        self._boundary = boundary or Boundary()
        self._pulls: dict[Remote, _Pull] = {}

    def chart_of(self, release: RenderSpec) -> Chart:
        path = self.pull(release.remote) if release.remote else self._boundary.follow_tree(release.path or "")
        chart = load(path, helm=self._helm)
        # Given the folder, Helm would let a stranger's templates read .git.
        chart.as_on_disk = not release.remote and not self._boundary.untrusted
        if release.chart_values is not None:
            chart.files["values.yaml"] = release.chart_values
            chart.as_on_disk = False
        if not chart.is_library:
            self._add_dependencies(chart, path, 0)
        if release.skips_schema:
            for part in chart.walk():
                part.files.pop("values.schema.json", None)
            chart.as_on_disk = False
        return chart

    def pull(self, remote: Remote) -> Path:
        """The chart's archive."""
        pull = self._pulls.setdefault(remote, _Pull())
        with pull.lock:
            if not (pull.archive or pull.failure):
                try:
                    pull.archive = self._cached_or_downloaded(remote)
                except HelmidemError as error:
                    pull.failure = without_login(f"cannot pull {remote.reference}: {error}")
        if not pull.archive:
            raise HelmidemError(pull.failure)
        return pull.archive

    def repositories(self) -> dict[str, str]:
        """The URL of each repository that `helm repo add` has stored, by its name."""
        try:
            return {repo["name"]: repo["url"] for repo in json.loads(self._helm.run("repo", "list", "--output=json"))}
        except (ProgramError, ValueError):
            return {}

    def _cached_or_downloaded(self, remote: Remote) -> Path:
        self._refuse_plugins(remote)
        address = self._full_address(remote) if cache.is_exact(remote) else None
        if address and (cached := cache.find(address)):
            return cached
        archive = self._download(remote)
        if address:
            load(archive)  # a proxy's error page must not be kept as the chart
            cache.keep(address, archive)
        return archive

    def _refuse_plugins(self, remote: Remote) -> None:
        """Helm hands a URL of any other scheme to a plugin."""
        scheme, is_url, _ = (remote.repo or remote.reference).partition("://")
        if self._boundary.untrusted and (is_url or remote.repo) and scheme not in ("http", "https", "oci"):
            raise RefusedError("only http, https and oci addresses are pulled from under --untrusted")

    def _full_address(self, remote: Remote) -> Remote | None:
        """With the URL for the `repo` of `repo/name`, since that name can be given to another repository."""
        if remote.repo or "://" in remote.reference:
            return remote
        repository, _, name = remote.reference.partition("/")
        url = self.repositories().get(repository)
        return Remote(name, url, remote.version) if url else None

    def _download(self, remote: Remote) -> Path:
        folder = self._helm.new_folder()
        pull = ["pull", f"--destination={folder}"]
        if remote.version:
            pull.append(f"--version={remote.version}")
        if remote.plain_http:
            pull.append("--plain-http")
        try:
            self._helm.run(*pull, *([f"--repo={remote.repo}"] if remote.repo else []), "--", remote.reference)
        except ProgramError as error:
            if _LOOPBACK_REGISTRY.match(remote.reference) and "HTTP response to HTTPS client" in str(error):
                self._helm.run(*pull, "--plain-http", "--", remote.reference)
            elif added := remote.repo and self._name_of(remote.repo):
                # With --repo, Helm does not use the login that `helm repo add` stored for that URL.
                self._helm.run(*pull, "--", f"{added}/{remote.reference}")
            else:
                raise
        return next(folder.iterdir())

    def _name_of(self, url: str) -> str | None:
        return next((name for name, added in self.repositories().items() if added.rstrip("/") == url.rstrip("/")), None)

    def _add_dependencies(self, chart: Chart, folder: Path, depth: int) -> None:
        if depth > limits.SUBCHART_DEPTH:
            raise LimitError(f"file:// dependencies go round in a circle, or deeper than {limits.SUBCHART_DEPTH}")
        present = {subchart.name for subchart in chart.subcharts}
        missing = [entry for entry in chart.dependencies if entry.get("name") not in present]
        for entry in {(entry.get("name"), entry.get("version")): entry for entry in missing}.values():
            try:
                chart.subcharts.append(self._dependency(chart, entry, folder, depth))
            except LimitError:
                raise
            except HelmidemError as error:
                raise HelmidemError(f"the dependency {entry.get('name')} is not in charts/: {error}") from None
            chart.as_on_disk = False

    def _dependency(self, chart: Chart, entry: dict[str, Any], folder: Path, depth: int) -> Chart:
        name, repository = str(entry.get("name")), str(entry.get("repository") or "")
        if not repository:
            raise HelmidemError("it has no repository to be fetched from")
        if repository.startswith("file://"):
            relative = repository.removeprefix("file://")
            place = self._boundary.follow_tree(folder / relative)
            local = load(place, os.path.normpath(Path(chart.shown, relative)) + "/", helm=self._helm)
            self._add_dependencies(local, place, depth + 1)
            return local
        locked = chart.entries_in("Chart.lock") + chart.entries_in("requirements.lock")
        pins = [other.get("version") for other in locked if other.get("name") == name]
        version = str((pins[0] if len(set(pins)) == 1 else entry.get("version")) or "") or None
        if repository.startswith(("oci://", "@", "alias:")):
            prefix = repository.removeprefix("@").removeprefix("alias:").rstrip("/")
            archive = self.pull(Remote(f"{prefix}/{name}", None, version))
        else:
            archive = self.pull(Remote(name, repository, version))
        return load(archive, f"{chart.shown}charts/{archive.name}/")
