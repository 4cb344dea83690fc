"""The stand-in for `lookup`: answers from given objects, and a record of what was asked."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.stand_ins import Pin

ANY_NAMESPACE = "*"
Address = tuple[str, str, str, str]  # group ("." for the core), kind, namespace, name; an empty name asks for a list
NO_CLUSTER = Pin("")

# Templates share no state but `.Release`, so the record is kept there. A helper that is given no way to it
# goes unrecorded: the record feeds notes and advice, never a verdict.
_RECORD = """{{ define `helmidem.record` }}{{ $entry := last . }}{{ $contexts := list (first .) }}
{{- if has (kindOf (first .)) (list `map` `slice`) }}
{{- range first . }}{{ $contexts = append $contexts . }}{{ end }}{{ end }}
{{- range $contexts }}{{ if regexMatch `^map.string.interface|\\.Values$` (typeOf .) }}
{{- if typeIs `map[string]interface {}` .Release }}
{{- $_ := set .Release `helmidem` (set (.Release.helmidem | default dict) $entry true) }}{{ end }}{{ end }}{{ end }}
{{- end }}"""
# Helm runs the top chart's templates last, in reverse order of their names, so this one comes after all others.
RECORD_FILE = "templates/!helmidem.yaml"
RECORD_TEMPLATE = _RECORD + "{{ with .Release.helmidem }}helmidem-record: {{ keys . | toJson | b64enc }}{{ end }}"
_RECORDED = re.compile(r"---\n# Source: [^\n]*/!helmidem\.yaml\nhelmidem-record: (\S+)\n")


class Question(NamedTuple):
    """What one `lookup` asked for, and whether it was there."""

    site: int
    group: str
    kind: str
    namespace: str
    name: str
    found: bool


def answers(objects: Mapping[Address, Any]) -> str:
    """A definition that is given an address and a map, and fills the map with the object at that address."""
    cases = "".join(
        f"{{{{ if eq (first .) {_expression('|'.join(address))} }}}}{{{{ $it = {_expression(body)} }}}}{{{{ end }}}}"
        for address, body in objects.items()
    )
    fill = "{{ range $key, $value := $it }}{{ $_ := set (last $) $key $value }}{{ end }}"
    name = f"helmidem.cluster.{hashlib.sha256(cases.encode(errors='replace')).hexdigest()[:16]}"
    return f"{{{{ define `{name}` }}}}{{{{ $it := dict }}}}{cases}{fill}{{{{ end }}}}"


def _expression(node: Any) -> str:
    """Template text that builds it, with integers as integers."""
    if isinstance(node, dict):
        entries = (f"{_expression(key)} {_expression(value)}" for key, value in node.items() if value is not None)
        return f"(dict {' '.join(entries)})"
    if isinstance(node, list):
        return f"(list {' '.join(map(_expression, node))})"
    if isinstance(node, int) and not isinstance(node, bool):
        return f'(int64 "{node}")'
    return "nil" if node is None else json.dumps(node, ensure_ascii=False)


def lookup_pin(site: Site, definition: str) -> Pin:
    """The pin that answers a `lookup` from a definition that `answers` made.

    Its dot holds the caller's `$`, the map to fill, and the call's four arguments.
    """
    name = definition.split("`", 2)[1]
    version, kind, namespace, wanted = (f"(index . {place} | default `` | toString)" for place in (2, 3, 4, 5))
    actions = [
        f"$_ := include `{name}` (list (join `|` (list (dir {version}) {kind} {scope} {wanted})) (index . 1))"
        for scope in (namespace, f"`{ANY_NAMESPACE}`")
    ]
    entry = f"(list {site.index} (dir {version}) {kind} {namespace} {wanted} (not (empty (index . 1))) | toJson)"
    actions.append(f"$_ := include `helmidem.record` (list (first .) {entry})")
    return Pin("".join(f"{{{{ {action} }}}}" for action in actions), shared=definition)


def take_record(output: str) -> tuple[str, tuple[str, ...]]:
    """Helm's output without the record, and the record's entries."""
    if "helmidem-record: " not in output or not (found := _RECORDED.search(output)):
        return output, ()
    return output[: found.start()] + output[found.end() :], tuple(sorted(json.loads(base64.b64decode(found[1]))))


def questions_in(record: Iterable[str]) -> tuple[Question, ...]:
    return tuple(sorted(Question(*json.loads(entry)) for entry in record if entry.startswith("[")))
