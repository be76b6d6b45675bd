"""Reports on a small run, on a sweep and on a run of a million turns."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from commands import command
from figures import Figure, main

from hubbub.reports.writing import report

# Batches of one or two turns cost a reader the most. So much loss keeps the run from converging.
MILLION_TURNS = ["asrl", "robots=3", "concepts=20", "max_iterations=333_334", "radio.loss=0.9"]


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        small, sweep, large = (Path(scratch, name) for name in ("small", "sweep", "large"))
        command("run", "chatter", "--seed", 0, "--transport", "inline", "--out", small)
        yield Figure("`hubbub report`, 800 turns", command("report", small).seconds, "s")
        yield Figure("`hubbub report --gif`, 800 turns", command("report", small, "--gif").seconds, "s")
        yield Figure("`hubbub trace`, 800 turns", command("trace", small).seconds, "s")
        began = time.perf_counter()
        report(small)
        yield Figure("`hubbub.report`, 800 turns", time.perf_counter() - began, "s")

        command("sweep", "chatter", "robots=2,4,8", "radio.loss=0,0.2,0.4", "--runs", 5, "--out", sweep)
        yield Figure("`hubbub report`, a sweep of 9 cells", command("report", sweep).seconds, "s")

        command("run", *MILLION_TURNS, "--seed", 0, "--transport", "inline", "--out", large)
        what = f"`hubbub report`, {json.loads((large / 'summary.json').read_text())['turns']:,} turns"
        cost = command("report", large)
        yield Figure(what, cost.seconds, "s", at_most=30)
        yield Figure(f"{what}: peak memory", cost.peak_mib, "MiB", at_most=500)
        yield Figure(f"{what}: size", (large / "report.html").stat().st_size / 1e6, "MB", at_most=10)


if __name__ == "__main__":
    main(measure)
