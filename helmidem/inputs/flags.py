"""Helm's values flags, as the inputs of a release."""

import os

from helmidem import files, values
from helmidem.boundary import Boundary
from helmidem.model import Options, ValueInput


def values_file(path: str | os.PathLike[str]) -> ValueInput:
    """Read once, since it may be a pipe, and refused now if it is broken."""
    name = os.fspath(path)
    if "://" in name:
        return ValueInput("--values", name)
    content = files.read(name, "values file")
    values.from_file(content, name)
    return ValueInput("--values", name, content)


def named_values_file(path: str | os.PathLike[str], boundary: Boundary) -> ValueInput:
    """A values file that a checked file names, and not the user."""
    if "://" in os.fspath(path):
        boundary.require_fetchable(os.fspath(path))
        return values_file(path)
    content = boundary.read(path, "values file")
    values.from_file(content, os.fspath(path))
    return ValueInput("--values", os.fspath(path), content)


def value_inputs(options: Options) -> tuple[ValueInput, ...]:
    flags = {
        "--set-json": options.set_json,
        "--set": options.set,
        "--set-string": options.set_string,
        "--set-file": options.set_file,
        "--set-literal": options.set_literal,
    }
    return (
        *map(values_file, options.values),
        *(ValueInput(flag, argument) for flag, arguments in flags.items() for argument in arguments),
    )
