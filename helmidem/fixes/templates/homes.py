"""The Secret in which a generated text is kept, named as its template names it."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from helmidem.manifests import pointers
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Resource
from helmidem.templates import syntax
from helmidem.templates.sources import File
from helmidem.templates.template_set import TemplateSet

_ACTION = re.compile(r"\{\{-?\s*(.*?)\s*-?\}\}")
_FIELD = r"""(?:^|[{{,])\s*{}: *(?P<text>(?:\{{\{{.*?\}}\}}|[^\s,}}#])+)"""
_PASSES_TEXT_ON = re.compile(r"\s*\|\s*(s?quote|toString)$")


class Written(NamedTuple):
    """A name as a template writes it, such as `{{ include "db.fullname" . }}-tls`."""

    file: File
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    def is_like(self, other: "Written") -> bool:
        return self.expression == other.expression

    def may_be(self, name: str) -> bool:
        return fnmatchcase(name, _ACTION.sub("*", self.text.strip("\"'")))

    @property
    def expression(self) -> str:
        """The same name as one operand, which works wherever `$` is the chart's root context."""
        parts = _ACTION.split(self.text.strip("\"'"))
        operands = [_rooted(part) if index % 2 else json.dumps(part) for index, part in enumerate(parts) if part]
        return operands[0] if len(operands) == 1 else f"(print {' '.join(operands)})"


class Home(NamedTuple):
    """A key of one of the chart's own Secrets."""

    secret: Resource
    key: str
    name: Written
    namespace: Written | None

    @property
    def arguments(self) -> dict[str, str]:
        """For the helper that keeps a text."""
        arguments = {"secret": self.name.expression, "key": json.dumps(self.key)}
        if self.namespace and self.namespace.expression != "$.Release.Namespace":
            arguments["namespace"] = self.namespace.expression
        return arguments


def stored_text(difference: Difference) -> str | None:
    """What the key of a Secret holds, if that is what differs."""
    spot, (section, *_) = difference.spot, [*pointers.split(difference.spot.pointer), ""]
    if (spot.kind, spot.change) != ("Secret", "value") or section not in ("data", "stringData"):
        return None
    text = str(difference.values[0])
    return decoded(text) if section == "data" else text


def home_of(difference: Difference, templates: TemplateSet) -> Home | None:
    """None where the template's text does not plainly give the Secret's name."""
    secret, found = difference.resource, templates.template(difference.resource.source)
    if not found:
        return None
    key = pointers.split(difference.spot.pointer)[-1]
    file, _ = found
    homes = [
        (key not in file.text[start:end], Home(secret, key, name, next(_written(file, "namespace", start, end), None)))
        for start, end in secret_documents(file)
        for name in _written(file, "name", start, end)
        if name.may_be(secret.name)
    ]
    return min(homes, key=lambda home: (home[0], -len(_ACTION.sub("", home[1].name.text))))[1] if homes else None


def secret_documents(file: File) -> Iterator[tuple[int, int]]:
    """Where each Secret's text starts and ends."""
    starts = [0, *(separator.end() for separator in re.finditer(r"(?m)^---", file.text))]
    for start, end in zip(starts, [*(start - len("---") for start in starts[1:]), len(file.text)], strict=True):
        if re.search(r"""(?m)^kind: *["']?Secret\b""", file.text[start:end]):
            yield start, end


def _written(file: File, field: str, start: int, end: int) -> Iterator[Written]:
    """The first such field of the document's metadata."""
    metadata = re.compile(r"(?m)^metadata:").search(file.text, start, end)
    pattern = re.compile(_FIELD.format(field), re.M)
    if metadata and (found := pattern.search(file.text, metadata.end(), end)):
        yield Written(file, *found.span("text"))


def _rooted(action: str) -> str:
    action = _PASSES_TEXT_ON.sub("", re.sub(r"^template\b", "include", action))
    operands = (word for step in syntax.steps(f"{{{{{action}}}}}") for word in step.pipeline.operands())
    words = [word for word in operands if word.kind == "word" and word.text.startswith(".")]
    for word in sorted(words, key=lambda word: -word.start):
        start = word.start - len("{{")
        action = f"{action[:start]}${action[start + (word.text == '.') :]}"
    return f"({action})" if " " in action else action
