"""The fewest of a scenario's changes."""

from helmidem.explore.shrinking import shrunk
from helmidem.explore.symbolic.scenario import Scenario, Start


def test_only_the_needed_changes_are_left():
    changes = {(f"feature{n}", key): True for n in range(32) for key in ("enabled", "tls")}
    needed = {("feature3", "enabled"), ("feature3", "tls"), ("feature20", "enabled")}
    smallest = shrunk(Scenario(Start({}, {}, bool), changes), lambda scenario: needed <= scenario.changes.keys())
    assert set(smallest.changes) == needed
