"""Running helmidem as its users do, and writing small charts for it."""

import json
import os
import subprocess
import sys
from importlib.resources import files as package_files
from pathlib import Path
from textwrap import dedent

from jsonschema import Draft202012Validator

from tests.harness.forked import run_forked

HELMIDEM = str(Path(sys.executable).with_name("helmidem"))
SCHEMA = json.loads((package_files("helmidem.reports") / "report.schema.json").read_text())


def helmidem(*arguments, env=None, **options):
    command = [HELMIDEM, *map(str, arguments)]
    if not env and options.keys() <= {"cwd"}:
        return run_forked(command, **options)
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})}, **options)


def report(*arguments, **options):
    """The JSON report of `helmidem ARGUMENTS`, held to the published schema."""
    done = helmidem(*arguments, "--format", "json", **options)
    assert done.stdout and "Traceback" not in done.stderr, done.stderr
    return valid(json.loads(done.stdout))


def valid(data):
    """Also refuses keys that the schema does not name, which the published one allows for later releases' sake."""
    Draft202012Validator(_closed(SCHEMA)).validate(data)
    return data


def _closed(schema):
    if not isinstance(schema, dict):
        return schema
    closing = {"additionalProperties": False} if "properties" in schema else {}
    return {**closing, **{key: _closed(value) for key, value in schema.items()}}


def checked(*arguments, **options):
    """The one release in the report of `helmidem check ARGUMENTS`."""
    (release,) = report("check", *arguments, **options)["releases"]
    return release


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return Path(folder)


def chart(folder, files):
    """A chart named after its folder, unless `files` has a Chart.yaml."""
    return write(folder, {"Chart.yaml": f"apiVersion: v2\nname: {Path(folder).name}\nversion: 1.0.0\n", **files})


def manifest(kind, name, **data):
    """The template of a ConfigMap or a Secret with one line of `data` a key, the first on line 6."""
    section = "stringData" if kind == "Secret" else "data"
    lines = "".join(f"  {key}: {value}\n" for key, value in data.items())
    return f"apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n{section}:\n{lines}"
