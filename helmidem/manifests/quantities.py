"""Kubernetes quantities, which the API server stores in a spelling of its own."""

import math
import re
from fractions import Fraction

_QUANTITY = re.compile(r"([-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)([KMGTPE]i|[numkMGTPE])?")
_FACTORS = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(["n", "u", "m", None, *"kMGTPE"], -3)},
    **{f"{prefix}i": Fraction(1024) ** power for power, prefix in enumerate("KMGTPE", 1)},
}


def same_quantity(written: object, stored: object) -> bool:
    """Whether the API server would store the one as the other. It rounds resources up to a thousandth."""
    wanted, got = amount(written), amount(stored)
    return wanted is not None and got in (wanted, Fraction(math.ceil(wanted * 1000), 1000))


def amount(quantity: object) -> Fraction | None:
    found = _QUANTITY.fullmatch(str(quantity).strip())
    return Fraction(found[1]) * _FACTORS[found[2]] if found else None
