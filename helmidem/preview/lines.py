"""An object's changes as lines that people can read. What a name or a form shows to be secret is hidden here."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, Literal

from helmidem.manifests import pointers, schema, secrets
from helmidem.manifests.compare import Difference, Spot
from helmidem.manifests.describe import describe
from helmidem.manifests.pointers import MISSING
from helmidem.manifests.render import Resource
from helmidem.model.preview import DiffLine
from helmidem.preview import certificates
from helmidem.preview.applied import ObjectUpdate
from helmidem.preview.fields import FieldChange
from helmidem.preview.secrecy import masked_lines, name_in_force
from helmidem.preview.transition import Transition
from helmidem.support import yamlio
from helmidem.support.base64_text import decoded
from helmidem.support.wording import counted

_MOST_LINES = 80  # for one object; a CRD can change in thousands
_LONGEST_LINE = 1000
_LENGTH = re.compile(r" of \d+ characters")  # of a password that a user chose, it is a secret too
_CHECKSUM = re.compile(r"[0-9a-f]{32,128}")


def is_checksum(field: FieldChange) -> bool:
    is_named_so = re.search("(?i)checksum|hash|sha256|digest", field.keys[-1])
    values = [value for value in (field.before, field.after) if value is not MISSING]
    return _is_in_metadata(field) and (bool(is_named_so) or all(_CHECKSUM.fullmatch(str(value)) for value in values))


def follows_version(field: FieldChange, transition: Transition) -> bool:
    """Whether it is a label or an annotation in which only the version of the chart, or of its program, changes."""
    if not (transition.old and transition.new and _is_in_metadata(field)) or MISSING in (field.before, field.after):
        return False
    return any(
        str(field.before).replace(was.replace("+", "_"), now.replace("+", "_")) == str(field.after)
        for name, versions in transition.old.versions.items()
        for was, now in zip(versions, transition.new.versions.get(name, versions), strict=True)
        if was
    )


def _is_in_metadata(field: FieldChange) -> bool:
    return field.keys[-3:-1] in (("metadata", "labels"), ("metadata", "annotations"))


def lines_of(update: ObjectUpdate, fields: list[FieldChange]) -> list[DiffLine]:
    lines: list[DiffLine] = []
    for number, field in enumerate(fields):
        lines += _lines_of_field(update, field)
        if len(lines) > _MOST_LINES:
            more = f" and {counted(len(fields) - number - 1, 'more field')}" if fields[number + 1 :] else ""
            return [*lines[:_MOST_LINES], DiffLine("~", f"… {counted(len(lines) - _MOST_LINES, 'more line')}{more}")]
    return lines


def _lines_of_field(update: ObjectUpdate, field: FieldChange) -> Iterator[DiffLine]:
    path = "".join(key if key.startswith("[") else f".{key}" for key in field.keys).removeprefix(".")
    mark: Literal["+", "-", "~"] = "+" if field.before is MISSING else "-" if field.after is MISSING else "~"
    if words := _in_words(update, field):
        yield DiffLine(mark, f"{path}: {words}")
        return
    name = _name_of(update.after if mark != "-" else update.before, field)
    old, new = _Text(field.before, name), _Text(field.after, name)
    if old.is_one_value and new.is_one_value:
        shown = [*old.shown, *new.shown]
        is_hidden = len(shown) > len(set(shown)) and old.lines != new.lines
        yield DiffLine(
            mark, f"{path}: {shown[0]} (the hidden part changes)" if is_hidden else f"{path}: {' → '.join(shown)}"
        )
        return
    yield DiffLine(mark, f"{path}:" if old.lines != new.lines else f"{path}: the white space at its end")
    hunks = [hunk for hunk in SequenceMatcher(None, old.lines, new.lines).get_opcodes() if hunk[0] != "equal"]
    for _, old_start, old_end, new_start, new_end in hunks:
        if mark == "~" and len(new.lines) > new_end - new_start and isinstance(field.after, str):
            yield DiffLine("~", f"  line {new_start + 1}:")
        yield from (DiffLine("-", f"  {line}") for line in old.shown[old_start:old_end])
        yield from (DiffLine("+", f"  {line}") for line in new.shown[new_start:new_end])


class _Text:
    """A field's value as lines, and as what may be shown of them."""

    def __init__(self, value: Any, name: str) -> None:
        if value is MISSING:
            text = ""
        elif isinstance(value, str) and ("\n" in value or isinstance(yamlio.plain_scalar(value), str)):
            text = value
        else:
            text = yamlio.dump(value).removesuffix("...\n")
        text = text.rstrip("\n")
        self.lines = text.split("\n") if value is not MISSING else []
        self.is_one_value = len(self.lines) < 2 and not (value and isinstance(value, dict | list))
        masked = masked_lines(text, name) if self.lines else []
        self.shown = [line if len(line) <= _LONGEST_LINE else f"({len(line)} characters)" for line in masked]


def _name_of(resource: Resource | None, field: FieldChange) -> str:
    """What says whether the value is secret: its key, its variable's name, or the argument before it."""
    assert resource
    parent, _, _ = field.pointer.rpartition("/")
    key, holder = pointers.split(field.pointer)[-1], pointers.resolve(resource.body, parent)
    if isinstance(holder, list) and int(key) and re.fullmatch(r"--?[\w.-]+", str(holder[int(key) - 1])):
        return str(holder[int(key) - 1])
    if key in ("secret", "imagePullSecrets", "secrets") and schema.of_kind(resource) and not secrets.is_in_data(parent):
        return ""  # Kubernetes has names there
    above = "" if schema.of_kind(resource) else "".join(pointers.split(parent)[-1:])
    if isinstance(holder, list):
        return above
    return name_in_force(holder, key, above) if isinstance(holder, dict) else key


def _in_words(update: ObjectUpdate, field: FieldChange) -> str | None:
    """What to say in place of values that are secret, or of no use to a reader."""
    resource = update.resource
    if field.is_reordering:
        return "the same entries in another order"
    if is_checksum(field):
        return "a checksum" if MISSING in (field.before, field.after) else "another checksum"
    is_secret = secrets.is_secret(resource) and secrets.is_in_data(field.pointer)
    is_base64 = is_secret or secrets.is_base64_field(resource.kind, field.pointer)
    texts = ["" if value is MISSING else str(value) for value in (field.before, field.after)]
    old, new = ((decoded(text) or "") for text in texts) if is_base64 else texts
    if (is_base64 or new.lstrip().startswith("-----BEGIN")) and (words := certificates.describe(old, new)):
        return words
    if not is_base64:
        return None
    if MISSING in (field.before, field.after):
        return "(hidden)"
    stored = [Resource(secrets.stored_body(side)) for side in (update.before, update.after) if side]
    spot = Spot(*resource.key, secrets.stored_pointer(resource, field.pointer), "value")
    return f"{_LENGTH.sub('', describe(Difference(spot, *stored)))} (hidden)"
