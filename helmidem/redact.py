"""Helm's messages can quote values. Nothing secret may pass from them into a report."""

import base64
import re
from collections.abc import Iterable, Iterator

from helmidem import values
from helmidem.errors import HelmidemError, ProgramError
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Render
from helmidem.model import Release

HIDDEN = "<hidden>"
_SHORTEST_SECRET = 4  # hiding every "a" or "42" would ruin the message and protect nothing
_LONGEST_MESSAGE = 1500


def redact(message: str, release: Release, more: Iterable[str] = ()) -> str:
    try:
        secrets = {*values.secret_texts(values.given(release.values)), *release.secrets, *more}
    except HelmidemError:
        secrets = {*release.secrets, *more}
    # A comma in a password makes Helm take the rest for a key, and quote it.
    flags = (value.argument for value in release.values if value.flag in ("--set", "--set-string"))
    secrets |= {piece for argument in flags for piece in argument.split(",")[1:] if "=" not in piece}
    secrets |= {line.strip() for secret in secrets for line in secret.splitlines() if len(line) > 16}
    secrets = {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}
    encoded = {base64.b64encode(secret.encode(errors="replace")).decode() for secret in secrets}
    for secret in sorted(secrets | encoded, key=lambda text: (-len(text), text)):
        message = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", HIDDEN, message)
    # Helm quotes whole maps, and the start of a scalar, where YAML does not fit.
    message = re.sub(r"(map\[(?:string|interface ?\{\})\]interface ?\{\}\{).*", rf"\1{HIDDEN}}}", message)
    message = re.sub(r"(!!\w+ )`[^`]*`", rf"\1{HIDDEN}", message)
    return message if len(message) <= _LONGEST_MESSAGE else message[:_LONGEST_MESSAGE] + " …"


def rendered_secrets(render: Render) -> Iterator[str]:
    for resource in render.resources():
        for section in ("data", "stringData") if resource.kind == "Secret" else ():
            for _, value in values.leaves(resource.body.get(section) or {}):
                yield str(value)
                yield (section == "data" and decoded(str(value))) or ""


def explain_failure(error: HelmidemError | OSError, release: Release) -> str:
    if isinstance(error, OSError):
        return f"cannot write a temporary file: {error.strerror}; check TMPDIR and the space left there"
    return redact(str(error), release) if isinstance(error, ProgramError) else str(error)
