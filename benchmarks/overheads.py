"""Start-up time, the trace's cost, and memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import psutil
from commands import command
from figures import Figure, main

import hubbub
from hubbub import Findings, Swarm
from hubbub.scenarios.chatter.world import Chatter

HUBBUB = [sys.executable, "-m", "hubbub"]
MIB = 2**20


class Weighing(Chatter):
    """Measures its robots' memory while they are alive."""

    def run(self, swarm: Swarm):
        yield from super().run(swarm)
        sizes = [child.memory_full_info().pss for child in psutil.Process().children(recursive=True)]
        return Findings({"mib_each": sum(sizes) / len(swarm.robots) / MIB})


def command_s(words: str, status: int = 0) -> float:
    """The best of three."""
    return min(command(*words.split(), status=status).seconds for _ in range(3))


def trace_cost(scenario: str, **settings: object) -> float:
    """In per cent, from the best of five runs with a trace and five without."""
    plain, traced = [], []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            for times, out in ((plain, None), (traced, folder)):
                times.append(
                    hubbub.run(scenario, transport="inline", seed=1, out=out, **settings).wall["run_s"]
                )
    return 100 * (min(traced) / min(plain) - 1)


def peak_mib(turns: int) -> float:
    words = f"run chatter robots=100 steps={turns // 100} radio.loss=0.1 --transport inline".split()
    process, peak = psutil.Popen([*HUBBUB, *words], stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    return peak / MIB


def measure() -> Iterator[Figure]:
    yield Figure("`hubbub --help`", command_s("--help"), "s", at_most=0.3)
    yield Figure("refusing bad input", command_s("run foraging radio.loss=20", status=2), "s", at_most=1)
    for words in ("chatter", "asrl concepts=3", "box-pushing policy=scripted", "foraging policy=social"):
        yield Figure(
            f"`hubbub run {words}`, start to end", command_s(f"run {words} --seed 1"), "s", at_most=1
        )
    for robots, start_s in ((128, 2), (512, None)):
        result = hubbub.run(Weighing, robots=robots, steps=20, radio={"loss": 0.1})
        yield Figure(f"starting {robots} processes", result.wall["start_s"], "s", at_most=start_s)
        yield Figure(f"memory (PSS) of each of {robots}", result.metrics["mib_each"], "MiB", at_most=8)
    result = hubbub.run("chatter", robots=20_000, steps=20, radio={"loss": 0.1}, transport="inline")
    yield Figure("20,000 robots inline", result.turns / result.wall["run_s"], "turns/s")
    for scenario, settings in (
        ("chatter", {"robots": 10, "steps": 2000}),
        ("chatter", {"robots": 1000, "steps": 50}),
        ("asrl", {"robots": 3, "concepts": 10, "max_iterations": 5000}),
        ("box-pushing", {}),
        ("foraging", {}),
    ):
        robots = f", {settings['robots']:,} robots" if "robots" in settings else ""
        yield Figure(
            f"writing a trace: {scenario}{robots}", trace_cost(scenario, **settings), "%", at_most=30
        )
    yield Figure(
        "memory grown from 100,000 to 10 million turns", peak_mib(10**7) - peak_mib(10**5), "MiB", at_most=5
    )


if __name__ == "__main__":
    main(measure)
