#!/usr/bin/env python3
"""Preview real version bumps of public charts, do each on a real API server with Helm, and compare the two.

    python -m benchmarks.preview_bumps benchmarks/corpus/bumps.json CLONES OUT [GLOB]
    python -m benchmarks.preview_bumps benchmarks/corpus/bumps.json CLONES OUT --speed

CLONES and OUT are as for corpus/unpack.py. Prints a line for each bump, and exits with 1 if the preview missed
anything or made anything up. With --speed, it compares the processor time of `preview` with that of `check --no-fix`
on the new version, in alternating runs, and exits with 1 if the total is more than twice as much.
"""

import argparse
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.corpus.unpack import unpack
from tests.harness.apiserver import running_cluster
from tests.harness.programs import program
from tests.harness.run import HELMIDEM
from tests.preview.on_the_server import capabilities, disagreements, upgraded

ROUNDS = 3


def repository_of(old: Path, new: Path, folder: Path) -> Path:
    """A repository with the old chart committed, and the new one in its working tree."""
    chart = shutil.copytree(old, folder / "chart")
    commit = ["-c", "user.name=helmidem", "-c", "user.email=helmidem@example.com", "commit", "-qm", "Before"]
    for arguments in (["init", "-q"], ["add", "-Af"], commit):
        subprocess.run(["git", "-C", folder, *arguments], check=True)
    shutil.rmtree(chart)
    return shutil.copytree(new, chart)


def processor_time(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([HELMIDEM, *map(str, arguments), "--helm", program("helm4")], capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def speed(bumps: dict[str, tuple[Path, Path]], scratch: Path) -> int:
    times = []
    for name, (old, new) in bumps.items():
        chart = repository_of(old, new, scratch / name)
        commands = (("preview", chart, "--since", "HEAD"), ("check", chart, "--no-fix"))
        rounds = [[processor_time(*command) for command in commands] for _ in range(ROUNDS)]
        preview, check = (statistics.median(column) for column in zip(*rounds, strict=True))
        times.append((preview, check))
        print(f"{name:45} preview {preview:5.2f} s  check {check:5.2f} s  {preview / check:.2f}", flush=True)
    ratios = [preview / check for preview, check in times]
    total = sum(preview for preview, _ in times) / sum(check for _, check in times)
    print(f"total {total:.2f}, median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}")
    return int(total > 2)


def compare(bumps: dict[str, tuple[Path, Path]], scratch: Path) -> int:
    totals: Counter[str] = Counter()
    with running_cluster(scratch) as cluster:
        flags = [*capabilities(cluster), "--helm", program("helm4"), "--format", "json", "--deployer", "helm"]
        for number, (name, (old, new)) in enumerate(bumps.items()):
            namespace = f"bump-{number}"
            cluster.kubectl("create", "namespace", namespace)
            real = upgraded(cluster, program("helm4"), namespace, old, new)
            if isinstance(real, str):
                print(f"{name}: the old version does not deploy: {real[:200]}", flush=True)
                totals["not deployed"] += 1
                continue
            chart = repository_of(old, new, scratch / name)
            command = [HELMIDEM, "preview", chart, "--since", "HEAD", "--release", "rel", "-n", namespace, *flags]
            (release,) = json.loads(subprocess.run(command, capture_output=True).stdout)["releases"]
            wrong = disagreements(release, real)
            counts = {what: len(found) for what, found in real.outcome._asdict().items()}
            totals.update(counts | {"bumps": 1, "agree": int(not wrong)})
            print(f"{name}: {'; '.join(wrong) or 'agrees'} {json.dumps(counts)}", flush=True)
    print(json.dumps(totals))
    return int(totals["agree"] < totals["bumps"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("bumps", "clones", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("glob", nargs="?", default="*")
    parser.add_argument("--speed", action="store_true")
    given = parser.parse_args()

    def side(entry: dict, name: str) -> Path:
        return unpack({**entry[name], "id": f"{entry['id']}.{name}"}, given.clones, given.out)

    entries = [entry for entry in json.loads(given.bumps.read_text()) if fnmatch(entry["id"], given.glob)]
    bumps = {entry["id"]: (side(entry, "old"), side(entry, "new")) for entry in entries}
    with tempfile.TemporaryDirectory() as scratch:
        return (speed if given.speed else compare)(bumps, Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
