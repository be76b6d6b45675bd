"""Random numbers for many copies at once. What a copy draws depends only on its own seed and age."""

from functools import cache

import numpy as np
lazy from scipy.special import ndtri

from hubbub.noise.chance import Chance, keyed_draw
from hubbub.scenarios.arena.physics import unchecked
from hubbub.scenarios.arena.physics.nearby import Array

_ABOVE_ZERO = 2.0**-54  # so that no normal number is infinite


class Draws:
    def __init__(self, copies: int, robots: int) -> None:
        self.keys = np.zeros(copies, np.uint64)
        self.ticks = 0
        self.reset_at = np.zeros(copies, np.int64)  # in ticks
        self._robots = robots

    def uniform(self, purpose: str, copies: Array, items: Array, round: Array) -> Array:
        """A number for each copy, item and round, which are broadcast together."""
        items, round = np.asarray(items, np.uint64), np.asarray(round, np.uint64)
        return _chance(purpose).draw_arrays(np.atleast_1d(items), np.atleast_1d(round), self.keys[copies])

    def uniform_now(self, purpose: str, width: int, cells: Array = None) -> Array:
        """This tick's, for an array of so many columns with a row for each robot; or for its flat `cells`."""
        if cells is None:
            cells = np.arange(len(self.keys) * self._robots * width)
            return self.uniform_now(purpose, width, cells).reshape(-1, width)
        drawn, key = np.empty(len(cells)), np.uint64(_chance(purpose).key)
        unchecked(_fill)(drawn, cells, self._robots * width, key, self.keys, self.ticks, self.reset_at)
        return drawn

    def normal_now(self, purpose: str, width: int, cells: Array = None) -> Array:
        return ndtri(self.uniform_now(purpose, width, cells))


def _fill(
    drawn: Array, cells: Array, cells_a_copy: int, key: int, copy_keys: Array, tick: int, reset_at: Array
) -> None:
    for index in range(len(cells)):
        copy, item = divmod(cells[index], cells_a_copy)
        drawn[index] = max(keyed_draw(key, item, tick - reset_at[copy], copy_keys[copy]), _ABOVE_ZERO)


@cache
def _chance(purpose: str) -> Chance:
    return Chance("arena", purpose)
