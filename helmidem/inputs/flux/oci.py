"""Chooses the version of a chart that an OCIRepository takes."""

import re

from helmidem.chart.fetch import Fetcher
from helmidem.chart.load import load
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.sources.remotes import NoDownloads
from helmidem.model.release import Remote

_MOST_VERSIONS_TRIED = 25


def chart_in(spec: YamlNode, fetcher: Fetcher) -> Remote:
    """Take the digest, or else the range of versions, or else the tag, which is `latest` by default."""
    reference = spec["ref"]
    remote = Remote(spec["url"].required, plain_http=spec["insecure"].flag)
    if digest := reference["digest"].text:
        return remote._replace(reference=f"{remote.reference}@{digest}")
    if not (versions := reference["semver"].text):
        return remote._replace(version=reference["tag"].text or "latest")
    if re.fullmatch(r"v?\d+(\.\d+)?", versions):  # Helm would take it for a tag
        versions += ".x"
    if not reference["semverFilter"] or isinstance(fetcher, NoDownloads):
        return remote._replace(version=versions)
    return _newest_that_passes(reference["semverFilter"], remote, versions, fetcher)


def _newest_that_passes(pattern: YamlNode, remote: Remote, versions: str, fetcher: Fetcher) -> Remote:
    """Ask Helm for one version after another, the newest first, since it has no command that lists the tags."""
    try:
        passes = re.compile(pattern.text).search
    except re.error:
        raise pattern.fault("is not a regular expression that can be read") from None
    tried = ""
    for _ in range(_MOST_VERSIONS_TRIED):
        candidate = remote._replace(version=" || ".join(f"{part}{tried}" for part in versions.split("||")))
        version = str(load(fetcher.pull(candidate)).version)
        if passes(version.replace("+", "_")):
            return candidate
        tried += f", !={version}"
    raise pattern.fault(f"matches none of the newest {_MOST_VERSIONS_TRIED} versions; narrow ref.semver")
