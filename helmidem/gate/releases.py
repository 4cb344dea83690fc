"""The releases that were found, with what the configuration says of them."""

from dataclasses import replace

from helmidem.errors import HelmidemError
from helmidem.gate.config import ChartEntry, Config
from helmidem.gate.scope import within
from helmidem.inputs.flags import named_values_file
from helmidem.model.release import Release, ToCheck, Unreadable, release_in, with_changes
from helmidem.session import Session


def configured(config: Config, session: Session, found: ToCheck) -> list[ToCheck]:
    """Flags and deployers' files outrank the configuration."""
    made = _per_entry(found, config, session) if isinstance(found, Release) else [found]
    return [_with_defaults(item, config) for item in made]


def _with_defaults(found: ToCheck, config: Config) -> ToCheck:
    release = release_in(found)
    return with_changes(
        found,
        deployers=release.deployers or config.deployers,
        kube_version=release.kube_version or config.kube_version,
        api_versions=release.api_versions or config.api_versions,
    )


def _per_entry(release: Release, config: Config, session: Session) -> list[ToCheck]:
    if release.origin or not release.path or session.boundary.excludes(release.path):
        return [release]
    entries = [entry for entry in config.charts if within(release.path, entry.paths)]
    if not entries:
        return [release]
    if release.is_ci_variant:  # chart-testing installs it with nothing else
        judges = [entry.deployers or config.deployers for entry in entries]
        all_judges = tuple(dict.fromkeys(name for names in judges for name in names)) if all(judges) else ()
        return [replace(release, deployers=release.deployers or all_judges)]
    return [_with_entry(release, entry, session) for entry in entries]


def _with_entry(release: Release, entry: ChartEntry, session: Session) -> ToCheck:
    release = replace(
        release,
        name=session.options.release or entry.release or release.name,
        namespace=session.options.namespace or entry.namespace or release.namespace,
        deployers=release.deployers or entry.deployers,
        variant=entry.variant,
    )
    try:
        files = [named_values_file(file, session.boundary) for file in entry.values]
    except HelmidemError as error:
        return Unreadable(release, str(error))
    return replace(release, values=(*files, *release.values))
