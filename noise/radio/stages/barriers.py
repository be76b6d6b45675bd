"""Jams, cuts and partitions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hubbub.base.section import Section, setting
from hubbub.noise.radio.fates import CUT, DELIVERED
from hubbub.noise.radio.stages.stock import first_start_ns, jam
from hubbub.noise.radio.store import Store


class Region(Section):
    x_m: float = setting(0.0, "Its centre")
    y_m: float = setting(0.0, "Its centre")
    radius_m: float = setting(1.0, "Its radius", least=0)


class Barrier(NamedTuple):
    from_ns: int
    until_ns: int
    jam: Region | None
    cut: dict[int, int]  # for a sender, the robot that no longer hears it
    sides: dict[int, int]  # of a partition, by robot

    def parts(self, senders: NDArray[np.intp], listeners: NDArray[np.intp]) -> Any:
        """Whether this cut or partition is between each pair."""
        if self.cut:
            return np.any([(senders == one) & (listeners == to) for one, to in self.cut.items()], axis=0)
        highest_id = max(int(senders.max(initial=0)), int(listeners.max(initial=0)), *self.sides)
        side_of = np.full(highest_id + 1, -1)  # those that no group names are one more side
        side_of[list(self.sides)] = list(self.sides.values())
        return side_of[senders] != side_of[listeners]

    def spoil(self, store: Store) -> None:
        """The frames that have ended, and were on the air at any time while this lasted."""
        if self.jam:
            circle = map(float, (self.jam.x_m, self.jam.y_m, self.jam.radius_m))
            store.run(jam, *circle, self.from_ns, self.until_ns)
            return
        # The links have seen to the frames that started since.
        frames, pairs, slots = store.frames.array, store.pairs.array, store.ended_slots()
        slots = slots[(frames["start_ns"][slots] < self.from_ns) & (self.from_ns < frames["end_ns"][slots])]
        places, senders = store.pairs_of(slots), frames["sender"][slots].repeat(frames["count"][slots])
        are_cut = self.parts(senders, pairs["listener"][places]) & (pairs["fate"][places] == DELIVERED)
        pairs["fate"][places[are_cut]] = CUT


def spoil_all(barriers: Sequence[Barrier], store: Store, now_ns: int) -> None:
    first_ns = store.run(first_start_ns)
    for barrier in barriers:
        if barrier.from_ns <= now_ns and first_ns < (barrier.until_ns if barrier.jam else barrier.from_ns):
            barrier.spoil(store)
