"""`roam`: robots avoid what they see and broadcast, at 10% loss. Each figure is the median of three runs.

python benchmarks/arena.py [--argos BUILD_FOLDER] [--map FILE.yaml]
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from figures import Figure, main
from peers.on_argos import Argos

import hubbub

ROUNDS = 3
# robots: (steps, the least ratio to ARGoS)
RACES = {10: (10_000, 0.8), 100: (2000, 2), 1000: (300, 2), 3000: (100, 2)}


def roam(robots: int, steps: int, transport: str = "inline", **settings: Any) -> tuple[float, float]:
    """Turns a second, and messages heard a turn."""
    settings |= {"robots": robots, "steps": steps, "radio.loss": 0.1}
    result = hubbub.run("arena", seed=1, transport=transport, **settings)
    return result.turns / result.wall["run_s"], result.radio["fates"]["delivered"] / result.turns


def turns_per_s(*arguments: Any, **settings: Any) -> float:
    return statistics.median(roam(*arguments, **settings)[0] for _ in range(ROUNDS))


def bodies_us(robots: int, copies: int = 1, **settings: Any) -> float:
    """CPU time for a robot's step and 24 rays, with no engine or radio.

    It is a mean, as lists of neighbours are renewed only in some steps. The first step loads the loops.
    """
    arena = hubbub.Arena(hubbub.ArenaSettings(robots=robots, **settings), seeds=range(copies))
    times_s, rays_m = [], arena.sense()["rays_m"]
    for _ in range(200):
        is_blocked = (rays_m[:, :4] < 0.1).any(axis=1) | (rays_m[:, -4:] < 0.1).any(axis=1)
        arena.drive(np.where(is_blocked[:, None], (0, 1.43), (0.1, 0)))
        began_s = time.thread_time()
        arena.step()
        rays_m = arena.sense()["rays_m"]
        times_s.append(time.thread_time() - began_s)
    return 1e6 * statistics.mean(times_s[1:]) / (robots * copies)


def race(argos: Argos) -> Iterator[Figure]:
    for robots, (steps, target) in RACES.items():
        rounds = [
            [roam(robots, steps), argos.roam(robots, steps, threads=0), argos.roam(robots, steps, threads=2)]
            for _ in range(ROUNDS)
        ]
        (ours, heard), *peers = np.median(rounds, axis=0).tolist()
        theirs, they_heard = max(peers)
        rates = f"{ours:,.0f} turns/s, {heard:.1f} heard; ARGoS {theirs:,.0f}, {they_heard:.1f} heard"
        yield Figure(f"{robots:,} inline ({rates})", ours / theirs, "×", at_least=target)


def measure(build: Path | None, ros_map: Path | None) -> Iterator[Figure]:
    roam(1000, 100)  # loads the compiled loops
    if build:
        with TemporaryDirectory() as scratch:
            yield from race(Argos(build.resolve(), Path(scratch)))
    usual = turns_per_s(1000, 300)
    yield Figure("1,000 inline", usual, "turns/s")
    for robots, steps in (10_000, 40), (100_000, 20):
        cost = usual / turns_per_s(robots, steps)
        yield Figure(f"{robots:,} inline, a turn's cost against 1,000", cost, "×", at_most=2)
    if ros_map:
        cost = usual / turns_per_s(1000, 300, map=ros_map)
        yield Figure(f"1,000 on {ros_map.name}, a turn's cost against the square", cost, "×", at_most=2)
    yield Figure("256 processes, against real time", turns_per_s(256, 100, "process") / 2560, "×", at_least=1)
    for robots in 10, 1000, 100_000:
        target = 0.4 if robots > 10 else None
        yield Figure(f"a step and 24 rays, among {robots:,}", bodies_us(robots), "µs a robot", at_most=target)
    in_copies_us = bodies_us(2, 4096, arena_m=3, boxes=[hubbub.Box(x_m=1.5, y_m=1.5)])
    yield Figure("the same in 4,096 copies of two robots and a box", in_copies_us, "µs a robot", at_most=0.4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--argos", type=Path, default=os.getenv("ARGOS"), help="the folder in which cmake built ARGoS 3"
    )
    parser.add_argument(
        "--map", type=Path, default=os.getenv("MAP"), help="a ROS map with room for 1,000 robots"
    )
    given = parser.parse_args()
    if given.argos and not (given.argos / "core" / "argos3").exists():
        parser.error(f"{given.argos} holds no core/argos3, so it is no build of ARGoS")
    for option in ("argos", "map"):
        if not getattr(given, option):
            print(f"Skipped: what needs --{option}.", file=sys.stderr)
    main(lambda: measure(given.argos, given.map))
