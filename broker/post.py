"""Keeps the radio up with the clock: plays the timeline, and puts what arrives into inboxes."""

from collections import deque
from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from hubbub.agents import Message
from hubbub.broker.jobs import RobotFault
from hubbub.broker.trace import Trace
from hubbub.broker.world import Settings
from hubbub.noise.chance import Chance
from hubbub.noise.frame import Frame
from hubbub.noise.payload import copied
from hubbub.noise.radio import Radio
from hubbub.noise.timeline import moments_ns, radio_at


class Post:
    def __init__(self, settings: Settings, chance: Chance, trace: Trace) -> None:
        self.settings, self.trace = settings, trace
        self.radio = Radio(settings.radio, settings.robots, chance, settings.timeline)
        self.radio.mute(set(), 0)
        self.inboxes: list[list[Message]] = [[] for _ in range(settings.robots)]
        self.moments_ns = deque(moments_ns(settings.timeline))
        self.replaced: deque[tuple[int, bool]] = deque()  # a robot, and whether a fresh one takes its place

    def send(self, now_ns: int, robots: Sequence[int], acts: Sequence[Any]) -> None:
        said: list[tuple[int, Any, int | None]] = []
        for robot, (_, say, tell) in zip(robots, acts):
            if type(say) is not tuple:
                raise RobotFault(
                    robot, f"gave say={say!r:.60}, but say is a list of bodies, as in say=[body]"
                )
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

    def catch_up(self, now_ns: int) -> None:
        while self.moments_ns and self.moments_ns[0] <= now_ns:
            moment_ns = self.moments_ns.popleft()
            self._deliver(self.radio.advance(moment_ns))
            self._play(moment_ns)
        if frames := self.radio.advance(now_ns):
            self._deliver(frames)

    def close(self, now_ns: int) -> None:
        self.catch_up(now_ns)
        self.abandon(now_ns)

    def abandon(self, now_ns: int) -> None:
        """Count what is still on its way, without running a stage: one of them may be what broke."""
        self.trace.frames(self.radio.close(now_ns))

    def _addressed(self, robot: int, tell: Any) -> list[tuple[int, Any, int]]:
        if type(tell) is not tuple or not all(type(pair) is tuple and len(pair) == 2 for pair in tell):
            raise RobotFault(robot, f"gave tell={tell!r:.60}, but tell is a list of (robot id, body)")
        for to, _ in tell:
            if type(to) is not int or to == robot or not 0 <= to < self.settings.robots:
                raise RobotFault(robot, f"addressed a message to {to!r:.60}, which is not another robot's id")
        return [(robot, body, to) for to, body in tell]

    def _deliver(self, frames: list[Frame]) -> None:
        self.trace.frames(frames)
        inboxes = self.inboxes
        for frame in frames:
            if frame.is_ack:
                continue
            sender, body, garbled = frame.sender, frame.body, frame.garbled
            listeners = frame.listeners * 2 if frame.doubled else frame.listeners
            if garbled:
                for listener in filter(garbled.__contains__, listeners):
                    inboxes[listener].append(Message(sender, copied(garbled[listener])))
                listeners = tuple(filterfalse(garbled.__contains__, listeners))
            try:
                hash(body)
            except TypeError:  # it holds a map, which one listener could change for the others
                for listener in listeners:
                    inboxes[listener].append(Message(sender, copied(body)))
            else:
                message = Message(sender, body)
                for listener in listeners:
                    inboxes[listener].append(message)

    def _play(self, now_ns: int) -> None:
        timeline, radio = self.settings.timeline, self.radio
        if (settings := radio_at(now_ns, self.settings.radio, timeline)) != radio.settings:
            radio.retune(settings, now_ns)
        radio.mute(
            {event.mute for event in timeline if event.mute is not None and event.holds_at(now_ns)}, now_ns
        )
        # Crashes that end come first, so that one which starts at the same time still holds.
        for event in timeline:
            if event.crash is not None and event.until_ns == now_ns:
                self._replace(event.crash, now_ns, with_fresh=True)
        for event in timeline:
            if event.at_ns == now_ns:
                if event.crash is not None:
                    self._replace(event.crash, now_ns, with_fresh=False)
                elif event.restart is not None:
                    self._replace(event.restart, now_ns, with_fresh=True)

    def _replace(self, robot: int, now_ns: int, with_fresh: bool) -> None:
        self.radio.crash(robot, now_ns)
        if with_fresh:
            self.radio.crashed.remove(robot)
        self.inboxes[robot].clear()
        self.replaced.append((robot, with_fresh))
        self.trace.note("restart" if with_fresh else "crash", now_ns, robot)
