"""From the values that bear on a finding to the settings worth rendering, the most desirable first."""

import re
from collections.abc import Iterator, Mapping

from helmidem.analysis.judging.consequences import changes_data
from helmidem.analysis.judging.findings import Culprit
from helmidem.fixes import modes
from helmidem.fixes.influences import Influences, templates_of
from helmidem.fixes.key_names import Guess, is_named_like_a_switch, switch_name
from helmidem.fixes.placeholders import CRON, placeholder
from helmidem.fixes.settings import Candidate, Route, first_of, is_empty, value_in
from helmidem.fixes.values_comments import comment_on
from helmidem.model.remedy import SettingPath
from helmidem.model.values_fix import Role, Setting
from helmidem.templates.template_set import TemplateSet

_OWN_CONDITIONS = 3  # the distance of a test around the call, or in a helper that such a test asks
_LEAVES_IT_TO_THE_USER = re.compile(
    r"(?i)(existing|external|your own) secret"
    r"|secret.{0,80}(yourself|manually|outside|externally|already exist|beforehand)",
    re.S,
)


def candidates(influences: Influences, culprit: Culprit, templates: TemplateSet) -> list[Candidate]:
    ranked = []
    for path, distance in settable(influences, templates).items():
        for candidate in _for_value(path, distance, culprit, templates):
            # A refusal's message says what the chart wants, so that comes before any preference.
            asked = (bool(distance), candidate.route != Route.CREDENTIAL) if culprit.refusal else ()
            # A global reaches further than the finding, so a chart's own value comes before it.
            ranked.append(((asked, candidate.route, "global" in path, distance, tuple(map(str, path))), candidate))
    ordered = [candidate for _, candidate in sorted(ranked, key=lambda pair: pair[0])]
    return _with_all_credentials(_for_every_copy(ordered, culprit, templates), culprit)


def _for_value(path: SettingPath, distance: int, culprit: Culprit, templates: TemplateSet) -> Iterator[Candidate]:
    current = value_in(templates.settings, path)
    is_credential = culprit.refusal or any(map(changes_data, culprit.differences.values()))
    plain_route = Route.LAST_SWITCH if is_credential else Route.SWITCH
    if isinstance(current, bool) or (current is None and is_named_like_a_switch(path)):
        yield from flipped(path, plain_route, templates)
    elif is_empty(current) or current == 0:
        yield from _filled(path, culprit, templates)
    elif isinstance(current, str) and "{{" in current:
        yield from _without_its_call(path, current, culprit, templates)
    elif isinstance(current, str | int) and not Guess.SECRET_KEY.fits(path):
        other_modes = modes.other_settings(path, templates) if isinstance(current, str) else []
        for mode in other_modes:
            if not Guess.MODE_OFF.fits((mode,)):
                yield Candidate(_route_of_mode(mode, plain_route), (Setting(path, mode),))
        if not other_modes and distance <= _OWN_CONDITIONS and str(current) in modes.compared_with(path, templates):
            yield from _any_other(path, current, culprit, templates)


def flipped(path: SettingPath, route: Route, templates: TemplateSet) -> Iterator[Candidate]:
    """The switch the other way, unless that sounds like less protection."""
    name, on = switch_name(path), not value_in(templates.settings, path)
    weakens = Guess.WEAKENS.fits(name) if on else Guess.PROTECTS.fits(name) and not Guess.GENERATES.fits(name)
    if weakens:
        return
    if on and Guess.CERT_MANAGER.fits(name):
        route = Route.CONTROLLER
    elif on and Guess.HANDS_OVER.fits(name):
        route = Route.EXISTING_SECRET
    forms = [Setting(path, on)]
    if route == Route.EXISTING_SECRET or _LEAVES_IT_TO_THE_USER.search(comment_on(path, templates)):
        forms.append(Setting(path, on, Role.HANDOVER))
    yield Candidate(route, (first_of(forms),))


def _any_other(path: SettingPath, current: str | int, culprit: Culprit, templates: TemplateSet) -> Iterator[Candidate]:
    """For a chart that draws at random only while a value is at its default."""
    if isinstance(current, int):
        yield Candidate(Route.LITERAL, (Setting(path, current + 1, Role.PLACEHOLDER, "any number but the default"),))
    elif schedule := CRON.fullmatch(current):
        # Another minute keeps how often it runs.
        other = f"{(int(schedule['minute']) + 17) % 60}{schedule['rest']}"
        yield Candidate(Route.LITERAL, (Setting(path, other, Role.PLACEHOLDER, "any cron schedule but the default"),))
    else:
        yield from _filled(path, culprit, templates)


def _route_of_mode(mode: str, otherwise: Route) -> Route:
    routes = {Guess.CERT_MANAGER: Route.CONTROLLER, Guess.MODE_SECRET: Route.EXISTING_SECRET, Guess.MODE_JOB: Route.JOB}
    return next((route for guess, route in routes.items() if guess.fits((mode,))), otherwise)


