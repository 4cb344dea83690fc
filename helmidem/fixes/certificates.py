"""What the search needs to know of the certificates in a text."""

from typing import NamedTuple


class Certificate(NamedTuple):
    """Who a certificate is for, who signed it, and for how long."""

    subject: str
    issuer: str
    days: int


def certificates_in(text: str) -> list[Certificate]:
    if "BEGIN CERTIFICATE-" not in text:
        return []
    from cryptography import x509  # it takes longer to import than a render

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
