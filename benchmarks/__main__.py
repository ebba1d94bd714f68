"""Runs the benchmarks that are named, or all of them."""

import argparse
import compileall
import statistics
import tempfile
from pathlib import Path

from benchmarks import background, changes, fleets, logs, outages, scaling, screens

BENCHMARKS = {
    "side-by-side": fleets.side_by_side,
    "wide": fleets.wide,
    "tool-calls": changes.tool_calls,
    "waves": fleets.waves,
    "recording": changes.recording,
    "batched-edits": changes.batched_edits,
    "review": changes.review,
    "branch": changes.branch,
    "worktree": changes.worktree,
    "join": background.join,
    "list": background.listing,
    "task-file": background.task_file,
    "detached": background.detached,
    "storms": outages.storms,
    "paused": outages.paused,
    "idle": fleets.idle,
    "flood": screens.flood,
    "graph": screens.graph,
    "report": logs.report,
    "watch": logs.watch,
    "scrubbing": logs.scrubbing,
    "scaling": scaling.scaling,
    "million": logs.million,
}


def main():
    parser = argparse.ArgumentParser(description="Print each figure's median over several runs, and its range.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(BENCHMARKS)}")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    compileall.compile_dir(Path(__file__).parents[1] / "fleet_tui", quiet=1)
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            runs = [BENCHMARKS[name](Path(scratch)) for _ in range(arguments.runs)]
        print(name)
        for figure in runs[0]:
            values = [run[figure] for run in runs]
            median = statistics.median(values)
            print(f"  {figure:48}{median:9.2f}   {min(values):.2f} to {max(values):.2f}", flush=True)


main()
