"""The named templates that guards call. A patch adds them to the chart."""

from helmidem.charts.tree import Chart
from helmidem.fixes.templates.edits import NewFile
from helmidem.templates import syntax
from helmidem.templates.sites import Mention

_KEEP = """{{/*
The text that a Secret of this release already holds under a key, or else the new text. All calls
in one render get the same answer. Where lookup finds nothing, as under Argo CD, it is always new.
  context    the chart's root context
  key        the key in the Secret
  new        the text for a first install
  secret     the Secret's name; by default, that of the Secret in 0-generated.yaml
  namespace  the Secret's namespace; by default, the release's
  inputs     what the text is made from; it is made anew when they change
*/}}
{{- define "CHART.keep" -}}
{{- $release := .context.Release -}}
{{- $secret := .secret | default (printf "%s-%s-generated" $release.Name .context.Chart.Name | lower) -}}
{{- $kept := get $release (print "kept/" $secret) | default dict -}}
{{- $_ := set $release (print "kept/" $secret) $kept -}}
{{- if not (hasKey $kept .key) -}}
  {{- $stored := (lookup "v1" "Secret" (.namespace | default $release.Namespace) $secret).data | default dict -}}
  {{- $text := get $stored .key | b64dec -}}
  {{- with .inputs -}}
    {{- $digest := toJson . | sha256sum -}}
    {{- if ne $digest (get $stored (print $.key ".inputs") | b64dec) }}{{ $text = "" }}{{ end -}}
    {{- $_ := set $kept (print $.key ".inputs") $digest -}}
  {{- end -}}
  {{- $_ := set $kept .key ($text | default .new) -}}
{{- end -}}
{{- get $kept .key -}}
{{- end -}}
"""

_STORE = """{{- /* Holds what CHART.keep has no other Secret for. Its name makes Helm render it after the rest. */}}
{{- $name := printf "%s-%s-generated" .Release.Name .Chart.Name | lower }}
{{- with get .Release (print "kept/" $name) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace }}
data:
  {{- range $key, $text := . }}
  {{ $key }}: {{ $text | b64enc | quote }}
  {{- end }}
{{- end }}
"""

_ONCE = """{{/*
The text that the first call with this key was given, so that a Secret and its checksum agree.
  context  the chart's root context
  key      names the text
  new      the text
*/}}
{{- define "CHART.once" -}}
{{- $key := printf "once/%s/%s" .context.Chart.Name .key -}}
{{- if not (hasKey .context.Release $key) }}{{ $_ := set .context.Release $key .new }}{{ end -}}
{{- get .context.Release $key -}}
{{- end -}}
"""

STORE_FILE = "templates/0-generated.yaml"


def keep_helper(chart: Chart) -> NewFile:
    return _new_file(chart, "templates/_keep.tpl", _KEEP)


def store(chart: Chart) -> NewFile:
    return _new_file(chart, STORE_FILE, _STORE)


def once_helper(chart: Chart) -> NewFile:
    return _new_file(chart, "templates/_once.tpl", _ONCE)


def including(chart: Chart, helper: str, arguments: dict[str, str]) -> str:
    """A call of one of these helpers. Each argument is template text."""
    entries = " ".join(f'"{name}" {text}' for name, text in {"context": "$", **arguments}.items())
    return f'include "{chart.name}.{helper}" (dict {entries})'


def is_called_in(mention: Mention) -> bool:
    """Whether an earlier patch has put one of these helpers into the same action."""
    own = {f"{mention.source.file.chart.name}.{helper}" for helper in ("keep", "once")}
    return any(name.text in own for name, _ in syntax.included(mention.step))


def _new_file(chart: Chart, path: str, text: str) -> NewFile:
    return NewFile(chart.shown + path, text.replace("CHART", chart.name))
