"""`helmidem render`: a release's manifests, with the same bytes on every run."""

import copy
import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from helmidem.chart.session import Session
from helmidem.chart.tree import Chart
from helmidem.checks.assess import assess_subject
from helmidem.checks.cluster.objects import applies_crds_again
from helmidem.checks.render.moving import check_moving_fields
from helmidem.checks.render.tracing.disorder import may_be_disorderly
from helmidem.checks.render.tracing.renderer import RenderConditions
from helmidem.checks.render.upgrades.own_apis import DEFINITION
from helmidem.checks.subject import Subject
from helmidem.manifests import pointers, schema, secrets
from helmidem.manifests.compare import changed_pairs
from helmidem.manifests.render import Document, Render, Resource
from helmidem.model.gap import Gap
from helmidem.model.release import Release
from helmidem.preview.calls import RandomCall
from helmidem.preview.held import HeldRelease
from helmidem.preview.old_release import own_deployers
from helmidem.preview.secrecy import KnownSecrets, secrets_in_objects, secrets_in_values
from helmidem.preview.side import unexplained
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.support.wording import some_of

# No label's value may hold a space, so the API server refuses an object that has one of these.
LABEL = "helmidem/do-not-deploy"
HOLDS_A_STAND_IN = "holds a stand-in for a generated value"
HOLDS_NO_SECRETS = "its secrets are hidden"
REDACTED = "REDACTED"  # it is base64 too, so a validator takes it for a Secret's data
MOMENT = datetime(2030, 1, 1, tzinfo=UTC)
_ANOTHER_MOMENT = datetime(2031, 2, 2, 1, 1, 1, 1, tzinfo=UTC)  # it differs in every unit
_SHORTEST_COPY = 6  # a shorter secret may stand in a text by chance
# Where a chart passes a secret on as text. Other fields hold names, which may equal a user's name in a Secret.
_FREE_TEXT = re.compile(r"/(data|annotations|args|command)/|/value$")


def manifests_of(session: Session, chart: Chart, release: Release, *, show_secrets: bool) -> tuple[str, Sequence[Gap]]:
    """The YAML, and what of the chart's random calls could not be checked. Raises HelmidemError."""
    assessment = assess_subject(Subject(session.helm, chart, release, is_proof=True), (check_moving_fields,))
    held = HeldRelease(session.helm, assessment.templates, assessment)
    seeds = _seeds(held.calls)
    trial, repeated = (held.render(RenderConditions(), seeds, MOMENT, again=True) for _ in range(2))
    if trial.failure:
        raise ProgramError(trial.failure)
    render = trial.render
    changing = {one.label for one in _differing(render, repeated.render)}
    if changing := changing | {spot.label for spot in unexplained(held.observed)}:
        names = some_of(sorted(changing))
        raise HelmidemError(f"{names} differs between renders for no known reason; see `helmidem check`")
    with_stand_ins = _differing(render, held.render(RenderConditions(draw=1), seeds, _ANOTHER_MOMENT).render)
    objects = render.resources()
    texts = [*release.secrets, *secrets_in_values(assessment.templates.given), *secrets_in_objects(objects)]
    secret_texts = None if show_secrets else KnownSecrets(texts, objects).texts
    editor = _Editor(with_stand_ins, secret_texts, sort_keys=may_be_disorderly(held.templates, render))
    has_crds = any(applies_crds_again(deployer, release.deployer_settings) for deployer in own_deployers(release))
    documents = [*(held.crds_folders.documents if has_crds else ()), *render.documents]
    return "".join(f"---\n{text}" for document in documents for text in editor.texts_of(document)), assessment.unchecked


def _differing(render: Render, other: Render) -> set[Resource]:
    """The objects of the one render that the other has otherwise, or not at all."""
    return {one for one, twin in changed_pairs(render, other) if one and (not twin or one.body != twin.body)}


def _seeds(calls: Sequence[RandomCall]) -> dict[int, int]:
    """A seed for each call from what it feeds, so that no other edit of the chart changes its stand-in."""
    seeds: dict[int, int] = {}
    for call in calls:
        feeds = sorted(
            call.feeds, key=lambda feed: (feed.kind != "Secret", feed[:3], not feed.setting, len(feed.setting))
        )
        identity = repr(tuple(feeds[0]) if feeds else (call.file, call.line))
        seed = int.from_bytes(hashlib.sha256(identity.encode(errors="replace")).digest()[:6])
        while seed in seeds.values():
            seed += 1
        seeds[call.site] = seed
    return seeds


class _Editor:
    """Hides secrets and sets the label. A document that needs neither keeps Helm's own text."""

    def __init__(self, with_stand_ins: set[Resource], secret_texts: set[str] | None, *, sort_keys: bool) -> None:
        """With None for `secret_texts`, nothing is hidden."""
        self._with_stand_ins, self._show_secrets, self._sort_keys = with_stand_ins, secret_texts is None, sort_keys
        copies = (text for text in secret_texts or () if len(text) >= _SHORTEST_COPY)
        self._copies = sorted(copies, key=lambda text: (-len(text), text))

    def texts_of(self, document: Document) -> Iterator[str]:
        if document.kind == DEFINITION and not any(one.kind == DEFINITION for one in self._with_stand_ins):
            yield document.text  # they are long, and hold no secret
            return
        bodies = list(map(self._edited, document.resources))
        if not self._sort_keys and bodies == [resource.body for resource in document.resources]:
            yield document.text
            return
        for resource, body in zip(document.resources, bodies, strict=True):
            source = f"# Source: {resource.source}\n" if resource.source else ""
            yield source + yamlio.dump(body, sort_keys=self._sort_keys).removesuffix("...\n")

    def _edited(self, resource: Resource) -> dict[str, Any]:
        body = resource.body if self._show_secrets else self._without_secrets(resource, resource.body, "")
        has_stand_in = resource in self._with_stand_ins
        if not has_stand_in and body == resource.body:
            return resource.body
        body = copy.deepcopy(body)
        metadata = body["metadata"] = body.get("metadata") or {}
        metadata["labels"] = {
            **(metadata.get("labels") or {}),
            LABEL: HOLDS_A_STAND_IN if has_stand_in else HOLDS_NO_SECRETS,
        }
        return dict(body)

    def _without_secrets(self, resource: Resource, node: Any, pointer: str) -> Any:
        if resource.kind == "Secret" and secrets.key_at(pointer):
            return node and REDACTED
        if isinstance(node, dict):
            return {
                key: self._without_secrets(resource, child, pointers.join(pointer, key)) for key, child in node.items()
            }
        if isinstance(node, list):
            return [self._without_secrets(resource, item, pointers.join(pointer, at)) for at, item in enumerate(node)]
        is_custom = not schema.of_kind(resource) and pointers.within(pointer, "/spec")
        if isinstance(node, str) and (is_custom or _FREE_TEXT.search(pointer)):
            for text in self._copies:
                node = node.replace(text, REDACTED)
        return node
