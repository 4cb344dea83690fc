"""The release before a change: what each object sees, and which of it is random."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from helmidem.chart.templates.sites import Site
from helmidem.checks.assess import Assessment
from helmidem.checks.render.tracing.renderer import Pins, RenderConditions
from helmidem.fixes.effect import deployed_pairs
from helmidem.fixes.judge.lines import TELLING, Line, is_pem, marked_lines, readings
from helmidem.fixes.judge.view import Content, Place, Viewer
from helmidem.manifests import references, secrets
from helmidem.manifests.compare import Pair, changed_pairs
from helmidem.manifests.render import Render, Resource

_INCLUDED = re.compile(r'"[^|]*')  # the name of a helper and what it is given
_LABELLING = ("metadata.", "selector.")
_SET_UP_BY_ANNOTATIONS = ("Ingress", "Service")  # their controllers take settings there, tokens too


class Seen(NamedTuple):
    """What an object saw at one place."""

    content: Content
    lines: list[Line]
    comes_and_goes: bool  # a later render lacks the place
    has_random_name: bool

    @property
    def random(self) -> list[str]:
        return [word for line in self.lines for word in line.random]

    @property
    def is_one_random_word(self) -> bool:
        return len(self.lines) == 1 and self.random == [self.lines[0].text]


class Use(NamedTuple):
    """A place of an object."""

    resource: Resource
    place: Place


class Before:
    """One render with each volatile call pinned, marked by how other renders of the same release differ from it."""

    def __init__(
        self, render: Render, redrawn: Render, later: Render, real: Render, twins: Sequence[Sequence[str]] = ()
    ) -> None:
        """In `redrawn` only the random calls differ, and in `later` only the others. `real` has no call pinned.

        `twins` has, for each helper that is included several times in the same way, how its results start.
        """
        self._twins = twins
        self.render = render
        self.viewer = Viewer(render)
        self._redrawn, self._later, self._real = (_OtherRender(render, other) for other in (redrawn, later, real))
        self._seen: dict[Resource, dict[Place, Seen]] = {}

    def seen_by(self, resource: Resource) -> dict[Place, Seen]:
        if resource not in self._seen:
            view = self.viewer.view(resource)
            texts = {place: content.text for place, content in view.items()}
            redrawn, later = (other.texts(resource) or texts for other in (self._redrawn, self._later))
            self._seen[resource] = {
                place: Seen(
                    content,
                    marked_lines(content.text, redrawn.get(place, content.text), later.get(place, content.text)),
                    comes_and_goes=place not in later,
                    has_random_name=place not in redrawn,
                )
                for place, content in view.items()
            }
        return self._seen[resource]

    def real_text(self, use: Use) -> str:
        """What Helm really put there. Two runs of one call have the same stand-in, and differ only here."""
        return self._real.texts(use.resource).get(use.place, "")

    @cached_property
    def uses(self) -> dict[str, list[Use]]:
        """For each random word, all the places at which it is seen."""
        found = defaultdict(list)
        for resource in (old for old, _ in affected(self.render, self._redrawn.viewer.render) if old):
            for place, seen in self.seen_by(resource).items():
                for word in dict.fromkeys(seen.random):
                    found[word].append(Use(resource, place))
        return found

    def is_a_stamp(self, word: str) -> bool:
        """Whether a random word is an object's name, or stands only in metadata and in data that nothing reads."""
        uses = self.uses.get(word, ())
        is_a_name = any(word == use.resource.name for use in uses)
        return is_a_name or all(self._is_idle(word, use) for use in uses)

    def _is_idle(self, word: str, use: Use) -> bool:
        """A Secret, a certificate or a longer text, such as a snippet of settings, is there to be read by something."""
        if is_pem(word) or any(line.lasting_words for line in self.seen_by(use.resource)[use.place].lines):
            return False
        if use.resource.kind in _SET_UP_BY_ANNOTATIONS and use.place.name.startswith("metadata.annotations"):
            return False
        is_unread = use.resource.kind == "ConfigMap" and not references.is_read(
            self.render, use.resource, use.place.name
        )
        return is_metadata(use.place) or is_unread

    def are_twins(self, one: str, other: str) -> bool:
        """Whether two texts hold results that the chart means to be one, and draws twice by mistake."""
        texts = ["\n".join(readings(text)) for text in (one, other)]
        return any(all(any(start in text for start in starts) for text in texts) for starts in self._twins)

    def only_secrets_hold(self, word: str) -> bool:
        holders = {self.seen_by(use.resource)[use.place].content.holder for use in self.uses.get(word, ())}
        return any(map(secrets.is_secret, holders)) and not any(
            word in holder.text for holder in holders if not secrets.is_secret(holder)
        )


