"""CRDs, which are most of a render's bytes: their text shows whether their schemas need to be parsed."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from helmidem.manifests import schema
from helmidem.manifests.render import Document

_SCHEMA_BLOCK = re.compile(r"^( +)openAPIV3Schema: *\r?\n((?:\1 .*\n|\r?\n)*+)", re.M)
_PROSE = re.compile(r"""^( +)description: (?:[\w|>]|["'][^"']).*\n(?:\1 .*\n|\r?\n)*+""", re.M)
_KEY = re.compile(r"^([ -]*+)([^\s:#]++):(?: +|(?=\r?\n))([^\r\n]*)", re.M)
_EMPTY = ("false", "null", "~", '""', "''", "[]", "{}")
_FREE_FORM = ("default", "example", "enum", "externalDocs", "x-kubernetes-validations")
_Keys = Literal["keywords", "names", "anything"]


class Outline(NamedTuple):
    """A CRD without its schemas."""

    document: Document
    is_plain: bool  # the server keeps every keyword of the schemas


@lru_cache(maxsize=128)  # each proof of a fix has the same ones
def outline(text: str) -> Outline:
    is_plain = all(_is_plain(block) for _, block in _SCHEMA_BLOCK.findall(text))
    return Outline(Document(_SCHEMA_BLOCK.sub(r"\1openAPIV3Schema: {}\n", text)), is_plain)


@lru_cache(maxsize=32)
def without_prose(text: str) -> Document:
    return Document(_PROSE.sub(r"\1description: left out\n", text))


def _is_plain(block: str) -> bool:
    keywords = schema.named("apiextensions.v1.JSONSchemaProps")["properties"]
    depths = [-1]  # of each key that is still open
    levels: list[_Keys] = ["keywords"]  # what the keys under each are
    for lead, key, value in _KEY.findall(_PROSE.sub("", block)):
        while depths[-1] >= len(lead):
            depths.pop()
            levels.pop()
        level = levels[-1]
        inner: _Keys = "anything" if value or level == "anything" else "keywords"
        if level == "names" and value.startswith(("{", "*", "&")):
            return False
        if level == "keywords" and key in _FREE_FORM:
            inner = "anything"
        elif level == "keywords":
            if key not in keywords or value.strip() in _EMPTY or value.startswith(("{", "*", "&")):
                return False
            inner = "names" if key == "properties" else inner
        depths.append(len(lead))
        levels.append(inner)
    return True
