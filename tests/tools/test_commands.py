"""The environment in which Helm is started."""

import os
import subprocess

import pytest

from helmidem.tools import commands
from tests.harness.run import chart, manifest


@pytest.mark.parametrize(
    "value", ['{{ title "élan" }} {{ date "Monday 2 January" 0 }} {{ 1.5 }}', "{{ nope }}", "a: b"]
)
def test_helm_says_the_same_in_the_environment_that_starts_it_quickly(value, helm, tmp_path):
    command = [helm, *commands.template(chart(tmp_path, {"templates/a.yaml": manifest("ConfigMap", "a", it=value)}))]
    plain, quick = (
        subprocess.run(command, env=os.environ | added, capture_output=True, text=True)
        for added in ({"TZ": "UTC", "LC_MESSAGES": "C"}, commands.environment("template"))
    )
    assert "Thursday 1 January" in quick.stdout or quick.stderr.startswith("Error: ")
    assert (quick.stdout, quick.stderr) == (plain.stdout, plain.stderr)
