"""Volatile calls that these values keep out of reach, and the values that do so."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from helmidem import values
from helmidem.model import ValuePath
from helmidem.templates import reads, syntax
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.reads import Frame, Place
from helmidem.templates.sites import Site
from helmidem.templates.syntax import Command, Operand, Pipeline, function_of
from helmidem.templates.template_set import TemplateSet

_LISTED_AT_MOST = 12
_DEEPEST = 8


def unreached_note(instrumented: InstrumentedChart, innocent: Sequence[Site]) -> str | None:
    behind: dict[str, dict[str, None]] = defaultdict(dict)
    for site in innocent:
        if site.volatile.kind in ("draw", "clock") or site.function == "randNumeric":
            gates = _Gates(instrumented.templates, site.entry.source.file.mounts[0].values_at)
            for route in reads.routes(site, instrumented.call_index)[:1]:
                if not _is_only_compared(route) and (closed := sorted(set(gates.before(route)))):
                    file, line = site.entry.source.location(site.entry.operand.start)
                    behind[" and ".join(closed)][f"{site.function} ({file}:{line})"] = None
    lines = [
        f"with {gate}: {first}" + (f" and {len(rest)} more" if rest else "")
        for gate, (first, *rest) in sorted(behind.items(), key=lambda item: (item[0].count(" and "), item[0]))
    ]
    if len(lines) > _LISTED_AT_MOST:
        lines[_LISTED_AT_MOST:] = [f"and {len(lines) - _LISTED_AT_MOST} more"]
    return "\n".join(["other values reach volatile calls that these do not:", *lines]) if lines else None


def _is_only_compared(call: Place) -> bool:
    """As in `$now := now`, kept to test whether a value is a duration."""
    variables = call.step.pipeline.variables
    later = [each.step for each in call.neighbours() if each.step.start > call.step.start]
    users = [step for step in later if any(variable in step.body for variable in variables)]
    return bool(users) and all(step.keyword.endswith("if") for step in users)


class _Gates:
    """Finds the settings that would have to change for a condition to come out a given way."""

    def __init__(self, templates: TemplateSet, values_at: ValuePath) -> None:
        self._templates = templates
        self._values_at = values_at

    def before(self, route: Place) -> Iterator[str]:
        for place in route.outwards():
            for test, outcome in place.step.conditions():
                yield from self._pipeline(test.pipeline.commands, place.at(test), outcome, 0)
        for pipeline, index in route.step.pipeline.walk():
            command = pipeline.commands[index]
            if function_of(command) == "default":  # what it is the default for must be empty
                given = pipeline.commands[:index] or tuple((word,) for word in command[2:3])
                yield from self._pipeline(given, route, False, 0)

    def _pipeline(self, commands: tuple[Command, ...], place: Place, wanted: bool, depth: int) -> Iterator[str]:
        if len(commands) != 1 or depth > _DEEPEST:
            return
        (first, *arguments), function = commands[0], function_of(commands[0])
        if function in ("and", "or"):
            each = [list(self._pipeline(((word,),), place, wanted, depth + 1)) for word in arguments]
            if (function == "and") == wanted:
                yield from (gate for gates in each for gate in gates)
            elif all(each):
                yield from each[0]
        elif function in ("not", "empty"):
            yield from self._pipeline((tuple(arguments),) if arguments else (), place, not wanted, depth + 1)
        elif function in ("eq", "ne") and len(arguments) == 2:
            word, literal = sorted(arguments, key=lambda operand: operand.kind == "string")
            if literal.kind == "string" and (function == "eq") == wanted:
                yield from (
                    f"{name}={literal.text}" for name, now in self._settings(word, place) if now != literal.text
                )
        elif function == "include":
            yield from self._helper(place, Pipeline((), False, commands), wanted, depth)
        elif first.group and not first.text:
            yield from self._pipeline(first.group.commands, place, wanted, depth + 1)
        elif not arguments:
            for name, now in self._settings(first, place):
                if bool(now) != wanted:
                    yield (
                        f"{name}={str(wanted).lower()}"
                        if isinstance(now, bool)
                        else f"{name} {'set' if wanted else 'unset'}"
                    )

    def _helper(self, place: Place, call: Pipeline, wanted: bool, depth: int) -> Iterator[str]:
        """A helper that prints something under one `if` stands for that condition."""
        for name, argument in syntax.included(place.step):
            if name in call.commands[0] and (helper := self._templates.helper(name.text)):
                tests = [step for step in helper.steps if step.keyword not in ("", "define", "end")]
                if len(tests) == 1:
                    inner = Place(helper.source, tests[0], Frame(place, argument))
                    yield from self._pipeline(tests[0].pipeline.commands, inner, wanted, depth + 1)

    def _settings(self, operand: Operand, place: Place) -> Iterator[tuple[str, object]]:
        found = set(reads.paths(operand, place))
        if len(found) == 1 and reads.ANY_KEY not in (path := found.pop()) and path:
            full = self._templates.full_path(self._values_at, path)
            yield values.dotted(full), values.dig(self._templates.settings, *full)
