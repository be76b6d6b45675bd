"""The broker's end of the wire: publishes a batch of jobs, and gathers the answers."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import zmq
from msgspec import msgpack

from hubbub.broker.jobs import RobotFault
from hubbub.broker.wire import topic
from hubbub.noise.payload import UNSENDABLE, unpack

_NAP_MS = 5
_CHECK_EVERY_S = 0.1
_RESEND_AFTER_S = 0.2


class Exchange:
    def __init__(
        self, jobs: zmq.Socket[bytes], answers: zmq.Socket[bytes], robots: int, check: Callable[[], None]
    ) -> None:
        """`check` is called several times a second, and raises if a robot has died."""
        self.jobs, self.answers, self.check = jobs, answers, check
        answers.rcvtimeo = _NAP_MS
        self.topics = list(map(topic, range(robots)))
        self.ids = {b"\x01" + name: robot for robot, name in enumerate(self.topics)}
        self.joined: set[int] = set()
        self.number = 0
        self.checked_at = 0.0
        self.encode = msgpack.Encoder().encode

    def next_number(self) -> int:
        self.number += 1
        return self.number

    def trade(self, robots: Sequence[int], jobs: Any, deadline_s: float, join_s: float = 0) -> list[Any]:
        """Send each robot its job, which starts with `next_number()`, and return their answers in order."""
        topics, send, receive, number = self.topics, self.jobs.send, self.answers.recv, self.number
        pending = {robot: topics[robot] + job for robot, job in zip(robots, map(self.encode, jobs))}
        for frame in pending.values():
            send(frame)
        results = {}
        wait = None
        while pending:
            try:
                robot, answered, went_well, result = unpack(receive())
                is_awaited = answered == number and robot in pending
            except (zmq.Again, *UNSENDABLE):
                is_awaited = False
            if not is_awaited:
                wait = wait or _Wait(self, pending, deadline_s, join_s)
                wait.go_on()
            elif went_well is True:
                del pending[robot]
                results[robot] = result
            else:
                texts = result if isinstance(result, tuple) and len(result) == 2 else ("failed", result)
                raise RobotFault(robot, *map(str, texts))
        if (now := time.monotonic()) > self.checked_at + _CHECK_EVERY_S:
            self.checked_at = now
            self.check()
        return [results[robot] for robot in robots]

    def newly_joined(self) -> list[int]:
        """The robots whose subscriptions have arrived since the last call."""
        robots = []
        while self.jobs.poll(0):
            if (robot := self.ids.get(self.jobs.recv())) is not None:
                robots.append(robot)
        return robots


class _Wait:
    """Looks after a batch whose answers are slow to come."""

    def __init__(
        self, exchange: Exchange, pending: dict[int, bytes], deadline_s: float, join_s: float
    ) -> None:
        self.exchange, self.pending, self.deadline_s, self.join_s = exchange, pending, deadline_s, join_s
        self.looked_at, self.left = time.monotonic(), len(pending)
        self.silent_s = self.resent_s = 0.0

    def go_on(self) -> None:
        exchange, pending, now = self.exchange, self.pending, time.monotonic()
        exchange.check()
        # Capped, so that time for which the broker itself was suspended counts against no robot.
        self.silent_s += min(now - self.looked_at, _CHECK_EVERY_S)
        joined = exchange.newly_joined()
        if len(pending) < self.left or not exchange.joined.issuperset(joined):
            self.silent_s = self.resent_s = 0.0
        self.looked_at, self.left = now, len(pending)
        exchange.joined.update(joined)

        if absent := sorted(pending.keys() - exchange.joined):
            if self.silent_s > self.join_s:
                others = f", nor did {', '.join(map(str, absent[1:10]))}" if absent[1:] else ""
                raise RobotFault(absent[0], f"did not join within {self.join_s:g} s{others}")
        elif self.silent_s > self.deadline_s:
            raise RobotFault(min(pending), f"gave no answer within turn_deadline_s={self.deadline_s:g}")

        # Pub/sub drops what is sent before a subscription arrives, or while a link is down.
        is_overdue = self.silent_s > self.resent_s + _RESEND_AFTER_S
        if is_overdue:
            self.resent_s = self.silent_s
        for robot in pending.keys() if is_overdue else pending.keys() & joined:
            exchange.jobs.send(pending[robot])
