"""How many of the charts that move under `helm` are stable under it after `helmidem fix --templates`.

    patches.py CHARTS [GLOB]

Each chart is patched in a copy, which is then checked by itself.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from helmidem import Options, check
from helmidem.chart.session import open_session
from helmidem.fixes.templates.whole_chart import patch_chart
from helmidem.model.release import Release
from helmidem.pipeline.one_release import load_chart


def helm_verdict(chart: Path) -> str:
    (release,) = check(chart, options=Options(deployers=["helm"], fix=False)).releases
    return release.verdicts.get("helm", release.status)


def verdict_when_patched(chart: Path) -> str:
    release = Release(chart=str(chart), path=str(chart), deployers=("helm",))
    with open_session(Options()) as session, tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(chart, Path(scratch, "chart")))
        for edit in patch_chart(session.helm, load_chart(release, session)[0], release).files:
            (copy / edit.file).write_bytes(edit.new)
        return helm_verdict(copy)


def main(folder: str, pattern: str = "*") -> None:
    moving = mended = 0
    for chart in sorted(file.parent for file in Path(folder).glob(f"{pattern}/Chart.yaml")):
        if (before := helm_verdict(chart)) not in ("stable", "error", "skipped"):
            after = verdict_when_patched(chart)
            print(f"{chart.name}: {before} -> {after}", flush=True)
            moving += 1
            mended += after == "stable"
    print(f"{mended} of {moving} are stable under helm when patched")


if __name__ == "__main__":
    main(*sys.argv[1:])
