"""Telling a credential from other text that moves, by what the manifest calls it."""

import re

from helmidem.manifests import pointers
from helmidem.manifests.compare import Difference, value_at
from helmidem.support.credential_names import CREDENTIAL


def field_name(difference: Difference) -> str:
    """The key of the field that differs or, for a variable's `value`, the variable's name."""
    parent, _, _ = difference.spot.pointer.rpartition("/")
    key = "".join(pointers.split(difference.spot.pointer)[-1:])
    name = value_at(difference.resource, f"{parent}/name")
    return name if key == "value" and isinstance(name, str) else key


def is_credential(difference: Difference) -> bool:
    """Whether the field is in a Secret, is named like a credential, or follows such a name, as in `--token=…`."""
    spot, (old, new) = difference.spot, difference.values
    if spot.change != "value" or field_name(difference).startswith("checksum"):
        return False
    if spot.kind == "Secret" and not spot.pointer.startswith("/metadata"):
        return True
    lines = set(str(old).splitlines()) - set(str(new).splitlines())
    leads = (re.split(r"[=:\s](?=[^=:\s]*$)", line.strip())[:-1] for line in lines)
    return any(map(CREDENTIAL.search, [field_name(difference), *(text for lead in leads for text in lead)]))