class _OtherRender:
    """Another render of the same release, in which an object may have another name."""

    def __init__(self, first: Render, other: Render) -> None:
        self.viewer = Viewer(other)
        self._partners = dict(changed_pairs(first, other))

    def texts(self, resource: Resource) -> dict[Place, str]:
        """What the same object sees here. It is empty if this render lacks the object."""
        partner = self._partners.get(resource, resource)
        return {place: content.text for place, content in self.viewer.view(partner).items()} if partner else {}


_known: WeakKeyDictionary[Assessment, Before] = WeakKeyDictionary()  # each trial of a search asks again


def before_of(assessment: Assessment) -> Before:
    if assessment not in _known:
        _known[assessment] = _rendered_before(assessment)
    return _known[assessment]


def _rendered_before(assessment: Assessment) -> Before:
    real = assessment.render
    if not assessment.investigation:
        return Before(real, real, real, real)
    renderer = assessment.renderer
    first = renderer.pins(RenderConditions())
    culprits = assessment.culprits.values()
    blamed = {site.index: site.volatile for culprit in culprits if not culprit.refusal for site in culprit.sites}
    random = {site.index for site in renderer.sites if site.volatile.kind in ("draw", "narrow")}
    random |= {site.index for site in renderer.sites if site.volatile.stand_in == "integer"}

    def render_with(conditions: RenderConditions, sites: Collection[int]) -> Render:
        other = renderer.pins(conditions)
        trial = renderer.run(tuple(other[index] if index in sites else pin for index, pin in enumerate(first)))
        return pinned_render(assessment) if trial.failure else trial.render

    redrawn = render_with(RenderConditions(draw=1), random)
    later = render_with(RenderConditions(draw=1, upgrade=True, revision=2), blamed.keys() - random)
    return Before(pinned_render(assessment), redrawn, later, real, _twins(renderer.sites, first))


def _twins(sites: Sequence[Site], pins: Pins) -> list[list[str]]:
    by_call: dict[object, list[str]] = defaultdict(list)
    for site in sites:
        if site.via and (included := _INCLUDED.search(site.via.step.body)):
            by_call[site.call, included[0].strip()] += [mark[:TELLING] for mark in pins[site.index].marks[:1]]
    return [starts for starts in by_call.values() if len(set(starts)) > 1]


def pinned_render(assessment: Assessment, draw: int = 0) -> Render:
    if not assessment.investigation:
        return assessment.render
    trial = assessment.renderer.run(assessment.renderer.pins(RenderConditions(draw)))
    return assessment.render if trial.failure else trial.render


def affected(before: Render, after: Render) -> list[Pair]:
    """The objects that differ, and those that are the same and read a Secret or a ConfigMap that differs."""
    pairs = deployed_pairs(before, after)
    changed = {resource for pair in pairs for resource in pair if resource}
    targets = {(resource.kind, resource.name) for resource in changed}
    same = (resource for resource in before.resources() if resource not in changed)
    return pairs + [(user, user) for user in same if any(use.target in targets for use in references.of(user))]


def is_metadata(place: Place) -> bool:
    return place.sort == "field" and any(f".{step}" in f".{place.name}" for step in _LABELLING)
