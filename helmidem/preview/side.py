"""What the comparison needs to know of one side of a change."""

from collections.abc import Iterator
from typing import NamedTuple

from helmidem.chart.tree import Chart
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.manifests.compare import Spot
from helmidem.manifests.render import Render
from helmidem.model.release import Release
from helmidem.preview.calls import RandomCall
from helmidem.preview.credentials import GeneratedEntries, generated_entries
from helmidem.preview.deployment import INSTALL_DRAW, UPGRADE_DRAW
from helmidem.preview.held import HeldRelease, Seeds
from helmidem.preview.secrecy import secrets_in_values


class Side(NamedTuple):
    """A release at one revision. It holds no chart, so that a run can keep many."""

    release: Release
    chart_version: str | None
    versions: dict[str, tuple[str, str]]  # the version and the appVersion of the chart and each subchart, by name
    crds_folders: Render
    calls: list[RandomCall]
    generated: GeneratedEntries
    renamed_each_time: list[Spot]  # objects with a random name, or the revision in it
    unexplained: list[Spot]  # fields that change between renders for no known reason
    secret_texts: set[str]  # among its values, and the stand-ins


def side_of(held: HeldRelease, seeds: Seeds) -> Side:
    templates, release = held.templates, held.release
    secret_texts = {*release.secrets, *secrets_in_values(templates.settings)}
    secret_texts.update(text for draw in (INSTALL_DRAW, UPGRADE_DRAW) for text in held.stand_in_texts(seeds, draw))
    return Side(
        release,
        templates.chart.version,
        {chart.name: _versions_of(chart) for chart in templates.chart.walk()},
        held.crds_folders,
        held.calls,
        generated_entries(held.observed, release.namespace),
        [spot for changes in held.observed.all_changes() for spot in changes if _is_new_name(spot)],
        list(unexplained(held.observed)),
        secret_texts,
    )


def _versions_of(chart: Chart) -> tuple[str, str]:
    return chart.version or "", str(chart.metadata.get("appVersion") or "")


def _is_new_name(spot: Spot) -> bool:
    return spot.change == "identity" and "*" in spot.name


def unexplained(observed: Observations) -> Iterator[Spot]:
    return (spot for spot, change in observed.offline.items() if not change.sites and spot.change != "text")
