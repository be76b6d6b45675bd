"""Random numbers for many copies at once. What a copy draws depends only on its own seed and age."""

from functools import cache

import numpy as np

from hubbub.noise.chance import Chance
from hubbub.scenarios.arena.physics import unchecked
from hubbub.scenarios.arena.physics.errors import Stream, fill_normal, fill_uniform
from hubbub.scenarios.arena.physics.nearby import Array


class Draws:
    def __init__(self, copies: int, robots: int) -> None:
        self.keys = np.zeros(copies, np.uint64)
        self.ticks = 0
        self.reset_at = np.zeros(copies, np.int64)  # in ticks
        self._rows = copies * robots

    def uniform(self, purpose: str, copies: Array, items: Array, round: Array) -> Array:
        """A number for each copy, item and round, which are broadcast together."""
        items, round = np.asarray(items, np.uint64), np.asarray(round, np.uint64)
        return _chance(purpose).draw_arrays(np.atleast_1d(items), np.atleast_1d(round), self.keys[copies])

    def stream(self, purpose: str) -> Stream:
        """This tick's, for a compiled loop."""
        return _key(purpose), self.keys, self.ticks, self.reset_at

    def uniform_now(self, purpose: str) -> Array:
        """A number for each robot."""
        drawn = np.empty(self._rows)
        unchecked(fill_uniform)(self.stream(purpose), drawn)
        return drawn

    def normal_now(self, purpose: str, width: int) -> Array:
        """A row of numbers for each robot."""
        drawn = np.empty((self._rows, width))
        unchecked(fill_normal)(self.stream(purpose), drawn)
        return drawn


@cache
def _chance(purpose: str) -> Chance:
    return Chance("arena", purpose)


@cache
def _key(purpose: str) -> np.uint64:
    return np.uint64(_chance(purpose).key)
