"""Mending a candidate that fails or does harm: with a companion beside it, or its placeholders in another form."""

import re
from collections.abc import Callable

from helmidem import values
from helmidem.analysis.judging.findings import Culprit
from helmidem.fixes.candidates import is_empty, settable
from helmidem.fixes.influences import Influences, in_templates_of, is_refusal, named_by
from helmidem.fixes.key_names import Guess
from helmidem.fixes.placeholders import placeholder
from helmidem.fixes.settings import PLACEHOLDER, Candidate, Route, next_form
from helmidem.fixes.trials import Attempt, Stage
from helmidem.model.harm import Cure, Harm, HarmKind
from helmidem.model.remedy import Role, Setting
from helmidem.templates.template_set import TemplateSet

_FITTING_FORM: dict[HarmKind, Callable[[Setting], bool]] = {
    HarmKind.TAKEN_FOR_A_NAME: lambda form: form.role is Role.SECRET_NAME,
    HarmKind.TAKEN_FOR_THE_SECRET: lambda form: form.role is Role.PLACEHOLDER,
    HarmKind.INVALID_NAME: lambda form: form.value == PLACEHOLDER.lower(),
    HarmKind.NOT_BASE64: lambda form: bool(re.fullmatch("[A-Za-z0-9+/=]+", str(form.value))),
}


def mended(stage: Stage, candidate: Candidate, attempt: Attempt, culprit: Culprit) -> Candidate | None:
    if attempt.failure:
        return _after_failure(stage, candidate, attempt.failure, culprit)
    assert attempt.harm
    if not attempt.stopped or attempt.harm.kind.cure is Cure.NONE:
        return None
    if attempt.harm.kind.cure is Cure.ANOTHER_FORM:
        reshaped = _placeholders(candidate) or list(candidate.settings)
        return _in_next_form(candidate, reshaped, _FITTING_FORM[attempt.harm.kind])
    return _with_companions(stage, candidate, attempt.harm, culprit)


def _after_failure(stage: Stage, candidate: Candidate, failure: str, culprit: Culprit) -> Candidate | None:
    """A chart's own refusal asks for a value, unless it names a placeholder: then it objects to the form."""
    templates = stage.assessment.templates
    if is_refusal(failure):
        named = named_by(failure, templates)
        untaken = _untaken(named, stage, candidate)
        unset = {path: far for path, far in untaken.items() if is_empty(values.dig(templates.settings, *path))}
        objected_to = {path for path, distance in named.items() if distance == 0}
        objects = any(setting.path in objected_to for setting in _placeholders(candidate)) and 0 not in untaken.values()
        if not objects and (more := _nearest(settable(untaken, templates), unset, culprit, templates)):
            return candidate._replace(settings=(*candidate.settings, *more))
    return _in_next_form(candidate, _placeholders(candidate), lambda _: True)


def _with_companions(stage: Stage, candidate: Candidate, harm: Harm, culprit: Culprit) -> Candidate | None:
    templates = stage.assessment.templates
    wanted = _siblings(candidate, templates, harm)
    if harm.kind is HarmKind.EMPTIES and wanted.keys() <= {setting.path for setting in candidate.settings}:
        wanted = _material(culprit, templates)
    untaken = settable(_untaken(wanted, stage, candidate), templates)
    more = _nearest(untaken, untaken, culprit, templates)
    return candidate._replace(settings=(*candidate.settings, *more)) if more else None


def _placeholders(candidate: Candidate) -> list[Setting]:
    return [setting for setting in candidate.settings if setting.role is Role.PLACEHOLDER]


def _in_next_form(candidate: Candidate, which: list[Setting], fits: Callable[[Setting], bool]) -> Candidate | None:
    settings = tuple(next_form(setting, fits) if setting in which else setting for setting in candidate.settings)
    return candidate._replace(settings=settings) if settings != candidate.settings else None


def _untaken(wanted: Influences, stage: Stage, candidate: Candidate) -> Influences:
    taken = {setting.path for setting in (*stage.settings, *candidate.settings)}
    return {path: distance for path, distance in wanted.items() if path not in taken}


def _nearest(wanted: Influences, unset: Influences, culprit: Culprit, templates: TemplateSet) -> list[Setting]:
    """Placeholders for the nearest of these values."""
    wanted = {p: d for p, d in wanted.items() if p in unset or is_empty(values.dig(templates.settings, *p))}
    found = [(far, setting) for path, far in wanted.items() if (setting := placeholder(path, culprit, templates))]
    nearest = min((distance for distance, _ in found), default=0)
    return [setting for distance, setting in found if distance == nearest]


def _siblings(switch: Candidate, templates: TemplateSet, harm: Harm) -> Influences:
    """The values beside a switch that could name a Secret or a CA for it, or an issuer for a controller.

    They are empty, or hold the very name that the harm is about.
    """
    path = tuple(map(str, switch.lead.path))
    wanted = Guess.ISSUER if switch.route == Route.CONTROLLER else Guess.CA_BUNDLE
    for parent in (path[:-1], path[:-2]) if len(path) > 2 else (path[:-1],):
        found = {}
        for inner, current in values.leaves(values.dig(templates.settings, *parent) or {}):
            sibling = (*parent, *inner)
            fits = wanted.fits(sibling) or (Guess.SECRET_NAME.fits(sibling) and Guess.ABOUT_A_SECRET.fits(sibling))
            if fits and len(inner) <= 2 and (is_empty(current) or current == harm.name):
                found[sibling] = 0
        if found:
            return found
    return {}


def _material(culprit: Culprit, templates: TemplateSet) -> Influences:
    """The credentials that the moving objects take from the values once they no longer generate them."""
    empty = (path for path in in_templates_of(culprit, templates) if is_empty(values.dig(templates.settings, *path)))
    return {path: 0 for path in empty if Guess.CREDENTIAL.fits(path)}
