"""The Secret in which a generated text is kept, named as its template names it."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from helmidem.chart.templates import syntax
from helmidem.chart.templates.sources import File
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.manifests import pointers, secrets
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource
from helmidem.support.base64_text import decoded

_ACTION = re.compile(r"\{\{-?\s*(.*?)\s*-?\}\}")
_FIELD = r"""(?:^|[{{,])\s*{}: *(?P<text>(?:\{{\{{.*?\}}\}}|[^\s,}}#])+)"""
_PASSES_TEXT_ON = re.compile(r"\s*\|\s*(s?quote|toString)$")


class WrittenName(NamedTuple):
    """A name as a template writes it, such as `{{ include "db.fullname" . }}-tls`."""

    file: File
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    def is_like(self, other: "WrittenName") -> bool:
        return self.expression == other.expression

    def may_be(self, name: str) -> bool:
        return fnmatchcase(name, _ACTION.sub("*", self.text.strip("\"'")))

    @property
    def expression(self) -> str:
        """The same name as one operand, which works wherever `$` is the chart's root context."""
        parts = _ACTION.split(self.text.strip("\"'"))
        operands = [_rooted(part) if index % 2 else json.dumps(part) for index, part in enumerate(parts) if part]
        return operands[0] if len(operands) == 1 else f"(print {' '.join(operands)})"


class SecretLocation(NamedTuple):
    """A key of one of the chart's own Secrets."""

    secret: Resource
    key: str
    name: WrittenName
    namespace: WrittenName | None

    @property
    def lookup(self) -> str:
        """The command that reads the Secret from the cluster."""
        namespace = self.namespace.expression if self.namespace else "$.Release.Namespace"
        return f'lookup "v1" "Secret" {namespace} {self.name.expression}'

    @property
    def extent(self) -> tuple[int, int]:
        """Where the Secret's text starts, at its first field, and where its document ends."""
        file = self.name.file
        start, end = next((start, end) for start, end in secret_documents(file) if start <= self.name.start < end)
        first_field = re.compile(r"(?m)^(apiVersion|kind):").search(file.text, start, end)
        return first_field.start() if first_field else start, end


def stored_text(difference: Difference) -> str | None:
    """Give the text in the key of a Secret, if that is what differs."""
    spot = difference.spot
    if (spot.kind, spot.change) != ("Secret", "value") or not secrets.is_in_data(spot.pointer):
        return None
    text = str(difference.values[0])
    return decoded(text) if secrets.is_base64_field(spot.kind, spot.pointer) else text


def location_of(difference: Difference, templates: TemplateSet) -> SecretLocation | None:
    """Locate the key that differs. None where the template's text does not plainly give the Secret's name."""
    secret, found = difference.resource, templates.template(difference.resource.source)
    if not found:
        return None
    key = pointers.split(difference.spot.pointer)[-1]
    file, _ = found
    locations = [
        (
            key not in file.text[start:end],
            SecretLocation(secret, key, name, next(_written(file, "namespace", start, end), None)),
        )
        for start, end in secret_documents(file)
        for name in _written(file, "name", start, end)
        if name.may_be(secret.name)
    ]
    return (
        min(locations, key=lambda location: (location[0], -len(_ACTION.sub("", location[1].name.text))))[1]
        if locations
        else None
    )


def secret_documents(file: File) -> Iterator[tuple[int, int]]:
    """Find where the text of each Secret starts and ends."""
    starts = [0, *(separator.end() for separator in re.finditer(r"(?m)^---", file.text))]
    for start, end in zip(starts, [*(start - len("---") for start in starts[1:]), len(file.text)], strict=True):
        if re.search(r"""(?m)^kind: *["']?Secret\b""", file.text[start:end]):
            yield start, end


def _written(file: File, field: str, start: int, end: int) -> Iterator[WrittenName]:
    """Find the first such field of the document's metadata."""
    metadata = re.compile(r"(?m)^metadata:").search(file.text, start, end)
    pattern = re.compile(_FIELD.format(field), re.M)
    if metadata and (found := pattern.search(file.text, metadata.end(), end)):
        yield WrittenName(file, *found.span("text"))


def _rooted(action: str) -> str:
    action = _PASSES_TEXT_ON.sub("", re.sub(r"^template\b", "include", action))
    operands = (word for step in syntax.steps(f"{{{{{action}}}}}") for word in step.pipeline.operands())
    words = [word for word in operands if word.kind == "word" and word.text.startswith(".")]
    for word in sorted(words, key=lambda word: -word.start):
        start = word.start - len("{{")
        action = f"{action[:start]}${action[start + (word.text == '.') :]}"
    return f"({action})" if " " in action else action
