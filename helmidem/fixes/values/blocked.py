"""The values that a file of fixes cannot set."""

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.fixes.settings import list_above, value_in
from helmidem.model.release import Release
from helmidem.model.setting_path import SettingPath
from helmidem.support import values


def is_blocked(path: SettingPath, templates: TemplateSet) -> bool:
    return is_set_by_flag(path, templates.release) or is_in_confidential_list(path, templates)


def is_set_by_flag(path: SettingPath, release: Release) -> bool:
    """Whether `--set` or a flag like it gives the value. Such flags outrank every file."""
    flags = values.given(given for given in release.values if given.flag != "--values")
    return value_in(flags, list_above(path) or path, ...) is not ...


def is_in_confidential_list(path: SettingPath, templates: TemplateSet) -> bool:
    """Whether the value is in a list of the user's that may hold secrets, which a fix would show whole."""
    above = list_above(path)
    given = value_in(templates.given, above) if above else None
    if not (above and given):
        return False
    has_known_secret = any(secret in str(given) for secret in templates.release.secrets)
    return has_known_secret or any(values.secret_texts({str(above[-1]): given}))
