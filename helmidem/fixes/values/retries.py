"""Mending a candidate that fails or does harm: with a companion beside it, or its placeholders in another form."""

import re
from collections.abc import Callable, Iterator

from helmidem.checks.cluster.fault import MakeHook
from helmidem.checks.deployers import deployers_of
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.fixes.judge.validity import is_valid_name
from helmidem.fixes.key_names import Guess, switch_name
from helmidem.fixes.settings import Candidate, Route, is_empty, next_form, value_in
from helmidem.fixes.values.candidates import flipped
from helmidem.fixes.values.influences import Influences, after_landmark, in_template, is_refusal, named_by, settable
from helmidem.fixes.values.placeholders import placeholder
from helmidem.fixes.values.trials import SettingTrials
from helmidem.fixes.values.wiring import names_and_keys
from helmidem.model.harm import Cure, Harm, HarmKind
from helmidem.model.setting_path import SettingPath
from helmidem.model.values_fix import Role, Setting
from helmidem.support import values

_FITTING_FORM: dict[HarmKind, Callable[[Setting], bool]] = {
    HarmKind.TAKEN_FOR_A_NAME: lambda form: form.role is Role.SECRET_NAME,
    HarmKind.TAKEN_FOR_THE_SECRET: lambda form: form.role is Role.PLACEHOLDER,
    HarmKind.INVALID_NAME: lambda form: is_valid_name(str(form.value)),
    HarmKind.NOT_BASE64: lambda form: bool(re.fullmatch("[A-Za-z0-9+/=]+", str(form.value))),
}
_LEAVES_NO_SECRET = (HarmKind.NOBODY_MAKES, HarmKind.NO_SUCCESSOR, HarmKind.LOSES_CA)
_TAKES_IT_FOR_A_SWITCH = (HarmKind.ONLY_TESTED, HarmKind.ANSWERS_FOR_THE_USER)
_WANTS_A_LIST = re.compile(r"\b(list|slice|array|iterate)\b")
_MOST_GUESSES = 3  # companions of one kind that are tried one by one


