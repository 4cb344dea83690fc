"""Fills in an ApplicationSet's templates as its controller does, with or without `goTemplate`."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.values import go_templates
from helmidem.support.errors import HelmidemError
from helmidem.tools.helm import Helm

Parameters = dict[str, Any]

# Argo CD's own functions. `slugify` takes the list of its arguments: [LENGTH, [AT_A_HYPHEN,]] NAME.
_DEFINITIONS = """
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slugify" }}
  {{- $most := 50 }}{{ if gt (len .) 1 }}{{ $most = int (first .) }}{{ end }}
  {{- $name := include "normalize" (toString (last .)) }}
  {{- if and (gt (len .) 2) (not (index . 1)) }}{{ $name = trunc $most $name }}{{ end }}
  {{- $name = regexReplaceAll "[-.]+" $name "-" | trimAll "-" }}
  {{- if and $most (gt (len $name) $most) }}
    {{- $name = regexReplaceAll "-[^-]*$" (trunc (int (add1 $most)) $name) "" | trunc $most }}
  {{- end }}
  {{- $name }}
{{- end }}"""
_FIELDS = re.compile(r"(\$\w*)?((?:\.[a-z_]\w*)+)")  # a name with a capital may be a method, and is left as it is
_MAP_OF_TEXTS = r"\$?\.metadata\.(?:labels|annotations)"  # in Go, a key that one lacks gives "" and not nil


class Templating:
    """One ApplicationSet's way of filling in templates."""

    def __init__(self, spec: YamlNode, helm: Helm) -> None:
        self.is_go = spec["goTemplate"].flag
        self.run = 0  # each run of the templates sees a later time
        self._helm = helm
        options = dict(option.partition("=")[::2] for option in spec["goTemplateOptions"].texts)
        self._missing_key = options.get("missingkey", "default")

    def fill(self, tree: Any, sets: Sequence[Parameters], is_complete: Callable[[Parameters], bool]) -> list[Any]:
        """Fill in the tree with each set. A parameter that an incomplete set lacks is taken as empty."""
        if not self.is_go:
            return [_with_names_replaced(tree, parameters) for parameters in sets]
        texts: list[str] = []

        def noted(text: str) -> str:
            texts.append(text)
            return text

        _mapped(tree, noted)
        for_helm = {
            complete: [_for_helm(text, self._missing_key if complete else "default") for text in texts]
            for complete in (True, False)
        }
        jobs = [go_templates.Template(text, given) for given in sets for text in for_helm[is_complete(given)]]
        results = iter(self._evaluated(jobs))
        filled = [_mapped(tree, lambda _: next(results)) for _ in sets]
        return [
            body if is_complete(given) else _mapped(body, lambda text: text.replace("<no value>", ""), mark="")
            for given, body in zip(sets, filled, strict=True)
        ]

    def _evaluated(self, jobs: Sequence[go_templates.Template]) -> list[str]:
        try:
            return go_templates.evaluate(self._helm, jobs, self.run)
        except HelmidemError as error:
            if missing := re.search(r'<(?:index \()?pluck "(\w+)"', str(error)):
                raise HelmidemError(f"no generator gives the parameter {missing[1]}, and missingkey is error") from None
            raise


def _for_helm(text: str, missing_key: str) -> str:
    """Rewrite a template so that Helm, which has neither Argo CD's functions nor its options, gives the same text."""
    waiting = [""]  # for each open bracket, what must follow the command that is being read

    def changed(token: str) -> str:
        if token == "(":
            waiting.append("")
        elif token[0] in ")|" or token.endswith("}}"):
            before = waiting.pop()
            if token[0] != ")" or not waiting:
                waiting.append("")
            return before + token
        elif token == "slugify":
            waiting[-1] = ' | include "slugify" '
            return "list"
        elif token == "normalize":
            return 'include "normalize"'
        elif fields := _FIELDS.fullmatch(token):
            return _lookup(fields[1] or ".", fields[2].split(".")[1:], missing_key)
        return token

    text = re.sub(rf"\bindex(?=\s+{_MAP_OF_TEXTS}\s)", "get", text)
    uses_own = re.search("normalize|slugify", text)
    return go_templates.rewritten(text, changed) + ('{{ "" }}' + _DEFINITIONS if uses_own else "")


def _lookup(start: str, keys: Sequence[str], missing_key: str) -> str:
    """Write a chain of fields so that a missing one does what Go's `missingkey` option says. Helm's is `zero`."""
    chain = start
    for key in keys:
        if missing_key == "error":
            chain = f'(index (pluck "{key}" {chain}) 0)'
        elif missing_key != "zero":
            chain = f"({chain}).{key}"
        elif re.fullmatch(_MAP_OF_TEXTS, chain):
            chain = f'(get {chain} "{key}")'
        else:
            chain = f"{chain.removesuffix('.')}.{key}"
    return chain


def _with_names_replaced(tree: Any, parameters: Parameters) -> Any:
    """Fill in a template without goTemplate: a {{name}} is replaced if it is a known text, and else stays."""

    def replaced(tag: re.Match[str]) -> str:
        value = parameters.get(tag[1].strip())
        return value if isinstance(value, str) else tag[0]

    return _mapped(tree, lambda text: re.sub(r"\{\{(.*?)\}\}", replaced, text))


def _mapped(tree: Any, change: Callable[[str], str], mark: str = "{{") -> Any:
    """Change each text that holds the mark. As in the controller, a map loses its nulls."""
    if isinstance(tree, Mapping):
        kept = ((key, child) for key, child in tree.items() if child is not None)
        return {_mapped(key, change, mark): _mapped(child, change, mark) for key, child in kept}
    if isinstance(tree, list):
        return [_mapped(child, change, mark) for child in tree]
    return change(tree) if isinstance(tree, str) and mark in tree else tree
