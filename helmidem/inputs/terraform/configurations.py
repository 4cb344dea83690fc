"""The releases in a Terraform configuration, and what in it may install a chart that cannot be seen."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from helmidem.errors import HelmidemError
from helmidem.inputs.reader import Context
from helmidem.inputs.terraform.expressions import Evaluator
from helmidem.inputs.terraform.modules import Configuration, Module
from helmidem.inputs.terraform.release import ARGUMENTS, SHOW_PLAN, HelmRelease, hangs_on, release_of
from helmidem.inputs.terraform.syntax import Block, word_of
from helmidem.inputs.terraform.unknown import Unknown, pairs_of, unknown_from
from helmidem.model.release import Found, PassedOver
from helmidem.wording import some_of

_DEEPEST_CALL = 16
_MOST_MODULE_INSTANCES = 5000
_HELM = re.compile(rb"helm")
_HELM_OR_A_CALL = re.compile(rb'helm|\bmodule\s+"')
# Other providers' blocks that deploy a chart.
_NOT_READ = (
    ("data", "helm_template"),
    ("resource", "argocd_application"),
    ("resource", "argocd_application_set"),
    ("resource", "rancher2_app_v2"),
)


def releases_under(file: Path, reached: set[Path], context: Context) -> list[Found]:
    """Those of the root module that holds the file. The folders of the modules that it calls are added to `reached`."""
    try:
        return list(_Walk(reached, context).releases(Configuration(file.parent, context.session.boundary).root(), 0))
    except HelmidemError as error:
        return [PassedOver(str(file), 1, f"{error}; {SHOW_PLAN}")]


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
                yield _passed_over(module, block, f"whether it is installed {hangs_on(instances)}")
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
                yield _passed_over(module, call, f"it may install charts, and whether it is used {hangs_on(instances)}")
                continue
            for index, evaluator in instances.items():
                yield from self.releases(module.called(call, folder, index, evaluator), depth + 1)
        for file, calls in absent.items():
            names = some_of([f"module.{'.'.join(call.labels)}" for call in calls], 8)
            advice = f"run `terraform init -backend=false` in {module.configuration.folder}/, or {SHOW_PLAN}"
            yield PassedOver(str(file), calls[0].line, f"{names} may install charts, and must be downloaded; {advice}")

    def _may_use_helm(self, module: Module, call: Block) -> bool:
        """A module inherits its caller's providers, unless the call lists them."""
        if "providers" in call.attributes:
            return any(word_of(name) == "helm" for name in call.attributes["providers"].find_data("identifier"))
        return self._mentions(module.folder, _HELM) or self._mentions(module.configuration.folder, _HELM)

    def _mentions(self, folder: Path, words: re.Pattern[bytes]) -> bool:
        files = [file for file in self._context.session.boundary.entries(folder) if file.suffix in (".tf", ".tofu")]
        return any(words.search(self._context.shelf.glance(file)) for file in files)


def _passed_over(module: Module, block: Block, reason: str) -> PassedOver:
    address = ".".join(block.labels if block.type == "resource" else (block.type, *block.labels))
    return PassedOver(str(block.file), block.line, f"{module.address}{address}: {reason}")


def _resource(module: Module, block: Block, index: str, evaluator: Evaluator) -> HelmRelease:
    configuration = module.configuration
    address = f"{module.address}{'.'.join(block.labels)}{index}"
    variant = address if index else None
    if module.address:
        variant = f"{address} in {configuration.folder}/"
    wanted = {name: value for name, value in block.attributes.items() if name in ARGUMENTS}
    arguments = _arguments(block._replace(attributes=wanted), evaluator)
    unloaded = [file.name for file in configuration.unloaded_variable_files]
    notes = [f"checked without {some_of(unloaded)}, which Terraform reads only with -var-file"] if unloaded else []
    return HelmRelease(
        address,
        arguments,
        block.file,
        block.line,
        configuration.folder,
        variant,
        tuple(configuration.read_from),
        tuple(configuration.secrets),
        notes,
    )


def _arguments(block: Block, evaluator: Evaluator) -> dict[str, Any]:
    """Inner blocks become lists, which is how version 3 of the provider writes them."""
    arguments = {name: evaluator.evaluate(value) for name, value in block.attributes.items()}
    inner_blocks: dict[str, list[Any]] = defaultdict(list)
    for inner in block.blocks:
        if inner.type == "dynamic":
            inner_blocks[".".join(inner.labels)] += _dynamic(inner, evaluator)
        else:
            inner_blocks[inner.type].append(_arguments(inner, evaluator))
    return arguments | inner_blocks


def _dynamic(block: Block, evaluator: Evaluator) -> list[Any]:
    collection = evaluator.evaluate(block.attributes["for_each"]) if "for_each" in block.attributes else None
    if not isinstance(collection, dict | list):
        return [unknown_from(collection) or Unknown((f"the dynamic block in line {block.line}",))]
    name = word_of(block.attributes["iterator"]) if "iterator" in block.attributes else ".".join(block.labels)
    return [
        _arguments(content, evaluator.binding({name: {"key": key, "value": value}}))
        for key, value in pairs_of(collection)
        for content in block.blocks
    ]
