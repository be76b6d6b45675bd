"""Hands what robots say to the radio, and keeps what arrives for their next turns."""

from collections.abc import Sequence
from typing import Any

from hubbub.agents import Message
from hubbub.base.payload import copied
from hubbub.broker.jobs import PlainAct, RobotFault
from hubbub.broker.record.trace import Trace
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.radio import Radio

MAX_MESSAGES = 10_000  # in one act


class Inboxes:
    def __init__(self, radio: Radio, trace: Trace) -> None:
        self.radio, self.trace = radio, trace
        self.inboxes: list[list[Message]] = [[] for _ in range(radio.robots)]

    def send(self, now_ns: int, robots: Sequence[int], acts: Sequence[PlainAct]) -> None:
        said: list[tuple[int, Any, int | None]] = []
        for robot, (_, say, tell) in zip(robots, acts):
            if type(say) is not tuple or len(say) > MAX_MESSAGES:
                raise _misspoken(robot, "say", say, "bodies, as in say=[body]")
            for body in say:
                said.append((robot, body, None))
            if tell != ():
                said += self._addressed(robot, tell)
        if said:
            self.radio.send(now_ns, said)

    def collect(self, robots: Sequence[int]) -> list[tuple[Message, ...]]:
        """Empty these robots' inboxes."""
        inboxes, heard = self.inboxes, []
        for robot in robots:
            heard.append(tuple(inbox := inboxes[robot]))
            inbox.clear()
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
        inboxes = self.inboxes
        for frame in frames:
            if frame.is_ack:
                continue
            sender, body, garbled = frame.sender, frame.body, frame.garbled
            listeners = frame.listeners * 2 if frame.doubled else frame.listeners
            try:
                hash((body, *garbled.values()) if garbled else body)
            except TypeError:  # it holds a map, which one listener could change for the others
                for listener in listeners:
                    inboxes[listener].append(Message(sender, copied((garbled or {}).get(listener, body))))
                continue
            if garbled:
                for listener in listeners:
                    inboxes[listener].append(Message(sender, garbled.get(listener, body)))
            else:
                message = Message(sender, body)
                for listener in listeners:
                    inboxes[listener].append(message)


def _misspoken(robot: int, field: str, value: Any, each: str) -> RobotFault:
    if type(value) is tuple and (count := len(value)) > MAX_MESSAGES:
        return RobotFault(robot, f"gave {count:,} messages to {field}, but the limit is {MAX_MESSAGES:,}")
    return RobotFault(robot, f"gave {field}={value!r:.60}, but {field} is a list of {each}")
