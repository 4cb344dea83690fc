import pytest

from helmidem.cluster.drift.deviations import deviations
from helmidem.cluster.drift.quantities import same_quantity
from helmidem.manifests.render import Resource


def found(wanted, actual, api_version="example.com/v1"):
    rendered, live = (Resource({"apiVersion": api_version, "metadata": {}, "spec": spec}) for spec in (wanted, actual))
    return [(each.how, each.pointer) for each in deviations(rendered, live)]


@pytest.mark.parametrize(
    ("written", "stored"),
    [(0.5, "500m"), (1, "1"), ("1024Mi", "1Gi"), ("0.1Gi", "107374182400m"), ("1e3", "1k"), ("0.0001", "1m")],
)
def test_equal_quantities(written, stored):
    assert same_quantity(written, stored)


@pytest.mark.parametrize(("written", "stored"), [("1G", "1Gi"), ("1m", "1M"), (True, 1), ("big", "large"), ("", None)])
def test_unequal_quantities(written, stored):
    assert not same_quantity(written, stored)


@pytest.mark.parametrize(
    ("wanted", "actual", "expected"),
    [
        ({"a": False, "b": 0, "c": {"d": {}}, "e": None}, {"f": "default", "g": ["default"]}, []),
        ({"replicas": 0, "privileged": False}, {"replicas": 1}, [("changed", "/spec/replicas")]),
        ({"labels": {"version": "1.10"}}, {"labels": {"version": "1.1"}}, [("changed", "/spec/labels/version")]),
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
