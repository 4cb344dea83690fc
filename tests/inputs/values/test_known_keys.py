"""A key that a reader does not know is named."""

import pytest

from helmidem.inputs.values.known_keys import KnownKeys

KEYS = KnownKeys(honoured="values sources.helm.version", harmless="interval", harmless_if_false="upgrade.reuse")


@pytest.mark.parametrize(
    ("tree", "named"),
    [
        ({"values": {"any": {"thing": 1}}, "interval": "5m"}, []),
        ({"new": 0, "other": False}, ["new", "other"]),
        ({"new": None, "text": "", "list": [], "map": {}}, []),
        ({"sources": [{"helm": {"version": 3, "new": 1}}, {"helm": {"new": 2}}]}, ["sources.helm.new"]),
        ({"sources": "no list"}, ["sources"]),
        ({"upgrade": {"reuse": False}}, []),
        ({"upgrade": {"reuse": True}}, ["upgrade.reuse"]),
    ],
)
def test_each_other_key_that_is_set_is_named(tree, named):
    assert [(gap.kind, gap.subject) for gap in KEYS.gaps_in(tree)] == [("not-applied", key) for key in named]
