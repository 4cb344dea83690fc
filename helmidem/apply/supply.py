"""What stops a fix from being written with the values that the user gave with `--supply`, or did not give."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from helmidem.apply.proposal import Proposal
from helmidem.fixes.judge.validity import is_valid_name
from helmidem.fixes.values.supplied import Supply, names_in, single_settings, unsupplied
from helmidem.model.edits import Obstacle, Refused, ReleaseEdit, Unsupplied
from helmidem.model.secrets import SecretId
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import Role, ValuesFix
from helmidem.support.errors import HelmidemError
from helmidem.support.wording import joined, some_of
from helmidem.tools import git


def require_usable(supply: Supply, proposals: Sequence[Proposal]) -> None:
    """Refuse a path that no fix sets, and a password that several would take.

    With no fix left anything passes, so that the same command can run twice.
    """
    known = {name for proposal in proposals if proposal.edit.fix for name in names_in(proposal.edit.fix)}
    if known and (unknown := sorted(supply.keys() - known)):
        raise HelmidemError(f"--supply names {joined(unknown)}, but the fixes set only {joined(sorted(known))}")
    fixes = [proposal.edit.fix for proposal in proposals if proposal.edit.fix]
    takers = Counter(setting_name(path) for fix in fixes for path in fix.carry_over.passwords)
    if shared := sorted(name for name in supply if takers[name] > 1):
        raise HelmidemError(f"several releases take {joined(shared)}, and each has its own; fix one release at a time")


def harmful_name(edit: ReleaseEdit, supply: Supply) -> Obstacle | None:
    """Refuse a supplied name under which the script could not keep a Secret. The proof judges all other harm."""
    reason = edit.fix and next(_faults_of_names(edit.fix, edit, supply), None)
    return Refused(reason, is_harmful=True) if reason else None


def unwritable_value(proposal: Proposal, supply: Supply) -> Obstacle | None:
    """Refuse to write a password where git would publish it, or a placeholder anywhere."""
    fix = proposal.edit.fix
    if not (fix and proposal.values) or proposal.edit.obstacle:
        return None
    file = proposal.values.target.file
    if fix.carry_over.passwords and git.would_store_in_clear(Path(file)):
        return Refused(
            f"the chart takes {some_of(list(map(setting_name, fix.carry_over.passwords)))} only as a value, and git "
            f"would store {file} in clear. Put it into values that are encrypted, come from a Secret or lie in a file "
            "that git ignores, or let the chart take a Secret with --templates"
        )
    missing = unsupplied(fix, supply)
    return Unsupplied(tuple(missing)) if missing else None


def unplanned_secret(edit: ReleaseEdit, supply: Supply) -> Obstacle | None:
    """Refuse supplied values with which the pods need a Secret or a key that the script does not make."""
    if not (edit.fix and edit.proof and names_in(edit.fix) & supply.keys()):
        return None
    known = {(need.secret, key) for need in edit.outcome.secrets.needed for key in need.keys}
    planned = {SecretId(secret.name, secret.namespace): secret.keys for secret in edit.fix.carry_over.secrets}
    for need in edit.proof.secrets.needed:
        for key in need.keys:
            if need.stops_pods and key not in planned.get(need.secret, ()) and (need.secret, key) not in known:
                reason = f"with what you supplied, {need.users[0]} needs the key {key} of the Secret {need.secret.name}"
                return Refused(f"{reason}, which the fix does not provide", is_harmful=True)
    return None


def _faults_of_names(fix: ValuesFix, edit: ReleaseEdit, supply: Supply) -> Iterator[str]:
    for setting in single_settings(fix):
        path = setting_name(setting.path)
        if setting.role in (Role.SECRET_NAME, Role.ISSUER) and not is_valid_name(supply.get(path, "a")):
            yield f"Kubernetes refuses the name that you supplied for {path}; use lower-case letters, digits, - and ."
    new = [secret for secret in fix.carry_over.secrets if not secret.is_adopted and secret.name in supply.values()]
    sources = (source for secret in new for source in secret.keys.values() if source)
    charts_own = edit.outcome.secrets.made | {SecretId(source.name, source.namespace) for source in sources}
    for secret, count in Counter(SecretId(secret.name, secret.namespace) for secret in new).items():
        if secret in charts_own:
            yield f"{secret.name} is the chart's own, so an upgrade would delete or overwrite it; supply another name"
        if count > 1:
            yield f"{secret.name} would hold two different values under one key; supply a name for each Secret"
