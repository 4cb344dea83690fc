"""Stable is not enough. These rules refuse values that get there by breaking or weakening the release."""

from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.harms.forms import misshapen_placeholders, misused_names
from helmidem.fixes.harms.losses import emptied_fields, lost_objects
from helmidem.fixes.harms.references import unmet_references
from helmidem.fixes.harms.switches import side_effects
from helmidem.model.harm import Harm

# A new rule is a function and its place in one of these lists.
_OF_A_CANDIDATE = (lost_objects, misshapen_placeholders, misused_names, unmet_references, emptied_fields, side_effects)
_OF_A_WHOLE_FIX = (lost_objects, unmet_references, emptied_fields)


def worst_harm(effect: SettingsEffect) -> Harm | None:
    harms = (harm for rule in _OF_A_CANDIDATE for harm in rule(effect))
    return min(harms, key=lambda harm: harm.kind.cure, default=None)


def harm_together(effect: SettingsEffect) -> Harm | None:
    """For settings that were each harmless alone."""
    return next((harm for rule in _OF_A_WHOLE_FIX for harm in rule(effect)), None)
