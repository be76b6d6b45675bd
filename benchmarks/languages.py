"""The scenarios in which robots with bodies invent words, at their usual size and at larger ones."""

import time
from collections.abc import Iterator
from typing import Any

from commands import as_words, command
from figures import Figure, main

import hubbub

SEED = 41
_UNTIL_CUT_OFF = {"radio.loss": 1}  # so that the team cannot pass its lesson early
_INVENTING = {"protocol": "learned"}
# A scenario, its fixed settings, the setting that grows, and its values.
GROWTH = [
    ("population", {"meet_s": 50, "max_s": 50, "test_s": 10}, "groups", [[8, 8], [80, 80], [800, 800]]),
    ("school", _UNTIL_CUT_OFF, "max_iterations", [300, 3000]),
    ("school", _UNTIL_CUT_OFF | {"max_iterations": 300}, "robots", [2, 8]),
    ("box-pushing", _INVENTING | {"test_poses": 1}, "steps", [1000, 10_000]),
    ("foraging", _INVENTING | {"pucks": 0}, "minutes", [30, 300]),
    ("foraging", _INVENTING | {"pucks": 0, "minutes": 10}, "robots", [4, 40, 400]),
    ("foraging", {"drive": "wheels", "pucks": 0, "minutes": 1}, "robots", [40, 400, 4000]),
]


def turn_us(scenario: str, settings: dict[str, Any]) -> float:
    """CPU time through the Python API, with the run's start and end."""
    began = time.process_time()
    result = hubbub.run(scenario, seed=SEED, transport="inline", **settings)
    return 1e6 * (time.process_time() - began) / result.turns


def measure() -> Iterator[Figure]:
    hubbub.run("population", groups=[50], max_s=1, test_s=1, transport="inline")  # compiles
    for words in (
        ["population"],
        ["school"],
        *([each, *as_words(_INVENTING)] for each in ("box-pushing", "foraging")),
    ):
        for transport in "inline", "process":
            cost = command("run", *words, "--seed", SEED, "--transport", transport)
            yield Figure(f"`hubbub run {' '.join(words)} --transport {transport}`", cost.seconds, "s")
    for scenario, fixed, key, (usual, *larger) in GROWTH:
        what = " ".join([scenario, *as_words(fixed)])
        turn_us(scenario, fixed | {key: usual})  # imports
        usual_us = turn_us(scenario, fixed | {key: usual})
        yield Figure(f"`{what} {key}={usual}`", usual_us, "µs a turn")
        for size in larger:
            ratio = turn_us(scenario, fixed | {key: size}) / usual_us
            yield Figure(f"a turn with `{key}={size}`, against that", ratio, "×", at_most=2)


if __name__ == "__main__":
    main(measure)
