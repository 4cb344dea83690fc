"""OpenTofu with the real Helm provider, in the working directory."""

import os
import subprocess
from pathlib import Path

from tests.harness.programs import program

_REQUIRED = """terraform {
  required_providers {
    helm = { source = "registry.terraform.io/hashicorp/helm" }
  }
}
"""


def run(*arguments, check=True, input=None):
    env = {"HOME": str(Path.cwd().parent), "PATH": os.defpath}
    done = subprocess.run(
        [program("opentofu"), *arguments], capture_output=True, text=True, env=env, input=input, timeout=180
    )
    assert not (check and done.returncode), done.stderr or done.stdout
    return done.stdout


def init():
    for file in Path().rglob("main.tf"):
        file.with_name("versions.tf").write_text(_REQUIRED)
    run("init", f"-plugin-dir={Path(program('terraform-provider-helm')).resolve()}")
