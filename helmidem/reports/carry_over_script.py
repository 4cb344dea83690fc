"""The whole carry-over of some releases as one script."""

import os
import shlex
from collections.abc import Iterator, Sequence
from textwrap import indent

from helmidem.model.release import Release
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import ValuesFix
from helmidem.reports.carry_over import KUBECTL, CopyCommands, comment, exists_command, losses, print_command, subshell
from helmidem.reports.cautions import cautions

_HEAD = """\
#!/usr/bin/env bash
# Carries the credentials of installed releases over. Run it before the upgrade, with kubectl aimed at their cluster.
# It reads every key first, stops if one is missing or empty, overwrites nothing, and can be run twice.
# It deletes nothing but a finished Job that the upgrade could not change; a comment below names any.
#
#   bash SCRIPT           makes the Secrets that the new values name
#   bash SCRIPT --print   makes nothing, and prints those Secrets as YAML
#   bash SCRIPT --show    makes nothing, and prints the current values that the placeholders stand for
#
# To keep the Secrets in Git with SOPS:
#   bash SCRIPT --print | sops encrypt --filename-override secrets.yaml --encrypted-regex '^data$' > secrets.yaml
# To have External Secrets make them: put each key that --print shows into your store, decoded, and write an
# ExternalSecret whose target.name is the Secret's name. Then run this script to check that the values are the same.

mode=${1-make}
case $mode in make | --print | --show) ;; *) echo "usage: bash $0 [--print | --show]" >&2; exit 2 ;; esac
"""


def carry_over_script(fixes: Sequence[tuple[Release, ValuesFix]], kubectl: str = KUBECTL) -> str:
    lines = [_HEAD]
    for release, fix in fixes:
        lines.append(_title(release))
        lines += map(comment, [*cautions(fix, release, is_deployed=False), *losses(fix.carry_over)])
    current = [value for _, fix in fixes for value in fix.carry_over.values]
    secrets = [secret for _, fix in fixes for secret in fix.carry_over.secrets]
    copy = CopyCommands(secrets, kubectl)
    lines += ["", *copy.read_keys()]
    lines += [f"{subshell([print_command(value, kubectl)])} >/dev/null || exit" for value in current]

    show = []
    for value in current:
        show += [f"echo {shlex.quote(setting_name(value.setting) + ':')}", print_command(value, kubectl), "echo"]
    lines += _only_for("--show", show)
    as_yaml = [f"echo ---\n{copy.create(secret)} --dry-run=client -o yaml || exit" for secret in copy.secrets]
    lines += _only_for("--print", as_yaml)

    for secret in secrets:
        if secret not in copy.secrets:
            reason = f"the release has nothing to copy into {secret.name}; make it in {secret.namespace} first"
            lines.append(f"{exists_command(secret, kubectl)} || stop {shlex.quote(reason)}")
    lines += [line for secret in copy.secrets for line in copy.ensure(secret)]
    refused = (field for _, fix in fixes for field in fix.carry_over.refused if field.kind == "Job")
    for name, namespace in dict.fromkeys((job.name, job.namespace) for job in refused):
        lines += _delete_finished_job(name, namespace, kubectl)
    for value in current:
        reminder = f"{setting_name(value.setting)} must keep its current value, which --show prints"
        lines.append(f"echo {shlex.quote(reminder)}")
    return "\n".join(lines) + "\n"


def is_script_of(content: bytes, releases: Sequence[Release]) -> bool:
    """Whether the file is such a script, and serves no release but these."""
    lines = content.decode(errors="replace").splitlines()
    titles = {line for line in lines if line.startswith("# Release ")}
    return lines[:2] == _HEAD.splitlines()[:2] and titles <= set(map(_title, releases))


def _title(release: Release) -> str:
    """Releases of one name and namespace may still run on different clusters, so it says where each is declared."""
    values_files = [value.argument for value in release.values if value.flag == "--values"]
    source = release.origin.file if release.origin else next(reversed(values_files), release.chart)
    places = dict.fromkeys(filter(None, (os.path.relpath(source), release.variant, release.cluster)))
    return comment(f"Release {release.name} in the namespace {release.namespace} ({', '.join(places)})")


def _delete_finished_job(job: str, namespace: str, kubectl: str) -> Iterator[str]:
    """Delete a Job whose pod template the upgrade could not change, but only if it has done its work."""
    target = shlex.join(["-n", namespace, "--", f"job/{job}"])
    yield comment(f"The new values change Job/{job}, so the upgrade must create it again. It then runs again.")
    yield f"job=$({kubectl} get --ignore-not-found -o name {target}) || exit"
    yield 'if [ -n "$job" ]; then'
    unfinished = shlex.quote(f"Job/{job} has not finished")
    yield f"  {kubectl} wait --for=condition=complete --timeout=5s {target} || stop {unfinished}"
    yield f"  {kubectl} delete {target} || exit"
    yield "fi"


def _only_for(mode: str, lines: Sequence[str]) -> Iterator[str]:
    yield f'if [ "$mode" = {mode} ]; then'
    yield indent("\n".join([*lines, "exit 0"]), "  ")
    yield "fi"
