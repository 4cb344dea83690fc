"""Stand-ins for the user's own values, in the shape that a chart seems to want."""

import base64
import re
from typing import Any

from helmidem import values
from helmidem.analysis.judging.consequences import changes_data
from helmidem.analysis.judging.findings import Culprit
from helmidem.fixes import modes
from helmidem.fixes.influences import name_words
from helmidem.fixes.settings import PLACEHOLDER, Setting
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.model import ValuePath, finding_id
from helmidem.templates.stand_ins import certificate_and_key
from helmidem.templates.template_set import TemplateSet

_ISSUER = {"group": "cert-manager.io", "kind": "ClusterIssuer", "name": "my-issuer"}

NAMES_A_SECRET = re.compile(
    r"(existing|external|custom|from|tls|cert\w*|\bca)\w*secrets?$|secret(key)?\.?(name|ref)(\.name)?$|(existing\w*|secret)\.name$|existing\w*(config(map)?|cm)$|configmapname$|existing$"
)
NAMES_A_KEY = re.compile(r"(secret|existing)\w*[a-z]key(name)?$|secretkeys\.\w+$|keymapping|(existing\w*|ref)\.\w*key$")
_PEM = re.compile(r"cert(ificate)?$|crt$|bundle$|pem$|ca$")


def stand_in(path: ValuePath, culprit: Culprit, templates: TemplateSet) -> Setting | None:
    """A value of the shape that the chart seems to want, which nobody would take for a real one."""
    name, last = ".".join(path[-2:]).lower(), path[-1].lower()
    is_map = values.dig(templates.settings, *path) == {}
    if last.endswith("issuerref") or (is_map and last.endswith("issuer")):
        return Setting(path, (_ISSUER,))
    if re.search(r"issuer(ref)?\.?(name)?$", name):
        return Setting(path, (_ISSUER["name"],))
    if "issuer" in name and last.endswith(("kind", "group")):
        return Setting(path, (_ISSUER["kind" if last.endswith("kind") else "group"],), supplied=False)
    words = name_words(" ".join(path))
    own = [word for word in dict.fromkeys(words) if word not in ("existing", "secret", "name", "global", "ref")]
    # It is never the chart's own name: Helm would delete a Secret of that name on the next upgrade.
    secret = "-".join(
        ["my", *own, *["tls"] * (last == "secretname" and "tls" not in own and is_pem(culprit)), "secret"]
    )[:63]
    if NAMES_A_SECRET.search(name):
        return Setting((*path, "name") if is_map else path, (secret, *_literals(path, culprit, templates)))
    if is_map or NAMES_A_KEY.search(name):
        return None
    return Setting(path, (*_literals(path, culprit, templates), secret))


def is_pem(culprit: Culprit) -> bool:
    return any(site.volatile.rule.startswith("generated-") for site in culprit.sites)


def _literals(path: ValuePath, culprit: Culprit, templates: TemplateSet) -> list[Any]:
    last, site = path[-1].lower(), next(iter(culprit.sites), None)
    kind = site.volatile.stand_in if site else ""
    tagged = f"{PLACEHOLDER}-{finding_id(*path)[:4]}"  # a tag of its own, by which it is found again in the render
    if last.endswith(("schedule", "cron")):
        return ["0 0 1 */4 *"]
    if _PEM.search(last) or (is_pem(culprit) and "key" in last):
        label = "PRIVATE KEY" if "key" in last else "CERTIFICATE"
        # The second is for charts that parse what they are given.
        texts = [
            f"-----BEGIN {label}-----\n{tagged}\n-----END {label}-----\n",
            certificate_and_key(-1, 0)["key" in last],
        ]
        return [form for text in texts for form in (text, _base64(text))]
    if site and site.volatile.kind == "clock":
        return ["2024-01-01T00:00:00Z", "2024-01-01", "1704067200"]
    if kind == "uuid":
        return ["00000000-0000-4000-8000-000000000000"]
    if kind == "integer":
        return [number for each in culprit.differences.values() if isinstance(number := each.values[0], int)][:1] or [1]
    length = max(_length(culprit), modes.schema_of(path, templates).get("minLength", 0))
    texts = list(dict.fromkeys(tagged.ljust(each, "X") for each in (length, 32, 16, 64)))
    texts = [f"{PLACEHOLDER}:{tagged}", *texts] if kind == "htpasswd" else texts
    return [texts[0], _base64(texts[0]), PLACEHOLDER.lower(), *texts[1:], PLACEHOLDER]


def _length(culprit: Culprit) -> int:
    """Of the text that the call generates, where a Secret holds just that."""
    for difference in culprit.differences.values():
        spot, text = difference.spot, str(difference.values[0])
        text = (decoded(text) or "") if is_base64_field(spot.kind, spot.pointer) else text
        if changes_data(difference) and text.isalnum():
            return len(text)
    return 0


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