def _filled(path: SettingPath, culprit: Culprit, templates: TemplateSet) -> Iterator[Candidate]:
    setting = placeholder(path, culprit, templates)
    if setting is None or (value_in(templates.settings, path) == [] and not Guess.CREDENTIAL.fits(path)):
        return
    if setting.role is Role.SECRET_NAME:
        yield Candidate(Route.EXISTING_SECRET, _with_its_key(setting, templates))
    elif Guess.CREDENTIAL.fits(path) or Guess.AMONG_CREDENTIALS.fits(path):
        yield Candidate(Route.CREDENTIAL, (setting,))
    else:
        yield Candidate(Route.LITERAL, (setting,))


def _with_its_key(name: Setting, templates: TemplateSet) -> tuple[Setting, ...]:
    """A `secretKeyRef` is no use with a name alone."""
    key = (*name.path[:-1], "key")
    if Guess.IN_KEY_REFERENCE.fits(key) and not value_in(templates.settings, key):
        return name, Setting(key, "value")
    return (name,)


def _without_its_call(path: SettingPath, text: str, culprit: Culprit, templates: TemplateSet) -> Iterator[Candidate]:
    """A value that holds the guilty call, with a placeholder for that action and the rest as it is."""
    step = next((site.entry.step for site in culprit.sites if site.entry.source.text == text), None)
    if step and not step.keyword and (setting := placeholder(path, culprit, templates)):
        before, after = text[: step.start], text[step.end :]
        # What stands beside it in the user's own values may be secret, and a whole file is no setting to paste.
        is_chart_line = value_in(templates.given, path) is None and "\n" not in text.strip()
        if is_chart_line or not (before + after).strip():
            forms = (form._replace(value=f"{before}{form.value}{after}") for form in (setting, *setting.fallbacks))
            yield Candidate(Route.LITERAL, (first_of(forms),))


def _for_every_copy(listed: list[Candidate], culprit: Culprit, templates: TemplateSet) -> list[Candidate]:
    """A call stops only when each alias of its chart, and each entry of the list that it runs for, has the setting."""
    rendered = templates_of(culprit, templates)
    charts = {site.entry.source.file.chart for site in culprit.sites}
    scopes = {mount.values_at for _, mount in rendered if mount.chart in charts}
    if len(scopes) < 2:
        scopes = set()
    merged: dict[object, Candidate] = {}
    for candidate in listed:
        path = tuple(0 if isinstance(key, int) else key for key in candidate.lead.path)
        within_alias = next((path[len(scope) :] for scope in scopes if path[: len(scope)] == scope), None)
        key = (path, candidate.variant) if within_alias is None else ("aliased", within_alias, candidate.variant)
        earlier = merged[key].settings if key in merged else ()
        merged[key] = candidate._replace(settings=(*earlier, *candidate.settings))
    return list(merged.values())


def _with_all_credentials(listed: list[Candidate], culprit: Culprit) -> list[Candidate]:
    """Some charts take values only together, and a certificate is no use without its key."""
    credentials = [candidate for candidate in listed if candidate.route == Route.CREDENTIAL]
    if len(credentials) < 2:
        return listed
    by_parent: dict[SettingPath, list[Candidate]] = {}
    for candidate in credentials:
        by_parent.setdefault(candidate.lead.path[:-1], []).append(candidate)
    # The parts of one certificate stand side by side.
    groups = [group for group in by_parent.values() if culprit.makes_certificates and 1 < len(group) < len(credentials)]
    together = [
        Candidate(Route.CREDENTIAL, tuple(setting for alone in group for setting in alone.settings))
        for group in (*groups, credentials)
    ]
    at = sum(candidate.route < Route.CREDENTIAL for candidate in listed)
    if not culprit.makes_certificates:
        at += len(credentials)
    return [*listed[:at], *together, *listed[at:]]


def settable(influences: Influences, templates: TemplateSet) -> Influences:
    def can_be_set(path: SettingPath) -> bool:
        above = (value_in(templates.settings, path[:depth]) for depth in range(1, len(path)))
        if not all(parent is None or isinstance(parent, Mapping | list) for parent in above) or Guess.NEVER_SET.fits(
            path
        ):
            return False
        has_children = any(other[:-1] == path for other in influences)
        return not has_children or isinstance(value_in(templates.settings, path), str)

    found = {path: distance for path, distance in influences.items() if can_be_set(path)}
    for path, distance in influences.items():  # a map such as `existingSecret: {name: ""}`, tested whole
        if value_in(templates.settings, (*path, "name"), ...) in ("", None):
            found.setdefault((*path, "name"), distance)
    return found
