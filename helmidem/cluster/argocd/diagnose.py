"""One Application in a cluster: status ─► objects ─► charts ─► dry run, watch ─► an outcome for each chart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from helmidem import yamlio
from helmidem.cluster.access import objects
from helmidem.cluster.argocd.application import Application, Managed
from helmidem.cluster.argocd.differences import examine, rendered_as
from helmidem.cluster.argocd.out_of_sync import out_of_sync
from helmidem.cluster.argocd.sources import releases_of
from helmidem.cluster.chart_check import CheckedChart, check_chart
from helmidem.cluster.failing import failing, without_values
from helmidem.cluster.fields import is_in
from helmidem.cluster.inquiry import Inquiry
from helmidem.cluster.outcome import Gap, combined
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Resource
from helmidem.model import ValueInput
from helmidem.model.outcome import Outcome
from helmidem.model.release import release_in, with_changes

_UNKNOWN_DESTINATION = "kubectl --context=DESTINATION"
_IN_A_SURVEY = "Argo CD shows no lasting difference; `helmidem live NAME` can be told where the rest is"


def diagnose_application(inquiry: Inquiry, application: Application) -> list[Outcome]:
    """What is said of the Application as a whole stands in the outcome of its first chart."""
    there = replace(inquiry, kubectl=inquiry.destination) if inquiry.destination else inquiry
    releases = releases_of(application, inquiry.chart, there.kubectl, inquiry.session)
    first = release_in(releases[0])
    read, notes = objects.read(there.kubectl, [managed.identity for managed in application.managed], first.namespace)
    live, gaps, symptoms = dict(read), [], []
    # Argo CD may know this cluster by another name. The objects then say that they are the Application's.
    if first.cluster and not inquiry.destination and not any(map(application.tracks, live.values())):
        live, notes = {}, []
        gaps.append(f"the objects, which are in the cluster {first.cluster}. Name it with --destination-context")
        releases = [with_changes(found, kubectl=_UNKNOWN_DESTINATION) for found in releases]
    charts = [check_chart(found, inquiry.session, search=inquiry.session.options.fix) for found in releases]

    if error := application.comparison_error:
        gaps.append(f"Argo CD's own comparison: {_without_values(error, application, charts, live)}")
    if error := application.sync_error:
        reason = f"Argo CD's reason: {_without_values(error, application, charts, live)}"
        command = application.command_to_show(inquiry.kubectl)
        symptoms.append(failing(charts[0].outcome.release, "its last sync has failed", reason, command))
    if application.generator:
        notes.append(f"the Application is written by {application.generator}, so change it there")

    outcomes = []
    accepted = _IN_A_SURVEY if inquiry.is_survey else None
    for chart, managed in zip(charts, _shares(application.managed, charts), strict=True):
        examined = examine(there, application, chart, managed, live)
        in_chart = list(_gaps_in(chart, managed))
        finding, passing = out_of_sync(application, examined.differences, examined.drift.findings, not in_chart)
        outcomes.append(
            combined(
                chart.outcome,
                [*symptoms, finding] if finding else symptoms,
                examined.drift,
                [Gap(what, accepted) for what in (*in_chart, *gaps)],
                [*passing, *examined.notes, *notes],
            )
        )
        symptoms, notes = [], []
    return outcomes


def _shares(managed: Sequence[Managed], charts: Sequence[CheckedChart]) -> list[list[Managed]]:
    """The objects of each chart. Those that none renders go to the first that could not be had, or to the first."""
    shares: list[list[Managed]] = [[] for _ in charts]
    unknown = next((index for index, chart in enumerate(charts) if not chart.assessment), 0)
    for row in managed:
        index = next((index for index, chart in enumerate(charts) if _renders(chart, row)), unknown)
        shares[index].append(row)
    return shares


def _renders(chart: CheckedChart, managed: Managed) -> bool:
    moving = (field for finding in chart.outcome.findings for field in finding.fields if field.change == "identity")
    return bool(rendered_as(managed, chart)) or any(is_in(field, managed.identity) for field in moving)


def _gaps_in(chart: CheckedChart, managed: Sequence[Managed]) -> Iterator[str]:
    outcome = chart.outcome
    if outcome.failure:
        yield f"the chart, and so whether its renders differ: {outcome.failure}"
    elif managed and not any(_renders(chart, row) for row in managed):
        yield f"the deployed chart: {outcome.release.chart} renders none of the Application's objects"
    yield from (*outcome.release.unresolved, *outcome.unchecked)


def _without_values(
    message: str, application: Application, charts: Sequence[CheckedChart], live: Mapping[Resource, Resource]
) -> str:
    """The Application's own values are hidden even where no chart could be had."""
    releases = [chart.assessment.subject.release if chart.assessment else chart.outcome.release for chart in charts]
    known = replace(
        releases[0],
        values=(*_inline_values(application), *(given for release in releases for given in release.values)),
        chart_files=tuple(files for release in releases for files in release.chart_files),
    )
    held = [*live.values(), *(resource for chart in charts for resource in chart.objects)]
    encoded = [text for resource in held if resource.kind == "Secret" for text in resource.secret_data().values()]
    return without_values(message, known, [*encoded, *(decoded(text) or "" for text in encoded)])


def _inline_values(application: Application) -> Iterator[ValueInput]:
    for source in application.sources:
        helm = source.get("helm") or {}
        yield ValueInput("--values", "values", str(helm.get("values") or "").encode(errors="replace"))
        yield ValueInput("--values", "valuesObject", yamlio.dump(helm.get("valuesObject") or {}).encode())
        for parameter in helm.get("parameters") or ():
            yield ValueInput("--set-literal", f"{parameter.get('name')}={parameter.get('value')}")
