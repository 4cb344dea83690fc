"""The charts in charts/, what a second deployment of each really does, and what helmidem says it does."""

import json
import shutil
import subprocess
from pathlib import Path

import helmidem
from tests.harness.gitops import application, git_source, save
from tests.harness.programs import program

CHARTS = Path(__file__).with_name("charts")
CASES = {case["id"]: case for case in json.loads((CHARTS / "suite.json").read_text())}
MODES = ("argocd", "argocd-ssa", "argocd-ssd", "helm3", "helm4")


def predicted(mode):
    """For each chart, its outcome and its rules. It writes into the working directory."""
    if mode.startswith("helm"):
        deployer = "helm"
        report = helmidem.check(CHARTS, options=helmidem.Options(helm=program(mode), deployers=("helm",), fix=False))
    else:
        deployer = "argocd"
        shutil.copytree(CHARTS, "charts")
        subprocess.run(["git", "init", "-q"], check=True)
        save("apps.yaml", *(_application(name, mode) for name in CASES))
        report = helmidem.check("apps.yaml", options=helmidem.Options(fix=False))
    outcomes = {"stable": "settled", "fails": "refused"}
    return {
        Path(release.release.chart).name: (
            outcomes.get(release.verdicts[deployer], "unsettled"),
            {finding.rule for finding in release.findings},
        )
        for release in report.releases
    }


def _application(name, mode):
    app = application({**git_source(), "path": f"charts/{name}"}, name)
    if mode != "argocd":
        app["spec"]["syncPolicy"] = {"syncOptions": ["ServerSideApply=true"]}
    if mode == "argocd-ssd":
        app["metadata"]["annotations"] = {"argocd.argoproj.io/compare-options": "ServerSideDiff=true"}
    return app
