"""Writing the scripts that keep installed releases' credentials, each to a file that no other release needs."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate, chain, count
from pathlib import Path

from helmidem.ci import read_files
from helmidem.model.edits import FixRequest, Plan, ReleaseEdit
from helmidem.model.release import Release
from helmidem.reports.carry_over_script import carry_over_script, is_script_of
from helmidem.support import files
from helmidem.support.boundary import Boundary
from helmidem.support.writing import Output


def write_scripts(plan: Plan, asked: FixRequest, boundary: Boundary) -> dict[str, Sequence[ReleaseEdit]]:
    """Write the scripts that are due, and return the releases that each file is for."""
    edits = [edit for edit in plan.releases if edit.fix and edit.is_sound and not edit.release.has_made_up_name]
    scripts: dict[str, Sequence[ReleaseEdit]] = {}
    if plan.has_failed_rehearsal or not edits:
        return scripts
    if asked.script:
        scripts[asked.script] = edits
    elif asked.write and not asked.secrets_ready:
        for edit in edits:
            if edit.hands_over:
                scripts[_default_name(edit.release, scripts)] = [edit]
    inputs = list(read_files.read_for(outcome.release for outcome in plan.outcomes))
    for file, served in scripts.items():
        boundary.follow_named(file)
        script = carry_over_script([(edit.release, edit.fix) for edit in served if edit.fix])
        _output(file, [edit.release for edit in served]).write(script, inputs)
    return scripts


def _output(file: str, releases: Sequence[Release]) -> Output:
    """Once a release is edited no run can make its script again, so only a script that serves it may replace that."""
    refusal = "is not the script of the same releases; name another file for --script"
    return Output(file, lambda old: is_script_of(old, releases), refusal, executable=True)


def _default_name(release: Release, taken: Collection[str]) -> str:
    """Add the namespace, the cluster and then a number to the release's name, until no other release has that file."""

    def is_free(file: Path) -> bool:
        is_its_own = file.is_file() and is_script_of(files.read(file), [release])
        return str(file) not in taken and not file.is_symlink() and (is_its_own or not file.exists())

    parts = [re.sub(r"[^\w.-]+", "-", part)[:63] for part in (release.name, release.namespace, release.cluster) if part]
    numbered = (".".join([*parts, str(number)]) for number in count(2))
    names = (Path(f"helmidem-keep-{stem}.sh") for stem in chain(accumulate(parts, "{}.{}".format), numbered))
    return str(next(filter(is_free, names)))
