"""Sweeps: the gain from a second core, the cost of a run's bookkeeping, and the parent's memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import Figure, main

from hubbub.runs.running import execute
from hubbub.settings.plan import make_plan
from hubbub.studies.sweeping import sweep

TINY = {"robots": 1, "steps": 1}
LOGGER = """
import hubbub

class Logger(hubbub.Robot):
    def on_turn(self, turn):
        self.log("draw", self.rng.random())
        return hubbub.Act()
"""
# The command itself, and then the peak memory of its own process, without its workers'.
COMMAND = """
import sys
from hubbub.cli import main
assert main(sys.argv[1:]) == 0
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def command(settings: dict[str, Any], runs: int, jobs: int) -> tuple[float, float]:
    """The seconds and MiB that `hubbub sweep` takes over two cells."""
    words = [f"{key}={value}" for key, value in settings.items()]
    words += ["radio.loss=0,0.1", "--runs", str(runs // 2), "--jobs", str(jobs)]
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", COMMAND, "sweep", "chatter", *words, "--out", out],
            capture_output=True,
            check=True,
        )
        return time.perf_counter() - began, int(done.stdout.split()[-1]) / 1024


def bare_run_s(settings: dict[str, int], runs: int) -> float:
    plan = make_plan("chatter", settings)
    execute(plan, 0, "inline")
    began = time.perf_counter()
    for seed in range(runs):
        execute(plan, seed, "inline")
    return (time.perf_counter() - began) / runs


def measure() -> Iterator[Figure]:
    ordinary = {"robots": 16, "steps": 500}
    bare_run_s(ordinary, 10)  # by then the radio is compiled, as in all but a worker's first runs
    runs = 2 * round(5 / bare_run_s(ordinary, 10))
    (one_s, _), (two_s, _) = command(ordinary, runs, 1), command(ordinary, runs, 2)
    yield Figure("`hubbub sweep` of about 10 s, 2 jobs against 1", one_s / two_s, "×", at_least=1.7)

    tiny_s = bare_run_s(TINY, 1000)
    small_s, _ = command(TINY, 1000, 1)
    what = "overhead a run, start-up included, at 1,000 tiny runs"
    yield Figure(f"`hubbub sweep`: {what}", small_s - 1000 * tiny_s, "ms", at_most=2)
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        sweep("chatter", runs=1000, jobs=1, out=out, **TINY)
        took_s = time.perf_counter() - began
    yield Figure(f"`hubbub.sweep`: {what}", took_s - 1000 * tiny_s, "ms", at_most=2)

    yield Figure("`hubbub sweep` of 100,000 tiny runs, 2 jobs", command(TINY, 100_000, 2)[0], "s")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "logger.py").write_text(LOGGER)
        curved = {"robots": 1, "steps": 20, "robot": f"{folder}/logger.py"}
        (_, small_mib), (_, large_mib) = command(curved, 1000, 2), command(curved, 100_000, 2)
    what = "its parent's peak memory at 100,000 runs with curves, over that at 1,000"
    yield Figure(what, large_mib - small_mib, "MiB", at_most=50)


if __name__ == "__main__":
    main(measure)
