"""The installed release must take the upgrade to a fix, and after it an upgrade to a new image."""

from collections.abc import Callable, Iterator

from helmidem.chart.pack import helm_template
from helmidem.checks.assess import Assessment
from helmidem.checks.deployers import deployers_of
from helmidem.checks.render.judging.consequences import is_refused
from helmidem.checks.render.judging.handling import handling
from helmidem.checks.render.tracing.blame import Spots
from helmidem.fixes.effect import harm_to
from helmidem.fixes.judge.before import pinned_render
from helmidem.fixes.judge.next_image import next_image
from helmidem.manifests import workloads
from helmidem.manifests.compare import Spot, changed_pairs, compare
from helmidem.manifests.render import Render, Resource, ResourceKey
from helmidem.model.harm import Harm, HarmKind
from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig


def new_faults(before: Assessment, after: Assessment) -> Iterator[Harm]:
    """Find each fault of an applied object that the release did not have."""
    known = {finding.id for finding in before.findings}
    for finding in after.findings:
        if finding.category == "cluster" and finding.severity == "error" and finding.id not in known:
            kind, name = next(((field.kind, field.name) for field in finding.fields), ("", finding.rule))
            yield Harm(HarmKind.ADDS_A_FAULT, kind, name, place=finding.rule)


def refused_changes(before: Assessment, render: Render) -> Iterator[Harm]:
    """Find the immutable fields that the change sets. Where one changes by itself, no upgrade works now either."""
    moving = moving_fields(before)
    for spot, difference in compare(pinned_render(before), render).items():
        # What runs to completion can be deleted first, and the report says so.
        if spot.kind not in workloads.RUN_TO_COMPLETION and is_refused(difference) and not moving.covering(spot):
            yield harm_to(HarmKind.REFUSED_UPGRADE, difference.resource, spot.pointer)


def permanent_jobs(before: Assessment, after: Assessment) -> Iterator[Harm]:
    """A Job cannot change, so one that newly stays for good must at least get a new name with a new image."""
    lasted = _lasting(before)
    if jobs := [job for key, job in _lasting(after).items() if key not in lasted]:
        chart, release = next_image(after.subject)
        try:
            updated = {job.key for job in Render(helm_template(after.subject.helm, chart, release)).resources()}
        except HelmidemError:
            updated = {job.key for job in jobs}
        yield from (harm_to(HarmKind.KEEPS_A_JOB, job) for job in jobs if job.key in updated)


def jobs_made_to_stay(before: Assessment, render: Render) -> Iterator[Harm]:
    """Find, by one render, the Jobs that stay in place of one that expired, was a hook, or had a new name each time."""
    renamed = _coming_and_going(before)
    for old, new in changed_pairs(pinned_render(before), render):
        if not (old and new and _stays(new, before)):
            continue
        if not _stays(old, before) or (old.name != new.name and renamed(old)):
            yield harm_to(HarmKind.KEEPS_A_JOB, new, landmark="annotations")


def _lasting(assessment: Assessment) -> dict[ResourceKey, Resource]:
    """The Jobs and Pods that one deployment leaves for the next to update."""
    comes_and_goes = _coming_and_going(assessment)
    jobs = (job for job in assessment.render.resources() if _stays(job, assessment) and not comes_and_goes(job))
    return {job.key: job for job in jobs}


def _coming_and_going(assessment: Assessment) -> Callable[[Resource], bool]:
    """Tell the objects that a later render lacks, or has under another name."""
    moving = moving_fields(assessment)
    return lambda resource: bool(moving.like(Spot(*resource.key, "/metadata/name", "identity")))


def moving_fields(assessment: Assessment) -> Spots:
    """The fields that its findings say change by themselves."""
    return Spots(spot for culprit in assessment.culprits.values() for spot in culprit.differences)


def _stays(job: Resource, assessment: Assessment) -> bool:
    """Whether it is a Job or a Pod that is still there when one of the release's deployers next updates it."""
    if job.kind not in workloads.RUN_TO_COMPLETION or dig(job.body, "spec", "ttlSecondsAfterFinished") is not None:
        return False
    return any(handling(job, deployer) == "updated" for deployer in deployers_of(assessment.subject.release))
