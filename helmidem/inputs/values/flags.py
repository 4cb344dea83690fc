"""Turns Helm's values flags into the inputs of a release."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

from helmidem.model.options import Options
from helmidem.model.release import ValueInput
from helmidem.support import files, values
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError


def values_file(path: str | os.PathLike[str]) -> ValueInput:
    """Read a values file once, since it may be a pipe, and refuse a broken one. A URL is left to Helm."""
    name = os.fspath(path)
    if "://" in name:
        return ValueInput("--values", name)
    content = files.read(name, "values file")
    values.from_file(content, name)
    return ValueInput("--values", name, content)


def named_values_file(path: str | os.PathLike[str], boundary: Boundary) -> ValueInput:
    """Read a values file that a checked file names, and not the user."""
    name = os.fspath(path)
    if "://" in name:
        boundary.require_fetchable(name)
        return values_file(name)
    content = boundary.read(name, "values file")
    values.from_file(content, name)
    return ValueInput("--values", name, content)


def set_file(key: str, path: str | os.PathLike[str], boundary: Boundary) -> ValueInput:
    """Return the `--set-file` for a key and a path that a checked file names. Neither can bring in a second pair."""
    file = boundary.follow(path)
    if "=" in key or key.endswith("\\"):
        raise HelmidemError(f"{key} is not the path of a value")
    name = "./-" if str(file) == "-" else str(file)
    return ValueInput("--set-file", f"{key}={values.escaped(name)}")


def value_inputs(options: Options, boundary: Boundary | None = None) -> tuple[ValueInput, ...]:
    """Return the values that the user's own flags give."""
    boundary = boundary or Boundary.around(trust=options.trust, untrusted=options.untrusted)
    names = [name for argument in options.values for name in _file_names(os.fspath(argument))]
    for name in names:
        boundary.follow_named(name)
    settings = [
        *(ValueInput("--set-json", argument) for argument in options.set_json),
        *(ValueInput("--set", argument) for argument in options.set),
        *(ValueInput("--set-string", argument) for argument in options.set_string),
        *(setting for argument in options.set_file for setting in _set_files(argument, boundary)),
        *(ValueInput("--set-literal", argument) for argument in options.set_literal),
    ]
    values.given(settings)  # refuses what is past the limits, once for the whole run
    return (*map(values_file, names), *settings)


def _file_names(argument: str) -> list[str]:
    """Split the argument of -f, which Helm reads as a line of CSV."""
    return [argument] if os.path.lexists(argument) else next(csv.reader(argument.splitlines()), [])


def _set_files(argument: str, boundary: Boundary) -> Iterator[ValueInput]:
    """Yield each pair of a `--set-file`. A pipe is read here, since Helm runs many times."""
    for pair in values.pairs_in(argument):
        names = values.files_in(pair)
        for name in names:
            boundary.follow_named(name)
        if len(names) == 1 and "={" not in pair and _is_stream(names[0]):
            yield ValueInput("--set-file", pair, files.read(names[0], "--set-file"))
        else:
            yield ValueInput("--set-file", pair)


def _is_stream(name: str) -> bool:
    """Tell whether helmidem must read the file for Helm: a pipe, or a descriptor that Helm does not inherit."""
    return name == "-" or name.startswith(("/dev/", "/proc/self/")) or Path(name).is_fifo()
