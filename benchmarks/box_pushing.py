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
    slowest_s = max(trial(seed)[0] for seed in range(5))
    yield Figure("box-pushing, inline: slowest of 5 seeds", slowest_s, "s", at_most=5)
    for robots, steps in ((2, 2000), (2, 20_000), (8, 2000)):
        seconds, steps_run = trial(robots=robots, steps=steps)
        yield Figure(f"{robots} robots, {steps:,} steps: each step", seconds / steps_run * 1e6, "µs")
    seconds, steps_run = trial(drive="wheels", steps=200, test_poses=1)
    yield Figure("drive=wheels: each step of 44 turns", seconds / steps_run * 1e6, "µs")
    yield Figure(
        "`hubbub run box-pushing --transport inline`", command_s("--transport", "inline"), "s", at_most=5
    )
    yield Figure("`hubbub run box-pushing`", command_s(), "s")


if __name__ == "__main__":
    main(measure)
