"""A solution as advice: what the user must make first, and how an installed release keeps its values."""

from collections.abc import Iterator, Sequence

from helmidem import values
from helmidem.analysis.assess import Assessment
from helmidem.fixes.carry_over import CarryOver
from helmidem.fixes.required_secrets import RequiredSecret, RequiredSecrets
from helmidem.fixes.safety import SettingsEffect
from helmidem.fixes.search import Solution
from helmidem.fixes.settings import tree_of
from helmidem.model import Finding, Fix, NeededSecret


def as_fix(original: Assessment, solution: Solution) -> Fix:
    settings = sorted(solution.settings, key=lambda setting: (setting.path[:-1], setting.supplied, setting.path))
    proof = solution.proof
    change = SettingsEffect(original.render, proof.render, settings, ())
    successors = RequiredSecrets(change, original.templates.release.namespace).successors()
    stopped = {
        spot: difference
        for finding, culprit in original.culprits.items()
        # A controller or a Job makes certificates anew, by design.
        if finding not in proof.culprits and not (change.controlled and culprit.makes_certificates)
        for spot, difference in culprit.differences.items()
    }
    supplied = (
        (*each.path, "name") if isinstance(each.value, dict) else each.path for each in settings if each.supplied
    )
    return Fix(
        complete=not proof.findings,
        values=tree_of(settings),
        supply=tuple(map(values.dotted, supplied)),
        needs=(*_needs(change, successors), *_formalities(solution)),
        remaining=tuple(finding.id for finding in proof.findings),
        leaves=tuple(dict.fromkeys(map(_in_words, proof.findings))),
        secrets=tuple(NeededSecret(each.name, tuple(each.keys)) for each in successors if each.kind == "Secret"),
        keep=tuple(CarryOver(original, proof.render, stopped).lines(successors, settings)),
    )


def _needs(change: SettingsEffect, successors: Sequence[RequiredSecret]) -> Iterator[str]:
    kinds = {each.kind for each in change.added}
    if "Certificate" in kinds:
        yield "cert-manager" if kinds & {"Issuer", "ClusterIssuer"} else "cert-manager, with an issuer"
    if "ExternalSecret" in kinds:
        yield "the External Secrets Operator"
    for kind, name, namespace, keys in successors:
        holding = f" with the key{'s' * (len(keys) > 1)} {', '.join(keys)}" if keys else ""
        yield f"a {kind} {name} in the namespace {namespace}{holding}"


def _formalities(solution: Solution) -> Iterator[str]:
    for choice in solution.choices:
        culprits = [choice.stage.assessment.culprits[each] for each in choice.stops]
        beside = {each.path[:-1] for each in solution.settings if each.names_a_secret} & {choice.settings[0].path[:-1]}
        if beside and all(culprit.refusal for culprit in culprits):
            deployers = ", ".join(sorted({name for culprit in culprits for name in culprit.verdicts}))
            names = ", ".join(values.dotted(setting.path) for setting in choice.settings)
            yield f"{names} as well, or the chart refuses an upgrade under {deployers}"


def _in_words(finding: Finding) -> str:
    objects = ", ".join(dict.fromkeys(f"{field.kind}/{field.name}" for field in finding.fields)) or finding.rule
    cause = finding.cause
    return f"{objects} ({cause.function} at {cause.file}:{cause.line})" if cause else objects
