"""What a report says of a fix follows from the outcome."""

from dataclasses import replace

import pytest

from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.model.remedy import Remedy
from helmidem.model.values_fix import CarryOver, CurrentValue, RenderedField, Role, Setting, StoredKey, ValuesFix
from helmidem.reports.build_fix import fix_of

STOPPED = Finding(id="stopped", rule="random-value", message="")
OTHER = Finding(id="other", rule="shared-claim", message="")
RELEASE = Release(chart="app", name="rel", namespace="ns", deployers=("helm",))
FIX = ValuesFix(
    settings=(Setting(("pw",), "REPLACE-ME", Role.PLACEHOLDER),),
    values={"pw": "REPLACE-ME"},
    stops=frozenset(["stopped"]),
    carry_over=CarryOver(
        values=(CurrentValue(("pw",), StoredKey("Secret", "db", "ns", "pw")),),
        kept=(RenderedField("Secret", "db", "ns", "/data/pw"),),
    ),
)


def outcome(fix=FIX, **facts):
    return Outcome(**{"release": RELEASE, "findings": (STOPPED,), "remedy": Remedy(fix), **facts})


@pytest.mark.parametrize(
    ("given", "is_complete", "remaining"),
    [
        (outcome(), True, ()),
        (outcome(replace(FIX, leaves=(OTHER,))), False, ("other",)),
        (outcome(findings=(STOPPED, OTHER)), False, ("other",)),
        (outcome(replace(FIX, leaves=(OTHER,)), findings=(STOPPED, replace(OTHER, ignored="why"))), True, ()),
        (outcome(unchecked=(Gap("cluster", "subcharts"),)), False, ()),
        (outcome(replace(FIX, unchecked=(Gap("untraced-calls"),))), False, ()),
        (outcome(release=replace(RELEASE, unresolved=(Gap("unread-values"),))), False, ()),
    ],
    ids=["all-stopped", "left", "found-later", "ignored", "unchecked", "unchecked-in-the-proof", "unresolved"],
)
def test_a_fix_is_complete_only_if_nothing_is_left_or_unknown(given, is_complete, remaining):
    fix = fix_of(given)
    assert (fix.complete, fix.remaining, bool(fix.leaves)) == (is_complete, remaining, not is_complete)


def test_the_commands_of_each_route_are_aimed_at_the_cluster():
    fix = fix_of(outcome(replace(FIX, alternatives=(FIX,))), "kubectl --context prod")
    assert all("$(kubectl --context prod get secret db " in route.keep[0] for route in (fix, *fix.alternatives))


def test_a_caution_is_given_only_where_it_applies():
    assert fix_of(outcome()).cautions == ()
    assumed = outcome(release=Release(chart="app"))
    names, sync = fix_of(assumed).cautions
    assert names.startswith("the name release-name and the namespace default are only placeholders")
    assert sync.startswith("under Argo CD, an earlier sync may already have replaced a password")
    assert fix_of(assumed, "kubectl").cautions == ()
