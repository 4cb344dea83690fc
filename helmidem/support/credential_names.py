"""What a name must hold to look like a credential's. It is a guess, for hiding text and for guiding a search."""

import re

_CREDENTIAL = "pass|pwd|secret|token|key|salt|cookie|credential|auth|cert|crt"
_KEPT_WITH_CREDENTIALS = "hash|seed|bundle|pem$|ca$|id$"
_MAY_HOLD_A_CREDENTIAL = "hash|dsn|ur[il]|connection"

CREDENTIAL = re.compile(_CREDENTIAL, re.I)
# What a chart generates once and an installed release must keep, secret or not.
KEY_MATERIAL = re.compile(f"{_CREDENTIAL}|{_KEPT_WITH_CREDENTIALS}", re.I)
# What no report may show.
CONFIDENTIAL = re.compile(f"{_CREDENTIAL}|{_MAY_HOLD_A_CREDENTIAL}", re.I)
