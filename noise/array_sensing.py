"""Noise on senses that are arrays, with a row for each robot. It does what `SenseNoise` does."""

from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.payload import copied
from hubbub.noise.chance import Chance
from hubbub.noise.sensing import NoiseSettings

Array = NDArray[Any]
Columns = dict[str, Array]

_LOST, _FLIPPED, _LATE = (np.array(kind, np.uint64) for kind in range(3))


class ArraySenseNoise:
    def __init__(
        self,
        settings: NoiseSettings,
        robots: int,
        chance: Chance,
        misread: Callable[[Any, Random], Any] | None,
    ) -> None:
        """With no `misread`, numbers are negated and truths inverted."""
        self.settings, self.chance, self.misread = settings, chance, misread
        self.turns = np.zeros(robots, np.uint64)
        self.past: Columns = {}  # each robot's last `late_turns` readings, in a ring
        self.remembered = np.zeros(robots, np.int64)  # how many have gone into the ring

    def __call__(self, robots: Array, senses: Columns) -> tuple[Columns, Array | None]:
        """The senses as these robots get them and, if any can be lost, which rows are. Those hold zeros."""
        settings, draw = self.settings, self.chance.draw_arrays
        self.turns[robots] += 1
        keys = robots.astype(np.uint64), self.turns[robots]
        senses = {name: column.copy() for name, column in senses.items()}
        lost = draw(*keys, _LOST) < settings.lost if settings.lost else np.zeros(len(robots), bool)
        if settings.late:
            lost |= self._delay(robots, senses, draw(*keys, _LATE) < settings.late)
        if settings.flipped:
            flipped = np.flatnonzero((draw(*keys, _FLIPPED) < settings.flipped) & ~lost)
            if self.misread:
                self._misread(robots, senses, flipped, lost, self.misread)
            else:
                _flip(senses, flipped)
        for column in senses.values():
            column[lost] = 0
        return senses, lost if settings.lost or settings.late or lost.any() else None

    def _delay(self, robots: Array, senses: Columns, late: Array) -> Array:
        """Gives the late rows that have no reading from so long ago."""
        depth, count = self.settings.late_turns, len(self.turns)
        forms = {name: ((depth, count, *column.shape[1:]), column.dtype) for name, column in senses.items()}
        if forms != {name: (ring.shape, ring.dtype) for name, ring in self.past.items()}:
            self.past = {name: np.zeros(*form) for name, form in forms.items()}
            self.remembered[:] = 0
        remembered = self.remembered[robots]
        slots = remembered % depth
        for name, column in senses.items():
            stale = self.past[name][slots[late], robots[late]]
            self.past[name][slots, robots] = column
            column[late] = stale
        self.remembered[robots] += 1
        return late & (remembered < depth)

    def _misread(
        self, robots: Array, senses: Columns, rows: Array, lost: Array, misread: Callable[[Any, Random], Any]
    ) -> None:
        for row, robot in zip(rows.tolist(), robots[rows].tolist()):
            reading = copied({name: column[row] for name, column in senses.items()})
            wrong = misread(reading, self.chance.rng(robot, int(self.turns[robot])))
            if wrong is None:
                lost[row] = True
                continue
            try:
                for name, column in senses.items():
                    column[row] = wrong[name]
            except LookupError, TypeError, ValueError:
                raise ValueError(
                    f"misread gave {wrong!r:.60}, but with turn_all it must keep the senses' names and shapes"
                ) from None


def _flip(senses: Columns, rows: Array) -> None:
    for name, column in senses.items():
        if column.dtype.kind in "iu":  # a uint8 cannot hold -1, nor an int8 128
            column = senses[name] = column.astype(np.int64)
        column[rows] = ~column[rows] if column.dtype == bool else -column[rows]
