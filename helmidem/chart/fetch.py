"""Getting a release's chart whole: pulled if it is remote, with the dependencies that it lacks."""

import json
import os
import re
import threading
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from helmidem.chart import cache
from helmidem.chart.load import load
from helmidem.chart.mirrors import Mirrored, mirrored
from helmidem.chart.pack import pack
from helmidem.chart.tree import Chart
from helmidem.chart.versions import newest_in_range
from helmidem.model.options import Mirror
from helmidem.model.release import Remote, RenderSpec
from helmidem.support import limits
from helmidem.support.boundary import UNRESTRICTED, Boundary
from helmidem.support.errors import HelmidemError, LimitError, ProgramError, PullError, RefusedError
from helmidem.support.logins import without_login
from helmidem.tools.helm import Helm

_LOOPBACK_REGISTRY = re.compile(r"oci://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?/")


def _leave_out(chart: Chart, names: Collection[str]) -> None:
    """Remove files, by the names that a report shows. A subchart goes with its Chart.yaml or its archive."""
    chart.files = {path: content for path, content in chart.files.items() if chart.shown + path not in names}
    chart.subcharts = [
        subchart
        for subchart in chart.subcharts
        if f"{subchart.shown}Chart.yaml" not in names and subchart.shown.partition(".tgz/")[0] + ".tgz" not in names
    ]
    chart.as_on_disk = False
    for subchart in chart.subcharts:
        _leave_out(subchart, names)


class _Pull:
    """The outcome of pulling one chart, for the threads that wait for it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # a chart in a mirror's folder may depend on itself
        self.has_begun = False
        self.archive: Path | None = None
        self.failure = ""


class Fetcher:
    """Pulls each remote chart once a session, through Helm, so that the user's logins apply."""

    def __init__(self, helm: Helm, boundary: Boundary = UNRESTRICTED, mirrors: Sequence[Mirror] = ()) -> None:
        self._mirrors = mirrors
        self._helm = helm
        self._boundary = boundary
        self._pulls: dict[Remote, _Pull] = {}

    def chart_of(self, release: RenderSpec) -> Chart:
        path = self.pull(release.remote) if release.remote else Path(release.on_disk(release.path or ""))
        chart = self._load(path)
        # Given the folder, Helm would let a stranger's templates read .git.
        exposes_git = not self._boundary.trust and os.path.lexists(path / ".git")
        chart.as_on_disk = not (
            release.remote or release.is_pinned(release.path) or exposes_git or self._boundary.untrusted
        )
        if release.left_out:
            _leave_out(chart, {chart.shown + name for name in release.left_out})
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
            if not pull.has_begun:
                pull.has_begun = True
                try:
                    pull.archive = self._from_mirror_or_origin(remote)
                except HelmidemError as error:
                    pull.failure = without_login(f"cannot pull {remote.reference}: {error}")
        if not pull.archive:
            raise PullError(pull.failure or "it depends on itself")
        return pull.archive

    def repositories(self) -> dict[str, str]:
        """The URL of each repository that `helm repo add` has stored, by its name."""
        try:
            return {repo["name"]: repo["url"] for repo in json.loads(self._helm.run("repo", "list", "--output=json"))}
        except (ProgramError, ValueError):
            return {}

    def _load(self, path: Path, shown: str = "") -> Chart:
        """Read a chart wherever it lies. Its links may lead only into it, or into the repository."""
        return load(path, shown, helm=self._helm, boundary=self._boundary.with_root(path))

    def _from_mirror_or_origin(self, remote: Remote) -> Path:
        found = mirrored(self._full_address(remote) or remote, self._mirrors) if self._mirrors else None
        if not found:
            return self._cached_or_downloaded(remote)
        mirror = found.mirror
        try:
            # The cache knows it by the mirror's address, so one repository's mirror serves no other repository.
            return self._packed(found, mirror.folder) if mirror.folder else self._cached_or_downloaded(found.at_url())
        except HelmidemError as error:
            shown = os.path.relpath(mirror.folder) if mirror.folder else mirror.url
            raise HelmidemError(f"from the mirror {shown}: {error}") from None

    def _packed(self, wanted: Mirrored, folder: Path) -> Path:
        """An archive of the chart in a mirror's folder. Another version than the deployed one would prove nothing."""
        boundary = self._boundary.with_root(folder)
        charts = {copy: self._load(boundary.follow(copy)) for copy in wanted.copies_in(folder)}
        versions = {str(chart.metadata.get("version")): copy for copy, chart in charts.items()}
        if not versions:
            raise HelmidemError(f"it has no chart {wanted.rest}".strip())
        version = wanted.version or "*"
        chosen = version if version in versions else newest_in_range(self._helm, versions, version)
        if not chosen:
            raise HelmidemError(f"it has the version {', '.join(versions)}, and not {version}")
        chart = charts[versions[chosen]]
        self._add_dependencies(chart, versions[chosen], 0)
        archive = self._helm.new_folder() / f"{Path(chart.name).name}-{Path(chosen).name}.tgz"
        archive.write_bytes(pack(chart))
        return archive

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
        """Refuse an untrusted address that is not http, https or oci.

        Helm hands a URL of any other scheme to a plugin.
        """
        scheme, is_url, _ = (remote.repo or remote.reference).partition("://")
        if self._boundary.untrusted and (is_url or remote.repo) and scheme not in ("http", "https", "oci"):
            raise RefusedError("only http, https and oci addresses are pulled from; leave out --untrusted for others")

    def _full_address(self, remote: Remote) -> Remote | None:
        """The address with a URL in place of the `repo` of `repo/name`, which can be given to another repository."""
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
            is_plain = "HTTP response to HTTPS client" in str(error) and not remote.plain_http
            if is_plain and _LOOPBACK_REGISTRY.match(remote.reference):
                return self._download(remote._replace(plain_http=True))
            if "improper constraint" in str(error) and remote.reference.startswith("oci://"):
                return self._download(self._by_digest(remote))
            if not (added := remote.repo and self._name_of(remote.repo)):
                raise
            # With --repo, Helm does not use the login that `helm repo add` stored for that URL.
            self._helm.run(*pull, "--", f"{added}/{remote.reference}")
        return next(folder.iterdir())

    def _by_digest(self, remote: Remote) -> Remote:
        """The address of a tag that is no version, such as `latest`, which Helm cannot pull.

        Given a tag and a digest that do not agree, Helm says which digest the tag has.
        """
        flags = [f"--version={remote.version}", *(["--plain-http"] if remote.plain_http else [])]
        try:
            said = self._helm.run("show", "chart", *flags, "--", f"{remote.reference}@sha256:{'0' * 64}")
        except ProgramError as error:
            said = str(error)
        if not (digest := re.search(r"digest mismatch: (sha256:\w+)", said)):
            raise HelmidemError(f"{remote.version} is neither a range of versions nor a tag that Helm can find")
        return Remote(f"{remote.reference}@{digest[1]}", plain_http=remote.plain_http)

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
            place = self._boundary.follow(folder / relative) if self._boundary.untrusted else folder / relative
            local = self._load(place, os.path.normpath(Path(chart.shown, relative)) + "/")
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
