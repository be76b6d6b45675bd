"""Owns the tables of `Air`, and makes room in them."""

from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.rows import joined_ranges
from hubbub.noise.radio.air import NONE, Air, FrameRow, LinkRow, Pair, Signal, State, Station
from hubbub.noise.radio.limits import check_frames, check_held_receptions
from hubbub.noise.radio.tables import Runner, Table

_FIRST_ROWS = 8
_ROOMY_PAIRS = 2048  # with fewer, packing them would come too often
_NO_SIGNAL = 0, 1, nan, nan, nan


class Store(Runner):
    def __init__(self, robots: int, copies: int = 1) -> None:
        super().__init__(robots)
        self.robots = robots
        self._state = Table(self, State, 1)
        self.state: State = self._state.first_row()
        self.state.free, self.state.copy_robots = NONE, robots // copies
        self.frames = Table(self, FrameRow, max(_FIRST_ROWS, robots))
        self.new, self.ended = (Table(self, np.int32, self.frames.length) for _ in range(2))
        self.pairs, self.links = (Table(self, row, 4 * robots) for row in (Pair, LinkRow))
        self.signals = Table(self, Signal, 1)
        self.stations = Table(self, Station, robots)
        self.poses = Table(self, np.float64, (robots, 3))
        self.bundle()

    def bundle(self) -> None:
        tables = self._state, self.frames, self.pairs, self.signals, self.links, self.stations, self.poses
        self.shared = Air(*(table.rows for table in (*tables, self.new, self.ended)))

    def room_for_frames(self, more: int) -> None:
        state = self.state
        check_frames(state.frames - state.parcels + more)
        self.room_for_rows(more)

    def room_for_rows(self, more: int) -> None:
        if (rows := self.state.frames + more) > self.frames.length:
            for table in self.frames, self.new, self.ended:
                table.grow(rows)
            self.bundle()

    def room_for_pairs(self, more: int) -> None:
        """Pairs are only ever added at the end, so those of frames that have gone are dropped here."""
        state = self.state
        if state.pairs + more <= self.pairs.length:
            return
        slots = self.used_slots()
        counts = self.frames.array["count"][slots]
        state.pairs = held = int(counts.sum())
        check_held_receptions(held + more)
        kept = self.pairs_of(slots)
        self.frames.array["first"][slots] = counts.cumsum() - counts
        length = max(2 * (held + more), min(2 * self.pairs.length, _ROOMY_PAIRS))
        for table in (self.pairs, self.signals) if state.has_signals else (self.pairs,):
            packed = table.array.take(kept)
            if length > table.length:
                table.replace(np.zeros(length, packed.dtype))
            table.array[:held] = packed
        self.bundle()

    def keep_signals(self) -> None:
        """From now on."""
        if not self.state.has_signals:
            self.state.has_signals = True
            signals = np.zeros(self.pairs.length, self.signals.array.dtype)
            signals[: self.state.pairs] = _NO_SIGNAL
            self.signals.replace(signals)
            self.bundle()

    def used_slots(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.frames.array["is_used"][: self.state.slots])

    def ended_slots(self) -> Any:
        return self.ended.array[: self.state.ended]

    def pairs_of(self, slots: Any) -> Any:
        """The places of all these frames' pairs."""
        return joined_ranges(self.frames.array["first"][slots], self.frames.array["count"][slots])

    def clear(self) -> None:
        """Let go of the rows that are no frames. No frame may be left."""
        state = self.state
        state.frames = state.slots = state.pairs = state.parcels = state.copies_out = 0
        state.free = NONE
