"""A Flux post-renderer that holds a finding's fields still."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class PostRendererFix(NamedTuple):
    """Patches for a HelmRelease's `postRenderers`, proven with the real kustomize."""

    patches: Sequence[Mapping[str, Any]]  # each with a `target`, and its JSON patch as text
    has_placeholder: bool  # it pins a Secret's key, which the user must give the installed value
    drops_checksum: bool  # of that Secret, so the pods no longer restart when it changes
