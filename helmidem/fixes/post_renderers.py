"""Where no value holds a remote chart still under Flux: a post-renderer, proven like any fix.

It only takes away labels and annotations that nothing reads, or pins one key of a Secret. More could do harm.
"""

import base64
import logging
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from helmidem import yamlio
from helmidem.analysis.assess import Assessment, assess
from helmidem.errors import HelmidemError
from helmidem.helm.kustomize import PostRenderer
from helmidem.manifests import pointers
from helmidem.model import Field, Finding
from helmidem.model.post_renderer import PostRendererFix
from helmidem.model.remedy import PLACEHOLDER

log = logging.getLogger(__name__)

_LABEL_OR_ANNOTATION = re.compile(r"(/spec/(jobTemplate/spec/)?template)?/metadata/(labels|annotations)/[^/]+")
_SECRET_KEY = re.compile(r"/(data|stringData)/[^/]+")


def post_renderers(before: Assessment, unfixed: Collection[str]) -> dict[str, PostRendererFix]:
    """By the id of the finding that each stops. `before` has the fix's values, if there are any."""
    release = before.subject.release
    if not (release.remote and release.deployer_settings.takes_post_renderers):
        return {}
    found = {}
    for finding in before.findings:
        fix = _proposal(finding, before) if finding.id in unfixed and finding.category == "render" else None
        if fix and _is_proven(fix, finding, before):
            found[finding.id] = fix
    return found


def _proposal(finding: Finding, before: Assessment) -> PostRendererFix | None:
    fields = finding.fields
    if not fields or any(field.hook or field.change != "value" for field in fields):
        return None
    removed = [field for field in fields if _LABEL_OR_ANNOTATION.fullmatch(field.pointer)]
    pinned = [field for field in fields if field not in removed]
    if len(pinned) > 1 or not all(map(_is_secret_key, pinned)) or any(_is_read(field, before) for field in removed):
        return None
    operations: dict[tuple[str, str], list[dict[str, str]]] = {}
    for field in fields:
        operation = {"op": "remove", "path": field.pointer}
        if field in pinned:
            is_encoded = pointers.within(field.pointer, "/data")
            value = base64.b64encode(PLACEHOLDER.encode()).decode() if is_encoded else PLACEHOLDER
            operation |= {"op": "replace", "value": value}
        operations.setdefault((field.kind, field.name), []).append(operation)
    patches = [
        {"target": {"kind": kind, "name": name}, "patch": yamlio.dump(own)} for (kind, name), own in operations.items()
    ]
    return PostRendererFix(patches, has_placeholder=bool(pinned), drops_checksum=bool(pinned and removed))


def _is_secret_key(field: Field) -> bool:
    return field.kind == "Secret" and not field.group and bool(_SECRET_KEY.fullmatch(field.pointer))


def _is_read(field: Field, before: Assessment) -> bool:
    """By a pod, through the downward API."""
    *_, section, key = pointers.split(field.pointer)
    wanted = re.compile(rf"""fieldPath: *["']?metadata\.{section}(?!\[)|metadata\.{section}\[\W*{re.escape(key)}\W""")
    return any(wanted.search(document.text) for document in before.render.documents)


def _is_proven(fix: PostRendererFix, finding: Finding, before: Assessment) -> bool:
    subject = before.subject
    step: Mapping[str, Any] = {"patches": fix.patches}
    added: Callable[[str], str] = PostRenderer(subject.helm, [step])
    release = replace(subject.release, post_renderer=lambda output: added(subject.release.post_rendered(output)))
    try:
        after = assess(subject.helm, subject.chart, release, as_proof=True)
    except HelmidemError:
        log.debug("rejected a post-renderer for %s: the release does not render with it", finding.id)
        return False
    others = {other.id for other in before.findings} - {finding.id}
    holds = {left.id for left in after.findings} <= others and set(after.unchecked) <= set(before.unchecked)
    if not holds:
        log.debug("rejected a post-renderer for %s: something still moves, or is newly unchecked", finding.id)
    return holds
