#!/usr/bin/env python3
"""Score helmidem's `cluster` findings against what Argo CD and Helm really did.

    HELM3_BIN=… score_settling.py ../../tests/settling/charts/suite.json
    HELM3_BIN=… score_settling.py settling.json CLONES CHARTS

`found` counts the deployments that never settled or were refused, `quiet` those that settled. Helm 4 is on PATH.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from score import check
from unpack import unpack

SERVER_SIDE = """
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: rel, annotations: {argocd.argoproj.io/compare-options: "COMPARE"}}
spec:
  project: default
  destination: {name: in-cluster, namespace: ns}
  source: {repoURL: "https://git.example/repo.git", path: chart}
  syncPolicy: {syncOptions: [ServerSideApply=true]}
"""


def verdicts(chart, mode):
    """What the release's cluster findings say for this mode's deployer."""
    deployer = "argocd" if mode.startswith("argocd") else "helm"
    flags = ["--no-fix", "--deployer", deployer, "--kube-version", "1.34.3"]
    flags += ["--helm", os.environ["HELM3_BIN"]] if mode == "helm3" else []
    with tempfile.TemporaryDirectory() as repo:
        if mode in ("argocd-ssa", "argocd-ssd"):
            shutil.copytree(chart, Path(repo, "chart"))
            subprocess.run(["git", "init", "-q", repo], check=True)
            chart = Path(repo, "application.yaml")
            chart.write_text(SERVER_SIDE.replace("COMPARE", "ServerSideDiff=true" if mode == "argocd-ssd" else ""))
        release = check(chart, flags)
    if release["status"] == "error":
        return {f"error: {release['error'][:100]}"}
    return {f["verdicts"].get(deployer, "stable") for f in release["findings"] if f["category"] == "cluster"} - {
        "stable"
    }


def judge(entry):
    chart = (
        unpack(entry, Path(sys.argv[2]), Path(sys.argv[3]))
        if "repo" in entry
        else Path(sys.argv[1]).parent / entry["id"]
    )
    answers = []
    for mode, truth in entry["measured"].items():
        said = verdicts(chart, mode)
        right = {
            "settled": not said,
            "unsettled": bool(said & {"once", "every-upgrade", "out-of-sync"}),
            "refused": "fails" in said,
        }
        answers.append(
            (
                "quiet" if truth == "settled" else "found",
                right[truth],
                f"{entry['id']}: {mode}: {truth}, not {sorted(said)}",
            )
        )
    return answers


if __name__ == "__main__":
    totals = defaultdict(lambda: [0, 0])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for measure, right, miss in (
            a for answers in pool.map(judge, json.loads(Path(sys.argv[1]).read_text())) for a in answers
        ):
            totals[measure][0] += right
            totals[measure][1] += 1
            if not right:
                print(miss, flush=True)
    print(json.dumps(totals))
