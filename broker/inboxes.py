"""Hands what robots say to the radio, and keeps what arrives for their next turns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.agents import Message
from hubbub.base.payload import copied
from hubbub.base.time import NS_PER_S
from hubbub.broker.array_inboxes import ArrayInboxes
from hubbub.broker.arrays.rows import plain_rows
from hubbub.broker.extras import Extras, bits_by_place
from hubbub.broker.jobs import PlainAct, RobotFault
from hubbub.broker.own_clocks import OwnClocks
from hubbub.broker.record.trace import Trace
from hubbub.noise.radio.frame import Frame, MeasuredFrame
from hubbub.noise.radio.radio import Radio
from hubbub.noise.radio.receptions import Receptions

MAX_MESSAGES = 10_000  # in one act
_NOTHING = ()  # known at a glance, which is quicker than comparing


class Inboxes:
    def __init__(self, radio: Radio, trace: Trace, clocks: OwnClocks | None) -> None:
        self.radio, self.trace, self.clocks = radio, trace, clocks
        self.inboxes: list[list[Message]] = [[] for _ in range(radio.robots)]
        self.awaiting: set[int] = set()  # robots that an arrival adds to `roused`
        self.roused: set[int] = set()
        self.is_array = np.zeros(radio.robots, bool)  # whose messages go to `arrays`
        self.any_array = False
        self.arrays = ArrayInboxes()

    def mark(self, robots: Any, are_array: bool) -> None:
        """Say of an id, or an array of them, whether they are array robots from now on."""
        self.is_array[robots] = are_array
        self.any_array |= are_array

    def send(
        self,
        now_ns: int,
        robots: Sequence[int],
        acts: Sequence[PlainAct],
        extras: dict[int, Extras] | None,
        rows: Sequence[tuple[NDArray[np.int64], NDArray[Any]]] = (),
    ) -> None:
        """`rows` has array robots' broadcasts: increasing senders, and a number or a row from each."""
        said: list[tuple[int, Any, int | None]] = []
        for robot, (_, say, tell) in zip(robots, acts):
            if type(say) is not tuple or len(say) > MAX_MESSAGES:
                raise _misspoken(robot, "say", say, "bodies, as in say=[body]")
            for body in say:
                said.append((robot, body, None))
            if tell is not _NOTHING and tell != ():
                said += self._addressed(robot, tell)
        bits = (bits_by_place(robots, acts, extras) or None) if extras else None
        if rows:
            sized = [(each, (bits or {}).get(place)) for place, each in enumerate(said)]
            for senders, bodies in rows:
                size = 8 * bodies[:1].nbytes
                sized += [((*each, None), size) for each in zip(senders.tolist(), plain_rows(bodies))]
            sized.sort(key=lambda each: each[0][0])
            said = [each for each, _ in sized]
            bits = {place: size for place, (_, size) in enumerate(sized) if size is not None}
        if said:
            self.radio.send(now_ns, said, bits)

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
        if self.any_array:
            self._deliver_to_arrays(frames)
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

    def _deliver_to_arrays(self, frames: list[Frame]) -> None:
        """Takes the array robots off the frames' listeners."""
        is_array, messages, receptions = self.is_array.tolist(), [], []
        for frame in frames:
            garbled, measured = frame.garbled or {}, getattr(frame, "measured", None) or {}
            for listener in () if frame.is_ack else frame.listeners * (1 + frame.doubled):
                if is_array[listener]:
                    messages.append((frame.sender, frame.arrival_ns, garbled.get(listener, frame.body)))
                    receptions.append((listener, *measured.get(listener, (None, None, None))))
            frame.listeners = tuple(listener for listener in frame.listeners if not is_array[listener])
        if messages:
            (senders, arrivals_ns, bodies), (listeners, *measures) = zip(*messages), zip(*receptions)
            columns = np.array(senders), np.array(arrivals_ns), list(bodies), np.array(listeners, np.int32)
            values = [None if set(each) == {None} else np.array(each, float) for each in measures]
            self.arrays.add(Receptions(*columns, np.arange(len(messages), dtype=np.int32), *values))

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
