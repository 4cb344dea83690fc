"""The judge's two entrances: a quick look at one render, and the verdict on a whole change."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain

from helmidem.checks.assess import Assessment
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.judge.additions import exposures, needless_additions
from helmidem.fixes.judge.before import Before, before_of, pinned_render
from helmidem.fixes.judge.consumers import compare_views
from helmidem.fixes.judge.sharing import mergers, splits
from helmidem.fixes.judge.upgrades import jobs_made_to_stay, new_faults, permanent_jobs, refused_changes
from helmidem.fixes.judge.validity import broken_references, invalid_fields, misused_names, stale_permissions
from helmidem.manifests import secrets
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import Role, Setting
from helmidem.support.base64_text import decoded, encoded

# Renders the changed release with these settings in place of the change's own, and each call pinned to that draw.
Rerender = Callable[[Sequence[Setting], int], Render]

_CHANGES_OF_CONSTANTS = (HarmKind.CHANGES_MORE, HarmKind.LOSES_MORE, HarmKind.EMPTIES, HarmKind.REFUSED_UPGRADE)


def harms_in_render(
    before: Assessment, render: Render, settings: Sequence[Setting], redraw: Callable[[Sequence[Setting]], Render]
) -> list[Harm]:
    """All that is wrong with a render that has these settings and each call pinned to draw 0, the worst first.

    `redraw` renders with other settings in their place, and with each call pinned to draw 1.
    """
    harms = harms_between(before_of(before), render, settings, lambda: redraw([_varied(own) for own in settings]))
    return [*harms, *jobs_made_to_stay(before, render)]


def harms_between(
    before: Before, render: Render, settings: Sequence[Setting], redraw: Callable[[], Render]
) -> list[Harm]:
    effect = SettingsEffect(before.render, render, settings)
    comparison = compare_views(before, effect, redraw)
    harms = chain(
        misused_names(effect),
        invalid_fields(effect),
        broken_references(effect),
        stale_permissions(effect),
        comparison.harms,
        needless_additions(comparison),
        exposures(comparison),
        splits(comparison),
        mergers(comparison),
    )
    return sorted(dict.fromkeys(harms), key=lambda harm: (harm.kind.cure, harm.object_kind in secrets.KINDS))


def harm_of_change(
    before: Assessment, after: Assessment, settings: Sequence[Setting], rerender: Rerender, meant: Collection[str] = ()
) -> Harm | None:
    """The worst that a change does. `meant` has the objects, as Kind/name, whose constants it is to correct."""
    stopped = {finding.id for finding in before.findings} - {finding.id for finding in after.findings}
    faults = (finding for finding in before.findings if finding.category == "cluster" and finding.id in stopped)
    corrected = {*meant, *(f"{field.kind}/{field.name}" for finding in faults for field in finding.fields)}
    render = pinned_render(after)

    def redraw() -> Render:
        varied = [_varied(setting) for setting in settings]
        return pinned_render(after, 1) if varied == list(settings) else rerender(varied, 1)

    harms = chain(
        new_faults(before, after),
        permanent_jobs(before, after),
        harms_between(before_of(before), render, settings, redraw),
        refused_changes(before, render),
        _answers(before, after, settings, rerender),
    )
    unmeant = (
        harm
        for harm in harms
        if not (harm.kind in _CHANGES_OF_CONSTANTS and f"{harm.object_kind}/{harm.name}" in corrected)
    )
    return next(unmeant, None)


def _answers(before: Assessment, after: Assessment, settings: Sequence[Setting], rerender: Rerender) -> Iterator[Harm]:
    """Find the settings that change no object, where the change gets the chart past its own refusal to upgrade.

    A password that would have replaced a random one is no such answer, although an existing Secret leaves it unused.
    """
    refusals = [name for name, culprit in before.culprits.items() if culprit.refusal and name not in after.culprits]
    if not refusals:
        return
    render = pinned_render(after)
    texts = [text for resource in render.resources() for text in (resource.text, *secrets.values_in([resource]))]
    for setting in settings:
        if setting.is_supplied and any(str(setting.value).strip() in text for text in texts):
            continue
        if compare(render, rerender([other for other in settings if other is not setting], 0)):
            continue
        if not compare(rerender([], 0), rerender([setting], 0)):
            yield Harm(HarmKind.ANSWERS_FOR_THE_USER, "", "", place=setting_name(setting.path))


def _varied(setting: Setting) -> Setting:
    """Another value of the same form, if it is a placeholder. Whatever changes with it is derived from it."""
    value = setting.value
    if setting.role is not Role.PLACEHOLDER or not isinstance(value, int | str):
        return setting
    if isinstance(value, int):
        return setting._replace(value=value + 1)
    plain = decoded(value)
    if plain and plain.isascii() and plain.replace("\n", "").isprintable():
        return setting._replace(value=encoded(_one_character_changed(plain)))
    return setting._replace(value=_one_character_changed(value))


def _one_character_changed(text: str) -> str:
    at = len(text) // 2
    return text[:at] + ("2" if text[at : at + 1] == "1" else "1") + text[at + 1 :]
