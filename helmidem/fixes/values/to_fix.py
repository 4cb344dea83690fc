"""A solution as the user gets it: what must be there first, and how an installed release keeps its values."""

from collections.abc import Iterator

from helmidem.checks.assess import Assessment
from helmidem.fixes.carry_over.plan import carry_over
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.judge.additions import additions
from helmidem.fixes.judge.before import before_of
from helmidem.fixes.settings import tree_of
from helmidem.fixes.values.choices import Solution
from helmidem.fixes.values.formats import format_of, twins
from helmidem.fixes.values.values_comments import comment_on
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import Controller, Formality, Role, Setting, ValuesFix


def as_fix(original: Assessment, solution: Solution) -> ValuesFix:
    settings = [setting._replace(fallbacks=()) for setting in sorted(solution.settings, key=_place_in_a_file)]
    proof, templates = solution.proof, original.templates
    effect = SettingsEffect(original.render, proof.render, settings)
    stops = {finding.id for finding in original.findings} - {finding.id for finding in proof.findings}
    by_spot = {
        spot: difference
        for finding, culprit in original.culprits.items()
        # A controller or a Job makes certificates anew, by design.
        if finding in stops and not (effect.controlled and culprit.makes_certificates)
        for spot, difference in culprit.differences.items()
    }
    stopped = [by_spot[spot] for spot in sorted(by_spot)]
    twin_of = twins(effect, stopped)

    def with_format(setting: Setting) -> Setting:
        if setting.role is not Role.PLACEHOLDER:
            return setting
        comment = comment_on(setting.path, templates)
        return setting._replace(format=format_of(setting, effect, stopped, comment, twin_of.get(setting.path)))

    return ValuesFix(
        settings=tuple(map(with_format, settings)),
        values=tree_of(settings, templates.settings),
        stops=frozenset(stops),
        leaves=proof.findings,
        unchecked=proof.unchecked,
        controllers=tuple(_controllers(effect)),
        formalities=tuple(_formalities(solution)),
        additions=tuple(additions(original, proof, settings)),
        carry_over=carry_over(effect, stopped, templates.release.namespace, before_of(original)),
    )


def _place_in_a_file(setting: Setting) -> tuple[object, ...]:
    """A switch stands before the values that it brings."""
    *parent, _ = map(str, setting.path)
    return parent, setting.is_supplied, setting_name(setting.path)


def _controllers(effect: SettingsEffect) -> Iterator[Controller]:
    if any(maker.kind != "ExternalSecret" for maker in effect.makers.values()):
        has_issuer = effect.adds("Issuer", "ClusterIssuer")
        yield Controller.CERT_MANAGER if has_issuer else Controller.CERT_MANAGER_WITH_ISSUER
    if effect.adds("ExternalSecret"):
        yield Controller.EXTERNAL_SECRETS


def _formalities(solution: Solution) -> Iterator[Formality]:
    beside_a_secret = {setting.path[:-1] for setting in solution.settings if setting.role is Role.SECRET_NAME}
    for choice in solution.choices:
        culprits = [choice.trials.assessment.culprits[finding] for finding in choice.stops]
        if choice.settings[0].path[:-1] in beside_a_secret and all(culprit.refusal for culprit in culprits):
            deployers = sorted({name for culprit in culprits for name in culprit.verdicts})
            yield Formality(tuple(setting.path for setting in choice.settings), tuple(deployers))
