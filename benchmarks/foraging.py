"""How long 25 minutes of foraging take, and how that grows with the swarm."""

import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from commands import command
from figures import Figure, main

import hubbub


def training_s(robots: int, seed: int = 0) -> float:
    began = time.perf_counter()
    hubbub.run("foraging", robots=robots, pucks=0, seed=seed, transport="inline")
    return time.perf_counter() - began


def measure() -> Iterator[Figure]:
    hubbub.run("foraging", robots=100, minutes=1, pucks=0, transport="inline")  # imports, and the kernel
    four_s = [training_s(4, seed) for seed in range(10)]
    yield Figure("foraging, 25 minutes, 4 robots, inline: slowest of 10 seeds", max(four_s), "s", at_most=2)
    robot_s = sum(four_s) / len(four_s) / 4
    for robots, at_most in ((100, 2), (1000, 2)):
        ratio = training_s(robots) / robots / robot_s
        yield Figure(f"foraging, {robots} robots: cost a robot, against 4", ratio, "×", at_most=at_most)
    for transport, at_most in ("inline", 5), ("process", None):
        cost = command("run", "foraging", "--transport", transport, "--seed", 0)
        yield Figure(f"`hubbub run foraging --transport {transport}`", cost.seconds, "s", at_most=at_most)
    with TemporaryDirectory() as empty:
        cost = command("run", "foraging", "--seed", 0, NUMBA_CACHE_DIR=empty)
    yield Figure("`hubbub run foraging`, compiling first", cost.seconds, "s")


if __name__ == "__main__":
    main(measure)
