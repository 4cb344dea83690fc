"""The two views of each object that a change affects, and what comparing them has found so far."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.judge.before import Before, Use
from helmidem.fixes.judge.lines import TELLING, lines_of, readings, words_of
from helmidem.fixes.judge.view import OUTSIDE_KEY, Place, View, Viewer
from helmidem.manifests import references, secrets, workloads
from helmidem.manifests.render import Render, Resource
from helmidem.model.harm import Harm

STILL_RANDOM = "\0random"
UNKNOWN = ""


class Successor(NamedTuple):
    """What stands where a random word stood."""

    word: str
    use: Use
    source: str  # a placeholder, an OUTSIDE_KEY, STILL_RANDOM or UNKNOWN


class Comparison:
    """A release without a change and with it."""

    def __init__(self, before: Before, effect: SettingsEffect, redraw: Callable[[], Render]) -> None:
        """`redraw` renders the changed release with other random results and other placeholders."""
        self.before, self.effect, self._redraw = before, effect, redraw
        self.viewer = Viewer(effect.after)
        given = ("\n".join(lines_of(text)) for text in effect.placeholders)
        self.placeholders = [form for text in given if text for form in readings(text)]
        self.harms: list[Harm] = []
        self.successors: list[Successor] = []
        self.taken_over: list[Successor] = []  # whole texts, random or not, that a provided key now holds
        self.additions: list[Use] = []  # the places that are new, or have a new line

    def source_in(self, text: str) -> str | None:
        """The key of a provided Secret, or the placeholder, that the text holds."""
        for found in OUTSIDE_KEY.finditer(text):
            if found["name"] in self.effect.provided:
                return found[0]
        forms = readings(text)
        held = (own for own in self.placeholders if own in forms or (len(own) >= TELLING and own in "\n".join(forms)))
        return max(held, key=len, default=None)

    def is_constant(self, text: str) -> bool:
        """Whether the text is the same with other random results and placeholders, as a hash of either is not."""
        return words_of(text) <= self._redrawn_words

    @cached_property
    def _redrawn_words(self) -> set[str]:
        redrawn = self._redraw()
        viewer = Viewer(redrawn) if redrawn.documents else self.viewer  # if Helm refuses, all counts as constant
        views = (viewer.view(resource) for resource in viewer.render.resources())
        return {word for view in views for content in view.values() for word in words_of(content.text)}

    @cached_property
    def may_take_a_placeholder_for_a_name(self) -> bool:
        """Whether a Secret goes while a placeholder shows in the clear."""
        plain = (new.text for _, new in self.effect.pairs if new and not secrets.is_secret(new))
        return bool(self.effect.given_up) and any(own in text for text in plain for own in self.effect.placeholders)


class ObjectViews:
    """What one object saw and what it sees. A Secret or a ConfigMap that goes sees nothing."""

    def __init__(self, comparison: Comparison, old: Resource, new: Resource | None) -> None:
        self.comparison, self.before, self.effect = comparison, comparison.before, comparison.effect
        self.old, self.new = old, new
        self.saw = self.before.seen_by(old)
        self.sees: View = comparison.viewer.view(new, self._provided_keys(new)) if new else {}

    def _provided_keys(self, new: Resource) -> dict[tuple[str, str], list[str]]:
        """The keys that the object finds in each provided Secret. The user's own has those of the one it replaces."""
        found: dict[tuple[str, str], list[str]] = defaultdict(list)
        for use in (use for use in references.of(new) if use.name in self.effect.provided and not use.key):
            replaced = self.effect.replaced_by(use, self.old, new)
            taken_over = [key for holder in replaced for key in self.effect.keys_given_up(holder)]
            found[use.target] += self.effect.provided[use.name] or taken_over
        return found

    def supplied_beside(self, place: Place) -> dict[Place, str]:
        """The other places of the same container that hold something supplied, each with its source.

        In an object without pods, a reference to a provided Secret counts too.
        """
        uses = references.of(self.new) if self.new and not workloads.containers(self.new) else ()
        found = {Place("field", use.slot): UNKNOWN for use in uses if use.name in self.effect.provided}
        for other, content in self.sees.items():
            is_beside = other.container == place.container and other.sort != "key" and other != place
            if is_beside and (source := self.comparison.source_in(content.text)):
                found[other] = source
        return found

    def record(self, place: Place, word: str, source: str) -> None:
        self.comparison.successors.append(Successor(word, Use(self.old, place), source))
