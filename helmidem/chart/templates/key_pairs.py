"""Made-up certificates and keys, which parse and protect nothing."""

import hashlib
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple


class KeyPair(NamedTuple):
    """A certificate and a private key, as PEM."""

    certificate: str
    key: str


@lru_cache(maxsize=256)
def certificate_and_key(index: int, draw: int) -> KeyPair:
    """A certificate and a key that parse, as `buildCustomCert` demands. The same numbers give the same text.

    Anyone can work this key out. So it is not the certificate's key, and no server starts with the two.
    """
    # Imported here, since most charts make no certificate and it would take a tenth of their time.
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    name = x509.Name.from_rfc4514_string("CN=REPLACE-ME")
    noise = hashlib.shake_128(b"%d %d" % (index, draw)).digest(128)
    key = Ed25519PrivateKey.from_private_bytes(noise[-32:])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=Ed25519PublicKey.from_public_bytes(noise[:32]),
        serial_number=1,
        not_valid_before=datetime(2020, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(2049, 1, 1, tzinfo=UTC),
    ).sign(key, algorithm=None)
    return KeyPair(
        certificate.public_bytes(Encoding.PEM).decode(),
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    )
