"""The calls whose result can differ between two renders of the same input."""

from typing import Literal, NamedTuple

# "draw": two calls as good as never agree. "narrow": they may. "order": even two chosen results may.
# "clock": they agree for a while.
Kind = Literal["draw", "narrow", "order", "clock", "revision", "mode", "release", "lookup", "capabilities"]
OFFLINE: tuple[Kind, ...] = ("draw", "narrow", "order", "clock")  # these move without any upgrade
HAS_API = ".APIVersions.Has"


class Volatile(NamedTuple):
    """What is known of one function whose result can differ."""

    rule: str
    kind: Kind
    stand_in: str  # which of stand_ins.py
    decode: str = ""  # turns the text that a stand-in prints into what the call returns


def _all_of(names: str, volatile: Volatile) -> dict[str, Volatile]:
    return dict.fromkeys(names.split(), volatile)


FUNCTIONS: dict[str, Volatile] = {
    **_all_of("randAlphaNum randAlpha randAscii", Volatile("random-value", "draw", "letters")),
    "randNumeric": Volatile("random-value", "narrow", "digits"),
    "randBytes": Volatile("random-value", "draw", "bytes"),
    "uuidv4": Volatile("random-value", "draw", "uuid"),
    "randInt": Volatile("random-value", "order", "integer", "atoi"),
    "shuffle": Volatile("random-value", "narrow", "shuffle"),
    **_all_of("genCA genSelfSignedCert genSignedCert", Volatile("generated-certificate", "draw", "pair", "fromJson")),
    **_all_of(
        "genCAWithKey genSelfSignedCertWithKey genSignedCertWithKey",
        Volatile("generated-certificate", "draw", "certificate", "fromJson"),
    ),
    "genPrivateKey": Volatile("generated-key", "draw", "key"),
    "bcrypt": Volatile("salted-hash", "draw", "bcrypt"),
    "htpasswd": Volatile("salted-hash", "draw", "htpasswd"),
    "encryptAES": Volatile("salted-hash", "draw", "ciphertext"),
    "now": Volatile("clock", "clock", "now", "toDate `2006-01-02T15:04:05.999999999Z07:00`"),
    "ago": Volatile("clock", "clock", "ago"),
    "durationRound": Volatile("clock", "clock", "age"),
    **_all_of("date dateInZone date_in_zone htmlDate htmlDateInZone", Volatile("clock", "clock", "date")),
    **_all_of("keys values", Volatile("map-order", "order", "order", "fromJsonArray")),
    "lookup": Volatile("lookup-drift", "lookup", "lookup"),
    ".Release.Revision": Volatile("release-revision", "revision", "revision", "atoi"),
    **_all_of(".Release.IsInstall .Release.IsUpgrade", Volatile("install-or-upgrade", "mode", "mode", "eq `true`")),
    ".Release": Volatile("release-revision", "release", "release", "fromJson"),
    HAS_API: Volatile("capabilities-drift", "capabilities", "api", "eq `true`"),
}
