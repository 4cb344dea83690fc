"""From the values that bear on a finding to the settings worth rendering, the most desirable first."""

import re
from collections.abc import Iterator

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.judging.immutable import changes_data
from helmidem.fixes.key_names import Guess, is_named_like_a_switch, switch_name
from helmidem.fixes.settings import Candidate, Route, first_of, is_empty, value_in
from helmidem.fixes.values import modes
from helmidem.fixes.values.influences import Influences, settable, templates_of
from helmidem.fixes.values.placeholders import CRON, placeholder
from helmidem.fixes.values.values_comments import comment_on
from helmidem.model.setting_path import SettingPath
from helmidem.model.values_fix import Role, Setting

_BESIDE_THE_CALL = 1  # the distance of a value in the call's own action, or in the test around it
_OWN_CONDITIONS = 3  # the distance of a test around the call, or in a helper that such a test asks
_MOST_UNLIKELY = 2  # for one finding; each costs a render
_LEAVES_IT_TO_THE_USER = re.compile(
    r"(?i)(existing|external|your own) secret"
    r"|secret.{0,80}(yourself|manually|outside|externally|already exist|beforehand)",
    re.S,
)


def candidates(influences: Influences, culprit: Culprit, templates: TemplateSet) -> list[Candidate]:
    ranked = []
    for path, distance in settable(influences, templates).items():
        for candidate in _for_value(path, distance, culprit, templates):
            if Guess.UNRELATED.fits(path):
                if distance > _BESIDE_THE_CALL:
                    continue
                candidate = candidate._replace(route=Route.UNLIKELY)
            # A refusal's message says what the chart wants, so that comes before any preference.
            is_unlikely = candidate.route == Route.UNLIKELY
            asked = (is_unlikely, bool(distance), candidate.route != Route.CREDENTIAL) if culprit.refusal else ()
            # A global reaches further than the finding, so a chart's own value comes before it.
            ranked.append(((asked, candidate.route, "global" in path, distance, tuple(map(str, path))), candidate))
    ordered = [candidate for _, candidate in sorted(ranked, key=lambda pair: pair[0])]
    merged = _for_every_copy(ordered, culprit, templates)
    beyond = [candidate for candidate in merged if candidate.route == Route.UNLIKELY][_MOST_UNLIKELY:]
    return _with_all_credentials([candidate for candidate in merged if candidate not in beyond], culprit)


def _for_value(path: SettingPath, distance: int, culprit: Culprit, templates: TemplateSet) -> Iterator[Candidate]:
    current = value_in(templates.settings, path)
    is_credential = culprit.refusal or any(map(changes_data, culprit.differences.values()))
    plain_route = Route.LAST_SWITCH if is_credential else Route.SWITCH
    if isinstance(current, bool) or (current is None and is_named_like_a_switch(path)):
        yield flipped(path, plain_route, templates)
        if current and modes.may_be_text(path, templates):  # true says "generate one", and a text is the value
            yield from _filled(path, culprit, templates)
    elif is_empty(current) or current == 0:
        yield from _filled(path, culprit, templates)
    elif isinstance(current, str) and "{{" in current:
        yield from _without_its_call(path, current, culprit, templates)
    elif isinstance(current, str | int):
        other_modes = modes.other_settings(path, templates) if isinstance(current, str) else []
        yield from (Candidate(_route_of_mode(mode, plain_route), (_switch(path, mode),)) for mode in other_modes)
        is_free_text = not other_modes or Guess.CREDENTIAL.fits(path)
        if is_free_text and distance <= _OWN_CONDITIONS and str(current) in modes.compared_with(path, templates):
            yield from _any_other(path, current, culprit, templates)


def flipped(path: SettingPath, otherwise: Route, templates: TemplateSet) -> Candidate:
    """The switch the other way, on the route that its name or its comment suggests."""
    name, on = switch_name(path), not value_in(templates.settings, path)
    if on:
        routes = {
            Guess.WEAKENS: Route.UNLIKELY,
            Guess.CERT_MANAGER: Route.CONTROLLER,
            Guess.HANDS_OVER: Route.EXISTING_SECRET,
        }
    else:
        routes = {
            Guess.GENERATES: Route.OWN_SECRET,
            Guess.PROTECTS: Route.UNLIKELY,
            Guess.ABOUT_A_SECRET: Route.OWN_SECRET,
        }
    route = next((route for guess, route in routes.items() if guess.fits(name)), otherwise)
    if _LEAVES_IT_TO_THE_USER.search(comment_on(path, templates)):
        route = min(route, Route.OWN_SECRET)
    return Candidate(route, (_switch(path, on),))


def _switch(path: SettingPath, value: bool | str) -> Setting:
    """If the chart then stops making a Secret and has no value for another name, the user keeps that Secret."""
    return first_of([Setting(path, value), Setting(path, value, Role.HANDOVER)])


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
    routes = {
        Guess.MODE_OFF: Route.UNLIKELY,
        Guess.CERT_MANAGER: Route.CONTROLLER,
        Guess.MODE_SECRET: Route.EXISTING_SECRET,
        Guess.MODE_JOB: Route.JOB,
    }
    return next((route for guess, route in routes.items() if guess.fits((mode,))), otherwise)


def _filled(path: SettingPath, culprit: Culprit, templates: TemplateSet) -> Iterator[Candidate]:
    setting = placeholder(path, culprit, templates)
    if setting is None:
        return
    is_any_list = value_in(templates.settings, path) == [] and not Guess.CREDENTIAL.fits(path)
    if setting.role is Role.SECRET_NAME:
        yield Candidate(Route.EXISTING_SECRET, (setting,))
    elif is_any_list or Guess.SECRET_KEY.fits(path):
        yield Candidate(Route.UNLIKELY, (setting,))
    elif Guess.CREDENTIAL.fits(path) or Guess.AMONG_CREDENTIALS.fits(path):
        yield Candidate(Route.CREDENTIAL, (setting,))
    else:
        yield Candidate(Route.LITERAL, (setting,))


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
