"""How long a box-pushing trial takes, with its 30 test poses."""

import time
from collections.abc import Iterator
from typing import Any

from commands import command
from figures import Figure, main

import hubbub


def trial(seed: int = 0, **settings: Any) -> tuple[float, float]:
    """Seconds taken, and steps run."""
    began = time.perf_counter()
    result = hubbub.run("box-pushing", seed=seed, transport="inline", **settings)
    return time.perf_counter() - began, result.sim_s / 11


def measure() -> Iterator[Figure]:
    trial(steps=1, test_poses=1)  # imports
    slowest_s = max(trial(seed)[0] for seed in range(5))
    yield Figure("box-pushing, inline: slowest of 5 seeds", slowest_s, "s", at_most=5)
    for robots, steps in ((2, 2000), (2, 20_000), (8, 2000)):
        seconds, steps_run = trial(robots=robots, steps=steps)
        yield Figure(f"{robots} robots, {steps:,} steps: each step", seconds / steps_run * 1e6, "µs")
    seconds, steps_run = trial(drive="wheels", steps=200, test_poses=1)
    yield Figure("drive=wheels: each step of 44 turns", seconds / steps_run * 1e6, "µs")
    for transport, at_most in ("inline", 5), ("process", None):
        cost = command("run", "box-pushing", "--transport", transport, "--seed", 0)
        yield Figure(f"`hubbub run box-pushing --transport {transport}`", cost.seconds, "s", at_most=at_most)


if __name__ == "__main__":
    main(measure)
