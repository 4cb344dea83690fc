"""The templates that a patch adds to a chart: two helpers, and a Secret for what no other Secret holds."""

from helmidem.chart.templates import syntax
from helmidem.chart.templates.calls import Mention
from helmidem.chart.tree import Chart
from helmidem.fixes.templates import habits
from helmidem.fixes.templates.chart_patch import STORE_FILE, AddedTemplate

_KEEP = """{{/*
The text that the Secret in 0-generated.yaml already holds under a key, or else the new text. All calls
in one render get the same answer. Where lookup finds nothing, as under Argo CD, it is always new.
  context  the chart's root context
  key      the key in the Secret
  new      the text for a first install
  inputs   what the text is made from; it is made anew when they change
*/}}
{{- define "CHART.keep" -}}
{{- $release := .context.Release -}}
{{- $secret := STORE -}}
{{- $kept := get $release (print "kept/" $secret) | default dict -}}
{{- $_ := set $release (print "kept/" $secret) $kept -}}
{{- if not (hasKey $kept .key) -}}
  {{- $stored := (lookup "v1" "Secret" $release.Namespace $secret).data | default dict -}}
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
{{- $name := STORE }}
{{- if $kept := get .Release (print "kept/" $name) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
LABELS
type: Opaque
data:
  {{- range $key, $text := $kept }}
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


def keep_helper(chart: Chart) -> AddedTemplate:
    return helper(chart, _KEEP.replace("STORE", _store_name(chart, ".context")))


def once_helper(chart: Chart) -> AddedTemplate:
    return helper(chart, _ONCE)


def helper(chart: Chart, text: str) -> AddedTemplate:
    """Put a helper with the chart's own. `CHART.` in its text stands for their prefix."""
    return AddedTemplate(chart.shown + habits.helpers_file(chart), _with_prefix(chart, text))


def store(chart: Chart) -> AddedTemplate:
    text = (
        _with_prefix(chart, _STORE).replace("STORE", _store_name(chart, "")).replace("LABELS\n", habits.labels(chart))
    )
    return AddedTemplate(chart.shown + STORE_FILE, text)


def including(chart: Chart, name: str, arguments: dict[str, str]) -> str:
    """Write a call of one of these helpers. Each argument is template text."""
    entries = " ".join(f'"{key}" {text}' for key, text in {"context": "$", **arguments}.items())
    return f'include "{habits.helper_name(chart, name)}" (dict {entries})'


def is_called_in(mention: Mention) -> bool:
    """Whether an earlier patch has put one of these helpers into the same action."""
    own = {habits.helper_name(mention.source.file.chart, name) for name in ("keep", "once")}
    return any(name.text in own for name, _ in syntax.included(mention.step))


def _with_prefix(chart: Chart, text: str) -> str:
    return text.replace("CHART.", habits.helper_name(chart, ""))


def _store_name(chart: Chart, context: str) -> str:
    if fullname := habits.fullname_helper(chart):
        return f'printf "%s-generated" (include "{fullname}" {context or "."})'
    return f'printf "%s-%s-generated" {context}.Release.Name {context}.Chart.Name | lower'
