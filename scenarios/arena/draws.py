"""Random numbers for many copies at once. What a copy draws depends only on its own seed and age."""

from functools import cache

import numpy as np

from hubbub.noise.chance import Chance
from hubbub.scenarios.arena.physics.nearby import Array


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
            copies = np.arange(len(self.keys))[:, None]
            items = np.arange(self._robots * width)
            return self.uniform(purpose, copies, items, self.ticks - self.reset_at[copies]).reshape(-1, width)
        copies, items = np.divmod(cells, self._robots * width)
        return self.uniform(purpose, copies, items, self.ticks - self.reset_at[copies])

    def normal_now(self, purpose: str, width: int, cells: Array = None) -> Array:
        from scipy.special import ndtri  # slow to load, and most runs have no noise

        return ndtri(np.maximum(self.uniform_now(purpose, width, cells), 2.0**-54))


@cache
def _chance(purpose: str) -> Chance:
    return Chance("arena", purpose)
