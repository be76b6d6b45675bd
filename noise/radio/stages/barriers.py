"""Jams, cuts and partitions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hubbub.base.section import Section, setting
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.space import Space
from hubbub.noise.radio.stages.stage import Stage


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
        side_of = np.full(1 + max(senders.max(initial=0), listeners.max(initial=0), *self.sides), -1)
        side_of[list(self.sides)] = list(self.sides.values())
        return side_of[senders] != side_of[listeners]

    def spoil(self, frames: list[Frame], space: Space) -> None:
        if not self.jam:  # the links have seen to the frames that started since
            for frame in frames:
                if frame.start_ns < self.from_ns < frame.end_ns:
                    listeners = np.array(frame.listeners, np.intp)
                    are_cut = self.parts(np.full_like(listeners, frame.sender), listeners)
                    frame.fates |= dict.fromkeys(listeners[are_cut].tolist(), "cut")
            return
        centre, points, radius_m = complex(self.jam.x_m, self.jam.y_m), space.points(), self.jam.radius_m
        for frame in frames:
            # A frame that takes no time is on the air at its start.
            has_begun = self.from_ns < frame.end_ns or self.from_ns <= frame.start_ns
            if has_begun and frame.start_ns < self.until_ns:
                for robot in frame.listeners:
                    if abs(points[robot] - centre) <= radius_m:
                        frame.fates[robot] = "jammed"


class Barriers(Stage):
    """Each spoils the frames that are on the air at any time while it lasts."""

    purpose = "Barriers"

    def __init__(self, barriers: Sequence[Barrier]) -> None:
        self.barriers = barriers

    def apply(self, frames: list[Frame]) -> None:
        first_ns, last_ns = min(frame.start_ns for frame in frames), frames[-1].end_ns
        for barrier in self.barriers:
            if barrier.from_ns <= last_ns and first_ns < barrier.until_ns:
                barrier.spoil(frames, self.space)
