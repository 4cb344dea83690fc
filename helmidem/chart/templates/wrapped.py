"""Templates in which some of Helm's own functions are called through helpers, which can watch or repeat them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from helmidem.chart.templates import syntax
from helmidem.chart.templates.syntax import Command
from helmidem.chart.tree import Chart, FileChanges
from helmidem.support.text import TextEdit, edited

_HELPERS_FILE = "templates/_helmidem-wrappers.tpl"


def wrapping(chart: Chart, wrappers: Mapping[str, str]) -> FileChanges:
    """The files that change when each of these functions is replaced by a helper with that text.

    A helper's dot is the list of the call's arguments. A name that starts with a dot is a method without arguments,
    and the list holds what it is called on.
    """
    names = tuple(wrappers)
    changes = {
        (part, path): rewritten
        for part in chart.walk()
        for path, content in part.files.items()
        if path.startswith("templates/") and any(name.encode() in content for name in names)
        if (rewritten := _rewritten(content, names)) != content
    }
    helpers = "".join(f"{{{{ define `helmidem.{name}` }}}}{text}{{{{ end }}}}" for name, text in wrappers.items())
    return {**changes, (chart, _HELPERS_FILE): helpers.encode()} if changes else {}


@lru_cache(maxsize=256)  # a fleet shares its library charts
def _rewritten(content: bytes, names: tuple[str, ...]) -> bytes:
    text = content.decode(errors="surrogateescape")
    if not any(syntax.has_word(text, name) for name in names):
        return content
    steps = (step for step in syntax.steps(text) if any(syntax.has_word(step.body, name) for name in names))
    commands = (pipeline.commands[index] for step in steps for pipeline, index in step.pipeline.walk())
    edits = [edit for command in commands for edit in _edits(command, names)]
    return edited(text, edits).encode(errors="surrogateescape")


def _edits(command: Command, names: tuple[str, ...]) -> Iterator[TextEdit]:
    for word in (word for word in command if word.kind != "string"):
        for name in names:
            if name.startswith(".") and word.text.endswith(name):
                receiver = "." if word.text == name and not word.group else ""
                yield TextEdit(word.start, word.start, "(list ")
                yield TextEdit(word.end - len(name), word.end, f"{receiver} | include `helmidem.{name}`)")
    if (function := syntax.function_of(command)) in names and not function.startswith("."):
        yield TextEdit(command[0].start, command[0].end, "list")
        yield TextEdit(command[-1].end, command[-1].end, f" | include `helmidem.{function}`")
