import json
import os
from pathlib import Path

import yaml

import helmidem
from tests.ci.support import PUBLIC_URL, lend_libraries, shell, snippets, stable, unstable
from tests.harness.programs import ROOT
from tests.harness.run import valid


def test_the_documented_install_and_use(tmp_path, helm, published_alone, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(helm).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HELM_PLUGINS", str(tmp_path / "my plugins"))
    monkeypatch.setenv("HELM_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("HELM_BIN")
    version = shell("helm version --template '{{.Version}}'", tmp_path).stdout.removeprefix("v").partition("+")[0]
    *installs, use = snippets("install.md", "Helm plugin")[0].splitlines()
    (install,) = [line for line in installs if line.endswith(f"# Helm {version[0]}")]
    done = shell(install.replace(PUBLIC_URL, published_alone.as_uri()), tmp_path)
    assert done.returncode == 0, done.stderr
    lend_libraries(tmp_path / "my plugins")

    stable(tmp_path / "chart")
    done = shell(use, tmp_path)
    assert (done.returncode, done.stdout.partition(";")[0], done.stderr) == (0, "chart 1.0.0 is idempotent", "")

    unstable(tmp_path / "chart")
    done = shell(f"{use} -n shop --debug --no-fix --color never --format json", tmp_path)
    data = valid(json.loads(done.stdout))
    assert (done.returncode, data["helm"], data["releases"][0]["namespace"]) == (1, version, "shop")

    done = shell("helm idem check --no-such-flag", tmp_path)
    assert done.returncode == 2 and "Usage: helm idem check" in done.stderr


def test_the_plugin_has_the_packages_version():
    assert yaml.safe_load((ROOT / "plugin.yaml").read_text())["version"] == helmidem.__version__
