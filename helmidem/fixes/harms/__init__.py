"""Stable is not enough. These rules refuse values that get there by breaking or weakening the release."""

from collections.abc import Sequence
from itertools import chain

from helmidem.analysis.assess import Assessment
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.harms.copies import stranded_copies
from helmidem.fixes.harms.forms import misshapen_values, misused_names
from helmidem.fixes.harms.losses import emptied_fields, lost_keys, lost_objects
from helmidem.fixes.harms.proven import new_faults, permanent_jobs
from helmidem.fixes.harms.references import emptied_references, unmet_references
from helmidem.fixes.harms.switches import side_effects
from helmidem.manifests.compare import Difference
from helmidem.model.harm import Harm
from helmidem.model.values_fix import Setting

# A new rule is a function and its place in one of these lists.
_OF_ANY_SETTINGS = (emptied_references, lost_objects, misshapen_values, unmet_references, emptied_fields)
_OF_A_CANDIDATE = (*_OF_ANY_SETTINGS, misused_names, side_effects, stranded_copies, lost_keys)


def harm_of_candidate(effect: SettingsEffect) -> Harm | None:
    """The worst."""
    harms = (harm for rule in _OF_A_CANDIDATE for harm in rule(effect))
    return min(harms, key=lambda harm: harm.kind.cure, default=None)


def harm_of_fix(
    original: Assessment, proof: Assessment, settings: Sequence[Setting], moving: Sequence[Difference]
) -> Harm | None:
    """On the untouched chart, for settings that were each harmless on the pinned copy."""
    effect = SettingsEffect(original.render, proof.render, settings, moving)
    in_render = (harm for rule in _OF_ANY_SETTINGS for harm in rule(effect))
    return next(chain(new_faults(original, proof), permanent_jobs(original, proof), in_render), None)
