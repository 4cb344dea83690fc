"""Where no value holds a remote chart still under Flux: a post-renderer, proven like any fix.

It only takes away labels and annotations that nothing reads, or pins one key of a Secret. More could do harm.
"""

import base64
import logging
import re
from collections.abc import Collection

from helmidem.checks.assess import Assessment
from helmidem.fixes.proof import Proof, ReleaseChange, prove
from helmidem.manifests import pointers, secrets
from helmidem.model.findings import Field, Finding
from helmidem.model.post_renderer import PostRendererFix
from helmidem.model.setting_path import PLACEHOLDER
from helmidem.model.values_fix import Role, Setting
from helmidem.support import yamlio
from helmidem.tools.kustomize import PostRenderer

log = logging.getLogger(__name__)

_LABEL_OR_ANNOTATION = re.compile(r"(/spec/(jobTemplate/spec/)?template)?/metadata/(labels|annotations)/[^/]+")


def post_renderers(before: Assessment, unfixed: Collection[str]) -> dict[str, PostRendererFix]:
    """Find a proven post-renderer for each finding, by its id. `before` has the fix's values, if there are any."""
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
    reaches_hooks = before.subject.release.deployer_settings.post_renders_hooks
    if not fields or any((field.hook and not reaches_hooks) or field.change != "value" for field in fields):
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
    return field.kind == "Secret" and not field.group and bool(secrets.key_at(field.pointer))


def _is_read(field: Field, before: Assessment) -> bool:
    """Whether a pod reads this label or annotation through the downward API."""
    *_, section, key = pointers.split(field.pointer)
    wanted = re.compile(rf"""fieldPath: *["']?metadata\.{section}(?!\[)|metadata\.{section}\[\W*{re.escape(key)}\W""")
    return any(wanted.search(document.text) for document in before.render.documents)


def _is_proven(fix: PostRendererFix, finding: Finding, before: Assessment) -> bool:
    with_hooks = before.subject.release.deployer_settings.post_renders_hooks
    post_renderer = PostRenderer(before.subject.helm, [{"patches": fix.patches}], with_hooks)
    # The judge must know that the pinned text stands for the user's own, or it takes it for a constant password.
    supplied = [Setting(("postRenderers",), PLACEHOLDER, Role.PLACEHOLDER)] if fix.has_placeholder else []
    proof = prove(before, ReleaseChange(post_renderer=post_renderer, settings=supplied))
    holds = isinstance(proof, Proof) and finding.id in proof.stopped and not proof.brought
    if not holds:
        log.debug("rejected a post-renderer for %s", finding.id)
    return holds
