"""Notes on what a deployment does besides: the charts that it deploys, its test hooks, and its version."""

from collections.abc import Iterator

from helmidem.chart.pack import helm_template
from helmidem.checks.render.judging.restarts import keeps_pods_running
from helmidem.checks.subject import Subject
from helmidem.manifests import pointers
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model.detail import Detail
from helmidem.support import yamlio
from helmidem.support.errors import ProgramError
from helmidem.support.wording import some_of

_CAUSE = "with reconcileStrategy Revision, each commit to its source gives the chart a new version and is an upgrade"


def deployed_charts(subject: Subject) -> Iterator[str]:
    """A note for each Application or HelmRelease in the render whose chart was not checked."""
    if subject.release.is_followed:
        return
    for document in subject.render.documents:
        if document.kind not in ("Application", "ApplicationSet", "HelmRelease"):
            continue
        for child in document.resources:
            if child.group.endswith(("argoproj.io", "fluxcd.io")):
                yield f"the chart that {child.label} installs was not checked; save this render and check that file"


def moving_test_hooks(subject: Subject) -> Iterator[str]:
    """Test hooks that change. No deployment applies them, so they are no finding."""
    moving = compare(subject.render, subject.shifted.render, tests=True)
    for source in sorted({difference.resource.source for difference in moving.values()}):
        yield Detail(
            f"the test hook in {source.partition('/')[2]} differs between renders; only `helm test` applies it"
        )


def versions_by_commit(subject: Subject) -> Iterator[str]:
    """Render the chart with the version of another commit, and name the pods that restart for that alone."""
    chart, release = subject.chart, subject.release
    if not release.deployer_settings.versions_by_commit:
        return
    metadata = chart.metadata | {"version": f"{str(chart.version).partition('+')[0]}+0123456789ab"}
    committed = chart.edited({(chart, "Chart.yaml"): yamlio.dump(metadata).encode(errors="replace")})
    try:
        render = Render(release.post_rendered(helm_template(subject.helm, committed, release)))
    except ProgramError:
        yield f"{_CAUSE}; the chart does not render with such a version"
        return
    anyway = compare(subject.render, subject.shifted.render)
    changes = [change for spot, change in compare(subject.render, render).items() if spot not in anyway]
    restarted = {
        change.spot.label
        for change in changes
        if keeps_pods_running(change.resource) and pointers.within(change.spot.pointer, "/spec/template")
    }
    if restarted:
        yield f"{_CAUSE}, so any commit restarts the pods of {some_of(sorted(restarted))}"
    elif changed := {change.spot.label for change in changes if not pointers.within(change.spot.pointer, "/metadata")}:
        yield f"{_CAUSE}, so any commit changes {some_of(sorted(changed))}"
