"""`chatter` at 10% loss beside its peers: the medians of three runs each, taken in rotation."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, main

PEERS = Path(__file__).parent / "peers"
# robots: (steps, the least ratio to the faster peer)
PROCESSES = {2: (3000, 2), 8: (1000, 5), 32: (300, 7), 128: (30, 8)}
# robots: (steps, the least ratio to Mesa's faster space, and to Mesa with a KD-tree)
INLINE = {10: (5000, 1, None), 100: (2000, 2, None), 1000: (300, 3, 2), 10_000: (30, 10, 2)}


def printed_json(*words: object) -> dict:
    done = subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, check=True, timeout=300
    )
    return json.loads(next(line for line in done.stdout.splitlines() if line.startswith("{")))


def turns_per_s(contender: str, robots: int, steps: int) -> float:
    """A contender is one of our transports, or a peer's script and its argument."""
    script, *wiring = contender.split()
    if script.startswith("on_"):
        return printed_json(PEERS / f"{script}.py", robots, steps, *wiring)["turns_per_s"]
    settings = f"robots={robots}", f"steps={steps}", "radio.loss=0.1", *wiring
    summary = printed_json("-m", "hubbub", "run", "chatter", *settings, "--transport", script, "--json")
    return summary["turns"] / summary["wall"]["run_s"]


def race(contenders: list[str], robots: int, steps: int, rounds: int = 3) -> list[float]:
    rates = [[turns_per_s(each, robots, steps) for each in contenders] for _ in range(rounds)]
    return list(map(statistics.median, zip(*rates)))


def measure() -> Iterator[Figure]:
    for robots, (steps, target) in PROCESSES.items():
        contenders = ["process", "tcp", "on_helics hub", "on_helics mesh", "on_mosaik"]
        ours, tcp, hub, mesh, mosaik = race(contenders, robots, steps)
        helics = max(hub, mesh)
        rates = f"{ours:,.0f} turns/s; HELICS {helics:,.0f}, mosaik {mosaik:,.0f}"
        yield Figure(f"{robots} processes ({rates})", ours / max(helics, mosaik), "×", at_least=target)
        yield Figure(f"{robots} processes, tcp against process", tcp / ours, "×", at_least=0.5)
    for robots, (steps, space_target, tree_target) in INLINE.items():
        contenders = ["inline", "on_mesa classic", "on_mesa array", "on_mesa kdtree"]
        ours, classic, array, tree = race(contenders, robots, steps)
        what, space = f"{robots:,} inline", max(classic, array)
        yield Figure(
            f"{what} ({ours:,.0f} turns/s; Mesa {space:,.0f})", ours / space, "×", at_least=space_target
        )
        yield Figure(f"{what} (Mesa with a KD-tree {tree:,.0f})", ours / tree, "×", at_least=tree_target)


if __name__ == "__main__":
    main(measure)
