"""From the values that bear on a finding to the settings worth rendering, the most desirable first."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from helmidem import values
from helmidem.analysis.judging.consequences import changes_data
from helmidem.analysis.judging.findings import Culprit
from helmidem.fixes import modes
from helmidem.fixes.influences import Influences, in_templates_of
from helmidem.fixes.placeholders import NAMES_A_KEY, NAMES_A_SECRET, is_pem, stand_in
from helmidem.fixes.settings import Candidate, Route, Setting
from helmidem.model import ValuePath
from helmidem.templates.template_set import TemplateSet

_CREDENTIAL = re.compile(r"pass|pwd|secret|token|key|salt|cookie|hash|seed|credential|cert|crt|bundle|pem$|ca$|id$")
_HOLD_CREDENTIALS = ("secrets.", "passwords.", "credentials.", "keys.", "tokens.")
_NEVER_SET = re.compile(
    r"override$|^(namespace|clusterdomain|kubeversion|storageclass|registry|imageregistry|tag|digest)$"
)
_SWITCH = re.compile(r"^(enabled?|create|external)$|^(use|create|enable|generate)[A-Z]")
_PROTECTS = re.compile(
    r"(auth\w*|tls|ssl|https|secur\w*|encrypt\w*|rbac|verif\w*|password|token|policy)(\.?enabled?)?$"
)
_WEAKENS = re.compile(
    r"allow|insecure|skip|anonymous|unsafe|plaintext|disable\w*(auth|tls|ssl|sec)|^no(auth|tls|ssl)|dev|diagnostic"
)
_OFF = re.compile(r"none|no|off|false|disabled?|plain(text)?|insecure|http|trust|anonymous", re.I)


def candidates(influences: Influences, culprit: Culprit, templates: TemplateSet) -> list[Candidate]:
    credential = bool(culprit.refusal) or any(changes_data(each) for each in culprit.differences.values())
    ranked = []
    for path, distance in _settable(influences, templates).items():
        current, name = values.dig(templates.settings, *path), ".".join(path[-2:]).lower()
        found: Iterable[Candidate] = ()
        if isinstance(current, bool) or (current is None and _SWITCH.search(path[-1]) and path != ("enabled",)):
            found = _switched(path, not current, credential)
        elif _is_empty(current):
            if setting := stand_in(path, culprit, templates):
                route = (
                    Route.CREDENTIAL
                    if _CREDENTIAL.search(path[-1].lower()) or name.startswith(_HOLD_CREDENTIALS)
                    else Route.LITERAL
                )
                found = [
                    Candidate(
                        Route.EXISTING_SECRET if setting.names_a_secret else route, _with_its_key(setting, templates)
                    )
                ]
        elif isinstance(current, str) and "{{" in current:
            found = _without_its_call(path, current, culprit, templates)
        elif isinstance(current, str) and not NAMES_A_KEY.search(name):
            found = [
                _mode(path, each, credential)
                for each in modes.other_settings(path, templates)
                if not _OFF.fullmatch(each)
            ]
        # A global reaches further than the finding, so a chart's own value comes before it.
        # A refusal's message says what the chart wants, so that comes before any preference.
        for each in found:
            asked = (bool(distance), each.route != Route.CREDENTIAL) if culprit.refusal else ()
            ranked.append(((asked, each.route, "global" in path, distance, path), each))
    listed = _for_every_alias([each for _, each in sorted(ranked, key=lambda pair: pair[0])], culprit, templates)
    # A certificate is no use without its key: some charts take values only together.
    together = tuple(setting for each in listed if each.route == Route.CREDENTIAL for setting in each.settings)
    alone_is_useless = is_pem(culprit) and culprit.sites[0].function != "genPrivateKey"
    at = sum(each.route < Route.CREDENTIAL + (not alone_is_useless) for each in listed)
    return [
        *listed[:at],
        *[Candidate(Route.CREDENTIAL, together)] * (sum(each.route == Route.CREDENTIAL for each in listed) > 1),
        *listed[at:],
    ]


def _without_its_call(path: ValuePath, text: str, culprit: Culprit, templates: TemplateSet) -> Iterator[Candidate]:
    """A value that holds the guilty call, with a stand-in for that action and the rest as it is."""
    steps = [site.entry.step for site in culprit.sites if site.entry.source.text == text]
    if steps and not steps[0].keyword and (setting := stand_in(path, culprit, templates)):
        before, after = text[: steps[0].start], text[steps[0].end :]
        # What stands beside it in the user's own values may be secret, and a whole file is no setting to paste.
        is_chart_line = values.dig(templates.given, *path) is None and "\n" not in text.strip()
        if is_chart_line or not (before + after).strip():
            yield Candidate(
                Route.LITERAL, (setting._replace(forms=tuple(f"{before}{form}{after}" for form in setting.forms)),)
            )


def _for_every_alias(listed: list[Candidate], culprit: Culprit, templates: TemplateSet) -> list[Candidate]:
    """A chart that is used under several aliases stops only when each has the setting."""
    rendered = (templates.template(each.resource.source) for each in culprit.differences.values())
    charts = {site.entry.source.file.chart for site in culprit.sites}
    scopes = {found[1].values_at for found in rendered if found and found[1].chart in charts}
    merged: dict[object, Candidate] = {}
    for candidate in listed:
        path, *rest = candidate.key
        first = candidate.settings[0].path
        scope = next((each for each in scopes if first[: len(each)] == each), None) if len(scopes) > 1 else None
        key = (path if scope is None else first[len(scope) :], scope is None, *rest)
        earlier = merged[key].settings if key in merged else ()
        merged[key] = candidate._replace(settings=(*earlier, *candidate.settings))
    return list(merged.values())


def _with_its_key(setting: Setting, templates: TemplateSet) -> tuple[Setting, ...]:
    """A `secretKeyRef` is no use with a name alone."""
    key = (*setting.path[:-1], "key")
    lacking = setting.names_a_secret and "".join(key[-2:-1]).lower().endswith("keyref")
    return (
        (setting, Setting(key, ("value",), False))
        if lacking and not values.dig(templates.settings, *key)
        else (setting,)
    )


def companions(influences: Influences, culprit: Culprit, templates: TemplateSet, *, only_empty: bool) -> list[Setting]:
    """Stand-ins for the nearest of these values."""
    empty = {
        path: distance
        for path, distance in _settable(influences, templates).items()
        if not only_empty or _is_empty(values.dig(templates.settings, *path))
    }
    found = [(distance, setting) for path, distance in empty.items() if (setting := stand_in(path, culprit, templates))]
    return [setting for distance, setting in found if distance == min(distance for distance, _ in found)]


def siblings(switch: Candidate, templates: TemplateSet, harm: str) -> Influences:
    """The values beside a switch that could name a Secret or a CA for it, or an issuer for a controller.

    They are empty, or hold the very name that the harm is about.
    """
    path = switch.settings[0].path
    wanted = r"issuer(ref)?(\.?name)?$" if switch.route == Route.CONTROLLER else r"cabundle$"
    for parent in (path[:-1], path[:-2]) if len(path) > 2 else (path[:-1],):
        found = {
            (*parent, *inner): 0
            for inner, current in values.leaves(values.dig(templates.settings, *parent) or {})
            if len(inner) <= 2
            and (_is_empty(current) or harm.endswith(f"/{current}"))
            and (name := ".".join((*parent, *inner)[-2:]).lower())
            if re.search(wanted, name) or (NAMES_A_SECRET.search(name) and "secret" in name and "pull" not in name)
        }
        if found:
            return found
    return {}


def material(culprit: Culprit, templates: TemplateSet) -> Influences:
    """The credentials that the moving objects take from the values once they no longer generate them."""
    empty = (path for path in in_templates_of(culprit, templates) if _is_empty(values.dig(templates.settings, *path)))
    return {path: 0 for path in empty if _CREDENTIAL.search(path[-1].lower())}


def _settable(influences: Influences, templates: TemplateSet) -> Influences:
    def settable(path: ValuePath) -> bool:
        above = (values.dig(templates.settings, *path[:depth]) for depth in range(1, len(path)))
        if not all(each is None or isinstance(each, Mapping) for each in above) or _NEVER_SET.search(path[-1].lower()):
            return False
        has_children = any(other[:-1] == path for other in influences)
        return not has_children or isinstance(values.dig(templates.settings, *path), str)

    found = {path: distance for path, distance in influences.items() if settable(path)}
    for path, distance in influences.items():  # a map such as `existingSecret: {name: ""}`, tested whole
        if values.dig(templates.settings, *path, "name", default=...) in ("", None):
            found.setdefault((*path, "name"), distance)
    return found


def _is_empty(current: Any) -> bool:
    return current is None or current in ("", {})


def _switched(path: ValuePath, setting: bool, credential: bool) -> Iterator[Candidate]:
    name = ".".join(path[-2:] if path[-1].lower().startswith("enable") else path[-1:]).lower()
    if (_WEAKENS if setting else _PROTECTS).search(name):
        return
    route = Route.LAST_SWITCH if credential else Route.SWITCH
    if setting and re.search(r"cert-?manager", name):
        route = Route.CONTROLLER
    elif setting and re.search(r"existing|external$", name):
        route = Route.EXISTING_SECRET
    yield Candidate(route, (Setting(path, (setting,), supplied=False),))


def _mode(path: ValuePath, setting: str, credential: bool) -> Candidate:
    routes = {
        r"cert-?manager": Route.CONTROLLER,
        "secret|existing|external|manual": Route.EXISTING_SECRET,
        "job": Route.JOB,
    }
    fitting = (route for words, route in routes.items() if re.search(words, setting, re.I))
    return Candidate(
        next(fitting, Route.LAST_SWITCH if credential else Route.SWITCH), (Setting(path, (setting,), False),)
    )
