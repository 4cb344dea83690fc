"""Finds the releases in a Terraform configuration, and what in it may install a chart unseen."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from helmidem.inputs.reading.context import Context
from helmidem.inputs.terraform.expressions import HclEvaluator
from helmidem.inputs.terraform.modules import Configuration, Module
from helmidem.inputs.terraform.release import release_of
from helmidem.inputs.terraform.resource import HARMLESS, HARMLESS_IN_PROVIDER, SHOW_PLAN, ReleaseResource, why_unknown
from helmidem.inputs.terraform.syntax import Block, paths_in, word_of
from helmidem.inputs.terraform.unknown import Unknown, pairs_of, unknown_from
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver
from helmidem.support.errors import HelmidemError
from helmidem.support.wording import some_of

_DEEPEST_CALL = 16
_MOST_MODULE_INSTANCES = 5000
_HELM = re.compile(rb"helm")
_HELM_OR_A_CALL = re.compile(rb'helm|\bmodule\s+"')
_INSTALL_A_CHART = ("helm_release", "rancher2_app_v2")
# Other blocks that deploy a chart, or may.
_NOT_READ = (
    ("data", "helm_template"),
    ("resource", "argocd_application"),
    ("resource", "argocd_application_set"),
    ("resource", "rancher2_app_v2"),
)


def releases_under(file: Path, reached: set[Path], context: Context) -> list[Found]:
    """Return the releases of the root module that holds the file, and add the called modules' folders to `reached`."""
    try:
        return list(_Walk(reached, context).releases(Configuration(file.parent, context.session.boundary).root(), 0))
    except HelmidemError as error:
        return [PassedOver(str(file), 1, Gap("unreadable", detail=f"{error}; {SHOW_PLAN}"), deploys=True)]


class _Walk:
    """A walk down the calls of modules."""

    def __init__(self, reached: set[Path], context: Context) -> None:
        self._reached, self._context = reached, context
        self._instances = 0

    def releases(self, module: Module, depth: int) -> Iterator[Found]:
        if depth > _DEEPEST_CALL:
            raise HelmidemError(f"modules call each other in a circle, or deeper than {_DEEPEST_CALL}")
        self._instances += 1
        if self._instances > _MOST_MODULE_INSTANCES:
            raise HelmidemError(f"it has more than {_MOST_MODULE_INSTANCES} instances of modules")
        for block in module.blocks("resource", "helm_release"):
            instances = module.instances(block)
            if isinstance(instances, Unknown):
                yield _passed_over(module, block, f"whether it is installed {why_unknown(instances)}")
                continue
            for index, evaluator in instances.items():
                yield release_of(_resource(module, block, index, evaluator), self._context)
        for kind, label in _NOT_READ:
            for block in module.blocks(kind, label):
                yield _passed_over(module, block, "it is not read; check its chart by name, with its values in -f")
        yield from self._of_calls(module, depth)

    def _of_calls(self, module: Module, depth: int) -> Iterator[Found]:
        absent: dict[Path, list[Block]] = defaultdict(list)
        for call in module.blocks("module"):
            folder, instances = module.folder_of(call), module.instances(call)
            if folder is None:
                if instances and self._may_use_helm(module, call):
                    absent[call.file].append(call)
                continue
            self._reached.add(folder)
            if not self._mentions(folder, _HELM_OR_A_CALL):
                continue
            if isinstance(instances, Unknown):
                yield _passed_over(
                    module, call, f"it may install charts, and whether it is used {why_unknown(instances)}"
                )
                continue
            for index, evaluator in instances.items():
                yield from self.releases(module.called(call, folder, index, evaluator), depth + 1)
        for file, calls in absent.items():
            names = tuple(f"module.{'.'.join(call.labels)}" for call in calls)
            advice = f"run `terraform init -backend=false` in {module.configuration.folder}/, or {SHOW_PLAN}"
            yield PassedOver(str(file), calls[0].line, Gap("remote-modules", names, advice), deploys=False)

    def _may_use_helm(self, module: Module, call: Block) -> bool:
        """Tell whether a called module may have the Helm provider.

        It inherits its caller's unless the call lists some.
        """
        if "providers" in call.attributes:
            return any(path.partition(".")[0] == "helm" for path in paths_in(call.attributes["providers"]))
        return self._mentions(module.folder, _HELM) or self._mentions(module.configuration.folder, _HELM)

    def _mentions(self, folder: Path, words: re.Pattern[bytes]) -> bool:
        files = [file for file in self._context.session.boundary.entries(folder) if file.suffix in (".tf", ".tofu")]
        return any(words.search(self._context.file_cache.read(file)) for file in files)


def _passed_over(module: Module, block: Block, reason: str) -> PassedOver:
    address = ".".join(block.labels if block.type == "resource" else (block.type, *block.labels))
    return PassedOver(
        str(block.file),
        block.line,
        Gap("unreadable", f"{module.address}{address}", reason),
        deploys=block.type == "resource" and block.labels[0] in _INSTALL_A_CHART,
    )


def _resource(module: Module, block: Block, index: str, evaluator: HclEvaluator) -> ReleaseResource:
    configuration = module.configuration
    address = f"{module.address}{'.'.join(block.labels)}{index}"
    variant = address if index else None
    if module.address:
        variant = f"{address} in {configuration.folder}/"
    arguments = _arguments(block.without(*HARMLESS.split(), "provider"), evaluator)
    if found := module.provider(next(iter(paths_in(block.attributes.get("provider"))), "helm")):
        arguments["provider"] = _arguments(found[0].without(*HARMLESS_IN_PROVIDER.split()), found[1])
    unloaded = [file.name for file in configuration.unloaded_variable_files]
    notes = [f"checked without {some_of(unloaded)}, which Terraform reads only with -var-file"] if unloaded else []
    return ReleaseResource(
        address,
        arguments,
        block.file,
        block.line,
        configuration.folder,
        variant,
        tuple(configuration.read_from),
        tuple(configuration.secrets),
        notes,
        ignored_changes=paths_in(block.lifecycle.get("ignore_changes")),
    )


def _arguments(block: Block, evaluator: HclEvaluator) -> dict[str, Any]:
    """Evaluate a block's arguments. Inner blocks become lists, which is how version 3 of the provider writes them."""
    arguments = {name: evaluator.evaluate(value) for name, value in block.attributes.items()}
    inner_blocks: dict[str, list[Any]] = defaultdict(list)
    for inner in block.blocks:
        if inner.type == "dynamic":
            inner_blocks[".".join(inner.labels)] += _dynamic(inner, evaluator)
        else:
            inner_blocks[inner.type].append(_arguments(inner, evaluator))
    return arguments | inner_blocks


def _dynamic(block: Block, evaluator: HclEvaluator) -> list[Any]:
    collection = evaluator.evaluate(block.attributes["for_each"]) if "for_each" in block.attributes else None
    if not isinstance(collection, dict | list):
        return [unknown_from(collection) or Unknown((f"the dynamic block in line {block.line}",))]
    name = word_of(block.attributes["iterator"]) if "iterator" in block.attributes else ".".join(block.labels)
    return [
        _arguments(content, evaluator.binding({name: {"key": key, "value": value}}))
        for key, value in pairs_of(collection)
        for content in block.blocks
    ]
