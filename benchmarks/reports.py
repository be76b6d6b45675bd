"""Reports on a small run, on a sweep and on a run of a million turns."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, main

from hubbub.reports.writing import report

# Batches of one or two turns cost a reader the most. So much loss keeps the run from converging.
MILLION_TURNS = ["asrl", "robots=3", "concepts=20", "max_iterations=333_334", "radio.loss=0.9"]


def command(*words: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in MiB."""
    began = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "hubbub", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"hubbub {words[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        small, sweep, large = (Path(scratch, name) for name in ("small", "sweep", "large"))
        command("run", "chatter", "--seed", 0, "--transport", "inline", "--out", small)
        yield Figure("`hubbub report`, 800 turns", command("report", small)[0], "s")
        yield Figure("`hubbub report --gif`, 800 turns", command("report", small, "--gif")[0], "s")
        yield Figure("`hubbub trace`, 800 turns", command("trace", small)[0], "s")
        began = time.perf_counter()
        report(small)
        yield Figure("`hubbub.report`, 800 turns", time.perf_counter() - began, "s")

        command("sweep", "chatter", "robots=2,4,8", "radio.loss=0,0.2,0.4", "--runs", 5, "--out", sweep)
        yield Figure("`hubbub report`, a sweep of 9 cells", command("report", sweep)[0], "s")

        command("run", *MILLION_TURNS, "--seed", 0, "--transport", "inline", "--out", large)
        what = f"`hubbub report`, {json.loads((large / 'summary.json').read_text())['turns']:,} turns"
        seconds, peak_mib = command("report", large)
        yield Figure(what, seconds, "s", at_most=30)
        yield Figure(f"{what}: peak memory", peak_mib, "MiB", at_most=500)
        yield Figure(f"{what}: size", (large / "report.html").stat().st_size / 1e6, "MB", at_most=10)


if __name__ == "__main__":
    main(measure)
