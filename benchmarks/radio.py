"""What each radio stage costs, per frame, on `chatter` inline. Each figure is the best of three runs.

python benchmarks/radio.py [--map FILE.yaml] [--links FILE.k7.gz]
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import command
from figures import Figure, main

import hubbub
from hubbub.base.floor_plan.pixels import FREE
from hubbub.scenarios.chatter.settings import ChatterSettings

AIR = {"airtime_s": 0.005}
STAGES = {
    "loss": {"loss": 0.1},
    "burst loss": {"loss": 0.1, "burst": 5},
    "soft edge": {"shadowing_db": 6},
    "bit errors": {"bit_error_rate": 0.005},
    "bit errors, no checksum": {"bit_error_rate": 0.005, "checksum": False},
    "delay and jitter": {"delay_s": 0.1, "jitter_s": 0.5},
    "duplicates": {"duplicate": 0.1},
    "turns": AIR,
    "turns with a bit rate": {"bitrate_bps": 9600},
    "tdma": {"access": "tdma", "airtime_s": 0.0005},
    "aloha": {"access": "aloha"} | AIR,
    "slotted-aloha": {"access": "slotted-aloha"} | AIR,
    "csma": {"access": "csma"} | AIR,
    "aloha with capture": {"access": "aloha", "capture_db": 6} | AIR,
    "802.15.4": {"preset": "802.15.4", "range_m": 1},
    "a range for each sender": {"range_m": [0.9, 1.1]},
    "measures": {"measures": ["distance", "bearing"]},
    "energy": {"tx_w": 1, "rx_w": 1} | AIR,
    "repeats": {"repeats": 2},
    "acks": {"acks": True},
    "shuffle": {"shuffle": True},
}
EXTRAS = {
    "a jam": {"timeline": [{"jam": {"radius_m": 3}}]},
    "two walls": {"walls": [[3, 0, 3, 5], [0, 3, 5, 3]]},
    "a partition": {"timeline": [{"partition": [list(range(50))]}]},
    "sense and reward noise": {"sense_noise": {"lost": 0.1}, "reward_noise": {"lost": 0.1}},
}


def frames_per_s(robots: int, steps: int = 0, **settings: object) -> float:
    settings |= {"robots": robots, "steps": steps or 40_000 // robots}
    runs = [hubbub.run("chatter", transport="inline", seed=seed, **settings) for seed in range(3)]
    return max(run.radio["frames"] / run.wall["run_s"] for run in runs)


def on_a_map(ros_map: Path) -> Iterator[Figure]:
    """Beside an open square with as many robots for each square metre of floor."""
    plan = ChatterSettings(map=str(ros_map)).floor_plan.map
    side_m = float(np.count_nonzero(plan.pixels == FREE) ** 0.5 * plan.pixel_m)
    for robots in 100, 1000:
        cost = frames_per_s(robots, arena_m=side_m) / frames_per_s(robots, map=ros_map)
        yield Figure(f"{robots:,} robots on {ros_map.name}, a frame", cost, "× in the open", at_most=2)


def with_links(table: Path) -> Iterator[Figure]:
    words = "chatter", "robots=50", "steps=1", f"radio.links={table}", "radio.channel=11"
    cost = command("run", *words, "--transport", "inline")
    yield Figure(f"a run of one step with {table.name}", cost.seconds, "s", at_most=2)
    grid = "radio.loss=0,0.1,0.2,0.3,0.4", "radio.delay_s=0,1,2,3"
    with TemporaryDirectory() as out:
        cost = command("sweep", *words, *grid, "--runs", 1, "--out", out)
    yield Figure("a sweep of 20 such runs, each a cell", cost.seconds, "s", at_most=4)


def measure(ros_map: Path | None, table: Path | None) -> Iterator[Figure]:
    yield Figure("no stage, 100 robots", frames_per_s(100), "frames/s")
    for name, settings in ({name: {"radio": radio} for name, radio in STAGES.items()} | EXTRAS).items():
        plain = frames_per_s(100)  # again, as the machine's pace drifts
        hundred, thousand = frames_per_s(100, **settings), frames_per_s(1000, **settings)
        what = f"{name} (a frame costs {hundred / thousand:.2f}× as much at 1,000 robots)"
        yield Figure(what, hundred / plain, "× no stage", at_least=0.333)
    # Frames that end at odd times cannot be taken in batches.
    for name, radio in {"turns": AIR, "csma and a soft edge": STAGES["csma"] | STAGES["soft edge"]}.items():
        few, many = (frames_per_s(n, 3, radio=radio | {"acks": True, "jitter_s": 0.05}) for n in (200, 2000))
        yield Figure(f"acks, jitter, {name}: a frame at 2,000 robots", few / many, "× at 200", at_most=2)
    if ros_map:
        yield from on_a_map(ros_map)
    if table:
        yield from with_links(table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", type=Path, default=os.getenv("MAP"), help="a ROS map")
    parser.add_argument(
        "--links",
        type=Path,
        default=os.getenv("LINKS"),
        help="measured links of up to 50 robots, with a channel 11",
    )
    given = parser.parse_args()
    for option in ("map", "links"):
        if not getattr(given, option):
            print(f"Skipped: what needs --{option}.", file=sys.stderr)
    main(lambda: measure(given.map, given.links))
