"""The certificates in a text, and how two certificates or two private keys differ."""

from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from helmidem.support.wording import joined


class Certificate(NamedTuple):
    """Who a certificate is for, who signed it, and for how long."""

    subject: str
    issuer: str
    days: int


def certificates_in(text: str) -> list[Certificate]:
    if "BEGIN CERTIFICATE-" not in text:
        return []
    try:
        return [
            Certificate(
                parsed.subject.rfc4514_string(),
                parsed.issuer.rfc4514_string(),
                (parsed.not_valid_after_utc - parsed.not_valid_before_utc).days,
            )
            for parsed in x509.load_pem_x509_certificates(text.encode(errors="replace"))
        ]
    except ValueError:
        return []


def describe(before: str, after: str) -> str:
    try:
        return _certificate(before, after) if "BEGIN CERTIFICATE-" in before else _key(after)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return "a new PEM block"


def _certificate(before: str, after: str) -> str:
    chains = (x509.load_pem_x509_certificates(text.encode()) for text in (before, after))
    moved = [(old, new) for old, new in zip(*chains, strict=True) if old != new]
    if not moved:
        return "the same certificate; the text beside it changes"
    old, new = moved[0]
    agrees = {
        "subject": old.subject == new.subject,
        "SANs": _names(old) == _names(new),
        "key": old.public_key() == new.public_key(),
        "serial": old.serial_number == new.serial_number,
        # Validity starts at the render. Two renders within one second agree on it, but only by chance.
        "validity": False,
    }
    same = joined([part for part, equal in agrees.items() if equal])
    other = joined([part for part, equal in agrees.items() if not equal])
    return f"same {same}; new {other}" if same else f"new {other}"


def _names(certificate: x509.Certificate) -> list[x509.ExtensionType]:
    extensions = (extension.value for extension in certificate.extensions)
    return [extension for extension in extensions if isinstance(extension, x509.SubjectAlternativeName)]


def _key(text: str) -> str:
    key = load_pem_private_key(text.encode(), None, unsafe_skip_rsa_key_validation=True)
    size = getattr(key, "key_size", None)
    return f"a new {type(key).__name__.removesuffix('PrivateKey')}{f' {size}' if size else ''} key"
