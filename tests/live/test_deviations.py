import pytest

from helmidem.live.drift.deviations import deviations
from helmidem.manifests.render import Resource


def found(wanted, actual, api_version="example.com/v1"):
    rendered, live = (Resource({"apiVersion": api_version, "metadata": {}, "spec": spec}) for spec in (wanted, actual))
    return [(each.how, each.pointer) for each in deviations(rendered, live)]


@pytest.mark.parametrize(
    ("wanted", "actual", "expected"),
    [
        ({"a": False, "b": 0, "c": {"d": {}}, "e": None}, {"f": "default", "g": ["default"]}, []),
        ({"replicas": 0, "privileged": False}, {"replicas": 1}, [("changed", "/spec/replicas")]),
        ({"labels": {"version": "1.10"}}, {"labels": {"version": "1.1"}}, [("changed", "/spec/labels/version")]),
        (
            {"a": 0.5, "b": "0.1Gi", "c": "1e3", "d": "0.0001"},
            {"a": "500m", "b": "107374182400m", "c": "1k", "d": "1m"},
            [],
        ),
        ({"a": "1G", "b": "1m"}, {"a": "1Gi", "b": "1M"}, [("changed", "/spec/a"), ("changed", "/spec/b")]),
        ({"caBundle": "YWJj\nZGVm\n"}, {"caBundle": "YWJjZGVm"}, []),
        ({"caBundle": ""}, {"caBundle": "YWJj"}, [("filled", "/spec/caBundle")]),
        ({"args": ["a", "b"]}, {"args": ["x", "a", "b"]}, [("added", "/spec/args")]),
        ({"args": ["a", "b"]}, {"args": ["a", "x"]}, [("changed", "/spec/args/1")]),
        ({"args": ["a", "b"]}, {"args": ["b", "a"]}, [("reordered", "/spec/args")]),
        ({"env": [{"name": "a"}]}, {"env": [{"name": "b"}]}, [("removed", "/spec/env/0"), ("added", "/spec/env")]),
    ],
)
def test_only_what_the_chart_sets_counts(wanted, actual, expected):
    assert found(wanted, actual) == expected


def test_a_new_list_counts_where_it_cannot_be_a_default():
    assert found({}, {"tolerations": [{"key": "spot"}]}, "apps/v1") == [("added", "/spec/tolerations")]
