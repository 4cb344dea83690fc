"""Placeholders for the user's own values, in the forms that a chart may want."""

import base64
import re
from typing import Any

from helmidem.chart.templates.key_pairs import certificate_and_key
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.judging.immutable import changes_data
from helmidem.fixes.key_names import Guess, name_words
from helmidem.fixes.settings import first_of, value_in
from helmidem.fixes.values import modes
from helmidem.manifests.compare import value_at
from helmidem.manifests.secrets import is_base64_field
from helmidem.model.findings import finding_id
from helmidem.model.release import DEFAULT_RELEASE
from helmidem.model.setting_path import PLACEHOLDER, SettingPath, placeholder_tag
from helmidem.model.values_fix import Role, Setting
from helmidem.support.base64_text import decoded

CRON = re.compile(r"(?P<minute>\d+)(?P<rest>( [\d*/,-]+){4})")
_ISSUER = {"group": "cert-manager.io", "kind": "ClusterIssuer", "name": "my-issuer"}


def placeholder(path: SettingPath, culprit: Culprit, templates: TemplateSet) -> Setting | None:
    """A value of the form that the chart seems to want, which nobody would take for a real one."""
    current = value_in(templates.settings, path)
    is_map = current == {}
    if issuer := _issuer(path, is_map):
        return issuer
    is_a_name = Guess.SECRET_NAME.fits(path)
    if is_map and not is_a_name:
        return None
    at = (*path, "name") if is_map else path
    name = Setting(at, secret_name(path, culprit, templates), Role.SECRET_NAME)
    literals = [Setting(at, text, Role.PLACEHOLDER, form) for text, form in _literals(path, culprit, templates)]
    if is_a_name:
        return first_of([name, *literals]) if current != [] else None
    in_a_list = [literal._replace(path=(*path, 0)) for literal in literals]
    return first_of(in_a_list if modes.is_list(path, templates) else [*literals, name, in_a_list[0]])


def _issuer(path: SettingPath, is_map: bool) -> Setting | None:
    if Guess.ISSUER_REFERENCE.fits(path) or (is_map and Guess.ISSUER.fits(path)):
        return Setting(path, _ISSUER, Role.ISSUER)
    if Guess.ISSUER.fits(path):
        return Setting(path, _ISSUER["name"], Role.ISSUER)
    if Guess.ISSUER_KIND.fits(path):
        return Setting(path, _ISSUER["kind"])
    return Setting(path, _ISSUER["group"]) if Guess.ISSUER_GROUP.fits(path) else None


def secret_name(path: SettingPath, culprit: Culprit, templates: TemplateSet) -> str:
    """It is never the chart's own name: Helm would delete a Secret of that name on the next upgrade.

    It holds the release's name, so that two releases in a namespace do not share one. Where that name is made
    up, the chart's stands in its place.
    """
    is_made_up = templates.release.name == DEFAULT_RELEASE
    release = "-".join(name_words(templates.chart.name)) if is_made_up else templates.release.name
    says_nothing = ("existing", "secret", "name", "global", "ref", "override")
    words = [word for word in dict.fromkeys(name_words(" ".join(map(str, path)))) if word not in says_nothing]
    if str(path[-1]).lower() == "secretname" and "tls" not in words and is_pem(culprit):
        words.append("tls")
    name = "-".join(["my", release, *words, "secret"])
    # It may become a label or a volume's name, which are short.
    return name if len(name) <= 63 else f"{name[:56].rstrip('-.')}-{finding_id(name)[:6]}"


def is_pem(culprit: Culprit) -> bool:
    return any(site.volatile.stand_in in ("pair", "certificate", "key") for site in culprit.sites)


def _literals(path: SettingPath, culprit: Culprit, templates: TemplateSet) -> list[tuple[Any, str]]:
    """Each with its format, where that is known before it is rendered."""
    site = next(iter(culprit.sites), None)
    kind = site.volatile.stand_in if site else ""
    tag = placeholder_tag(path)
    tagged = f"{PLACEHOLDER}-{tag}"
    if Guess.SCHEDULE.fits(path):
        # One that the chart drew keeps how often it runs.
        drawn = (old for old in _rendered(culprit) if CRON.fullmatch(str(old)))
        return [(next(drawn, "0 0 1 */4 *"), "a cron schedule")]
    if Guess.CERTIFICATE.fits(path) or (is_pem(culprit) and Guess.KEY.fits(path)):
        return _pem_blocks(tagged, is_key=Guess.KEY.fits(path))
    if site and site.volatile.kind == "clock":
        times = [("2024-01-01T00:00:00Z", ""), ("2024-01-01", ""), ("1704067200", "")]
        is_unix_time = any(re.fullmatch(r"\d{10}", str(drawn)) for drawn in _rendered(culprit))
        return times[::-1] if is_unix_time else times
    if kind == "uuid":
        return [(f"00000000-0000-4000-8000-00000000{tag}", "")]
    if site and kind == "integer" and not any(test.keyword == "range" for test, _ in site.call.step.conditions()):
        return [(number, "a whole number") for number in _numbers(culprit)]
    length = max(_length(culprit), modes.schema_of(path, templates).get("minLength", 0))
    texts = list(dict.fromkeys(tagged.ljust(width, "X") for width in (length, 32, 16, 64)))
    first, *others = [f"{PLACEHOLDER}:{tagged}", *texts] if kind == "htpasswd" else texts
    # For charts that check the characters. Each of these is also alphanumeric.
    hexadecimal, digits = tag.rjust(length or 32, "0"), "1".ljust(length or 8, "0")
    return [(text, "") for text in (first, _base64(first), tagged.lower(), hexadecimal, *others, digits, PLACEHOLDER)]


def _numbers(culprit: Culprit) -> list[int | str]:
    """One that the chart drew. Helm prints a number of seven digits or more with an exponent, so that goes as text."""
    drawn = [str(value) for difference in culprit.differences.values() for value in difference.values]
    number = next((int(text) for text in drawn if re.fullmatch(r"[1-9]\d*", text)), 1)
    return [str(number), number] if any(re.search(r"\d{7}", text) for text in drawn) else [number]


def _pem_blocks(tagged: str, *, is_key: bool) -> list[tuple[Any, str]]:
    certificate, key = certificate_and_key(-1, 0)  # for charts that parse what they are given
    label, parsable = ("PRIVATE KEY", key) if is_key else ("CERTIFICATE", certificate)
    form = f"a {label.lower()} in PEM"
    blocks: list[tuple[Any, str]] = []
    for text in (f"-----BEGIN {label}-----\n{tagged}\n-----END {label}-----\n", parsable):
        blocks += [(text, form), (_base64(text), f"the base64 of {form}")]
    return blocks


def _rendered(culprit: Culprit) -> list[Any]:
    return [value_at(difference.resource, spot.pointer) for spot, difference in culprit.differences.items()]


def _length(culprit: Culprit) -> int:
    """Of the text that the call generates, where a Secret holds just that."""
    for spot, difference in culprit.differences.items():
        old, _ = difference.values
        text = (decoded(str(old)) or "") if is_base64_field(spot.kind, spot.pointer) else str(old)
        if changes_data(difference) and text.isalnum():
            return len(text)
    return 0


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
