import json
import os
from pathlib import Path

import yaml

import helmidem
from tests.gate.support import PUBLIC_URL, shell, snippets, stable, unstable
from tests.support.programs import ROOT
from tests.support.run import valid


def test_the_documented_install_and_use(tmp_path, helm, published, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(helm).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HELM_PLUGINS", str(tmp_path / "my plugins"))
    monkeypatch.setenv("HELM_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("HELM_BIN")
    version = shell("helm version --template '{{.Version}}'", tmp_path).stdout.removeprefix("v").partition("+")[0]
    *installs, use = snippets("ci.md", "Helm plugin")[0].splitlines()
    (install,) = [line for line in installs if line.endswith(f"# Helm {version[0]}")]
    done = shell(install.replace(PUBLIC_URL, published.as_uri()), tmp_path)
    assert done.returncode == 0, done.stderr

    stable(tmp_path / "chart")
    done = shell(use, tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "chart is idempotent (version 1.0.0)\n", "")

    unstable(tmp_path / "chart")
    done = shell(f"{use} -n shop --debug --no-fix --color never --format json", tmp_path)
    data = valid(json.loads(done.stdout))
    assert (done.returncode, data["helm"], data["releases"][0]["namespace"]) == (1, version, "shop")

    done = shell("helm idem check --no-such-flag", tmp_path)
    assert done.returncode == 2 and "Usage: helm idem check" in done.stderr


def test_the_plugin_has_the_packages_version():
    assert yaml.safe_load((ROOT / "plugin.yaml").read_text())["version"] == helmidem.__version__
