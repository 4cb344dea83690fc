"""One Application in a cluster: status ─► objects ─► charts ─► dry run, watch ─► an outcome for each chart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from helmidem.live.access import objects
from helmidem.live.argocd.application import Application, ManagedObject
from helmidem.live.argocd.objects import examine, rendered_as
from helmidem.live.argocd.out_of_sync import out_of_sync
from helmidem.live.argocd.sources import releases_of
from helmidem.live.failing import failed_deployment, without_values
from helmidem.live.fields import is_in
from helmidem.live.outcome import combined_outcome
from helmidem.live.run import LiveRun
from helmidem.manifests import secrets
from helmidem.manifests.render import Resource
from helmidem.model.gap import Gap
from helmidem.model.outcome import Outcome
from helmidem.model.release import ValueInput, release_in, with_changes
from helmidem.pipeline.one_release import CheckedRelease, check_release
from helmidem.support import yamlio

_UNKNOWN_DESTINATION = "kubectl --context=DESTINATION"


def diagnose_application(run: LiveRun, application: Application) -> list[Outcome]:
    """Make an outcome for each of the Application's charts. The first one also has what concerns them all."""
    there = replace(run, kubectl=run.destination) if run.destination else run
    releases = releases_of(application, run.chart, there.kubectl, run.session)
    first = release_in(releases[0])
    read = objects.read(there.kubectl, [managed.identity for managed in application.managed], first.namespace)
    live, gaps, notes, symptoms = dict(read.deployed), read.gaps, read.notes, []
    is_reached = True
    # Argo CD may know this cluster by another name. The objects then say that they are the Application's.
    if first.cluster and not run.destination and not any(map(application.tracks, live.values())):
        live, gaps, notes = {}, [Gap("cluster", "objects", first.cluster)], []
        is_reached = False
        releases = [with_changes(found, kubectl=_UNKNOWN_DESTINATION) for found in releases]
    charts = [check_release(found, run.session, search=run.session.options.fix) for found in releases]

    if error := application.comparison_error:
        gaps.append(Gap("cluster", "comparison", _without_values(error, application, charts, live)))
    if error := application.sync_error:
        reason = f"Argo CD's reason: {_without_values(error, application, charts, live)}"
        command = application.command_to_show(run.kubectl)
        symptoms.append(failed_deployment(charts[0].outcome.release, "its last sync has failed", reason, command))
    if application.generator:
        notes.append(f"the Application is written by {application.generator}, so change it there")

    outcomes = []
    for chart, managed in zip(charts, _shares(application.managed, charts), strict=True):
        examined = examine(there, application, chart, managed, live if is_reached else None)
        in_chart = list(_gaps_in(chart, managed))
        finding, passing = out_of_sync(application, examined.differences, examined.drift.findings, not in_chart)
        outcomes.append(
            combined_outcome(
                chart.outcome,
                [*symptoms, finding] if finding else symptoms,
                examined.drift,
                [*in_chart, *gaps, *examined.gaps],
                [*passing, *examined.notes, *notes],
            )
        )
        symptoms, notes = [], []
    return outcomes


def _shares(managed: Sequence[ManagedObject], charts: Sequence[CheckedRelease]) -> list[list[ManagedObject]]:
    """Sort the objects by chart. Those that none renders go to the first chart that could not be had, or the first."""
    shares: list[list[ManagedObject]] = [[] for _ in charts]
    unknown = next((index for index, chart in enumerate(charts) if not chart.assessment), 0)
    for row in managed:
        index = next((index for index, chart in enumerate(charts) if _renders(chart, row)), unknown)
        shares[index].append(row)
    return shares


def _renders(chart: CheckedRelease, managed: ManagedObject) -> bool:
    moving = (field for finding in chart.outcome.findings for field in finding.fields if field.change == "identity")
    return bool(rendered_as(managed, chart)) or any(is_in(field, managed.identity) for field in moving)


def _gaps_in(chart: CheckedRelease, managed: Sequence[ManagedObject]) -> Iterator[Gap]:
    outcome = chart.outcome
    if outcome.failure:
        yield Gap("cluster", "source", outcome.failure)
    elif managed and not any(_renders(chart, row) for row in managed):
        yield Gap("cluster", "deployed-chart", outcome.release.chart)
    yield from (*outcome.release.unresolved, *outcome.unchecked)


def _without_values(
    message: str, application: Application, charts: Sequence[CheckedRelease], live: Mapping[Resource, Resource]
) -> str:
    """Hide the values and Secrets in Argo CD's message, even where no chart could be had."""
    releases = [chart.assessment.subject.release if chart.assessment else chart.outcome.release for chart in charts]
    known = replace(
        releases[0],
        values=(*_inline_values(application), *(given for release in releases for given in release.values)),
        chart_files=tuple(files for release in releases for files in release.chart_files),
    )
    held = [*live.values(), *(resource for chart in charts for resource in chart.objects.values())]
    return without_values(message, known, secrets.values_in(held))


def _inline_values(application: Application) -> Iterator[ValueInput]:
    for source in application.sources:
        helm = source.get("helm") or {}
        yield ValueInput("--values", "values", str(helm.get("values") or "").encode(errors="replace"))
        yield ValueInput("--values", "valuesObject", yamlio.dump(helm.get("valuesObject") or {}).encode())
        for parameter in helm.get("parameters") or ():
            yield ValueInput("--set-literal", f"{parameter.get('name')}={parameter.get('value')}")
