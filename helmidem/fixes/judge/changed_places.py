"""A variable, a file, a key or a field that an object still has, with another text in it."""

import re
from collections import Counter

from helmidem.fixes.judge.before import Use, is_metadata
from helmidem.fixes.judge.comparison import STILL_RANDOM, UNKNOWN, ObjectViews, Successor
from helmidem.fixes.judge.lines import Line, lines_of
from helmidem.fixes.judge.lost_places import harm_of_loss, may_go
from helmidem.fixes.judge.view import OUTSIDE_KEY, Place
from helmidem.model.harm import HarmKind


def harm_of_new_content(views: ObjectViews, place: Place) -> HarmKind | None:
    seen, now, comparison = views.saw[place], views.sees[place], views.comparison
    if now.mode != seen.content.mode:
        return HarmKind.CHANGES_MORE
    lines = lines_of(now.text)
    if seen.random and not lines and place.sort == "field" and not harm_of_loss(views, place):
        return None  # a field that may go may also stay blank, as a caBundle does until cert-manager fills it
    whole = "\n".join(lines)
    outside = now.text != seen.content.text and OUTSIDE_KEY.fullmatch(whole)
    if outside and outside["name"] not in views.effect.provided:
        return HarmKind.STRANDS_A_COPY
    if outside and (seen.random or seen.content.holder in views.effect.given_up):
        comparison.taken_over.append(Successor(seen.content.text, Use(views.old, place), whole))
    elif not (seen.random and whole in comparison.placeholders):
        kind = _harm_to_lines(views, place, lines)
        return HarmKind.EMPTIES if kind and not lines else kind
    for word in seen.random:
        views.record(place, word, whole if seen.is_one_random_word else UNKNOWN)
    return None


def _harm_to_lines(views: ObjectViews, place: Place, lines: list[str]) -> HarmKind | None:
    old_lines, kept = views.saw[place].lines, Counter(lines)
    added = list((kept - Counter(line.text for line in old_lines)).elements())
    for line in old_lines:
        kept[line.text] -= 1
        if kept[line.text] >= 0:
            for word in line.random:
                views.record(place, word, STILL_RANDOM)
        elif kind := _harm_to_line(views, place, line, added):
            return kind
    if len(lines) > len(old_lines):
        views.comparison.additions.append(Use(views.old, place))
    return None


def _harm_to_line(views: ObjectViews, place: Place, line: Line, added: list[str]) -> HarmKind | None:
    """Judge a line that is gone by the best of the new lines. One that takes its place is taken out of `added`."""
    harms, renamed = [], _new_names(views)
    for new in added:
        if (texts := line.filled_in(new, renamed)) is None:
            continue
        sources = [_source_of(views, place, word, text) for word, text in zip(line.random, texts, strict=True)]
        if faults := [source for source in sources if isinstance(source, HarmKind)]:
            harms.append(faults[0])
            continue
        for word, source in zip(line.random, sources, strict=True):
            views.record(place, word, str(source))
        added.remove(new)
        return None
    if may_go(views, place, line) or any(_changes_harmlessly(views, place, line, new) for new in added):
        return None
    if harms:
        return harms[0]
    if not line.random:
        is_misread = views.comparison.may_take_a_placeholder_for_a_name
        return HarmKind.TAKEN_FOR_A_NAME if is_misread else HarmKind.CHANGES_MORE
    return None if not added and _gets_it_elsewhere(views, place, line) else HarmKind.STRANDS_A_COPY


def _new_names(views: ObjectViews) -> dict[str, list[str]]:
    """What a constant text may name in place of one of the chart's Secrets, or of a generated file that goes."""
    renamed = {holder.name: list(views.effect.provided) for holder in views.before.viewer.holders}
    for place, seen in views.saw.items():
        if place.sort == "file" and seen.random and place not in views.sees:
            renamed[place.name] = [other.name for other in views.supplied_beside(place) if other.sort == "file"]
    return renamed


def _changes_harmlessly(views: ObjectViews, place: Place, line: Line, new: str) -> bool:
    """Whether only a time or an order differs, something supplied fills a gap, or an annotation names a Certificate."""
    if line.passes:
        keeps_random = all(word in new or views.before.is_a_stamp(word) for word in line.random)
        return all(word in new for word in line.lasting_words) and bool(keeps_random or views.comparison.source_in(new))
    if line.random:
        return False
    if is_metadata(place) and any(new.endswith(f"/{maker.name}") for maker in views.effect.makers.values()):
        return True
    return any(new.replace(own, "") == line.text for own in (*views.comparison.placeholders, *views.effect.provided))


def _source_of(views: ObjectViews, place: Place, word: str, text: str) -> str | HarmKind:
    """Where the text in place of a random word comes from, or the harm if it comes from nothing of the user's."""
    if text == word:
        return STILL_RANDOM
    if source := views.comparison.source_in(text):
        return source
    if not text:
        return HarmKind.EMPTIES
    if text in views.effect.secret_names and not views.before.is_a_stamp(word):
        return HarmKind.TAKEN_FOR_THE_SECRET
    if views.before.is_a_stamp(word) or any(name in text for name in views.effect.secret_names):
        return UNKNOWN
    for other, source in views.supplied_beside(place).items():
        # The kubelet has expanded all that it will. Any other spelling is for the program to expand.
        is_unexpanded = place.sort != "file" and other.container and f"$({other.name})" in text
        if re.search(rf"(?<![A-Za-z0-9]){re.escape(other.name)}(?![A-Za-z0-9])", text) and not is_unexpanded:
            return source
    if _has_readers(views, place, word) or not views.comparison.is_constant(text):
        return UNKNOWN
    return HarmKind.STRANDS_A_COPY if views.effect.provided else HarmKind.FIXED_CREDENTIAL


def _gets_it_elsewhere(views: ObjectViews, place: Place, line: Line) -> bool:
    """Whether the container gets each random word of a line that goes by itself, as a variable or a file."""
    supplied = views.supplied_beside(place)
    return all(
        _has_readers(views, place, word)
        or any(other not in views.saw or word in views.saw[other].random for other in supplied)
        for word in line.random
    )


def _has_readers(views: ObjectViews, place: Place, word: str) -> bool:
    """Whether the place is a key that containers read. They may expand what it holds, and are judged by themselves."""
    written = (views.old, views.saw[place].content.pointer)
    read = (
        views.before.seen_by(use.resource)[use.place].content for use in views.before.uses[word] if use.place != place
    )
    return place.sort == "key" and any((content.holder, content.pointer) == written for content in read)
