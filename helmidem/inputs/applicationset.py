"""Argo CD ApplicationSets, as the Applications that they generate."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from helmidem import values, yamlio
from helmidem.inputs import argocd, go_templates
from helmidem.inputs.builder import Context, builder_of
from helmidem.inputs.documents import DeployerObject, YamlNode
from helmidem.inputs.generators import Generators, Parameters, flattened
from helmidem.inputs.patches import merged
from helmidem.inputs.reader import Reading
from helmidem.model.release import Found, PassedOver, release_in, with_changes

_UNDER = ("spec", "template")


def readings(context: Context) -> Iterator[Reading]:
    for document in context.manifests.deploying("argoproj.io", "ApplicationSet"):
        yield Reading(document.root.file, partial(releases, document, context))


def releases(document: DeployerObject, context: Context) -> Iterator[Found]:
    for generator in document.spec["generators"].items:
        builder = builder_of(document, context, "argocd", ())
        found: list[Found] = []
        unknown = False
        with builder.reading():
            template = _template(document.spec["template"], generator)
            patch = document.spec["templatePatch"].text
            sources = argocd.sources_of(template["spec"])
            if not sources and not patch:
                continue
            is_go = document.spec["goTemplate"].flag

            def fill(tree: Any, sets: Sequence[Parameters], is_go: bool = is_go) -> list[Any]:
                return _filled_by_helm(tree, sets, context) if is_go else [_filled(tree, each) for each in sets]

            sets = Generators(builder, is_go, fill).parameters(generator)
            # With parameters missing, a folder that holds no chart may not be the folder that is meant.
            unknown = bool(builder.unresolved) and (bool(patch) or any("{{" in each["path"].text for each in sources))
            so_far = builder.release()
            for body, patch_text in fill([template.map, patch], sets):
                body = merged(body, yamlio.load(patch_text, f"{template.file}: templatePatch") or {})
                root = replace(template, value={**YamlNode(body, template.file).map, "kind": document.kind})
                application = replace(
                    document, root=root, read_from=tuple(builder.read_from), unresolved=so_far.unresolved
                )
                for item in argocd.releases(application, context, _UNDER):
                    if not isinstance(item, PassedOver):
                        item = with_changes(item, notes=tuple(dict.fromkeys(so_far.notes + release_in(item).notes)))
                    found.append(item)
        yield from found
        if builder.failure or (unknown and not found):
            builder.failure = builder.failure or "there is no telling which charts it installs"
            yield builder.result()


def _template(template: YamlNode, generator: YamlNode) -> YamlNode:
    """A generator's own template wins, where it says anything."""
    for key in generator.map.keys() - {"selector"}:
        stated = [(path, value) for path, value in values.leaves(generator[key]["template"].map) if value]
        template = replace(template, value=values.merge(template.map, *(values.nest(*leaf) for leaf in stated)))
    return template


def _mapped(tree: Any, change: Callable[[str], str]) -> Any:
    if isinstance(tree, Mapping):
        return {_mapped(key, change): _mapped(child, change) for key, child in tree.items()}
    if isinstance(tree, list):
        return [_mapped(child, change) for child in tree]
    return change(tree) if isinstance(tree, str) and "{{" in tree else tree


def _filled(tree: Any, parameters: Parameters) -> Any:
    """Without goTemplate, a {{name}} is replaced if it is known and stays if it is not."""
    known = flattened(parameters)
    return _mapped(tree, lambda text: re.sub(r"\{\{(.*?)\}\}", lambda tag: known.get(tag[1].strip(), tag[0]), text))


def _filled_by_helm(tree: Any, sets: Sequence[Parameters], context: Context) -> list[Any]:
    texts: list[str] = []

    def noted(text: str) -> str:
        texts.append(text)
        return text

    _mapped(tree, noted)
    results = iter(go_templates.evaluate(context.session.helm, [(text, each) for each in sets for text in texts]))
    return [_mapped(tree, lambda _: next(results)) for _ in sets]
