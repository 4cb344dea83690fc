"""What a fix adds. That is allowed and listed, unless it serves no hand-over or shows a secret in the clear."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from helmidem.checks.assess import Assessment
from helmidem.fixes.effect import SettingsEffect, harm_to
from helmidem.fixes.judge.before import before_of, is_metadata, pinned_render
from helmidem.fixes.judge.comparison import STILL_RANDOM, Comparison
from helmidem.fixes.judge.consumers import compare_views
from helmidem.fixes.judge.lines import is_certificate, lines_of
from helmidem.manifests import secrets
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.values_fix import Role, Setting
from helmidem.support.base64_text import encoded
from helmidem.support.wording import some_of

_MOST_PLACES = 3  # that are named for one object


def additions(before: Assessment, after: Assessment, settings: Sequence[Setting]) -> list[str]:
    """The objects that the settings add, and the variables, files and fields that other objects gain, in words."""
    effect = SettingsEffect(pinned_render(before), pinned_render(after), settings)
    gained, successors = defaultdict(list), dict(effect.pairs)
    for resource, place in compare_views(before_of(before), effect, lambda: effect.after).additions:
        gained[(successors.get(resource) or resource).label].append(str(place))
    places = (f"{some_of(list(dict.fromkeys(names)), _MOST_PLACES)} in {label}" for label, names in gained.items())
    return [*dict.fromkeys(resource.label for resource in effect.added), *places]


def needless_additions(comparison: Comparison) -> Iterator[Harm]:
    """Switches that hand nothing over are there to stop a stamp. What else they turn on, nobody has asked for."""
    effect = comparison.effect
    are_switches = effect.settings and all(setting.role is Role.SWITCH for setting in effect.settings)
    if are_switches and not (effect.given_up or effect.provided or effect.controlled):
        for resource, place in comparison.additions:
            had_random_names = any(seen.has_random_name for seen in comparison.before.seen_by(resource).values())
            if not (is_metadata(place) or had_random_names):
                yield harm_to(HarmKind.CHANGES_MORE, resource, place=str(place))


def exposures(comparison: Comparison) -> Iterator[Harm]:
    """What only a Secret held must not show in any other object."""
    for word, _, source in comparison.successors:
        text = word if source == STILL_RANDOM else source
        if text and not is_certificate(word) and comparison.before.only_secrets_hold(word):
            for old, new in comparison.effect.pairs:
                if new and not secrets.is_secret(new) and _count(text, new) > (_count(text, old) if old else 0):
                    yield harm_to(HarmKind.EXPOSES, new)


def _count(text: str, resource: Resource) -> int:
    written = "\n".join(lines_of(resource.text))
    return written.count(text) + written.count(encoded(text))
