"""Reads Argo CD's Applications and ApplicationSets."""

from collections.abc import Iterator
from functools import partial

from helmidem.inputs.argocd.application import application_releases
from helmidem.inputs.argocd.applicationset import applicationset_releases
from helmidem.inputs.reading.context import Context, Reading


def readings(context: Context) -> Iterator[Reading]:
    """Give one reading for each Application and each ApplicationSet."""
    for kind, releases in (("Application", application_releases), ("ApplicationSet", applicationset_releases)):
        for document in context.objects.deploying("argoproj.io", kind):
            yield Reading(document.root.file, partial(releases, document, context))
