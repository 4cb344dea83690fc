"""Hiding secrets in the text of manifests, while an image's tag or a log level stays readable.

A text is secret if a Secret holds it, if it stands under a credential's name, or if it looks like a token.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from helmidem.manifests import pointers, secrets
from helmidem.manifests.render import Resource
from helmidem.model.release import RenderSpec
from helmidem.preview.certificates import without_facts
from helmidem.support.logins import HIDDEN
from helmidem.support.redact.hiding import hide
from helmidem.support.redact.texts import WORD, KnownTexts

_SECRET_NAME = re.compile(
    r"passw|passphrase|pwd|secret|token|credential|salt|cookie|authorization|connection.?string"
    r"|(pass|keys?|auth|creds?|hash|dsn|licen[cs]e|signature)\b|\b(pw|pin|sig)\b"
)
# What only says where a credential is, or how it is used.
_ABOUT_A_SECRET = re.compile(
    r"\b(name|ref|file|path|dir|enabled|method|type|mode|ttl|timeout|length|ur[il]|topology key)$|^existing |^key$"
)
_HARMLESS = re.compile(r"(?i)true|false|null|yes|no|on|off|none|\d{1,3}|[|>][-+]?|\{\}|\[\]|[\[{]|\$[({]?[A-Z_]+[)}]?|")
_NAME = r"""(?P<name>[A-Za-z_][\w.-]{0,80}+)["'\]]*"""
_SETTINGS = (
    re.compile(rf"""(?<!\w){_NAME}\s*(?:=>|:=|[=:,](?!//))\s*(?=(?P<value>.+))"""),  # also inside a line
    re.compile(rf"""(?:^[\s-]*|--|\b(?:set|export|ENV) ){_NAME} +(?![=:])(?=(?P<value>.+))"""),
    re.compile(rf"<{_NAME}>(?P<value>[^<]+)"),
    re.compile(rf"""\b(?:name|key)["']?\s*[=:]\s*["']?{_NAME}[\s,]+["']?value["']?\s*[=:]\s*(?=(?P<value>.+))"""),
)
_OPENS_A_BLOCK = re.compile(rf"""[\s-]*["']?{_NAME}\s*[:=]?\s*[|>\[{{]?[-+]?\s*$""")
_NAMES_THE_NEXT = re.compile(rf"""[\s-]*(?:["']?name["']?: *["']?|["']?--?|<name>){_NAME}(?:,|</name>| \\)?\s*$""")
_KEY_OF_LINE = re.compile(rf"""[\s-]*(?:["']?{_NAME}\s*(?::\s|:$|=)\s*)?""")
_SECRET_FORMS = (
    re.compile(r"://[^/\s:@]*:(\S+)@|://([^/\s:@]+)@"),  # a login
    re.compile(r"(?<![\w:/])[\w.-]+:([^\s/]\S*)@(?!sha\d+:)[\w(]"),  # the same without a scheme
    re.compile(r"(?i)\b(?:bearer|basic) +([\w+/=.-]{8,})"),
    re.compile(r"(?:^|\s)(?:-u|--user)[ =]\S+?:(\S+)"),
    re.compile(r"(\$\w{1,8}\$[\w./$=,+-]{16,})"),  # a password's hash
    re.compile(r"(?<![\w+])(?<!sha256:)((?=[\w+]*\d)(?=[\w+]*[a-z])(?=[\w+]*[A-Z])[A-Za-z\d+]{20,}+=*|[a-f\d]{32,}+)"),
)
_IDENTIFIER = re.compile(r"^/metadata/(name|namespace)$|/image$|/containers/\d+/name$")
_BETWEEN_TEXTS = "\n\0\n"


def is_secret_name(name: str) -> bool:
    words = _words_of(name)
    return bool(_SECRET_NAME.search(words)) and not _ABOUT_A_SECRET.search(words)


def _words_of(name: str) -> str:
    return " ".join(WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def masked_lines(text: str, name: str = "") -> list[str]:
    """The lines of a text that stands under this name, each cut where its form or its context shows a secret."""
    return [_masked(line, spans) for line, spans in _secret_spans(text, name)]


def _masked(line: str, spans: list[tuple[int, int]]) -> str:
    pieces, shown_from = [], 0
    for start, end in sorted(spans):
        if start >= shown_from:
            pieces.append(line[shown_from:start])
        shown_from = max(shown_from, end)
    return HIDDEN.join([*pieces, line[shown_from:]])


def _secret_spans(text: str, name: str) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    lines = text.split("\n")
    # Lines that stand further in than this belong to a credential.
    block: int | None = -1 if is_secret_name(name) else None
    is_named_above = is_in_key = False
    for line in lines:
        depth = len(line) - len(line.lstrip(" \t-")) if line.strip() else len(text)
        if block is not None and depth <= block:
            block = None
        lead = _KEY_OF_LINE.match(line)
        assert lead
        spans = list(_spans_in(line))
        is_in_key |= "PRIVATE KEY" in line and "-BEGIN " in line
        if is_in_key or (block == -1 and "\n" not in text.strip()):
            spans += _unless_harmless(line, 0)
        elif (is_named_above or block is not None) and not _ABOUT_A_SECRET.search(_words_of(lead["name"] or "")):
            spans += _unless_harmless(line, lead.end())
        yield line, spans
        is_in_key &= "-END " not in line
        opened = _OPENS_A_BLOCK.match(line)
        if block is None and opened and (is_named_above or is_secret_name(opened["name"])):
            block = depth if opened["name"] not in ("valueFrom", "secret", "imagePullSecrets") else None
        is_named_above = bool((named := _NAMES_THE_NEXT.match(line)) and is_secret_name(named["name"]))


def _spans_in(line: str) -> Iterator[tuple[int, int]]:
    for setting in _SETTINGS:
        for found in setting.finditer(line):
            if is_secret_name(found["name"]):
                yield from _unless_harmless(line[: found.end("value")], found.start("value"))
    for form in _SECRET_FORMS:
        yield from (found.span(found.lastindex or 0) for found in form.finditer(line))


def _unless_harmless(line: str, start: int) -> list[tuple[int, int]]:
    return [] if _HARMLESS.fullmatch(line[start:].strip(" \t\r,;\"'")) else [(start, len(line))]


def secrets_in_values(tree: Any, name: str = "") -> Iterator[str]:
    """The secret parts of a tree of values. `name` is the key that it stands under."""
    if isinstance(tree, Mapping):
        for key, child in tree.items():
            yield from secrets_in_values(child, name_in_force(tree, key, name))
    elif isinstance(tree, list):
        for child in tree:
            yield from secrets_in_values(child, name)
    elif isinstance(tree, str | int) and not isinstance(tree, bool):
        yield from _secret_parts(str(tree), name)


def name_in_force(holder: Mapping[str, Any], key: str, above: str) -> str:
    """The name that says whether a key's value is secret: its own, its variable's, or that of the map around it."""
    if key == "value" and isinstance(holder.get("name"), str):
        return str(holder["name"])
    inherits = is_secret_name(above) and (key == "key" or not _ABOUT_A_SECRET.search(_words_of(key)))
    return above if inherits else key


def secrets_in_objects(resources: Iterable[Resource]) -> Iterator[str]:
    """What the Secrets hold. Of a URL or a file of settings, it is the parts that may be secret."""
    for resource in filter(secrets.is_secret, resources):
        for text in (without_facts(held).strip() for held in secrets.texts(resource).values()):
            has_parts = "\n" in text or "://" in text or text.startswith("{")
            yield from _secret_parts(text, "" if has_parts else "secret")
            yield text if has_parts and "\n" not in text else ""


def _secret_parts(text: str, name: str) -> Iterator[str]:
    for line, spans in _secret_spans(text, name):
        yield from (line[start:end].strip(" \t\r,;\"'") for start, end in spans)


class KnownSecrets:
    """The secret texts of a release, to be hidden wherever else they stand."""

    def __init__(self, texts: Iterable[str], resources: Iterable[Resource]) -> None:
        """A text that is a word of an object's name or image is none: "postgres" is a user's name too."""
        nodes = (found for resource in resources for found in pointers.walk(resource.body))
        names = {str(node) for pointer, node in nodes if _IDENTIFIER.search(pointer)}
        self._public_words = set(WORD.findall(" ".join(names).lower()))
        self.texts = {text for text in texts if text and text not in names and text not in self._public_words}

    def hidden_in(self, lines: Sequence[str]) -> list[str]:
        """The lines without those texts, in any encoding."""
        known = KnownTexts(RenderSpec(chart=""), self.texts)
        known.public_words |= self._public_words
        together = hide(_BETWEEN_TEXTS.join(lines), known).split(_BETWEEN_TEXTS)  # far faster than one by one
        return together if len(together) == len(lines) else [hide(line, known) for line in lines]
