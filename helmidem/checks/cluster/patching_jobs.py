"""Fields that the chart renders one way and that one of its own Jobs then patches to another."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from helmidem.checks.cluster import effects
from helmidem.checks.cluster.fault import Drop, Fault
from helmidem.manifests import pointers, schema, workloads
from helmidem.manifests.render import Resource
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig

_WEBHOOK_KINDS = {"ValidatingWebhookConfiguration": "validating", "MutatingWebhookConfiguration": "mutating"}
_SHORT_NAMES = {"cm": "configmap", "svc": "service", "deploy": "deployment", "sts": "statefulset", "ds": "daemonset"}
_FLAGS_WITH_A_VALUE = ("-n", "--namespace", "-p", "--patch", "--type", "--field-manager", "--subresource")


class _Write(NamedTuple):
    """A value that a command puts into an object."""

    target: Resource
    pointer: str
    value: Any


def patched_fields(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for job in resources:
        runs_on_deploy = not job.hooks or any(hook.endswith(("-install", "-upgrade")) for hook in job.hooks)
        if job.kind not in ("Job", "CronJob") or not runs_on_deploy:
            continue
        for command in _commands(job):
            for write in (*_by_certgen(command, resources), *_by_kubectl(command, resources, namespace)):
                rendered = pointers.resolve(write.target.body, write.pointer)
                if rendered not in (pointers.MISSING, write.value):
                    detail = f"{job.label} patches it to another value"
                    yield Fault(
                        "patched-by-job", effects.VALUE_OVER_WRITER, write.target, (write.pointer,), detail, Drop(job)
                    )


def _commands(job: Resource) -> Iterator[list[str]]:
    """Each container's arguments, and each line of a script among them that patches something."""
    for container in workloads.containers(job):
        parts = (container.get(key) for key in ("command", "args"))
        words = [str(word) for part in parts if isinstance(part, list) for word in part]
        yield words
        for script in words:
            for line in re.findall(r"\bkubectl\b.* patch .*", script.replace("\\\n", " ")):
                try:
                    yield shlex.split(line)
                except ValueError:  # a quote that a later line closes
                    continue


def _flag(command: Sequence[str], *names: str) -> str | None:
    for word, following in zip(command, [*command[1:], ""], strict=False):
        name, has_value, value = word.partition("=")
        if name in names:
            return value if has_value else following
    return None


def _by_certgen(command: Sequence[str], resources: Sequence[Resource]) -> Iterator[_Write]:
    """Find the failure policies that kube-webhook-certgen, the usual Job for a webhook's certificate, sets."""
    policy, name = _flag(command, "--patch-failure-policy"), _flag(command, "--webhook-name")
    for target in resources if policy else ():
        sort, webhooks = _WEBHOOK_KINDS.get(target.kind), target.body.get("webhooks")
        if sort and target.name == name and _flag(command, f"--patch-{sort}") != "false" and isinstance(webhooks, list):
            yield from (_Write(target, f"/webhooks/{index}/failurePolicy", policy) for index in range(len(webhooks)))


def _by_kubectl(command: Sequence[str], resources: Sequence[Resource], namespace: str) -> Iterator[_Write]:
    if "patch" not in command or not (text := _flag(command, "-p", "--patch")):
        return
    after = command[command.index("patch") :]
    operands = [word for before, word in pairwise(after) if before not in _FLAGS_WITH_A_VALUE and word[:1] != "-"]
    kind, _, name = "/".join(operands).partition("/")
    kind = kind.partition(".")[0].lower()
    try:
        patch = yamlio.load(text)
    except HelmidemError:
        return
    for target in resources:
        is_that_kind = _SHORT_NAMES.get(kind, kind) in (target.kind.lower() + plural for plural in ("", "s", "es"))
        where = _flag(command, "-n", "--namespace") or "$"  # a variable, like no flag, is taken for the release's
        is_there = target.is_cluster_scoped or "$" in where or where == (target.namespace or namespace)
        if is_that_kind and is_there and target.name == name.partition("/")[0]:
            yield from _json_patch(target, patch) if isinstance(patch, list) else _merge_patch(target, patch, "")


def _json_patch(target: Resource, operations: list[Any]) -> Iterator[_Write]:
    for operation in operations:
        if isinstance(operation, dict) and operation.get("op") in ("add", "replace", "remove"):
            pointer = str(operation.get("path"))
            inserts = operation["op"] == "add" and pointer.rpartition("/")[2].isdecimal()
            if pointer.startswith("/") and not inserts:
                yield _Write(target, pointer, operation.get("value"))


def _merge_patch(target: Resource, patch: Any, pointer: str) -> Iterator[_Write]:
    rendered = pointers.resolve(target.body, pointer)
    if isinstance(patch, dict):
        for key, child in patch.items():
            yield from _merge_patch(target, child, pointers.join(pointer, key))
    elif isinstance(patch, list) and isinstance(rendered, list) and (keys := schema.merge_keys(target, pointer)):
        for index, entry in enumerate(rendered):
            for patched in patch:
                if all(dig(entry, key) == dig(patched, key) for key in keys):
                    yield from _merge_patch(target, patched, pointers.join(pointer, index))
    elif pointer:
        yield _Write(target, pointer, patch)
