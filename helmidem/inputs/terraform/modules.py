"""Loads a configuration's root module, and the modules that it calls as far as they are on disk."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from helmidem.inputs.files import paths
from helmidem.inputs.terraform import variables
from helmidem.inputs.terraform.budget import Budget
from helmidem.inputs.terraform.expressions import HclEvaluator
from helmidem.inputs.terraform.references import configured
from helmidem.inputs.terraform.syntax import Block, parse_expression, parse_file, paths_in, text_of
from helmidem.inputs.terraform.unknown import FileText, SetOf, Unknown, pairs_of, unknown_from
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError

_MOST_INSTANCES = 1000
_META_ARGUMENTS = ("source", "version", "count", "for_each", "providers", "depends_on")


class Configuration:
    """What the modules under one root module share."""

    def __init__(self, folder: Path, boundary: Boundary) -> None:
        self.folder, self.boundary = folder, boundary
        self.read_from: list[Path] = []
        self.secrets: list[Any] = []  # the values of sensitive variables, and of those from the environment
        self.variable_files, self.unloaded_variable_files = variables.files_in(folder, boundary)
        self.budget = Budget()
        self._blocks: dict[Path, list[Block]] = {}

    def root(self) -> "Module":
        constant = Module(self, self.folder, "", {}).evaluator.evaluate
        given: dict[str, Any] = {}
        for file in self.variable_files:
            given |= variables.set_by(file, self.boundary, constant)
        self.read_from += self.variable_files
        return Module(self, self.folder, "", given)

    def blocks_in(self, folder: Path) -> list[Block]:
        if folder not in self._blocks:
            files = [file for file in self.boundary.entries(folder) if file.suffix in (".tf", ".tofu")]
            files = [file for file in files if file.suffix == ".tofu" or file.with_suffix(".tofu") not in files]
            self.read_from += files
            parsed = [parse_file(self.boundary.read(file), file) for file in files]
            self._blocks[folder] = _with_overrides(parsed)
        return self._blocks[folder]

    @cached_property
    def downloaded(self) -> dict[str, Path]:
        """Return where `terraform init` put each module, by the dotted names of the calls that lead to it."""
        manifest = self.folder / ".terraform/modules/modules.json"
        if not manifest.is_file():
            return {}
        try:
            listed = json.loads(self.boundary.read(manifest))["Modules"]
            return {module["Key"]: paths.normal(self.folder / module["Dir"]) for module in listed}
        except (ValueError, KeyError, TypeError):
            raise HelmidemError(f"{manifest} is damaged; run `terraform init` again") from None


class Module:
    """One instance of a module, whose variables, locals and outputs are evaluated when they are first used."""

    def __init__(
        self, configuration: Configuration, folder: Path, key: str, given: Mapping[str, Any], address: str = ""
    ) -> None:
        self.configuration, self.folder = configuration, folder
        self.key = key  # as in modules.json: "addons.ingress"
        self.address = address  # as Terraform shows it, with a final dot: 'module.addons["eu"].'
        self.evaluator = HclEvaluator(self, {}, configuration.budget)
        self.call: tuple[Module, Block] | None = None  # the module that calls it, and that call
        self._given = given
        self._values: dict[str, Any] = {}

    def blocks(self, kind: str, *labels: str) -> list[Block]:
        found = self.configuration.blocks_in(self.folder)
        return [block for block in found if block.type == kind and block.labels[: len(labels)] == labels]

    def instances(self, block: Block) -> dict[str, HclEvaluator] | Unknown:
        """Return an evaluator for each instance that `count` or `for_each` makes, by its index as written: `[0]`."""
        if "count" in block.attributes:
            count = self.evaluator.evaluate(block.attributes["count"])
            if not (isinstance(count, int | str) and str(count).isdecimal() and int(count) <= _MOST_INSTANCES):
                return unknown_from(count) or Unknown((f"a count of at most {_MOST_INSTANCES}",))
            indexes = range(int(count))
            return {f"[{index}]": self.evaluator.binding({"count": {"index": index}}) for index in indexes}
        if "for_each" in block.attributes:
            collection = self.evaluator.evaluate(block.attributes["for_each"])
            if not isinstance(collection, dict | SetOf):
                return unknown_from(collection) or Unknown(("a map or a set in for_each",))
            return {
                f"[{json.dumps(key)}]": self.evaluator.binding({"each": {"key": key, "value": value}})
                for key, value in pairs_of(collection)
            }
        enabled = block.lifecycle.get("enabled")  # OpenTofu's
        return {} if enabled and self.evaluator.evaluate(enabled) is False else {"": self.evaluator}

    def folder_of(self, call: Block) -> Path | None:
        """Return where a called module's files are. None if they were not downloaded."""
        source = self.evaluator.evaluate(call.attributes["source"]) if "source" in call.attributes else None
        if isinstance(source, str) and source.startswith(("./", "../")):
            folder: Path | None = paths.normal(self.folder / source)
        else:
            folder = self.configuration.downloaded.get(self._key_of(call))
        return folder if folder and folder.is_dir() else None

    def called(self, call: Block, folder: Path, index: str, evaluator: HclEvaluator) -> "Module":
        arguments = {name: value for name, value in call.attributes.items() if name not in _META_ARGUMENTS}
        given = {name: evaluator.evaluate(value) for name, value in arguments.items()}
        address = f"{self.address}module.{'.'.join(call.labels)}{index}."
        module = Module(self.configuration, folder, self._key_of(call), given, address)
        module.call = self, call
        return module

    def provider(self, address: str) -> tuple[Block, HclEvaluator] | None:
        """Find the provider block that `helm` or `helm.alias` means here: its own, or the one that it was passed."""
        name, alias, *_ = f"{address}.".split(".")
        for block in self.blocks("provider", name):
            if "".join(paths_in(block.attributes.get("alias"))) == alias:
                return block, self.evaluator
        if not self.call:
            return None
        caller, call = self.call
        passed = paths_in(call.attributes.get("providers"))
        return caller.provider(dict(zip(passed[::2], passed[1::2], strict=False)).get(address, address))

    def _key_of(self, call: Block) -> str:
        return ".".join(filter(None, (self.key, *call.labels)))

    def look_up(self, first: str, second: str) -> Any:
        name = f"{first}.{second}"
        finders: dict[str, Callable[[str], Iterator[Any]]] = {
            "var": self._variable,
            "local": self._local,
            "module": self._outputs,
            "path": self._path,
            "terraform": self._workspace,
        }
        if name not in self._values:
            self._values[name] = unknown = Unknown((name,))  # also what a value that refers to itself sees
            value = next(finders[first](second) if first in finders else self._resource(first, second), unknown)
            self._values[name] = value
        return self._values[name]

    def file_at(self, path: str) -> Path:
        return self.configuration.boundary.follow(paths.normal(self.configuration.folder / path))

    def read(self, file: Path) -> FileText:
        file.stat()  # `try` tells a missing file from one that may not be read
        self.configuration.read_from.append(file)
        text = FileText(text_of(self.configuration.boundary.read(file)))
        text.path = file
        return text

    def _variable(self, name: str) -> Iterator[Any]:
        evaluate = self.evaluator.evaluate
        for block in self.blocks("variable", name):
            declared = block.attributes.get("type")
            exported = None if self.key else self.configuration.boundary.environment.get(f"TF_VAR_{name}")
            may_be_null = "nullable" not in block.attributes or evaluate(block.attributes["nullable"])
            if name in self._given and (may_be_null or self._given[name] is not None):
                value = self._given[name]
            elif exported is not None:
                is_collection = declared is not None and any(declared.find_data("function_call"))
                value = evaluate(parse_expression(exported)) if is_collection else exported
                self.configuration.secrets.append(value)
            elif not self.key and self.configuration.boundary.withholds(f"TF_VAR_{name}"):
                yield Unknown((f"$TF_VAR_{name}, which is expanded only with --trust",))
                return
            elif "default" in block.attributes:
                value = evaluate(block.attributes["default"])
            else:
                return
            if "sensitive" in block.attributes and evaluate(block.attributes["sensitive"]):
                self.configuration.secrets.append(value)
            yield variables.as_declared(value, declared, evaluate)

    def _local(self, name: str) -> Iterator[Any]:
        for block in reversed(self.blocks("locals")):
            if name in block.attributes:
                yield self.evaluator.evaluate(block.attributes[name])

    def _outputs(self, name: str) -> Iterator[Any]:
        for call in self.blocks("module", name):
            if (folder := self.folder_of(call)) and call.attributes.keys().isdisjoint(("count", "for_each")):
                module = self.called(call, folder, "", self.evaluator)
                outputs = [block for block in module.blocks("output") if "value" in block.attributes]
                yield {block.labels[0]: module.evaluator.evaluate(block.attributes["value"]) for block in outputs}

    def _resource(self, kind: str, name: str) -> Iterator[Any]:
        for block in self.blocks("resource", kind, name):
            instances = self.instances(block)
            if isinstance(instances, Unknown):
                return
            found = {index: configured(block, evaluator, f"{kind}.{name}") for index, evaluator in instances.items()}
            if "for_each" in block.attributes:
                yield {json.loads(index)[0]: instance for index, instance in found.items()}
            else:
                yield list(found.values()) if "count" in block.attributes else found.get("")

    def _path(self, name: str) -> Iterator[str]:
        root = self.configuration.folder
        yield (
            os.path.relpath(self.folder, root) if name == "module" else "." if name == "root" else str(root.absolute())
        )

    def _workspace(self, name: str) -> Iterator[str]:
        if name == "workspace" and (workspace := self.configuration.boundary.environment.get("TF_WORKSPACE")):
            yield workspace


def _with_overrides(files: list[Block]) -> list[Block]:
    """Return the files' blocks, after what `override.tf` and `*_override.tf` replace in them."""
    overrides = [file for file in files if file.file.stem.rpartition("_")[2] == "override"]
    blocks = [block for file in files if file not in overrides for block in file.blocks]
    for override in (block for file in overrides for block in file.blocks):
        for block in blocks:
            if (block.type, block.labels) == (override.type, override.labels):
                replaced = {inner.type for inner in override.blocks}
                block.attributes.update(override.attributes)
                block.blocks[:] = [inner for inner in block.blocks if inner.type not in replaced] + override.blocks
    return blocks