class Retries:
    """The ways to mend one rejected candidate, the likeliest first."""

    def __init__(self, trials: SettingTrials, candidate: Candidate, culprit: Culprit) -> None:
        self._trials, self._candidate, self._culprit = trials, candidate, culprit
        self._templates = trials.assessment.templates
        self._taken = {setting.path for setting in (*trials.settings, *candidate.settings)}
        self._placeholders = [setting for setting in candidate.settings if setting.role is Role.PLACEHOLDER]

    def after_harm(self, harm: Harm, *, stops: bool) -> Iterator[Candidate]:
        lead = self._candidate.lead
        if harm.kind in _TAKES_IT_FOR_A_SWITCH and lead.is_supplied:
            yield Candidate(Route.LAST_SWITCH, (Setting(lead.path, True),))
        elif stops and harm.kind.cure is Cure.ANOTHER_FORM:
            named = [setting for setting in self._candidate.settings if str(setting.value).strip() in harm.value]
            yield from self._in_next_form(named or self._placeholders, _FITTING_FORM[harm.kind])
        elif stops and harm.kind is HarmKind.KEEPS_A_JOB:
            yield from self._as_a_hook(harm)
        elif stops and harm.kind.cure is Cure.COMPANION:
            yield from self._with_a_companion(harm)
        elif self._candidate.route <= Route.OWN_SECRET:  # what a workload loses may come back with its Secret's name
            yield from self._with_all(names_and_keys(self._trials, self._candidate.settings, self._culprit))

    def after_failure(self, failure: str, *, is_new: bool) -> Iterator[Candidate]:
        """A chart's own refusal asks for a value, unless it names only a placeholder: then it objects to the form."""
        lead = self._candidate.lead
        named = named_by(failure, self._templates, beside=tuple(map(str, lead.path[:-1])))
        in_message = {path for path, distance in named.items() if distance == 0}
        words = set(re.findall(r"[\w-]+", failure))
        objects = in_message <= self._taken and any(_last_key(made_up.path) in words for made_up in self._placeholders)
        if _WANTS_A_LIST.search(failure):
            yield from self._in_next_form(self._placeholders, lambda form: isinstance(form.path[-1], int))
        if not objects and (is_refusal(failure) or not self._placeholders):
            nearest = self._nearest(self._unset(named))
            yield from self._with_all(nearest)
            yield from self._with_each(nearest if len(nearest) > 1 else [])
            # A switch that a template only tests near the refusal may clash with another, but not with a literal.
            suspects = in_message if lead.is_supplied else named
            switches = (
                path
                for path in named
                if path in suspects and isinstance(value_in(self._templates.settings, path), bool)
            )
            yield from self._with_switch(sorted(switches, key=named.__getitem__))
        if is_new or is_refusal(failure) or "pattern" in failure:  # else the form has nothing to do with it
            yield from self._in_next_form(self._placeholders, lambda _: True)

    def _with_a_companion(self, harm: Harm) -> Iterator[Candidate]:
        yield from self._with_all(names_and_keys(self._trials, self._candidate.settings, self._culprit))
        siblings = self._settings_for(self._siblings(harm))
        yield from self._with_all(siblings)
        if harm.kind is HarmKind.EMPTIES:
            material = filter(Guess.CREDENTIAL.fits, self._unset(in_template(harm.source, self._templates)))
            yield from self._with_all(self._settings_for(list(material)))
        if harm.kind in (HarmKind.EMPTIES, HarmKind.LOSES_CA):
            near_the_field = self._unset(after_landmark(harm.source, harm.landmark, self._templates))
            yield from self._with_each(self._settings_for(sorted(near_the_field, key=near_the_field.__getitem__)))
        if harm.kind in _LEAVES_NO_SECRET and not self._candidate.lead.is_supplied:
            yield from self._with_switch([path for path in self._beside_the_lead() if _brings_a_secret(path)])
            yield from self._in_next_form(list(self._candidate.settings), lambda form: form.role is Role.HANDOVER)
        yield from self._with_each(siblings if len(siblings) > 1 else [])

    def _as_a_hook(self, harm: Harm) -> Iterator[Candidate]:
        """A Job that keeps its name must be a hook. Helm's would run too late for pods that wait for the Job."""
        if any(deployer.upgrades for deployer in deployers_of(self._templates.release)):
            return
        near = self._unset(after_landmark(harm.source, harm.landmark, self._templates))
        for path in sorted(near, key=near.__getitem__)[:_MOST_GUESSES]:
            yield self._candidate.plus(Setting(path, MakeHook(for_helm=False).annotations))

    def _in_next_form(self, which: list[Setting], fits: Callable[[Setting], bool]) -> Iterator[Candidate]:
        candidate = self._candidate
        settings = tuple(next_form(setting, fits) if setting in which else setting for setting in candidate.settings)
        if settings != candidate.settings:
            yield candidate._replace(settings=settings)

    def _with_all(self, companions: list[Setting]) -> Iterator[Candidate]:
        if companions:
            yield self._candidate.plus(*companions)

    def _with_each(self, companions: list[Setting]) -> Iterator[Candidate]:
        return map(self._candidate.plus, companions[:_MOST_GUESSES])

    def _with_switch(self, paths: list[SettingPath]) -> Iterator[Candidate]:
        route = self._candidate.route
        untaken = (path for path in paths if path not in self._taken)
        switches = (flipped(path, route, self._templates) for path in untaken)
        for switch in sorted(switches, key=lambda switch: switch.route == Route.UNLIKELY)[:_MOST_GUESSES]:
            yield self._candidate.plus(switch.lead)._replace(route=min(route, switch.route))

    def _unset(self, wanted: Influences) -> Influences:
        can_be_set = settable(wanted, self._templates).items()
        return {
            path: distance
            for path, distance in can_be_set
            if path not in self._taken and is_empty(value_in(self._templates.settings, path))
            if distance == 0 or not Guess.UNRELATED.fits(path)
        }

    def _settings_for(self, paths: list[SettingPath]) -> list[Setting]:
        return [setting for path in paths if (setting := placeholder(path, self._culprit, self._templates))]

    def _nearest(self, wanted: Influences) -> list[Setting]:
        for distance in sorted(set(wanted.values())):
            if found := self._settings_for([path for path in wanted if wanted[path] == distance]):
                return found
        return []

    def _parents(self) -> list[SettingPath]:
        """The maps that hold the candidate's first value, the innermost first."""
        path = self._candidate.lead.path
        return [path[:-1], path[:-2]] if len(path) > 2 else [path[:-1]]

    def _children(self, parent: SettingPath, depth: int = 2) -> list[SettingPath]:
        leaves = values.leaves(value_in(self._templates.settings, parent) or {})
        return [(*parent, *inner) for inner, _ in leaves if len(inner) <= depth]

    def _beside_the_lead(self) -> list[SettingPath]:
        """The switches that are off, from the nearest to those at the top of the chart."""
        path = self._candidate.lead.path
        near = (child for depth in reversed(range(len(path))) for child in self._children(path[:depth], 3))
        return [child for child in dict.fromkeys(near) if value_in(self._templates.settings, child) is False]

    def _siblings(self, harm: Harm) -> list[SettingPath]:
        """The values beside a switch that could name a Secret or a CA for it, or an issuer for a controller.

        They are empty, or hold the very name that the harm is about.
        """
        wanted = Guess.ISSUER if self._candidate.route == Route.CONTROLLER else Guess.CA_BUNDLE
        for parent in self._parents():
            found = [
                path
                for path in self._children(parent)
                if wanted.fits(path) or (Guess.SECRET_NAME.fits(path) and Guess.ABOUT_A_SECRET.fits(path))
                if value_in(self._templates.settings, path) in (None, "", {}, harm.value)
            ]
            if found:
                return [path for path in found if path not in self._taken]
        return []


def _last_key(path: SettingPath) -> str:
    return next(key for key in reversed(path) if isinstance(key, str))


def _brings_a_secret(switch: SettingPath) -> bool:
    return Guess.CERT_MANAGER.fits(switch_name(switch)) or Guess.HANDS_OVER.fits(switch_name(switch))
