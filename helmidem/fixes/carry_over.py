"""How an installed release keeps its credentials when a fix is applied, and which ones it cannot keep."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from helmidem import values
from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.consequences import changes_data
from helmidem.fixes.required_secrets import KeySource, RequiredSecret
from helmidem.fixes.settings import PLACEHOLDER, Setting
from helmidem.manifests import pointers
from helmidem.manifests.compare import Difference, Spot, value_at
from helmidem.manifests.credentials import is_credential
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.manifests.render import Render, Resource


class CarryOver:
    """Lines for a shell: commands, and comments for what no command can do."""

    def __init__(self, original: Assessment, fixed: Render, stopped: Mapping[Spot, Difference]) -> None:
        self._release = original.templates.release
        self._stopped = stopped
        self._before, self._after = ({each.key: each for each in one.resources()} for one in (original.render, fixed))
        self._kept: list[str] = []  # the untouched render's values at the places that the commands read

    def lines(self, successors: Sequence[RequiredSecret], settings: Sequence[Setting]) -> list[str]:
        lines = [self._copy(each) for each in successors if any(each.keys.values())]
        lines += filter(None, (self._read(setting) for setting in settings if setting.is_literal))
        return [*lines, *self._lost()]

    def _get(self, origin: KeySource) -> str:
        resource, key = origin
        self._kept += [_text(resource, pointers.join(f"/{section}", key)) for section in ("data", "stringData")]
        path = "{.data." + key.replace(".", r"\.") + "}"
        where = ["-n", resource.namespace or self._release.namespace, "-o", f"jsonpath={path}"]
        command = shlex.join(["kubectl", "get", resource.kind.lower(), resource.name, *where])
        return command + " | base64 -d" * (resource.kind == "Secret")

    def _copy(self, successor: RequiredSecret) -> str:
        kind = ["secret", "generic"] if successor.kind == "Secret" else ["configmap"]
        parts = [shlex.join(["kubectl", "create", *kind, successor.name, "-n", successor.namespace])]
        if successor.kind == "Secret" and {"tls.crt", "tls.key"} <= successor.keys.keys():
            parts.append("--type=kubernetes.io/tls")
        for key, origin in successor.keys.items():
            flag = f"--from-file={key}=" if origin else f"--from-literal={key}={PLACEHOLDER}"
            parts.append(shlex.quote(flag) + (f"<({self._get(origin)})" if origin else ""))
        return " \\\n  ".join(parts)

    def _read(self, setting: Setting) -> str | None:
        """Where the fixed chart puts this stand-in is where the installed release holds the value."""
        stand_in, name = str(setting.value), values.dotted(setting.path)
        places = []
        for spot, difference in self._stopped.items():
            old, new = (held.get(difference.resource.key) for held in (self._before, self._after))
            if old and spot.change == "value":
                stored, plain = str(value_at(new, spot.pointer)), _text(new, spot.pointer)
                if stand_in in stored or stand_in in plain:
                    places.append((stand_in not in (stored, plain), not changes_data(difference), spot, old, stored))
        if not places:
            return None
        is_part, elsewhere, spot, old, stored = min(places, key=lambda place: place[:3])
        if elsewhere:
            self._kept.append(_text(old, spot.pointer))
            command = shlex.join(["helm", "get", "manifest", self._release.name, "-n", self._release.namespace])
            return f"{command}  {_comment(f'{name} is in {spot.label}, at {spot.pointer}')}"
        command = self._get((old, pointers.split(spot.pointer)[1]))
        if stored == stand_in and is_base64_field(spot.kind, spot.pointer):  # the chart wants it as it is stored
            command = command.removesuffix(" | base64 -d")
        return f"{command}  {_comment(f'{name} is inside this' if is_part else name)}"

    def _lost(self) -> Iterator[str]:
        kept = [text for text in self._kept if text]
        for spot, difference in sorted(self._stopped.items(), key=lambda item: item[0]):
            if is_credential(difference) and (old := self._before.get(difference.resource.key)):
                now = _text(old, spot.pointer)
                if now and not any(text in now or now in text for text in kept):
                    yield _comment(f"{spot.label} {spot.pointer} cannot be carried over, and changes once")


def _text(resource: Resource | None, pointer: str) -> str:
    value = value_at(resource, pointer)
    if not resource or value is pointers.MISSING:
        return ""
    return (decoded(str(value)) or "") if is_base64_field(resource.kind, pointer) else str(value)


def _comment(text: str) -> str:
    return "# " + " ".join(text.split())
