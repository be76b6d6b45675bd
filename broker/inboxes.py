"""Hands what robots say to the radio, and keeps what arrives for their next turns."""

from collections.abc import Sequence
from typing import Any

from hubbub.agents import Message
from hubbub.base.payload import copied
from hubbub.base.time import NS_PER_S
from hubbub.broker.extras import Extras, bits_by_place
from hubbub.broker.jobs import PlainAct, RobotFault
from hubbub.broker.own_clocks import OwnClocks
from hubbub.broker.record.trace import Trace
from hubbub.noise.radio.frame import Frame, MeasuredFrame
from hubbub.noise.radio.radio import Radio

MAX_MESSAGES = 10_000  # in one act
_NOTHING = ()  # known at a glance, which is quicker than comparing


class Inboxes:
    def __init__(self, radio: Radio, trace: Trace, clocks: OwnClocks | None) -> None:
        self.radio, self.trace, self.clocks = radio, trace, clocks
        self.inboxes: list[list[Message]] = [[] for _ in range(radio.robots)]
        self.awaiting: set[int] = set()  # robots that an arrival adds to `roused`
        self.roused: set[int] = set()

    def send(
        self, now_ns: int, robots: Sequence[int], acts: Sequence[PlainAct], extras: dict[int, Extras] | None
    ) -> None:
        said: list[tuple[int, Any, int | None]] = []
        for robot, (_, say, tell) in zip(robots, acts):
            if type(say) is not tuple or len(say) > MAX_MESSAGES:
                raise _misspoken(robot, "say", say, "bodies, as in say=[body]")
            for body in say:
                said.append((robot, body, None))
            if tell is not _NOTHING and tell != ():
                said += self._addressed(robot, tell)
        if said:
            self.radio.send(now_ns, said, (bits_by_place(robots, acts, extras) or None) if extras else None)

    def collect(self, robots: Sequence[int]) -> list[tuple[Message, ...]]:
        """Empty these robots' inboxes."""
        inboxes, heard = self.inboxes, []
        for robot in robots:
            if inbox := inboxes[robot]:
                heard.append(tuple(inbox))
                inbox.clear()
            else:
                heard.append(())
        return heard

    def abandon(self, now_ns: int) -> None:
        """Count what is still on its way, without running a stage: one of them may be what broke."""
        self.trace.frames(self.radio.close(now_ns))

    def _addressed(self, robot: int, tell: Any) -> list[tuple[int, Any, int]]:
        are_pairs = type(tell) is tuple and all(type(pair) is tuple and len(pair) == 2 for pair in tell)
        if not are_pairs or len(tell) > MAX_MESSAGES:
            raise _misspoken(robot, "tell", tell, "(robot id, body)")
        for to, _ in tell:
            if type(to) is not int or to == robot or not 0 <= to < self.radio.robots:
                raise RobotFault(robot, f"addressed a message to {to!r:.60}, which is not another robot's id")
        return [(robot, body, to) for to, body in tell]

    def deliver(self, frames: list[Frame]) -> None:
        self.trace.frames(frames)
        if self.awaiting:
            for frame in frames:
                if not frame.is_ack:
                    self.roused |= self.awaiting.intersection(frame.listeners)
        # Listeners share one message, unless the frame, their clocks or a map in the body sets them apart.
        inboxes, clocks = self.inboxes, self.clocks
        arrival_ns, arrived_s = 0, 0.0
        for frame in frames:
            if frame.is_ack:
                continue
            try:
                if type(frame.body) is not int:
                    hash(frame.body)  # `_is_frozen`, less a call
                is_shared = clocks is None and frame.garbled is None and not frame.doubled
            except TypeError:
                is_shared = False
            if not is_shared or (type(frame) is MeasuredFrame and frame.measured):
                self._deliver_to_each(frame)
                continue
            if frame.lag_ns != 0 or frame.end_ns != arrival_ns:  # frames often arrive together
                arrival_ns = frame.end_ns + frame.lag_ns
                arrived_s = arrival_ns / NS_PER_S
            message = Message(frame.sender, frame.body, arrived_s)
            for listener in frame.listeners:
                inboxes[listener].append(message)

    def _deliver_to_each(self, frame: Frame) -> None:
        sender, arrived_s = frame.sender, frame.arrival_ns / NS_PER_S
        garbled, measured = frame.garbled or {}, getattr(frame, "measured", None) or {}
        can_share = _is_frozen((frame.body, *garbled.values()))
        for listener in frame.listeners * (1 + frame.doubled):
            body = garbled.get(listener, frame.body)
            if self.clocks:
                arrived_s = self.clocks.reading_s(listener, frame.arrival_ns)
            message = Message(
                sender, body if can_share else copied(body), arrived_s, *measured.get(listener, ())
            )
            self.inboxes[listener].append(message)


def _is_frozen(body: Any) -> bool:
    """Whether it holds no map, which one listener could change for the others."""
    try:
        hash(body)
    except TypeError:
        return False
    return True


def _misspoken(robot: int, field: str, value: Any, each: str) -> RobotFault:
    if type(value) is tuple and (count := len(value)) > MAX_MESSAGES:
        return RobotFault(robot, f"gave {count:,} messages to {field}, but the limit is {MAX_MESSAGES:,}")
    return RobotFault(robot, f"gave {field}={value!r:.60}, but {field} is a list of {each}")
