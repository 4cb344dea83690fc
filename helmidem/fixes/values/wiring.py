"""The values that name a Secret or a key for a workload, told by where they land in a render and not by their names."""

from collections.abc import Iterator, Sequence

from helmidem.checks.render.judging.culprit import Culprit
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.key_names import Guess
from helmidem.fixes.settings import value_in
from helmidem.fixes.values.influences import Influences, after_landmark, in_template, settable
from helmidem.fixes.values.placeholders import secret_name
from helmidem.fixes.values.trials import SettingTrials
from helmidem.manifests import pointers, references, workloads
from helmidem.manifests.references import Reference
from helmidem.manifests.render import Resource
from helmidem.model.setting_path import SettingPath
from helmidem.model.values_fix import Role, Setting

_ANY_KEY = "password"  # for a reference that takes no earlier one's place


def names_and_keys(trials: SettingTrials, settings: Sequence[Setting], culprit: Culprit) -> list[Setting]:
    """Find the values that give a Secret to each variable and volume which these settings leave without one.

    One render tells: each value nearby gets a marker of its own, and those count that land in such a place.
    """
    effect, templates = trials.effect_of(settings), trials.assessment.templates
    open_slots = {new: slots for new in effect.after.resources() if (slots := _open_slots(new, effect))}
    taken = {setting.path for setting in (*trials.settings, *settings)}
    unset = (None, "", *(secret.name for secret in effect.given_up))
    # A map that a chart prints whole as a `secretKeyRef` has a `key` that no template names.
    unnamed_keys = [(*given.path[:-1], "key") for given in settings if given.path[-1] == "name"]
    for paths in _nearby_values(open_slots, trials):
        free = (
            path
            for path in (*paths, *unnamed_keys)
            if path not in taken and value_in(templates.settings, path) in unset
        )
        markers = {f"marker-{index:03}": path for index, path in enumerate(free)}
        marked = [*settings, *(Setting(path, marker) for marker, path in markers.items())]
        if markers and (probe := trials.effect_of(marked)).after.documents:
            break
    else:
        return []
    found = {}
    for user, slots in open_slots.items():
        named = {use.slot for use in references.of(user) if use.name in effect.provided}
        keyed = {use.slot for use in references.of(user) if use.key}
        marked_user = probe.after_by_key.get(user.key, user)
        slots = slots | _successors(slots, effect.before_by_key.get(user.key, user), marked_user)
        for use in references.of(marked_user):
            if use.slot in slots - named and (path := markers.get(use.name)):
                found[path] = Setting(path, secret_name(path, culprit, templates), Role.SECRET_NAME)
            if use.slot in slots - keyed and (path := markers.get(use.key or "")):
                found[path] = Setting(path, _earlier_key(use, user, effect))
    return list(found.values())


def with_plain_keys(trials: SettingTrials, settings: Sequence[Setting]) -> tuple[Setting, ...]:
    """Give each made-up value that only names a key of a Secret the key that was read there before."""
    effect = trials.effect_of(settings)
    changed = (new for _, new in effect.pairs if new)
    keys = {use.key: _earlier_key(use, new, effect) for new in changed for use in references.of(new) if use.key}
    return tuple(
        Setting(setting.path, keys[str(setting.value)])
        if setting.is_supplied and str(setting.value) in keys
        else setting
        for setting in settings
    )


def _open_slots(user: Resource, effect: SettingsEffect) -> set[str]:
    """The variables and volumes that name no Secret, or that read one which the chart gives up."""
    given_up = {(secret.kind, secret.name) for secret in effect.given_up}
    old = effect.before_by_key.get(user.key)
    orphans = (use.slot for use in references.of(old) if use.target in given_up) if old else ()
    return {*orphans, *references.nameless_slots(user)}


def _successors(slots: set[str], old: Resource, new: Resource) -> set[str]:
    """The volumes of another name that are mounted where these were."""

    def volumes_by_path(user: Resource) -> dict[str, str]:
        mounts = (pointers.maps_in(container, "/volumeMounts").values() for container in workloads.containers(user))
        return {str(mount.get("mountPath")): str(mount.get("name")) for own in mounts for mount in own}

    earlier = volumes_by_path(old)
    return {volume for path, volume in volumes_by_path(new).items() if earlier.get(path) in slots}


def _nearby_values(open_slots: dict[Resource, set[str]], trials: SettingTrials) -> Iterator[list[SettingPath]]:
    """The values written right after the slots' names, and those of the templates that sound like a Secret's.

    Each of the two follows by itself, for a chart that does not render with a marker in all of them.
    """
    templates = trials.assessment.templates
    after_slots: Influences = {}
    anywhere: Influences = {}
    for user, slots in open_slots.items():
        anywhere |= in_template(user.source, templates)
        for slot in sorted(slots):
            after_slots |= after_landmark(user.source, slot.partition(" ")[0], templates)
    near = [path for path in settable(after_slots, templates) if not Guess.UNRELATED.fits(path)]
    alike = [path for path in settable(anywhere, templates) if Guess.ABOUT_A_SECRET.fits(path)]
    yield from (list(dict.fromkeys([*near, *alike])), near, alike)


def _earlier_key(use: Reference, user: Resource, effect: SettingsEffect) -> str:
    old = effect.before_by_key.get(user.key)
    earlier = (other.key for other in references.of(old) if other.slot == use.slot) if old else ()
    return next(filter(None, earlier), _ANY_KEY)
