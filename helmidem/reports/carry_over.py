"""The shell commands that carry an installed release's credentials over.

They fail closed: every key is read before anything is made, nothing is overwritten, and they can be run twice.
Each step has its own `|| exit`, since a shell ignores `set -e` in a command that is followed by `&&`.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from textwrap import indent

from helmidem.manifests import pointers
from helmidem.manifests.secrets import is_base64_field
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import CarryOver, CurrentValue, RenderedField, RequiredSecret, StoredKey

KUBECTL = "kubectl"
# With these, neither Helm nor Argo CD deletes an object that the chart no longer renders.
_OUTLIVE_THE_CHART = (
    "helm.sh/resource-policy=keep",
    "argocd.argoproj.io/sync-options=Prune=false",
    "argocd.argoproj.io/compare-options=IgnoreExtraneous",
)


def carry_over_commands(carry_over: CarryOver, kubectl: str = KUBECTL) -> Iterator[str]:
    """List commands that each run by themselves, and comments. `kubectl` is shell text, and may hold flags."""
    copy = CopyCommands(carry_over.secrets, kubectl)
    if copy.secrets:
        making = (line for secret in copy.secrets for line in copy.ensure(secret))
        yield subshell([*copy.read_keys(), *making])
    yield from (print_command(current, kubectl) for current in carry_over.values)
    yield from map(comment, losses(carry_over))


def losses(carry_over: CarryOver) -> list[str]:
    places = (f"{lost.kind}/{lost.name} {lost.pointer}" for lost in carry_over.lost)
    dropped = (f"{unread.kind}/{unread.name} {unread.pointer}" for unread in carry_over.dropped)
    return [
        *(f"{place} cannot be carried over, and changes once" for place in places),
        *(f"{place} goes away; no object of the release reads it" for place in dropped),
    ]


class CopyCommands:
    """The lines that copy keys of the chart's own Secrets into those that a fix needs."""

    def __init__(self, secrets: Sequence[RequiredSecret], kubectl: str) -> None:
        self.secrets = [secret for secret in secrets if any(secret.keys.values())]
        self._kubectl = kubectl
        sources = (source for secret in self.secrets for source in secret.keys.values())
        filled = dict.fromkeys(source for source in sources if source and not source.is_empty)
        self._variables = {source: f"v{number}" for number, source in enumerate(filled, 1)}

    def read_keys(self) -> Iterator[str]:
        """Read each value into a variable as base64, which no shell alters."""
        get = f'{self._kubectl} get "$1" -n "$2" -o "jsonpath={{.data.$3}}"'
        or_stop = '| grep . || stop "$1 in $2 has no $3"'
        yield 'stop() { echo "stopped: $*" >&2; exit 1; }'
        yield f"key() {{ {get} {or_stop}; }}"
        kinds = {secret.kind for secret in self.secrets} | {source.kind for source in self._variables}
        if kinds - {"Secret"}:
            yield f"text() {{ {get} | base64 | tr -d '\\n' {or_stop}; }}"
        for source, variable in self._variables.items():
            yield f"{variable}=$({_read(source)}) || exit"
        for secret in self.secrets:
            for key in (key for key, source in secret.keys.items() if source is None):
                variable = variable_for(secret, key)
                reason = f"the release has no {key} to copy into {secret.name}; set {variable} to its value"
                yield f'[ -n "${{{variable}-}}" ] || stop {shlex.quote(reason)}'

    def ensure(self, secret: RequiredSecret) -> Iterator[str]:
        """Make the Secret. One that is there already is left as it is, and must hold the same values."""
        if secret.is_adopted:
            annotate = shlex.join(["annotate", "secret", secret.name, "-n", secret.namespace])
            yield f"{self._kubectl} {annotate} \\\n  {shlex.join(_OUTLIVE_THE_CHART)} || exit"
            return
        yield f"{exists_command(secret, self._kubectl)} ||\n  {self.create(secret)} || exit"
        for key, source in secret.keys.items():
            if source in self._variables:
                copied = _read(StoredKey(secret.kind, secret.name, secret.namespace, key))
                reason = shlex.quote(f"{secret.name} already holds another {key}")
                yield f'[ "$({copied})" = "${self._variables[source]}" ] || stop {reason}'

    def create(self, secret: RequiredSecret) -> str:
        """Build the `kubectl create`. No value is an argument, which other users of the machine could see."""
        kind = ["secret", "generic"] if secret.kind == "Secret" else ["configmap"]
        parts = [f"{self._kubectl} {shlex.join(['create', *kind, secret.name, '-n', secret.namespace])}"]
        if secret.secret_type:
            parts.append(f"--type={secret.secret_type}")
        for key, source in secret.keys.items():
            from_file = shlex.quote(f"--from-file={key}=")
            if source is None:
                parts.append(f'{from_file}<(printf %s "${variable_for(secret, key)}")')
            elif source.is_empty:
                parts.append(shlex.quote(f"--from-literal={key}="))
            else:
                parts.append(f'{from_file}<(echo "${self._variables[source]}" | base64 -d)')
        return " \\\n    ".join(parts)


def variable_for(secret: RequiredSecret, key: str) -> str:
    """The environment variable that gives a key which the installed release does not have."""
    return re.sub(r"[^A-Z0-9]", "_", f"new_{secret.name}_{key}".upper())


def exists_command(secret: RequiredSecret, kubectl: str) -> str:
    return f"{kubectl} {shlex.join(['get', secret.kind.lower(), secret.name, '-n', secret.namespace])} >/dev/null 2>&1"


def _read(source: StoredKey) -> str:
    function = "key" if source.kind == "Secret" else "text"
    return shlex.join([function, f"{source.kind.lower()}/{source.name}", source.namespace, _escaped(source.key)])


def print_command(current: CurrentValue, kubectl: str) -> str:
    """A command that prints the value and nothing else, or fails."""
    source, name = current.source, setting_name(current.setting)
    kind = source.kind.lower()
    if isinstance(source, RenderedField):
        kind = f"{kind}.{source.group}" if source.group else kind
        keys = pointers.split(source.pointer)
        path = "".join(f"[{key}]" if key.isdecimal() else f".{_escaped(key)}" for key in keys)
        is_encoded = is_base64_field(source.kind, source.pointer)
    else:
        path = f".data.{_escaped(source.key)}"
        is_encoded = source.kind == "Secret"
    get = shlex.join(["get", kind, source.name, "-n", source.namespace, "-o", f"jsonpath={{{path}}}"])
    decode = " | base64 -d" if is_encoded and not current.as_base64 else ""
    about = comment(f"{name} is inside this" if current.is_part else name)
    return f'(v=$({kubectl} {get}) && : "${{v:?not found}}" && printf %s "$v"{decode})  {about}'


def _escaped(key: str) -> str:
    return key.replace(".", r"\.")


def subshell(lines: Sequence[str]) -> str:
    """Wrap the lines so that `exit` does not end the user's own shell, and no value stays in it."""
    return "(\n" + indent("\n".join(lines), "  ") + "\n)"


def comment(text: str) -> str:
    return "# " + " ".join(text.split())
