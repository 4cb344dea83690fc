"""helmidem against what people script today: for each chart in turn, `helm template` twice and `diff`.

    python benchmarks/speed.py FOLDER [--rounds N] [--explore] [--chart CHART]... [--scaling]

Both sides run in one go, taking turns, with the same Helm. Only the ratios mean anything on another machine.
"""

import argparse
import compileall
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import helmidem
from helmidem.inputs.files import paths
from helmidem.tools.install import find_helm

BASELINE = """
for chart in "$@"; do
  "$HELM_BIN" template "$chart" > "$OUT/a"; "$HELM_BIN" template "$chart" > "$OUT/b"; diff "$OUT/a" "$OUT/b"
done
"""
# The program as installed, which then says how much memory it took and how often it started Helm.
MEASURED = """
import atexit, os, resource, subprocess, sys
runs, start = [], subprocess.Popen.__init__
subprocess.Popen.__init__ = lambda *given, **named: runs.append(1) or start(*given, **named)
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (1 << 20 if sys.platform == "darwin" else 1024)
atexit.register(lambda: open(os.environ["OUT"] + "/usage", "w").write(f"{len(runs)} {peak()}"))
from helmidem.cli.main import main
main()
"""


class Usage(NamedTuple):
    seconds: float
    runs: int
    megabytes: int


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = {**os.environ, "HELM_BIN": find_helm(), "OUT": str(folder)}

    def timed(self, command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run(command, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start

    def check(self, *arguments: object) -> Usage:
        (usage := self.folder / "usage").unlink(missing_ok=True)
        seconds = self.timed([sys.executable, "-c", MEASURED, "check", "--no-config", *map(str, arguments)])
        measured = Usage(seconds, *map(int, usage.read_text().split()))
        if not measured.runs:
            sys.exit("helmidem did not start Helm, so its time means nothing")
        return measured

    def compare(self, charts: list[Path], rounds: int, *flag_sets: list[str]) -> None:
        """A row for each set of flags. Each round's ratio is against that round's baseline."""
        taken = []
        for _ in range(rounds):
            baseline = self.timed(["sh", "-c", BASELINE, "sh", *map(str, charts)])
            taken.append((baseline, [self.check(*flags, "--", *charts) for flags in flag_sets]))
        for index, flags in enumerate(flag_sets):
            ratios = sorted(usages[index].seconds / baseline for baseline, usages in taken)
            what = f"{charts[0].name if len(charts) == 1 else f'{len(charts)} charts'} {shlex.join(flags)}"
            usage, baseline = taken[0][1][index], statistics.median(baseline for baseline, _ in taken)
            print(
                f"{what:36} {statistics.median(ratios):5.2f} x ({ratios[0]:.2f} to {ratios[-1]:.2f} in {rounds})"
                f"  baseline {baseline:6.2f} s  Helm runs {usage.runs} against {2 * len(charts)}  {usage.megabytes} MB",
                flush=True,
            )


def made_chart(folder: Path, objects: int, calls: int) -> Path:
    """ConfigMaps; and Secrets, each with a call of its own and a Deployment that holds its checksum."""
    files = {
        "Chart.yaml": "apiVersion: v2\nname: made\nversion: 1.0.0\n",
        "templates/many.yaml": f"{{{{ range until {objects} }}}}\n---\napiVersion: v1\nkind: ConfigMap\n"
        "metadata:\n  name: map-{{ . }}\ndata:\n  place: {{ quote . }}\n{{ end }}\n",
    }
    for number in range(calls):
        files[f"templates/secret-{number}.yaml"] = (
            f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: secret-{number}\nstringData:\n"
            f"  password: {{{{ .Values.password{number} | default (randAlphaNum 20) }}}}\n"
        )
        files[f"templates/deployment-{number}.yaml"] = (
            f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app-{number}\nspec:\n  template:\n"
            "    metadata:\n      annotations:\n"
            f'        checksum: {{{{ include (print .Template.BasePath "/secret-{number}.yaml") . | sha256sum }}}}\n'
            "    spec:\n      containers: [{name: app, image: app}]\n"
        )
    (folder / "templates").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def scaling(bench: Bench) -> Iterator[str]:
    for what, size in (("charts", 15), ("objects", 500), ("volatile calls", 20)):
        usages = []
        for count in (size, 10 * size):
            folder = bench.folder / f"{what}-{count}"
            for index in range(count if what == "charts" else 1):
                made_chart(folder / str(index), count if what == "objects" else 5, count if "calls" in what else 2)
            usages.append(min(bench.check(folder) for _ in range(1 if what == "charts" else 3)))
        small, large = usages
        yield (
            f"{size} to {10 * size} {what:16} time {large.seconds / small.seconds:4.1f} x"
            f"  memory {large.megabytes / small.megabytes:3.1f} x  Helm runs {small.runs} to {large.runs}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", help="a tree of charts")
    parser.add_argument("--rounds", type=int, default=1, help="for the tree; single charts take 15")
    parser.add_argument("--explore", action="store_true", help="time the tree with --explore instead")
    parser.add_argument("--chart", type=Path, action="append", default=[], help="also time this one alone")
    parser.add_argument("--scaling", action="store_true", help="ten times the charts, objects and calls")
    given = parser.parse_args()
    compileall.compile_dir(Path(helmidem.__file__).parent, quiet=2)  # as installing a wheel does
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        if given.folder:
            charts = [path for path in paths.walk(given.folder) if path.is_dir() or path.suffix == ".tgz"]
            bench.compare(charts, given.rounds, *([["--explore", "--no-fix"]] if given.explore else [["--no-fix"], []]))
        for chart in given.chart:
            bench.compare([chart], 15, [])
        for line in scaling(bench) if given.scaling else ():
            print(line, flush=True)


if __name__ == "__main__":
    main()
