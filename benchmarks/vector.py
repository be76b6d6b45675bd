"""Steps a second of `hubbub.vector_env`, beside VMAS's `transport`. Needs the `peers` extra."""

import time
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np
import torch
import vmas
from figures import Figure, main

import hubbub

_ROUNDS, _ROUND_S, _PLAYS = 5, 2.0, 16
_EPISODE_STEPS = 2640  # ours, at the defaults


def ours(copies: int) -> tuple[Callable[[int], object], float]:
    """A step at random, and the seconds that resets add to each if episodes run their whole length."""
    env = hubbub.vector_env("box-pushing", copies, drive="wheels", radio={"loss": 0.1})
    plays = np.random.default_rng(0).uniform(-1, 1, (_PLAYS, *env.action_space.shape)).astype(np.float32)
    plays[..., env.action_names.index("speaks")] = 1
    env.reset(seed=0)
    began = time.perf_counter()
    env.reset(seed=1)
    return lambda step: env.step(plays[step % _PLAYS]), (time.perf_counter() - began) / _EPISODE_STEPS


def theirs(copies: int) -> Callable[[int], object]:
    """It is never reset."""
    env = vmas.make_env("transport", copies, n_agents=2, seed=0)
    plays = [list(2 * torch.rand(2, copies, 2) - 1) for _ in range(_PLAYS)]
    return lambda step: env.step(plays[step % _PLAYS])


def seconds_a_step(step: Callable[[int], object]) -> float:
    steps, began = 0, time.perf_counter()
    while time.perf_counter() < began + _ROUND_S:
        step(steps := steps + 1)
    return (time.perf_counter() - began) / steps


def measure() -> Iterator[Figure]:
    for copies, target in (1, 2), (64, 2), (4096, 0.5):
        (own, reset_s), peer = ours(copies), theirs(copies)
        seconds_a_step(own), seconds_a_step(peer)  # to compile and warm up
        pairs = [(seconds_a_step(own) + reset_s, seconds_a_step(peer)) for _ in range(_ROUNDS)]
        for name, times_s in zip(("hubbub", "VMAS"), zip(*pairs)):
            yield Figure(f"{name}, {copies:,} copies", copies / median(times_s), "steps/s")
        yield Figure("hubbub over VMAS", median(other / one for one, other in pairs), "×", at_least=target)


if __name__ == "__main__":
    main(measure)
