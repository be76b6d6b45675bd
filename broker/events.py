"""The timeline's events: what happens to the radio and the robots at set times."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

from hubbub.base.bad_input import BadInput, refusing_with
from hubbub.base.section import Section, duration, setting
from hubbub.base.time import NEVER_NS, NS_PER_S, to_ns
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.stages.barriers import Barrier, Region

MAX_EVENTS = 1000
_ACTIONS = ("radio", "jam", "cut", "partition", "mute", "crash", "restart")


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
        self.at_ns = to_ns(self.at_s)
        self.until_ns = NEVER_NS if self.until_s is None else to_ns(self.until_s)
        if self.until_s is not None and (self.until_ns <= self.at_ns or self.restart is not None):
            why = "a restart cannot be undone" if self.restart is not None else "it must come after at_s"
            raise BadInput(f"{where} has until_s={self.until_s:g}, but {why}.")
        if self.radio and "preset" in self.radio:
            raise BadInput(f"{where} sets radio.preset, but hardware cannot change in a run.")
        if self.one_way and not self.cut:
            raise BadInput(f"{where} has one_way, which goes only with cut.")
        if len(set(self.robots)) < len(self.robots):
            raise BadInput(f"{where} names a robot twice.")

    @property
    def robots(self) -> list[int]:
        named = [self.mute, self.crash, self.restart, *(self.cut or ())]
        named += [robot for group in self.partition or () for robot in group]
        return [robot for robot in named if robot is not None]

    def holds_at(self, now_ns: int) -> bool:
        return self.at_ns <= now_ns < self.until_ns

    @property
    def barrier(self) -> Barrier | None:
        if not (self.jam or self.cut or self.partition):
            return None
        links = [self.cut] if self.cut else []
        links += [(to, sender) for sender, to in links if not self.one_way]
        sides = {robot: side for side, group in enumerate(self.partition or ()) for robot in group}
        return Barrier(self.at_ns, self.until_ns, self.jam, dict(links), sides)


def barriers_of(timeline: list[Event]) -> list[Barrier]:
    return [barrier for event in timeline if (barrier := event.barrier)]


def moments_ns(timeline: list[Event]) -> list[int]:
    """The times at which anything starts or ends."""
    return sorted({time_ns for event in timeline for time_ns in (event.at_ns, event.until_ns)} - {NEVER_NS})


def radio_at(now_ns: int, radio: RadioSettings, timeline: list[Event]) -> RadioSettings:
    """The radio's settings with the changes that hold at this time; the latest change wins."""
    changes: dict[str, Any] = {}
    for event in sorted(timeline, key=attrgetter("at_ns")):
        if event.radio and event.holds_at(now_ns):
            changes |= event.radio
    return replace(radio, **changes)


def radios_of(radio: RadioSettings, timeline: list[Event]) -> list[RadioSettings]:
    """The radio's settings as given, and after each change."""
    radios, changes = [radio], [event for event in timeline if event.radio]
    for moment_ns in moments_ns(changes):
        with refusing_with(f"from {moment_ns / NS_PER_S:g} s on the timeline, "):
            radios.append(radio_at(moment_ns, radio, changes))
    return radios


def muted_at(now_ns: int, radio: RadioSettings, timeline: list[Event], robots: int) -> set[int]:
    if radio.muted:
        return set(range(robots))
    return {event.mute for event in timeline if event.mute is not None and event.holds_at(now_ns)}


def replacements(timeline: list[Event]) -> dict[int, list[tuple[int, bool]]]:
    """For each moment, the robots that are ended, and whether a fresh one takes each one's place.

    A robot stays dead until the last of its crashes ends, or until it is restarted.
    """
    replaced: dict[int, list[tuple[int, bool]]] = {}
    dead_until_ns: dict[int, int] = {}
    for now_ns in moments_ns(timeline):
        # Crashes that end come first, so that one which starts at the same time still holds.
        replaced[now_ns] = [(robot, True) for robot, until_ns in dead_until_ns.items() if until_ns == now_ns]
        for event in timeline:
            if event.at_ns == now_ns and event.crash is not None:
                dead_until_ns[event.crash] = max(event.until_ns, dead_until_ns.get(event.crash, 0))
                replaced[now_ns].append((event.crash, False))
            elif event.at_ns == now_ns and event.restart is not None:
                dead_until_ns.pop(event.restart, None)
                replaced[now_ns].append((event.restart, True))
    return replaced
