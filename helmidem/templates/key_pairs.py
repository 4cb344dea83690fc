"""Made-up certificates and keys, which parse and protect nothing."""

import base64
import hashlib
from typing import NamedTuple


class KeyPair(NamedTuple):
    """A certificate and its private key, as PEM."""

    certificate: str
    key: str


def certificate_and_key(index: int, draw: int) -> KeyPair:
    """An Ed25519 certificate and key that parse, as `buildCustomCert` demands, and are good for nothing else.

    They are spelt out in DER, because importing cryptography takes longer than a render.
    """
    noise = hashlib.shake_128(b"%d %d" % (index, draw)).digest(128)
    algorithm = _der(0x30, _der(0x06, bytes([43, 101, 112])))
    name = _der(0x30, _der(0x31, _der(0x30, _der(0x06, bytes([85, 4, 3])), _der(0x0C, b"REPLACE-ME"))))
    validity = _der(0x30, _der(0x17, b"200101000000Z"), _der(0x17, b"490101000000Z"))
    public = _der(0x30, algorithm, _der(0x03, b"\0", noise[:32]))
    signed = _der(0x30, _der(0x02, b"\1"), algorithm, name, validity, name, public)
    certificate = _der(0x30, signed, algorithm, _der(0x03, b"\0", noise[32:96]))
    key = _der(0x30, _der(0x02, b"\0"), algorithm, _der(0x04, _der(0x04, noise[96:])))
    return KeyPair(_armoured("CERTIFICATE", certificate), _armoured("PRIVATE KEY", key))


def _der(tag: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    length = [0x81, len(body)] if len(body) > 127 else [len(body)]
    return bytes([tag, *length]) + body


def _armoured(label: str, der: bytes) -> str:
    lines = (base64.b64encode(der[at : at + 48]).decode() for at in range(0, len(der), 48))
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"])
