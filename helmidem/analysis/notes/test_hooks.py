"""Test hooks that move. No deployment applies them, so they are no finding."""

from collections.abc import Iterator

from helmidem.analysis.subject import Subject
from helmidem.manifests.compare import compare


def moving_test_hooks(subject: Subject) -> Iterator[str]:
    moving = compare(subject.render, subject.net.render, tests=True)
    for source in sorted({difference.resource.source for difference in moving.values()}):
        yield f"the test hook in {source.partition('/')[2]} differs between renders; only `helm test` applies it"
