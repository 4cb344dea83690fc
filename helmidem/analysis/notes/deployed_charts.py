"""Charts that a render deploys in its turn."""

from collections.abc import Iterator

from helmidem.analysis.subject import Subject


def deployed_charts(subject: Subject) -> Iterator[str]:
    """Only where the readers have not seen them coming, or were not asked to look."""
    if subject.release.is_followed:
        return
    for document in subject.render.documents:
        if document.kind not in ("Application", "ApplicationSet", "HelmRelease"):
            continue
        for child in document.resources:
            if child.group.endswith(("argoproj.io", "fluxcd.io")):
                yield f"the chart that {child.label} installs was not checked; save this render and check that file"
