"""Reads Terraform's and OpenTofu's `helm_release`, from their own files or from `terraform show -json`."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from helmidem.inputs.files import paths
from helmidem.inputs.reading.context import Context, Reading
from helmidem.inputs.terraform import plans
from helmidem.inputs.terraform.resource import SHOW_PLAN
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver

_LOCAL_SOURCE = re.compile(rb'\bsource\s*=\s*"(\.\.?/[^"]*)"')


def readings(context: Context) -> Iterator[Reading]:
    read = context.file_cache.read
    shown = [file for file in context.files if file.suffix == ".json" and b'"terraform_version"' in read(file)]
    for file in shown:
        yield Reading(file, partial(plans.releases, file, context))
    planned = {file.parent for file in shown}
    for file in context.files:
        if file.name.endswith(".tf.json") and b'"helm_release"' in read(file) and file.parent not in planned:
            reason = f"Terraform's JSON syntax is not read; {SHOW_PLAN}"
            yield Reading(
                file, partial(list, [PassedOver(str(file), 1, Gap("unreadable", detail=reason), deploys=True)])
            )
    sources = [file for file in context.files if file.suffix in (".tf", ".tofu")]
    about_helm = {file.parent: file for file in sources if b"helm" in read(file)}
    if not about_helm:
        return
    calls = {file: _local_modules(file, context) for file in sources}
    called = {folder for folders in calls.values() for folder in folders}
    candidates = {file.parent: file for file in sources if calls[file]} | about_helm
    # Callers first: a module is read with each caller's arguments, and by itself only if none of them reached it.
    reached: set[Path] = set()
    for folder in sorted(candidates, key=lambda folder: (folder in called, folder)):
        yield Reading(candidates[folder], partial(_releases, candidates[folder], reached, folder in planned, context))


def _local_modules(file: Path, context: Context) -> list[Path]:
    written = _LOCAL_SOURCE.findall(context.file_cache.read(file))
    return [paths.normal(file.parent / source.decode(errors="replace")) for source in written]


def _releases(file: Path, reached: set[Path], is_planned: bool, context: Context) -> list[Found]:
    from helmidem.inputs.terraform.configurations import releases_under  # python-hcl2 is slow to import

    if file.parent in reached:
        return []
    found = releases_under(file, reached, context)
    return [] if is_planned else found  # the plan beside the files says the same, in full
