"""Random numbers for many copies at once. What a copy draws depends only on its own seed and age."""

from functools import cache
from math import cos, inf, log, sqrt, tau

import numpy as np

from hubbub.noise.chance import Chance, keyed_draw
from hubbub.scenarios.arena.physics import unchecked
from hubbub.scenarios.arena.physics.nearby import Array


class Draws:
    def __init__(self, copies: int, robots: int) -> None:
        self.keys = np.zeros(copies, np.uint64)
        self.ticks = 0
        self.reset_at = np.zeros(copies, np.int64)  # in ticks
        self._robots = np.arange(robots)

    def uniform(self, purpose: str, copies: Array, items: Array, round: Array) -> Array:
        """A number for each copy, item and round, which are broadcast together."""
        items, round = np.asarray(items, np.uint64), np.asarray(round, np.uint64)
        return _chance(purpose).draw_arrays(np.atleast_1d(items), np.atleast_1d(round), self.keys[copies])

    def uniform_now(self, purpose: str) -> Array:
        """This tick's number for each robot."""
        copies = np.arange(len(self.keys))[:, None]
        return self.uniform(purpose, copies, self._robots, self.ticks - self.reset_at[copies]).ravel()

    def normal_now(self, purpose: str, width: int) -> Array:
        """This tick's, with a row for each robot."""
        drawn = np.zeros((len(self.keys) * len(self._robots), width))
        self.blur(purpose, drawn, spread=1.0)
        return drawn

    def blur(
        self,
        purpose: str,
        rows: Array,
        spread: float = 0.0,
        share: float = 0.0,
        least: float = -inf,
        most: float = inf,
    ) -> None:
        """Add this tick's normal noise to each number under `most`: `spread`, and `share` of the number."""
        noise = float(spread), float(share), float(least), float(most)
        unchecked(_blur)(rows, noise, _key(purpose), self.keys, self.ticks, self.reset_at)


def _blur(
    rows: Array, noise: tuple[float, float, float, float], key: int, keys: Array, tick: int, reset_at: Array
) -> None:
    spread, share, least, most = noise
    items = rows.size // len(keys)
    for copy in range(len(keys)):
        age = tick - reset_at[copy]
        for item in range(items):
            value = rows.flat[copy * items + item]
            if value < most and (spread or value):  # Box and Muller's transform
                size = sqrt(-2 * log(1 - keyed_draw(key, 2 * item, age, keys[copy])))
                normal = size * cos(tau * keyed_draw(key, 2 * item + 1, age, keys[copy]))
                value += (spread + share * value) * normal
                rows.flat[copy * items + item] = min(max(value, least), most)


@cache
def _chance(purpose: str) -> Chance:
    return Chance("arena", purpose)


@cache
def _key(purpose: str) -> np.uint64:
    return np.uint64(_chance(purpose).key)
