"""How long a box-pushing trial takes, with its 30 test poses."""

import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

from figures import Figure, main

import hubbub


def trial(seed: int = 0, **settings: Any) -> tuple[float, float]:
    """Seconds taken, and steps run."""
    began = time.perf_counter()
    result = hubbub.run("box-pushing", seed=seed, transport="inline", **settings)
    return time.perf_counter() - began, result.sim_s / 11


def command_s(*words: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "hubbub", "run", "box-pushing", *words, "--seed", "0"]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def measure() -> Iterator[Figure]:
    trial(steps=1, test_poses=1)  # imports
    for learner in ("table", "model"):
        slowest_s = max(trial(seed, learner=learner)[0] for seed in range(10))
        yield Figure(
            f"box-pushing, 500 steps, {learner}, inline: slowest of 10 seeds", slowest_s, "s", at_most=1
        )
    for steps in (500, 20_000):
        seconds, steps_run = trial(steps=steps)
        yield Figure(f"box-pushing, {steps:,} steps, inline: each step", seconds / steps_run * 1e6, "µs")
    yield Figure("`hubbub run box-pushing policy=scripted`", command_s("policy=scripted"), "s")
    yield Figure("`hubbub run box-pushing`", command_s(), "s")


if __name__ == "__main__":
    main(measure)
