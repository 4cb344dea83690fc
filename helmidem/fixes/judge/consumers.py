"""What was constant must stay, and what was random must reach the same place from something that the user supplies."""

from collections.abc import Callable, Iterator

from helmidem.fixes.effect import SettingsEffect, harm_to
from helmidem.fixes.judge.before import Before, Use, affected
from helmidem.fixes.judge.changed_places import harm_of_new_content
from helmidem.fixes.judge.comparison import Comparison, ObjectViews
from helmidem.fixes.judge.lost_places import harm_of_loss
from helmidem.fixes.judge.view import ANY_KEY
from helmidem.manifests import secrets
from helmidem.manifests.render import Render
from helmidem.model.harm import Harm, HarmKind


def compare_views(before: Before, effect: SettingsEffect, redraw: Callable[[], Render]) -> Comparison:
    """Judge each place of each object that the change affects."""
    comparison = Comparison(before, effect, redraw)
    for old, new in affected(before.render, effect.after):
        if old and old.kind in secrets.KINDS:
            has_random_name = old.name in before.uses
            successor = new if has_random_name else effect.after_by_key.get(old.key)
            comparison.harms += _harms_to(ObjectViews(comparison, old, successor))
        elif old and new:
            comparison.harms += _harms_to(ObjectViews(comparison, old, new))
        elif old:
            comparison.harms.append(harm_to(HarmKind.DROPS_OBJECT, old))
    return comparison


def _harms_to(views: ObjectViews) -> Iterator[Harm]:
    gained = (place for place in views.sees if place not in views.saw and not place.name.endswith(ANY_KEY))
    views.comparison.additions += [Use(views.old, place) for place in gained]
    for place, seen in views.saw.items():
        now = views.sees.get(place)
        if kind := harm_of_new_content(views, place) if now else harm_of_loss(views, place):
            content = now or seen.content  # the template that writes it is where another value could mend it
            harm = harm_to(kind, content.holder, content.pointer, place=str(place))
            name = seen.content.holder.name if kind is HarmKind.NO_SUCCESSOR else ""
            yield harm._replace(object_kind=views.old.kind, name=views.old.name, value=name)
