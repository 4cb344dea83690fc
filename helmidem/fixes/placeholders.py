"""Placeholders for the user's own values, in the forms that a chart may want."""

import base64
from typing import Any

from helmidem import values
from helmidem.analysis.judging.consequences import changes_data
from helmidem.analysis.judging.findings import Culprit
from helmidem.fixes import modes
from helmidem.fixes.key_names import Guess, name_words
from helmidem.fixes.settings import PLACEHOLDER, first_of
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.model import ValuePath, finding_id
from helmidem.model.remedy import Role, Setting
from helmidem.templates.stand_ins import certificate_and_key
from helmidem.templates.template_set import TemplateSet

_ISSUER = {"group": "cert-manager.io", "kind": "ClusterIssuer", "name": "my-issuer"}


def placeholder(path: ValuePath, culprit: Culprit, templates: TemplateSet) -> Setting | None:
    """A value of the form that the chart seems to want, which nobody would take for a real one."""
    is_map = values.dig(templates.settings, *path) == {}
    if issuer := _issuer(path, is_map):
        return issuer
    if Guess.SECRET_NAME.fits(path):
        at = (*path, "name") if is_map else path
        name = Setting(at, _secret_name(path, culprit), Role.SECRET_NAME)
        return first_of([name, *(Setting(at, text, Role.PLACEHOLDER) for text in _literals(path, culprit, templates))])
    if is_map or Guess.SECRET_KEY.fits(path):
        return None
    literals = [Setting(path, text, Role.PLACEHOLDER) for text in _literals(path, culprit, templates)]
    return first_of([*literals, Setting(path, _secret_name(path, culprit), Role.SECRET_NAME)])


def _issuer(path: ValuePath, is_map: bool) -> Setting | None:
    if Guess.ISSUER_REFERENCE.fits(path) or (is_map and Guess.ISSUER.fits(path)):
        return Setting(path, _ISSUER, Role.ISSUER)
    if Guess.ISSUER.fits(path):
        return Setting(path, _ISSUER["name"], Role.ISSUER)
    if Guess.ISSUER_KIND.fits(path):
        return Setting(path, _ISSUER["kind"])
    return Setting(path, _ISSUER["group"]) if Guess.ISSUER_GROUP.fits(path) else None


def _secret_name(path: ValuePath, culprit: Culprit) -> str:
    """It is never the chart's own name: Helm would delete a Secret of that name on the next upgrade."""
    says_nothing = ("existing", "secret", "name", "global", "ref")
    words = [word for word in dict.fromkeys(name_words(" ".join(path))) if word not in says_nothing]
    if path[-1].lower() == "secretname" and "tls" not in words and is_pem(culprit):
        words.append("tls")
    return "-".join(["my", *words, "secret"])[:63]


def is_pem(culprit: Culprit) -> bool:
    return any(site.volatile.stand_in in ("pair", "certificate", "key") for site in culprit.sites)


def _literals(path: ValuePath, culprit: Culprit, templates: TemplateSet) -> list[Any]:
    site = next(iter(culprit.sites), None)
    kind = site.volatile.stand_in if site else ""
    tagged = f"{PLACEHOLDER}-{finding_id(*path)[:4]}"  # a tag of its own, by which it is found again in the render
    if Guess.SCHEDULE.fits(path):
        return ["0 0 1 */4 *"]
    if Guess.CERTIFICATE.fits(path) or (is_pem(culprit) and Guess.KEY.fits(path)):
        certificate, key = certificate_and_key(-1, 0)  # for charts that parse what they are given
        label, parsable = ("PRIVATE KEY", key) if Guess.KEY.fits(path) else ("CERTIFICATE", certificate)
        texts = [f"-----BEGIN {label}-----\n{tagged}\n-----END {label}-----\n", parsable]
        return [form for text in texts for form in (text, _base64(text))]
    if site and site.volatile.kind == "clock":
        return ["2024-01-01T00:00:00Z", "2024-01-01", "1704067200"]
    if kind == "uuid":
        return ["00000000-0000-4000-8000-000000000000"]
    if kind == "integer":
        rendered = (old for old, _ in (difference.values for difference in culprit.differences.values()))
        return [next((number for number in rendered if isinstance(number, int)), 1)]
    length = max(_length(culprit), modes.schema_of(path, templates).get("minLength", 0))
    texts = list(dict.fromkeys(tagged.ljust(width, "X") for width in (length, 32, 16, 64)))
    first, *others = [f"{PLACEHOLDER}:{tagged}", *texts] if kind == "htpasswd" else texts
    return [first, _base64(first), PLACEHOLDER.lower(), *others, PLACEHOLDER]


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
