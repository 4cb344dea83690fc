"""Makes up text for what SOPS has encrypted. The keys stay readable, which is enough to check what changes."""

import hashlib
import re
from typing import Any, NamedTuple

from helmidem.model.gap import Gap
from helmidem.model.release import ValuePath
from helmidem.support import values

MARK = "ENC[AES256_GCM,"
_ENCRYPTED = re.compile(r"ENC\[AES256_GCM,.*,type:(\w+)\]\s*", re.S)


class MadeUp(NamedTuple):
    """A tree with no encrypted value left, and what a report must say of that."""

    tree: Any
    notes: tuple[str, ...]
    unresolved: tuple[Gap, ...]


def made_up_text(seed: str) -> str:
    """Make text that is valid as a name, a password and base64. Each seed has its own, so that two releases do not seem
    to share one.
    """
    return "encrypted" + hashlib.sha256(seed.encode(errors="replace")).hexdigest()[:23]


def note_on(name: object) -> str:
    return f"{name} is encrypted, so made-up text was used for its values"


def without_encryption(tree: dict[str, Any], name: str) -> MadeUp:
    """Replace each encrypted value with a made-up one.

    An encrypted `true` or `false` is a gap, since it decides what is rendered.
    """
    replaced: list[ValuePath] = []
    switches: list[Gap] = []

    def visit(value: Any, path: ValuePath) -> Any:
        if isinstance(value, dict):
            return {key: visit(child, (*path, key)) for key, child in value.items()}
        if isinstance(value, list):
            return [visit(child, path) for child in value if not str(child).endswith(",type:comment]")]
        if not isinstance(value, str) or not (found := _ENCRYPTED.fullmatch(value)):
            return value
        replaced.append(path)
        if found[1] == "bool":
            switches.append(Gap("encrypted-switch", values.dotted(path), name))
        return {"bool": True, "int": 1, "float": 1.0}.get(found[1], made_up_text(value))

    plain = visit({key: child for key, child in tree.items() if key != "sops"}, ())
    return MadeUp(plain, (note_on(name),) if replaced else (), tuple(switches))
