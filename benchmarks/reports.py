"""Reports on a small run, on runs of a million turns and on a sweep, and the speed of `hubbub trace`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, main

import hubbub
from hubbub.reports.writing import report

# Many robots in few batches, and the costlier shape: one turn in each batch.
MILLION_TURNS = {
    "chatter": {"robots": 100, "steps": 10_000, "radio": {"loss": 0.1}},
    "asrl": {"robots": 2, "concepts": 20, "max_iterations": 500_000, "radio": {"loss": 0.9}},
}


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
        small, sweep = Path(scratch, "small"), Path(scratch, "sweep")
        command("run", "chatter", "--seed", 0, "--transport", "inline", "--out", small)
        yield Figure("`hubbub report`, 800 turns", command("report", small)[0], "s")
        yield Figure("`hubbub report --gif`, 800 turns", command("report", small, "--gif")[0], "s")
        began = time.perf_counter()
        report(small)
        yield Figure("`hubbub.report`, 800 turns", time.perf_counter() - began, "s")

        command("sweep", "chatter", "robots=2,4,8", "radio.loss=0,0.2,0.4", "--runs", 5, "--out", sweep)
        yield Figure("`hubbub report`, a sweep of 9 cells", command("report", sweep)[0], "s")

        for scenario, settings in MILLION_TURNS.items():
            folder = Path(scratch, scenario)
            turns = hubbub.run(scenario, seed=0, transport="inline", out=folder, **settings).turns
            what = f"`hubbub report`, {turns:,} turns of {scenario}"
            seconds, peak_mib = command("report", folder)
            yield Figure(what, seconds, "s", at_most=30)
            yield Figure(f"{what}: peak memory", peak_mib, "MiB", at_most=500)
            yield Figure(f"{what}: size", (folder / "report.html").stat().st_size / 1e6, "MB", at_most=10)
        seconds, _ = command("trace", Path(scratch, "chatter"), "--robot", 2, "--fate", "lost")
        yield Figure("`hubbub trace --robot 2 --fate lost`, 1,000,000 turns of chatter", seconds, "s")


if __name__ == "__main__":
    main(measure)
