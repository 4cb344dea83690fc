"""What changed inside a field, in words that give nothing of its value away."""

import json
import re
from typing import Any

from helmidem.manifests import secrets
from helmidem.manifests.compare import Difference
from helmidem.support import yamlio
from helmidem.support.base64_text import decoded
from helmidem.support.errors import HelmidemError
from helmidem.support.wording import some_of

A_CHECKSUM = "a checksum of something that changes"
_CHECKSUM = r"(?=.*[a-f])([0-9a-f]{40}|[0-9a-f]{63,64}|[0-9a-f]{128})"
_CHECKSUM_NAME = r"(?i)/(labels|annotations)/.*(checksum|hash|sha256|digest)"
_SHAPES = (
    (r"([^:\s]+:)?\$2[abxy]\$\d\d\$[./\w]{53}\s*", "a bcrypt hash with a new salt"),
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "a new UUID"),
    (r"eyJ[\w-]+\.[\w-]+\.[\w-]*", "a new JSON Web Token"),
    (r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?", "a timestamp"),
)
_URL_PASSWORD = re.compile(r"(://[^:/@\s]*:)[^@\s]+@")
_SETTING = re.compile(r"""\s*(?:export\s+)?["']?([A-Za-z_][\w.-]*)["']?\s*[=:\s]""")
_PEM_BODY = re.compile(r"-----BEGIN [A-Z0-9 ]+-----([^-]*)-----END ")
_WORD = re.compile(r"(?<![A-Za-z0-9+])[A-Za-z]{4,}(?![A-Za-z0-9+])")
_NAMED_AT_MOST = 4


def describe(difference: Difference) -> str:
    change = difference.spot.change
    if change == "identity":
        if difference.before and difference.after:
            return "a new name: one object is deleted and another made"
        return "the object is removed" if difference.before else "the object is added"
    if change != "value":
        words = {"order": "the same entries in another order", "shape": "entries are added, removed or renamed"}
        return words.get(change, "comments, quoting or the order of keys")
    before, after = _texts(difference)
    if before is None or after is None:
        return "new bytes"
    stored_before, _ = difference.values
    if after == stored_before and after != before:
        return "the same value, encoded as base64 once more"
    if before.split() == after.split():
        return "the same text with other white space"
    if re.fullmatch(_CHECKSUM, before) and re.fullmatch(_CHECKSUM, after):
        # A random key looks just like a checksum, so the field's name must say which it is.
        is_named_so = re.search(_CHECKSUM_NAME, difference.spot.pointer)
        return A_CHECKSUM if is_named_so else f"{len(after)} new hexadecimal characters"
    return _text(before, after)


def keeps_its_pem(difference: Difference) -> bool:
    """Whether the field holds the same keys and certificates as before, and only white space differs."""
    before, after = _texts(difference)
    return bool(before and after and _pem_bodies(before) and "".join(before.split()) == "".join(after.split()))


def is_checksum(difference: Difference) -> bool:
    """Whether the value looks like a checksum or, since one may be cut short, its label or annotation is named so."""
    if difference.spot.change != "value":
        return False
    is_named_so = re.search(_CHECKSUM_NAME, difference.spot.pointer)
    looks_so = all(re.fullmatch(_CHECKSUM, str(value)) for value in difference.values)
    return bool(is_named_so) or (looks_so and difference.spot.kind != "Secret")  # there, it is a hexadecimal key


def holds_more(difference: Difference) -> bool:
    """Whether the field has words in it that do not move, as a configuration file or a URL has."""
    before, after = (set(_WORD.findall(_without_pem(text or ""))) for text in _texts(difference))
    return bool(before & after)


def _texts(difference: Difference) -> tuple[str | None, str | None]:
    """What the field held and holds, out of base64. None for what is no base64."""
    before, after = (str(value) for value in difference.values)
    if secrets.is_base64_field(difference.spot.kind, difference.spot.pointer):
        return decoded(before), decoded(after)
    return before, after


def _pem_bodies(text: str) -> list[str]:
    return ["".join(body.split()) for body in _PEM_BODY.findall(text)]


def _without_pem(text: str) -> str:
    return re.sub(_PEM_BODY.pattern + "[A-Z0-9 ]+-----", "", text)


def _text(before: str, after: str) -> str:
    if before.lstrip().startswith("-----BEGIN "):
        if _pem_bodies(before) and _pem_bodies(before) == _pem_bodies(after):
            return "the same key or certificate; the text beside it changes"
        from helmidem.manifests import pem  # importing cryptography takes a tenth of a small check

        return pem.describe(before, after)
    for shape, words in _SHAPES:
        if re.fullmatch(shape, before) and re.fullmatch(shape, after):
            return words
    if inside := _embedded(before, after):
        return inside
    if _URL_PASSWORD.sub(r"\1", before) == _URL_PASSWORD.sub(r"\1", after):
        return "the password inside a URL"
    if before.isdecimal() and after.isdecimal() and len(before) < 4:
        return "another number"
    return (
        f"a new value of {len(before)} characters"
        if len(before) == len(after) >= 8 and before.isalnum()
        else "a new value"
    )


def _embedded(before: str, after: str) -> str | None:
    """The settings that move inside JSON, YAML, INI or the like."""
    old, new = _structure(before), _structure(after)
    if old and new:
        from deepdiff import DeepDiff

        changes = DeepDiff(old, new, view="tree", threshold_to_diff_deeper=0, zip_ordered_iterables=True)
        moved = [*changes.get("values_changed", ()), *changes.get("type_changes", ())]
        paths = [".".join(map(str, level.path(output_format="list"))) for level in moved]
        return f"{_listed(paths)} inside it" if paths else "entries inside it are added, removed or reordered"
    old_lines, new_lines = before.strip().splitlines(), after.strip().splitlines()
    if len(old_lines) < 2 or len(old_lines) != len(new_lines):
        return None
    names = []
    for number, (one, other) in enumerate(zip(old_lines, new_lines, strict=True), 1):
        if one != other:
            key, other_key = _SETTING.match(one), _SETTING.match(other)
            names.append(key[1] if key and other_key and key[1] == other_key[1] else f"line {number}")
    return f"{_listed(names)} inside it" if names else None


def _structure(text: str) -> Any:
    try:
        parsed = yamlio.load(text) if "\n" in text.strip() else json.loads(text)
    except (HelmidemError, ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict | list) else None


def _listed(names: list[str]) -> str:
    return some_of(sorted(set(names)), _NAMED_AT_MOST)
