"""Keeps the radio up with the clock: plays the timeline, and puts what arrives into inboxes."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from hubbub.agents import Message
from hubbub.broker.jobs import RobotFault
from hubbub.broker.trace import Trace
from hubbub.broker.world import Settings
from hubbub.noise.chance import Chance
from hubbub.noise.frame import Frame
from hubbub.noise.payload import copied
from hubbub.noise.radio import Radio
from hubbub.noise.timeline import moments_ns, muted_at, radio_at, replacements

MAX_MESSAGES = 10_000  # in one act


class Post:
    def __init__(self, settings: Settings, chance: Chance, trace: Trace) -> None:
        self.settings, self.trace = settings, trace
        self.radio = Radio(settings.radio, settings.robots, chance, settings.timeline)
        self.inboxes: list[list[Message]] = [[] for _ in range(settings.robots)]
        self.moments_ns = deque(moments_ns(settings.timeline))
        self.replaced: deque[tuple[int, bool]] = deque()  # a robot, and whether a fresh one takes its place
        self.replacements = replacements(settings.timeline)
        self.radio.silence(muted_at(0, settings.radio, settings.timeline, settings.robots), set(), 0)

    def send(self, now_ns: int, robots: Sequence[int], acts: Sequence[Any]) -> None:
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
        are_pairs = type(tell) is tuple and all(type(pair) is tuple and len(pair) == 2 for pair in tell)
        if not are_pairs or len(tell) > MAX_MESSAGES:
            raise _misspoken(robot, "tell", tell, "(robot id, body)")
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

    def _play(self, now_ns: int) -> None:
        """Those who fall silent do so first, so that a change of the radio starts none of their frames."""
        radio, timeline = self.radio, self.settings.timeline
        settings = radio_at(now_ns, self.settings.radio, timeline)
        muted = muted_at(now_ns, settings, timeline, self.settings.robots)
        replaced = self.replacements[now_ns]
        radio.silence(muted, {robot for robot, _ in replaced}, now_ns)
        for robot, with_fresh in replaced:
            (radio.crashed.discard if with_fresh else radio.crashed.add)(robot)
            self.inboxes[robot].clear()
            self.trace.note("restart" if with_fresh else "crash", now_ns, robot)
        self.replaced += replaced
        if settings != radio.settings:
            radio.retune(settings, now_ns)


def _misspoken(robot: int, field: str, value: Any, each: str) -> RobotFault:
    if type(value) is tuple and (count := len(value)) > MAX_MESSAGES:
        return RobotFault(robot, f"gave {count:,} messages to {field}, but the limit is {MAX_MESSAGES:,}")
    return RobotFault(robot, f"gave {field}={value!r:.60}, but {field} is a list of {each}")
