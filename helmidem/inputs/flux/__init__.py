"""Reads Flux's HelmReleases."""

from collections.abc import Iterator
from functools import partial

from helmidem.inputs.flux.controller import HelmController
from helmidem.inputs.flux.helmrelease import SOURCE_KINDS, releases_of
from helmidem.inputs.objects.references import CONFIG_KINDS, ObjectsByName
from helmidem.inputs.reading.context import Context, Reading


def readings(context: Context) -> Iterator[Reading]:
    """Give one reading for each HelmRelease."""
    if documents := context.objects.deploying("helm.toolkit.fluxcd.io", "HelmRelease"):
        objects = ObjectsByName(context.objects.referred_to(*SOURCE_KINDS, *CONFIG_KINDS))
        controller = HelmController(context)
        for document in documents:
            yield Reading(document.root.file, partial(releases_of, document, objects, controller, context))
