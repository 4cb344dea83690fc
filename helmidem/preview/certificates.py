"""Stand-ins for certificates and keys that say what they were made for, so that they differ only if that does."""

import json
import re
from typing import NamedTuple

from cryptography import x509

from helmidem.chart.templates.key_pairs import certificate_and_key
from helmidem.chart.templates.stand_ins import Pin
from helmidem.support.base64_text import decoded
from helmidem.support.wording import some_of

STAND_INS = ("pair", "certificate", "key")
# Programs pass over a PEM block of a type that they do not know.
_BLOCK = "-----BEGIN HELMIDEM STAND-IN-----\n{}\n-----END HELMIDEM STAND-IN-----\n"
_MADE_FOR = re.compile(r"-----BEGIN HELMIDEM STAND-IN-----\s+([\w+/=]+)\s")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_HOSTS = "(concat (index . 1 | default list) (index . 2 | default list) | sortAlpha)"


class _Facts(NamedTuple):
    """What a certificate says, apart from its key and its dates."""

    name: str
    hosts: list[str]
    days: int
    issuer: str = ""


def pin_for(function: str, seed: int, draw: int) -> Pin:
    """The pin for a function that makes a certificate or a key."""
    pair = certificate_and_key(seed, draw)
    if function == "genPrivateKey":
        return Pin(f"{{{{ {_followed_by(pair.key, '(first .)')} }}}}", pair)
    facts = "`hosts` list `days` (index . 1 | int)"
    if not function.startswith("genCA"):
        facts = f"`hosts` {_HOSTS} `days` (index . 3 | int)"
    if function.startswith("genSigned"):
        facts += " `issuer` ((index . 4).Cert | sha256sum | trunc 12)"
    certificate = _followed_by(pair.certificate, f"(dict `name` (first .) {facts})")
    key = "(last .)" if function.endswith("WithKey") else json.dumps(pair.key)
    return Pin(f"{{{{ dict `Cert` {certificate} `Key` {key} | toJson }}}}", pair)


def _followed_by(pem: str, facts: str) -> str:
    return f"(printf {json.dumps(pem + _BLOCK.format('%s'))} (toJson {facts} | b64enc))"


def without_facts(text: str) -> str:
    """The text without what its stand-ins were made for, which is neither generated nor secret."""
    return _MADE_FOR.sub("", text)


def describe(before: str, after: str) -> str | None:
    """How the certificates in two texts differ, or None if the new text holds none."""
    old, new = _facts_in(before), _facts_in(after)
    if not new:
        return None
    if len(old) != len(new):
        return f"a certificate for {some_of(new[0].hosts or [new[0].name])}"
    words = [word for one, other in zip(old, new, strict=True) for word in _differences(one, other)]
    return "; ".join(dict.fromkeys(words)) or f"a new certificate for {some_of(new[0].hosts or [new[0].name])}"


def _differences(old: _Facts, new: _Facts) -> list[str]:
    is_renamed = old.name != new.name and not (old.name in old.hosts and new.name in new.hosts)
    words = [f"now for the name {new.name}, was {old.name}"] if is_renamed else []
    if added := [host for host in new.hosts if host not in old.hosts]:
        words.append(f"now {'also ' if len(added) < len(new.hosts) else ''}for {some_of(added)}")
    if dropped := [host for host in old.hosts if host not in new.hosts]:
        words.append(f"no longer for {some_of(dropped)}")
    if old.days != new.days:
        words.append(f"valid for {new.days} days, was {old.days}")
    return [*words, "signed by another CA"] if old.issuer != new.issuer else words


def _facts_in(text: str) -> list[_Facts]:
    try:
        made_for = [json.loads(decoded(found) or "") for found in _MADE_FOR.findall(text)]
        stand_ins = [_Facts(**facts) for facts in made_for if isinstance(facts, dict)]
        return stand_ins or [_read(pem) for pem in _CERTIFICATE.findall(text)]
    except (ValueError, TypeError, x509.DuplicateExtension, x509.InvalidVersion):
        return []


def _read(pem: str) -> _Facts:
    certificate = x509.load_pem_x509_certificate(pem.encode())
    extensions = (extension.value for extension in certificate.extensions)
    hosts = [
        str(name.value) for names in extensions if isinstance(names, x509.SubjectAlternativeName) for name in names
    ]
    days = (certificate.not_valid_after_utc - certificate.not_valid_before_utc).days
    return _Facts(certificate.subject.rfc4514_string(), hosts, days, certificate.issuer.rfc4514_string())
