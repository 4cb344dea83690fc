"""Gives what one resource can read of another before anything is applied: the arguments of that other."""

from functools import cache
from typing import Any

from helmidem.inputs.terraform.expressions import HclEvaluator
from helmidem.inputs.terraform.syntax import Block
from helmidem.inputs.terraform.unknown import Configured

_ID_IS_ITS_NAME = ("kubernetes_namespace", "kubernetes_namespace_v1")


def configured(block: Block, evaluator: HclEvaluator, address: str) -> Configured:
    @cache
    def argument(name: str) -> Any:
        if name in block.attributes:
            return evaluator.evaluate(block.attributes[name])
        if name == "id" and block.labels and block.labels[0] in _ID_IS_ITS_NAME:
            return next((metadata.argument("name") for metadata in argument("metadata") or ()), None)
        if any(inner.type == "dynamic" and inner.labels == (name,) for inner in block.blocks):
            return None
        return [configured(inner, evaluator, address) for inner in block.blocks if inner.type == name] or None

    return Configured((address,), argument=argument)
