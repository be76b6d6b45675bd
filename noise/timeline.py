"""Things that happen to the radio and the robots at set times."""

from dataclasses import replace
from typing import Any

from hubbub.noise.bad_input import BadInput
from hubbub.noise.frame import NEVER_NS, Frame, to_ns
from hubbub.noise.radio_settings import RadioSettings
from hubbub.noise.section import Section, duration, setting
from hubbub.noise.space import Space
from hubbub.noise.stage import Stage

MAX_EVENTS = 1000
_ACTIONS = ("radio", "jam", "cut", "partition", "mute", "crash", "restart")


class Region(Section):
    x_m: float = setting(0.0, "Its centre")
    y_m: float = setting(0.0, "Its centre")
    radius_m: float = setting(1.0, "Its radius", least=0)


class Event(Section):
    at_s: float = duration(0.0, "When it happens")
    until_s: float | None = duration(None, "When it is undone; after a crash, when a fresh robot starts")
    radio: dict[str, Any] | None = setting(None, "New values for radio settings")
    jam: Region | None = setting(None, "A circle in which nobody hears")
    cut: tuple[int, int] | None = setting(None, "Two robots that no longer hear each other", least=0)
    one_way: bool = setting(False, "Cut only the frames from the first robot to the second")
    partition: list[list[int]] | None = setting(
        None, "Groups that hear only their own; the rest are one", least=0
    )
    mute: int | None = setting(None, "A robot whose radio no longer sends", least=0)
    crash: int | None = setting(None, "A robot that dies", least=0)
    restart: int | None = setting(None, "A robot that is replaced by a fresh one", least=0)

    def __post_init__(self) -> None:
        where = f"the timeline's event at {self.at_s:g} s"
        if sum(getattr(self, action) is not None for action in _ACTIONS) != 1:
            raise BadInput(f"{where} must have exactly one of {', '.join(_ACTIONS)}.")
        if self.until_s is not None and (self.until_s <= self.at_s or self.restart is not None):
            why = "a restart cannot be undone" if self.restart is not None else "it must come after at_s"
            raise BadInput(f"{where} has until_s={self.until_s:g}, but {why}.")
        if self.one_way and not self.cut:
            raise BadInput(f"{where} has one_way, which goes only with cut.")
        if len(set(self.robots)) < len(self.robots):
            raise BadInput(f"{where} names a robot twice.")
        self.at_ns, self.until_ns = (
            to_ns(self.at_s),
            NEVER_NS if self.until_s is None else to_ns(self.until_s),
        )
        self.groups = {
            robot: group for group, members in enumerate(self.partition or ()) for robot in members
        }

    @property
    def robots(self) -> list[int]:
        named = [self.mute, self.crash, self.restart, *(self.cut or ())]
        named += [robot for group in self.partition or () for robot in group]
        return [robot for robot in named if robot is not None]

    def holds_at(self, now_ns: int) -> bool:
        return self.at_ns <= now_ns < self.until_ns

    def spoil(self, frame: Frame, space: Space) -> None:
        """Give its fate to each listener that this jam, cut or partition keeps the frame from."""
        sender, listeners = frame.sender, frame.listeners
        if self.jam:
            centre, points, radius_m = complex(self.jam.x_m, self.jam.y_m), space.points(), self.jam.radius_m
            frame.fates |= {robot: "jammed" for robot in listeners if abs(points[robot] - centre) <= radius_m}
        elif self.partition:
            side = self.groups.get(sender)
            frame.fates |= {robot: "cut" for robot in listeners if self.groups.get(robot) != side}
        elif self.cut and (sender == self.cut[0] or (sender == self.cut[1] and not self.one_way)):
            frame.fates |= {robot: "cut" for robot in listeners if robot in self.cut}


class Barriers(Stage):
    """Jams, cuts and partitions. Each spoils the frames that are on the air at any time while it lasts."""

    def __init__(self, events: list[Event]) -> None:
        self.events = events

    def apply(self, frames: list[Frame]) -> None:
        first_ns, last_ns = min(frame.start_ns for frame in frames), frames[-1].end_ns
        for event in self.events:
            if event.at_ns <= last_ns and first_ns < event.until_ns:
                for frame in frames:
                    if event.holds_at(frame.start_ns) or frame.start_ns < event.at_ns < frame.end_ns:
                        event.spoil(frame, self.space)


def moments_ns(timeline: list[Event]) -> list[int]:
    """The times at which anything starts or ends."""
    return sorted({time_ns for event in timeline for time_ns in (event.at_ns, event.until_ns)} - {NEVER_NS})


def radio_at(now_ns: int, radio: RadioSettings, timeline: list[Event]) -> RadioSettings:
    """The radio's settings with the changes that hold at this time; the latest change wins."""
    changes = sorted(
        (event for event in timeline if event.radio and event.holds_at(now_ns)), key=lambda e: e.at_ns
    )
    return replace(radio, **{key: value for event in changes for key, value in (event.radio or {}).items()})
