"""The check for a placeholder from one of helmidem's fixes that was left in a release's values.

It is no part of `assess`, since each proof of a fix runs with placeholders.
"""

import re
from collections.abc import Iterator
from typing import Any

from helmidem.chart.templates.key_pairs import certificate_and_key
from helmidem.checks.subject import Subject
from helmidem.manifests import secrets
from helmidem.model.findings import Finding, Location, finding_id
from helmidem.model.release import Release
from helmidem.model.setting_path import PLACEHOLDER, SettingPath, placeholder_tag, setting_name
from helmidem.support import values
from helmidem.support.text import from_base64

_TAGGED = re.compile(rf"{PLACEHOLDER}-[0-9a-f]{{4}}(?![0-9a-w])|{PLACEHOLDER.lower()}-[0-9a-f]{{4}}$")


def placeholders_left(subject: Subject) -> Iterator[Finding]:
    """Find them in the values in force, and in the Secrets that a post-renderer fills."""
    release = subject.release
    for path, text in _texts(subject.templates.settings):
        if _is_placeholder(path, text, release):
            yield _finding(setting_name(path), _place_of(text, release), value=setting_name(path))
    for resource in subject.render.resources() if release.post_renderer else ():
        for key, text in secrets.texts(resource).items():
            if resource.kind == "Secret" and text == PLACEHOLDER:
                yield _finding(f"{key} of {resource.label}", _place_of(text, release))


def _texts(tree: Any, path: SettingPath = ()) -> Iterator[tuple[SettingPath, str]]:
    if isinstance(tree, str) and path:
        yield path, tree.strip()
    elif isinstance(tree, dict | list):
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _texts(child, (*path, key))


def _is_placeholder(path: SettingPath, text: str, release: Release) -> bool:
    """The forms are those of fixes/values/placeholders.py. A made-up time or number does no harm, and may stay."""
    if text == PLACEHOLDER:  # charts use this word in their own defaults
        return bool(values.dig(values.given(release.values), *path) == text)
    if text.startswith("0000"):
        tag = placeholder_tag(path[:-1] if path[-1] == 0 else path)
        return text in (tag.rjust(len(text), "0"), f"00000000-0000-4000-8000-00000000{tag}")
    return any(_TAGGED.search(form) or _is_made_up_pem(form.strip()) for form in (text, from_base64(text) or ""))


def _is_made_up_pem(text: str) -> bool:
    return text.startswith("-----BEGIN ") and text in map(str.strip, certificate_and_key(-1, 0))


def _place_of(text: str, release: Release) -> Location | None:
    first_line = text.partition("\n")[0].encode(errors="replace")
    for value in reversed(release.values):
        if value.content and first_line in value.content:
            return Location(value.argument, value.content.partition(first_line)[0].count(b"\n") + 1)
    return Location(release.origin.file, release.origin.line) if release.origin else None


def _finding(name: str, anchor: Location | None, value: str | None = None) -> Finding:
    return Finding(
        id=finding_id("placeholder-value", name),
        rule="placeholder-value",
        message=f"{name} is still a placeholder, which anyone can guess",
        advice=("Replace it with your own value. On an installed release, that is the value which it has now.",),
        anchor=anchor,
        value=value,
    )
