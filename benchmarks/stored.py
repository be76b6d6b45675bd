"""Work on what is stored: merging, resuming and loading a study, and a sweep that starts from tables."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import command
from figures import Figure, main

import hubbub

SHARDS = 4
TINY = ["chatter", "robots=1", "steps=1", "radio.loss=0,0.1"]


def seconds(call: Callable[..., object], *arguments: object, **options: object) -> float:
    began = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - began


def study_s(folder: Path, runs: int) -> dict[str, float]:
    parts, whole, words = folder / "parts", folder / "whole", ["sweep", *TINY, "--runs", runs // 2]
    for index in range(SHARDS):
        command(*words, "--shard", f"{index}/{SHARDS}", "--out", parts / str(index))
    return {
        "`hubbub merge`": command("merge", parts, "--out", whole).seconds,
        "`hubbub.merge`": seconds(hubbub.merge, parts, out=folder / "again"),
        "`hubbub sweep` with nothing left to run": command(*words, "--out", whole).seconds,
        "`hubbub.load_study`": seconds(hubbub.load_study, whole),
        "`hubbub report`": command("report", whole).seconds,
    }


def measure() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        study_s(Path(scratch, "first"), 2 * SHARDS)  # imports
        usual, large = (study_s(Path(scratch, str(runs)), runs) for runs in (4000, 40_000))
        for what, usual_s in usual.items():
            yield Figure(f"{what}, 4,000 runs", usual_s, "s")
            yield Figure("the same at 40,000, against that", large[what] / usual_s, "×", at_most=12)

        team = {"robots": 8, "concepts": 20, "max_iterations": 200, "until_s": 200}
        taught, runs = Path(scratch, "taught"), 200
        hubbub.run("asrl", seed=1, transport="inline", out=taught, **team)
        for what, settings in ("from nothing", team), ("with `load`", team | {"load": taught}):
            took_s = seconds(hubbub.sweep, "asrl", runs=runs, out=Path(scratch, what), **settings)
            yield Figure(f"`hubbub.sweep` of a team of 8, {what}", 1000 * took_s / runs, "ms a run")


if __name__ == "__main__":
    main(measure)
