#!/usr/bin/env python3
"""Rehearse the fix of each unstable chart on a real API server, as `helmidem fix --rehearse` does.

    benchmarks/rehearse.py CHARTS/*

benchmarks/corpus/unpack.py lays the public charts out. Prints a line for each unstable chart, then the totals, and
exits with 1 if a complete fix failed. To save time the charts share one server, each in a namespace of its own. One
that finds an earlier chart's object in its way is tried again on a server of its own.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from helmidem.apply.rehearsal.rehearse import rehearse, rehearse_on
from helmidem.apply.rehearsal.server import Server, throwaway_server
from helmidem.chart.session import Session
from helmidem.ci.config import Config
from helmidem.ci.request import Request
from helmidem.ci.run import run_in, session_for
from helmidem.model.options import Options
from helmidem.reports.rehearsal import INSTALL

FAULT = "complete fix, FAILED"


def result_of(chart: Path, server: Server, session: Session) -> tuple[str, str] | None:
    name = chart.name.replace(".", "-")[:30].rstrip("-")
    session = session._replace(options=Options(release=name, namespace=name, kube_version="1.34.3"))
    checked = run_in(session, Request(Config(), [str(chart)]))
    (outcome,), (report,) = checked.outcomes, checked.report.releases
    if report.status != "unstable":
        return None
    if not (outcome.remedy.fix and report.fix):
        return "no fix", ""
    rehearsal = rehearse_on(server, session, outcome.release, outcome.remedy.fix)
    failed = [step for step in rehearsal.steps if not step.passed]
    if failed and "cannot be imported into the current release" in failed[0].detail:
        failed = [step for step in rehearse(session, outcome.release, outcome.remedy.fix).steps if not step.passed]
    if not failed:
        return f"{'complete' if report.fix.complete else 'partial'} fix, passed", ""
    detail = " ".join(f"{failed[0].name}: {failed[0].detail}".split())
    if failed[0].name == INSTALL:
        return "does not install", detail
    return FAULT if report.fix.complete else "partial fix, failed", detail


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("charts", nargs="+", type=Path)
    charts, totals = parser.parse_args().charts, Counter[str]()
    request = Request(Config(), list(map(str, charts)))
    with session_for(request, Options()) as session, throwaway_server(session.helm.new_folder()) as server:
        for chart in charts:
            if result := result_of(chart, server, session):
                verdict, detail = result
                totals[verdict] += 1
                print(f"{chart.name:40} {verdict:22} {detail[:400]}".rstrip(), flush=True)
    print(*(f"{count:4} {verdict}" for verdict, count in sorted(totals.items())), sep="\n")
    return 1 if totals[FAULT] else 0


if __name__ == "__main__":
    sys.exit(main())
