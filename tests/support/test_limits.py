"""Input that would run for ever, or fill the memory, is refused under a stated limit."""

import json
import sys

import pytest

from helmidem import HelmidemError
from helmidem.support import limits, yamlio
from helmidem.support.errors import LimitError
from helmidem.tools.jq_paths import selected_paths
from tests.harness.run import chart, helmidem, manifest, write
from tests.support.support import SHOWS_VALUE, SOURCE, application, checked_here, failing


def doubling(form):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {form.replace('@', f'*a{n}')}\n" for n in range(40))


ALIASES = doubling("{k: @, l: @}")
TOO_MANY = "aliases repeat more than the limit of 100,000 values"
FLUX = f"""apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: a, namespace: ns}}
spec:
  chart: {{spec: {{chart: ./app, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
  valuesFrom: [{{kind: ConfigMap, name: v}}]
---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: v, namespace: ns}}, data: {{values.yaml: {json.dumps(ALIASES)}}}}}
"""


@pytest.mark.parametrize(
    "text",
    [
        ALIASES,
        ALIASES.encode("utf-16"),
        "twice: [&b 1, &b 2]\n" + ALIASES,
        doubling("[@,@]"),
        doubling("{<<: [@, @]}"),
        f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]",
    ],
    ids=["maps", "utf-16", "redefined", "lists", "merges", "long-text"],
)
def test_aliases_in_a_values_file(text, tmp_path):
    write(tmp_path, {"v.yaml": text})
    with pytest.raises(HelmidemError, match=rf"v\.yaml: YAML {TOO_MANY}"):
        checked_here(chart(tmp_path / "app", {}), values=[tmp_path / "v.yaml"])


@pytest.mark.parametrize(
    "files",
    [
        {"a.yaml": application(json.dumps({"values": ALIASES}))},
        {"a.yaml": FLUX, "source.yaml": SOURCE},
        {"app/values.yaml": ALIASES},
    ],
    ids=["application", "flux", "defaults"],
)
def test_aliases_in_a_repository(files, tmp_path):
    chart(tmp_path / "app", SHOWS_VALUE)
    (release,) = checked_here(write(tmp_path, {**files, ".git/HEAD": ""})).releases
    assert release.status == "error"
    assert TOO_MANY in release.error or "excessive aliasing" in release.error


def test_aliases_cannot_nest_past_the_limit():
    chain = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} {'[' * 50}*a{n}{']' * 50}\n" for n in range(5))
    with pytest.raises(LimitError, match="nested more than 200 deep"):
        yamlio.load(chain)


def test_many_ordinary_aliases_are_read():
    shared = {f"key{number}": number for number in range(50)}
    assert yamlio.load(f"a: &a {json.dumps(shared)}\nb: [{'*a,' * 500}]")["b"] == [shared] * 500


@pytest.mark.parametrize(
    "options",
    [
        {"set": [".".join("a" * 3000) + "=1"]},
        {"set_json": ["a=" + "[" * 3000 + "]" * 3000]},
        {"set_json": ['{"a":' * 300 + "1" + "}" * 300]},
    ],
)
def test_a_flag_that_is_nested_too_deep(options, tmp_path):
    with pytest.raises(HelmidemError, match="nested more than 200 deep"):
        checked_here(chart(tmp_path / "app", {}), **options)


@pytest.mark.parametrize("expression", [".data | recurse(.x)", "until(false; .)", ".[[range(1e12)] | length]"])
def test_a_jq_expression_that_never_ends_spoils_no_other(expression):
    with pytest.raises(LimitError, match="more than the limit of 1 s"):
        selected_paths(expression, {"data": {}})
    assert selected_paths(".data[]", {"data": {"a": 1}}) == [["data", "a"]]


def test_an_application_with_such_an_expression(tmp_path):
    chart(tmp_path / "app", SHOWS_VALUE)
    rules = "ignoreDifferences: [{kind: ConfigMap, jqPathExpressions: ['.data | recurse(.x)']}]"
    (release,) = checked_here(write(tmp_path, {"a.yaml": application(more=rules), ".git/HEAD": ""})).releases
    assert "jq expression needs more than the limit" in release.error


def test_a_jq_that_does_not_load_is_not_taken_for_a_limit(tmp_path):
    chart(tmp_path / "app", SHOWS_VALUE)
    rules = "ignoreDifferences: [{kind: ConfigMap, jqPathExpressions: ['.data | .x']}]"
    write(tmp_path, {"a.yaml": application(more=rules), ".git/HEAD": "", "broken/jq.py": "import libonig"})
    done = helmidem("check", tmp_path / "a.yaml", env={"PYTHONPATH": str(tmp_path / "broken")})
    assert done.returncode == 2
    assert "jq could not be loaded" in done.stdout and "libonig" in done.stdout


def test_jq_sees_no_variable():
    assert selected_paths(".[$ENV, env | length]", []) == [[0], [0]]


def test_the_limit_on_output(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "OUTPUT_BYTES", limits.MIB)
    template = manifest("ConfigMap", "a", it='{{ repeat 2000000 "x" }}')
    assert "helm printed more than the limit of 1 MiB" in failing(tmp_path, template)


if sys.platform == "linux":

    def test_the_limit_on_memory(helm, tmp_path):
        assert "helm needed more than the limit of 4096 MiB" in failing(tmp_path, '{{ repeat 5000000000 "x" | len }}')
