"""The process transport beside bare ZeroMQ, on `chatter`: medians of five runs, taken in rotation."""

from collections.abc import Iterator

from chatter import PROCESSES, race
from figures import Figure, main

LONG_TURNS = 120_000  # enough to dwarf the time before a small swarm's radio is compiled


def measure() -> Iterator[Figure]:
    for robots, (short, _) in PROCESSES.items():
        for steps in short, LONG_TURNS // robots:
            ours, bare, inline = race(["process", "on_zeromq", "inline"], robots, steps, rounds=5)
            what = f"{robots} processes, {steps:,} steps"
            rates = f"{ours:,.0f} turns/s; bare ZeroMQ {bare:,.0f}"
            yield Figure(f"{what} ({rates})", 100 * ours / bare, "%", at_least=70)
            # Robots wait while the engine works, so its time adds to that of the sockets.
            yield Figure(
                f"{what}, if sockets and engine cost what each does alone", 100 / (1 + bare / inline), "%"
            )


if __name__ == "__main__":
    main(measure)
