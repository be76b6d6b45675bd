"""Jams, cuts and partitions."""

from collections.abc import Sequence
from typing import NamedTuple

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

    def caught(self, frames: list[Frame]) -> list[Frame]:
        """A frame that takes no time is on the air at its start."""
        from_ns, until_ns = self.from_ns, self.until_ns
        return [f for f in frames if f.start_ns < until_ns and (from_ns < f.end_ns or from_ns <= f.start_ns)]

    def spoil(self, frames: list[Frame], space: Space) -> None:
        if self.jam:
            centre, points, radius_m = complex(self.jam.x_m, self.jam.y_m), space.points(), self.jam.radius_m
            for frame in frames:
                for robot in frame.listeners:
                    if abs(points[robot] - centre) <= radius_m:
                        frame.fates[robot] = "jammed"
        elif self.cut:
            for frame in frames:
                if (robot := self.cut.get(frame.sender, -1)) in frame.listeners:
                    frame.fates[robot] = "cut"
        else:
            side_of = self.sides.get
            for frame in frames:
                side = side_of(frame.sender)
                for robot in frame.listeners:
                    if side_of(robot) != side:
                        frame.fates[robot] = "cut"


class Barriers(Stage):
    """Each spoils the frames that are on the air at any time while it lasts."""

    purpose = "Barriers"

    def __init__(self, barriers: Sequence[Barrier]) -> None:
        self.barriers = barriers

    def apply(self, frames: list[Frame]) -> None:
        first_ns, last_ns = min(frame.start_ns for frame in frames), frames[-1].end_ns
        for barrier in self.barriers:
            if barrier.from_ns <= last_ns and first_ns < barrier.until_ns:
                barrier.spoil(barrier.caught(frames), self.space)
