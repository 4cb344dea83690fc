"""How a helmfile's settings and flags change the way that its release is compared and applied."""

from pathlib import Path

import pytest

from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.helmfile.settings import ReleaseSettings
from tests.checks.render.judging.support import RANDOM, chart_of, release_of, thing
from tests.harness.gitops import deployed, save


def settings(release, defaults):
    return ReleaseSettings(YamlNode(release, Path()), YamlNode({"helmDefaults": defaults}, Path()))


@pytest.mark.parametrize(
    ("release", "defaults", "method"),
    [
        ({}, {}, None),
        ({}, {"forceConflicts": True}, "forced-server-side"),
        ({"forceConflicts": False}, {"forceConflicts": True}, None),
        ({}, {"syncArgs": ["--force-conflicts"]}, "forced-server-side"),
        ({}, {"syncArgs": ["--server-side false"]}, "client-side"),
        ({"serverSide": "false"}, {}, "client-side"),
        ({"serverSide": "true"}, {}, "server-side"),
        ({"force": True}, {}, "client-side"),
    ],
)
def test_the_way_of_applying(release, defaults, method):
    assert settings(release, defaults).for_deployer(None).applies_with == method


def test_unknown_keys_and_flags_are_named():
    found = settings({"newer": True, "wait": True}, {"unset": False, "args": ["--set", "a=b", "--context", "3"]})
    assert [gap.subject for gap in found.gaps()] == ["newer", "--set"]


def test_all_that_helmfile_prints_for_common_settings_is_known(echo, helmfile):
    defaults = {"wait": True, "timeout": 600, "createNamespace": True, "historyMax": 5, "diffArgs": ["-C", "3"]}
    release = {"name": "app", "inherit": [{"template": "all"}], "labels": {"a": "b"}, "atomic": True}
    template = {"chart": "./charts/echo", "missingFileHandler": "Warn", "valuesTemplate": [{"a": 1}]}
    save("helmfile.yaml", {"helmDefaults": defaults, "templates": {"all": template}, "releases": [release]})
    (found,) = deployed("helmfile.yaml")
    assert (found.values, found.release.unresolved) == ({"a": 1}, ())


@pytest.mark.parametrize(
    ("defaults", "verdict"),
    [
        ({"diffArgs": ["--no-hooks"]}, "every-upgrade"),
        ({"syncArgs": ["--no-hooks"]}, "out-of-sync"),
        ({"args": ["--no-hooks"]}, "stable"),
    ],
)
def test_hooks_that_are_not_compared_or_not_run(helmfile, defaults, verdict):
    chart_of(Path("app"), thing("Secret", "a", {"helm.sh/hook": "pre-upgrade"}, stringData={"a": RANDOM}))
    save("helmfile.yaml", {"helmDefaults": defaults, "releases": [{"name": "app", "chart": "./app"}]})
    assert release_of("helmfile.yaml").verdicts == {"helmfile": verdict}
