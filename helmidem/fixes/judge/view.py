"""What an object sees once its references to Secrets and ConfigMaps are resolved, as the kubelet resolves them."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from helmidem.manifests import pointers, secrets, workloads
from helmidem.manifests.render import Render, Resource
from helmidem.support.values import dig

Target = tuple[str, str]  # Secret or ConfigMap, and its name

# Stands for the content of a key that the render does not hold. No manifest has a NUL in it.
OUTSIDE_KEY = re.compile(r"\0(?P<kind>\w+)/(?P<name>[^\0/]*)/(?P<key>[^\0]*)\0")
ANY_KEY = "*"  # for the keys of such a Secret, where nothing tells them
_VARIABLE = re.compile(r"\$\$|\$\(([^)]+)\)")
_OWN_METADATA = re.compile(r"metadata\.(labels|annotations)\['(.+)'\]")
_SOURCES = {"Secret": "secret", "ConfigMap": "configMap"}


class Place(NamedTuple):
    """Where an object sees a text. It is the same whichever Secret or list entry the text comes from."""

    sort: Literal["variable", "file", "key", "field"]
    name: str
    container: str = ""

    def __str__(self) -> str:
        return f"the {self.sort} {self.name}"


class Content(NamedTuple):
    """The text at a place, and where the chart wrote it."""

    text: str
    holder: Resource
    pointer: str
    is_among_all_keys: bool = False  # the object takes its whole Secret or ConfigMap, and may not want this key
    mode: object = None  # of a file, if the volume sets one


View = dict[Place, Content]


class Viewer:
    """Gives the view of any object of one render."""

    def __init__(self, render: Render) -> None:
        self.render = render
        self.holders = [made for made in render.resources() if made.kind in secrets.KINDS]

    def view(self, resource: Resource, outside: Mapping[Target, Collection[str]] = {}) -> View:
        """`outside` has the keys of the Secrets that will be there although the render does not hold them."""
        return _ObjectViewer(resource, secrets.within_reach(resource, self.holders), outside).view()


class _ObjectViewer(NamedTuple):
    """Builds the view of one object."""

    resource: Resource
    holders: Mapping[Target, Resource]
    outside: Mapping[Target, Collection[str]]

    def view(self) -> View:
        resource = self.resource
        view = {Place("key", key): self._entry(resource, key) for key in secrets.entries(resource)}
        resolved = {"/data", "/stringData", "/binaryData"} if resource.kind in secrets.KINDS else set()
        volumes = pointers.maps_in(resource.body, f"{workloads.pod_template(resource)}/spec/volumes")
        volumes = {at: volume for at, volume in volumes.items() if _projections(volume)}
        for at, container in workloads.containers_by_pointer(resource).items():
            name = str(container.get("name"))
            variables = self._variables(at)
            view |= {Place("variable", variable, name): content for variable, content in variables.items()}
            for mount_at, mount in pointers.maps_in(resource.body, f"{at}/volumeMounts").items():
                for volume in (volume for volume in volumes.values() if volume.get("name") == mount.get("name")):
                    view |= {Place("file", path, name): content for path, content in self._files(volume, mount)}
                    resolved.add(mount_at)
            for section in ("command", "args"):
                if isinstance(words := container.get(section), list):
                    text = _expanded("\n".join(map(str, words)), variables)
                    view[Place("field", section, name)] = Content(text, resource, f"{at}/{section}")
            resolved |= {f"{at}/{section}" for section in ("env", "envFrom", "command", "args")}
        mounted = {pointers.resolve(resource.body, f"{at}/name") for at in resolved if "/volumeMounts/" in at}
        for volume in (volume for volume in volumes.values() if volume.get("name") not in mounted):
            # A container that is injected later may mount it.
            view |= {Place("file", path): held for path, held in self._files(volume, {"mountPath": volume.get("name")})}
        for name, pointer, text in _fields(resource.body, resolved | volumes.keys()):
            place = Place("field", name)
            text = secrets.plain_text(resource, pointer) if secrets.is_base64_field("", pointer) else text
            view[place] = Content(f"{view[place].text}\n{text}" if place in view else text, resource, pointer)
        return view

    def _variables(self, at: str) -> dict[str, Content]:
        """A later variable overrides an earlier one, and `$(NAME)` expands only what stands before it."""
        found: dict[str, Content] = {}
        for pointer, source in pointers.maps_in(self.resource.body, f"{at}/envFrom").items():
            for kind, word in _SOURCES.items():
                if isinstance(named := source.get(f"{word}Ref"), dict):
                    keys = self._read(kind, named, None, pointer)
                    found |= {f"{source.get('prefix') or ''}{key}": content for key, content in keys.items()}
        for pointer, variable in pointers.maps_in(self.resource.body, f"{at}/env").items():
            if content := self._variable(variable, pointer, found):
                found[str(variable.get("name"))] = content
        return found

    def _variable(self, variable: dict[str, Any], pointer: str, earlier: dict[str, Content]) -> Content | None:
        for kind, word in _SOURCES.items():
            if isinstance(named := dig(variable, "valueFrom", f"{word}KeyRef"), dict):
                return next(iter(self._read(kind, named, [str(named.get("key"))], pointer).values()), None)
        if own := _OWN_METADATA.fullmatch(str(dig(variable, "valueFrom", "fieldRef", "fieldPath"))):
            pointer = pointers.join(f"{workloads.pod_template(self.resource)}/metadata/{own[1]}", own[2])
            return Content(secrets.plain_text(self.resource, pointer), self.resource, pointer)
        text = _expanded(_as_text(variable.get("valueFrom") or variable.get("value")), earlier)
        return Content(text, self.resource, f"{pointer}/value")

    def _files(self, volume: dict[str, Any], mount: dict[str, Any]) -> Iterator[tuple[str, Content]]:
        part = str(mount.get("subPath") or ".")
        for kind, named in _projections(volume):
            items = pointers.maps_in(named, "/items").values()
            paths = {str(item.get("path")): str(item.get("key")) for item in items}
            held = self._read(kind, named, list(paths.values()) or None, "") if kind else {"": self._as_is(named)}
            modes = {item.get("key"): item["mode"] for item in items if "mode" in item}
            default_mode = named.get("defaultMode") or dig(volume, "projected", "defaultMode")
            for path, key in (paths if kind and paths else {key: key for key in held}).items():
                inside = posixpath.relpath(path or ".", part)
                if key in held and not inside.startswith("../"):
                    content = held[key]._replace(mode=modes.get(key, default_mode))
                    yield posixpath.normpath(f"{mount.get('mountPath')}/{inside}"), content

    def _as_is(self, sources: dict[str, Any]) -> Content:
        return Content(_as_text(sources), self.resource, "")

    def _read(self, kind: str, named: dict[str, Any], keys: list[str] | None, pointer: str) -> dict[str, Content]:
        """What a reference gets under each of these keys or, with None, under all that there are."""
        name = str(named.get("secretName") or named.get("name") or "")
        holder = self.holders.get((kind, name))
        held = secrets.entries(holder) if holder else {}
        known = [*held, *self.outside.get((kind, name), ())]
        found = {}
        for key in keys or known or [ANY_KEY]:
            if holder and key in held:
                found[key] = self._entry(holder, key)._replace(is_among_all_keys=not keys)
            elif not (holder and named.get("optional")):
                found[key] = Content(f"\0{kind}/{name}/{key}\0", self.resource, pointer)
        return found

    @staticmethod
    def _entry(holder: Resource, key: str) -> Content:
        entry = secrets.entries(holder)[key]
        return Content(entry.text, holder, entry.pointer)


def _projections(volume: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The Secrets and ConfigMaps of a volume by their kinds. Its other sources come together, with no kind."""
    projected = list(pointers.maps_in(volume, "/projected/sources").values())
    found = [
        (kind, source[word] or {})
        for source in (volume, *projected)
        for kind, word in _SOURCES.items()
        if word in source and isinstance(source[word], dict | None)
    ]
    others = [source for source in projected if source.keys().isdisjoint(_SOURCES.values())]
    return [*found, ("", {"sources": others})] if found and others else found


def _fields(node: Any, skipped: Collection[str], name: str = "", pointer: str = "") -> Iterator[tuple[str, str, str]]:
    """Each scalar with its name and pointer. A name holds no index, so that an added entry shifts nothing."""
    if pointer in skipped:
        return
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _fields(child, skipped, f"{name}.{key}" if name else str(key), pointers.join(pointer, key))
    elif isinstance(node, list):
        for index, item in enumerate(node):
            label = dig(item, "name") if isinstance(item, dict) and len(item) > 1 else ""
            yield from _fields(item, skipped, f"{name}[{label or ''}]", pointers.join(pointer, index))
    elif node is not None:
        yield name, pointer, _as_text(node)


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)


def _expanded(text: str, variables: Mapping[str, Content]) -> str:
    return _VARIABLE.sub(lambda found: variables[found[1]].text if found[1] in variables else found[0], text)
