"""A fix with the user's own values in place of its placeholders."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from helmidem.model.release import Release, ValueInput
from helmidem.model.setting_path import SettingPath, setting_name
from helmidem.model.values_fix import RequiredSecret, Role, Setting, ValuesFix
from helmidem.support import values, yamlio

Supply = Mapping[str, str]  # the text after each `--supply PATH=`, by its PATH


def single_settings(fix: ValuesFix) -> Iterator[Setting]:
    """Split the settings into one for each scalar or list. Of a reference to an issuer, only the name is made up."""
    for setting in fix.settings:
        if not (isinstance(setting.value, dict) and setting.value):
            yield setting
            continue
        for path, value in values.leaves(setting.value):
            role = Role.SWITCH if setting.role is Role.ISSUER and path != ("name",) else setting.role
            yield setting._replace(path=(*setting.path, *path), value=value, role=role)


def best_for(fix: ValuesFix, supply: Supply) -> ValuesFix:
    """Choose the fix or the alternative that takes most of what the user supplied, or whose mode they named."""

    def fit(route: ValuesFix) -> tuple[int, int]:
        same = sum(supply.get(setting_name(setting.path)) == setting.value for setting in single_settings(route))
        return len(names_in(route) & supply.keys()), same

    return max([fix, *fix.alternatives], key=fit)


def names_in(fix: ValuesFix) -> set[str]:
    return {setting_name(setting.path) for setting in single_settings(fix)}


def unsupplied(fix: ValuesFix, supply: Supply) -> list[Setting]:
    made_up = (setting for setting in single_settings(fix) if setting.role in (Role.PLACEHOLDER, Role.ISSUER))
    return [setting for setting in made_up if setting_name(setting.path) not in supply]


def with_supply(fix: ValuesFix, supply: Supply) -> ValuesFix:
    """Put the supplied values into the fix. Any setting may be supplied, such as the name of a new Secret."""
    tree, renamed = fix.values, {}
    for setting in single_settings(fix):
        if (text := supply.get(setting_name(setting.path))) is not None:
            tree = with_value(tree, setting.path, text if isinstance(setting.value, str) else yamlio.plain_scalar(text))
            if setting.role is Role.SECRET_NAME:
                renamed[setting.value] = text
    secrets = (secret._replace(name=renamed.get(secret.name, secret.name)) for secret in fix.carry_over.secrets)
    return replace(fix, values=tree, carry_over=replace(fix.carry_over, secrets=_merged(secrets)))


def _merged(secrets: Iterable[RequiredSecret]) -> tuple[RequiredSecret, ...]:
    """Make one of the Secrets that were given the same name, unless they would hold different values in one key."""
    merged: list[RequiredSecret] = []
    for secret in secrets:
        for index, other in enumerate(merged):
            is_same = secret._replace(keys={}) == other._replace(keys={})
            if is_same and all(other.keys.get(key, source) == source for key, source in secret.keys.items()):
                merged[index] = other._replace(keys={**other.keys, **secret.keys})
                break
        else:
            merged.append(secret)
    return tuple(merged)


def names_a_secret_itself(fix: ValuesFix, supply: Supply) -> bool:
    """Whether the fix makes up the name of a new Secret, which the user has not replaced."""
    return any(
        setting.role is Role.SECRET_NAME and setting_name(setting.path) not in supply for setting in fix.settings
    )


def with_supplied_names(fix: ValuesFix, supply: Supply) -> ValuesFix:
    """Put in only the supplied values that may be shown, and so no password or key."""
    secret = {setting_name(setting.path) for setting in single_settings(fix) if setting.role is Role.PLACEHOLDER}
    return with_supply(fix, {name: text for name, text in supply.items() if name not in secret})


def with_value(tree: Any, path: SettingPath, value: Any) -> Any:
    """A copy of the tree, which has that path, with another value at it."""
    if not path:
        return value
    copy = list(tree) if isinstance(tree, list) else dict(tree)
    step: Any = path[0]
    copy[step] = with_value(tree[step], path[1:], value)
    return copy


def with_last_values(release: Release, tree: Mapping[str, Any]) -> Release:
    """The release with one more values file."""
    return replace(release, values=(*release.values, ValueInput("--values", "the fix", yamlio.dump(tree).encode())))
