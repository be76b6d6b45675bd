"""`roam` with array robots inline, at 10% loss. Each figure is the median of three runs, taken in rotation.

python benchmarks/array_robots.py [--argos BUILD_FOLDER]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import radio
from arena import ROUNDS, roam, turns_per_s
from figures import Figure, main
from peers.on_argos import Argos

import hubbub

EXAMPLES = Path(__file__).parents[1] / "examples"
# robots: (steps, the least ratio to ARGoS)
RACES = {10: (10_000, None), 100: (3000, 5), 1000: (600, 10), 3000: (200, 10)}


class Roamers(hubbub.ArrayRobot):
    def __init__(self) -> None:
        self.count = np.zeros(len(self.ids), int)

    def on_turns(self, turns: hubbub.Turns) -> hubbub.Acts:
        rays_m = turns.senses["rays_m"]
        blocked = (rays_m[:, :4] < 0.1).any(1) | (rays_m[:, -4:] < 0.1).any(1)
        self.count[turns.rows] += np.bincount(turns.heard.row, minlength=len(turns.rows))
        return hubbub.Acts(do=np.where(blocked[:, None], (0, 1.43), (0.1, 0)), say=self.count[turns.rows])


def features() -> Iterator[tuple[str, dict[str, Any]]]:
    """The radio's benchmark has a turn a second. Here there are ten, so its times are cut to a tenth."""
    for name, stage in radio.STAGES.items():
        scaled = {key: value / 10 if key.endswith("_s") else value for key, value in stage.items()}
        if "bitrate_bps" in stage:
            scaled["bitrate_bps"] *= 10
        if name not in ("loss", "measures"):  # `roam` has these on
            yield name, {f"radio.{key}": value for key, value in scaled.items()}
    yield from radio.EXTRAS.items()
    yield "signal strength", {"radio.measures": ["distance", "bearing", "rssi"]}
    yield "8 bits a number", {"radio.bits_per_number": 8}
    yield "drifting clocks", {"clocks.drift_ppm": 50}
    yield "ten crashes", {"timeline": [{"at_s": 1, "crash": robot} for robot in range(10)]}
    yield "ten restarts", {"timeline": [{"at_s": 1, "restart": robot} for robot in range(10)]}


def race(argos: Argos) -> Iterator[Figure]:
    for robots, (steps, target) in RACES.items():
        rounds = [
            [roam(robots, steps, robot=Roamers), *(argos.roam(robots, steps, threads) for threads in (0, 2))]
            for _ in range(ROUNDS)
        ]
        (ours, heard), *peers = np.median(rounds, axis=0).tolist()
        theirs, they_heard = max(peers)
        rates = f"{ours:,.0f} turns/s, {heard:.1f} heard; ARGoS {theirs:,.0f}, {they_heard:.1f} heard"
        yield Figure(f"{robots:,} robots ({rates})", ours / theirs, "×", at_least=target)


def share_of_speed(is_traced: bool = False, **settings: Any) -> float:
    """Among 1,000 robots, against the run just before."""
    shares = []
    for _ in range(ROUNDS):
        with TemporaryDirectory() as out:
            usual, _ = roam(1000, 600, robot=Roamers)
            rate, _ = roam(1000, 600, robot=Roamers, out=out if is_traced else None, **settings)
        shares.append(rate / usual)
    return statistics.median(shares)


def largest_swarm() -> tuple[float, float]:
    """Simulated seconds a second, and the peak memory in MiB, of one `hubbub run`."""
    words = "robots=100000", "steps=100", "radio.loss=0.1", f"robot={__file__}:Roamers"
    command = [sys.executable, "-m", "hubbub", "run", "arena", *words, "--transport", "inline", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        summary = json.loads(process.stdout.read())
        peak_kib = os.wait4(process.pid, 0)[2].ru_maxrss
    return summary["sim_s"] / summary["wall"]["run_s"], peak_kib / 1024


def measure(build: Path | None) -> Iterator[Figure]:
    roam(1000, 10, robot=Roamers)  # compiles the loops, or loads them
    # First, while this process is small: a child's peak memory starts from its parent's.
    pace, peak_mib = np.median([largest_swarm() for _ in range(ROUNDS)], axis=0).tolist()
    yield Figure("100,000 robots, against real time", pace, "×", at_least=1)
    yield Figure("100,000 robots, memory", peak_mib, "MiB", at_most=1024)
    if build:
        with TemporaryDirectory() as scratch:
            yield from race(Argos(build.resolve(), Path(scratch)))
    for robots, steps in (10, 5000), (30, 2000), (100, 1000), (1000, 200):
        arrays, plain = turns_per_s(robots, steps, robot=Roamers), turns_per_s(robots, steps)
        yield Figure(f"{robots:,} robots ({arrays:,.0f} turns/s), against plain robots", arrays / plain, "×")
    yield Figure("a trace's cost", 100 / share_of_speed(is_traced=True) - 100, "%", at_most=50)
    for name, settings in features():
        yield Figure(f"with {name}", share_of_speed(**settings), "× the turns/s", at_least=0.333)
    flock = {"robot": f"{EXAMPLES}/flocking.py", "body.sensors": ["rays", "pose"]}
    yield Figure("flocking, 1,000 robots", turns_per_s(1000, 300, **flock), "turns/s")
    if find_spec("torch"):
        network = f"{EXAMPLES}/network.py"
        yield Figure("the torch network, 1,000 robots", turns_per_s(1000, 300, robot=network), "turns/s")
    else:
        print("Skipped: the network, which needs torch.", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--argos", type=Path, default=os.getenv("ARGOS"), help="the folder in which cmake built ARGoS 3"
    )
    given = parser.parse_args()
    if not given.argos:
        print("Skipped: what needs --argos.", file=sys.stderr)
    elif not (given.argos / "core" / "argos3").exists():
        parser.error(f"{given.argos} holds no core/argos3, so it is no build of ARGoS")
    main(lambda: measure(given.argos))
