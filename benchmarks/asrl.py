"""How fast `asrl` runs inline, what each variant costs, and whether memory grows."""

import time
from collections.abc import Iterator
from typing import Any

from commands import as_words, command
from figures import Figure, main

import hubbub

BASIC = {"robots": 3, "concepts": 10}
VARIANTS: dict[str, dict[str, Any]] = {
    "win-stay": {"learner": "win-stay"},
    "Q-learning": {"learner": "q"},
    "a window": {"window": 20},
    "individual reinforcement": {"reinforcement": "individual"},
    "20% loss": {"radio.loss": 0.2},
    "bystanders on aloha": {"robots": 6, "bystanders": 3, "radio.access": "aloha"},
    "acknowledgements": {"radio.acks": True},
    "acknowledgements and 20% loss": {"radio.loss": 0.2, "radio.acks": True},
    "watching": {"watch": "current", "watch_error": 0.1},
    "drift": {"drift_m": 2.2},
    "sequences judged at the end": {"steps": 2, "reinforce_at": "end"},
    "late verdicts": {"reward_noise.late": 1, "eligibility": [0, 1]},
    "a rotating leader": {"leader": "rotating"},
    "enrolment": {"robots": 8, "enrol": True, "learner": "win-stay"},
    "broadcast contexts": {"sensors": [2], "context_mismatch": 0.5, "broadcast_context": True},
    "thrift": {"sensors": [2], "signals": 10, "thrift": 1},
    "generalising": {"sensors": [2, 2, 2], "irrelevant_sensors": 2, "generalise": True},
    "phrases": {"concepts": None, "slots": [3, 3, 3]},
}


def per_second(iterations: int, **settings: Any) -> tuple[float, float]:
    """Iterations and turns in a second of CPU time. A team that converges early works on."""
    settings = BASIC | settings | {"max_iterations": iterations, "until_s": iterations}
    began = time.process_time()
    result = hubbub.run("asrl", seed=0, transport="inline", **settings)
    spent_s = time.process_time() - began
    return result.sim_s / spent_s, result.turns / spent_s


def command_line(iterations: int) -> tuple[float, float]:
    """Iterations a second, and the peak memory in MiB, of one `hubbub run`."""
    words = as_words(BASIC | {"max_iterations": iterations, "until_s": iterations})
    cost = command("run", "asrl", *words, "--seed", 0, "--transport", "inline", "--json")
    return cost.summary["sim_s"] / cost.summary["wall"]["run_s"], cost.peak_mib


def measure() -> Iterator[Figure]:
    # First, while this process is small: a child's peak memory starts from its parent's.
    (_, short_mib), (rate, long_mib) = command_line(30_000), command_line(130_000)  # both load numba
    yield Figure("asrl, 3 robots, 10 concepts, command line", rate, "iterations/s", at_least=30_000)
    yield Figure(
        "asrl, memory at 130,000 iterations less that at 30,000", long_mib - short_mib, "MiB", at_most=1
    )
    per_second(100, **VARIANTS["phrases"])  # imports
    rate = max(per_second(20_000)[0] for _ in range(3))
    yield Figure("asrl, 3 robots, 10 concepts", rate, "iterations/s", at_least=30_000)
    yield Figure(
        "asrl, 2 robots, 3 concepts, a run of 100", per_second(100, robots=2, concepts=3)[0], "iterations/s"
    )
    yield Figure("asrl, 128 robots", per_second(500, robots=128)[1], "turns/s")
    for name, settings in VARIANTS.items():
        ratio = per_second(5_000, **settings)[1] / per_second(5_000)[1]
        yield Figure(f"asrl with {name}", ratio, "× the basic language's turns/s", at_least=0.5)


if __name__ == "__main__":
    main(measure)
