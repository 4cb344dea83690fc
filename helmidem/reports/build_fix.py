"""From a remedy's data to the fix that a report shows. Whether it is complete is worked out here, and nowhere else."""

from collections.abc import Iterator

from helmidem.model.findings import Finding
from helmidem.model.fix import Fix, NeededSecret
from helmidem.model.outcome import Outcome
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import Controller, Setting, ValuesFix
from helmidem.reports.carry_over import KUBECTL, carry_over_commands
from helmidem.reports.cautions import cautions
from helmidem.reports.gap_words import gap_in_words

_CONTROLLERS = {
    Controller.CERT_MANAGER: "cert-manager",
    Controller.CERT_MANAGER_WITH_ISSUER: "cert-manager, with an issuer",
    Controller.EXTERNAL_SECRETS: "the External Secrets Operator",
}


def fix_of(outcome: Outcome, kubectl: str | None = None) -> Fix | None:
    """For a release that was read from a cluster, `kubectl` is the shell text that calls kubectl on that cluster."""
    return _fix(outcome.remedy.fix, outcome, kubectl) if outcome.remedy.fix else None


def _fix(found: ValuesFix, outcome: Outcome, kubectl: str | None) -> Fix:
    remaining = _remaining(found, outcome)
    gaps = dict.fromkeys([*outcome.release.unresolved, *outcome.unchecked, *found.unchecked])
    leaves = [*map(_in_words, remaining), *(f"whatever was not checked: {gap_in_words(gap)}" for gap in gaps)]
    secrets = (secret for secret in found.carry_over.secrets if secret.kind == "Secret")
    return Fix(
        complete=not leaves,
        values=found.values,
        supply=tuple(_supplied_name(setting) for setting in found.settings if setting.is_supplied),
        formats={setting_name(setting.path): setting.format for setting in found.settings if setting.format},
        needs=tuple(_needs(found)),
        remaining=tuple(finding.id for finding in remaining),
        leaves=tuple(dict.fromkeys(leaves)),
        secrets=tuple(NeededSecret(secret.name, tuple(secret.keys)) for secret in secrets),
        keep=tuple(carry_over_commands(found.carry_over, kubectl or KUBECTL)),
        cautions=tuple(cautions(found, outcome.release, is_deployed=kubectl is not None)),
        alternatives=tuple(_fix(other, outcome, kubectl) for other in found.alternatives),
        rehearsal=found.rehearsal,
    )


def _remaining(found: ValuesFix, outcome: Outcome) -> list[Finding]:
    """What the proof left, and what was found after it, such as a clash with another release."""
    unstopped = (finding for finding in outcome.findings if finding.id not in found.stops)
    by_id = {finding.id: finding for finding in found.leaves}
    for finding in unstopped:
        by_id.setdefault(finding.id, finding)
    ignored = {finding.id for finding in outcome.findings if finding.ignored}
    return [finding for finding in by_id.values() if finding.id not in ignored]


def _supplied_name(setting: Setting) -> str:
    """Of a reference to an issuer, only the name is the user's."""
    return setting_name((*setting.path, "name") if isinstance(setting.value, dict) else setting.path)


def _needs(found: ValuesFix) -> Iterator[str]:
    yield from (_CONTROLLERS[controller] for controller in found.controllers)
    for secret in found.carry_over.secrets:
        noun = "keys" if len(secret.keys) > 1 else "key"
        holding = f" with the {noun} {', '.join(secret.keys)}" if secret.keys else ""
        yield f"a {secret.kind} {secret.name} in the namespace {secret.namespace}{holding}"
    for formality in found.formalities:
        names = ", ".join(map(setting_name, formality.paths))
        yield f"{names} as well, or the chart refuses an upgrade under {', '.join(formality.deployers)}"


def _in_words(finding: Finding) -> str:
    objects = ", ".join(dict.fromkeys(f"{field.kind}/{field.name}" for field in finding.fields)) or finding.rule
    cause = finding.cause
    return f"{objects} ({cause.function} at {cause.file}:{cause.line})" if cause else objects
