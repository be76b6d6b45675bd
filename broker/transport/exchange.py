"""The broker's end of the wire: lets robots in, publishes a batch of jobs, and gathers the answers."""

import reprlib
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import zmq
from msgspec import msgpack

from hubbub.base.payload import UNSENDABLE, unpack
from hubbub.broker.jobs import RobotFault
from hubbub.broker.transport.wire import MAX_JOB_BYTES, robot_of, sender, topic

_NAP_MS = 5
_JOIN_NAP_MS = 50
_LOOK_EVERY_S = 0.1
_FIRST_RESEND_S = 0.1
_LONGEST_RESEND_S = 2.0
_TAKEN, _NOT_REMOTE = "has already joined", "is not a remote robot of this run"


class Exchange:
    def __init__(
        self,
        jobs: zmq.Socket[bytes],
        answers: zmq.Socket[bytes],
        remote: Collection[int],
        check: Callable[[], None],
    ) -> None:
        """`check` is called several times a second, and raises if a local robot has died."""
        self.jobs, self.answers, self.remote, self.check = jobs, answers, remote, check
        self.send = sender(jobs)
        answers.rcvtimeo = _NAP_MS
        self.topics: dict[int, bytes] = {}  # a remote robot's is that of the first to ask for its id
        self.links: Counter[bytes] = Counter()  # by topic; a dead link may outlast the one that replaces it
        self.number = 0
        self.looked_at = 0.0
        self.encode = msgpack.Encoder().encode

    def next_number(self) -> int:
        self.number += 1
        return self.number

    def trade(self, robots: Sequence[int], jobs: Iterable[Any], deadline_s: float) -> list[Any]:
        """Send each robot its job, which starts with `next_number()`, and return their answers in order."""
        topics, send, receive, number = self.topics, self.send, self.answers.recv, self.number
        pending, results, wait = {}, {}, None
        # Each goes as soon as it is encoded, so that the first robots think meanwhile.
        for robot, job in zip(robots, map(self.encode, jobs)):
            pending[robot] = frame = topics[robot] + job
            send(frame)
        while pending:
            try:
                robot, answered, went_well, result = answer = unpack(receive())
                if answered == number and went_well is True and robot in pending and type(answer) is tuple:
                    del pending[robot]
                    results[robot] = result
                    continue
            except (zmq.Again, *UNSENDABLE):
                answer = None
            self._raise_if_failure(answer, pending)
            wait = wait or _Wait(self, pending, deadline_s)
            wait.go_on()
        if time.monotonic() > self.looked_at + _LOOK_EVERY_S:
            self.look()
        return [results[robot] for robot in robots]

    def await_joins(self, robots: Iterable[int], deadline_s: float) -> None:
        """Wait for these robots' subscriptions: pub/sub drops whatever is sent before them."""
        silence, absent = _Silence(), list(robots)
        while absent := [robot for robot in absent if self.topics.get(robot) not in self.links]:
            if silence.seconds(len(absent)) > deadline_s:
                others = f", nor did {', '.join(map(str, absent[1:]))}" if absent[1:] else ""
                raise RobotFault(absent[0], f"did not join within {deadline_s:g} s{others}")
            self.jobs.poll(_JOIN_NAP_MS)
            self.look()
            if self.answers.poll(0):
                try:
                    answer = unpack(self.answers.recv())
                except UNSENDABLE:
                    continue
                self._raise_if_failure(answer, ())

    def look(self) -> list[int]:
        """Look for deaths and subscriptions. Returns the robots whose links have come up."""
        self.looked_at = time.monotonic()
        self.check()
        linked = []
        while self.jobs.poll(0) and time.monotonic() < self.looked_at + _LOOK_EVERY_S:
            frame = self.jobs.recv()
            verb, name = frame[:1], frame[1:]
            if (robot := robot_of(name)) is None:
                continue
            if verb == b"\x00" and name in self.links:
                self.links[name] -= 1
            elif verb == b"\x01":
                if robot in self.remote:
                    self.topics.setdefault(robot, name)
                if self.topics.get(robot) == name:
                    self.links[name] += 1
                    linked.append(robot)
                else:
                    why = _TAKEN if robot in self.remote else _NOT_REMOTE
                    self.send(name + self.encode((0, "refuse", f"robot {robot} {why}")))
        return linked

    def call_off(self, reason: str) -> None:
        """Tell the remote robots that the run has failed, without waiting for them."""
        job = self.encode((self.next_number(), "stop", reason))
        for robot in self.topics.keys() & self.remote:
            self.jobs.linger = 250
            self.send(self.topics[robot] + job)

    def _raise_if_failure(self, answer: Any, pending: Collection[int]) -> None:
        """A failure carries the number of the job in hand or, at any time, the robot's token."""
        match answer:
            case (int(robot), int() | str() as about, False, result):
                is_current = about == self.number and robot in pending
                if is_current or (isinstance(about, str) and self.topics.get(robot) == topic(robot, about)):
                    match result:
                        case (str(what), str(details)):
                            raise RobotFault(robot, what, details)
                    raise RobotFault(robot, "failed", reprlib.repr(result))


class _Silence:
    """Times how long nothing has come."""

    def __init__(self) -> None:
        self.read_at, self.left, self.silent_s = time.monotonic(), 0, 0.0

    def seconds(self, left: int) -> float:
        """The time since the number of robots that are awaited last changed."""
        now = time.monotonic()
        # Capped, so that time for which the broker itself was suspended counts against no robot.
        self.silent_s = self.silent_s + min(now - self.read_at, _LOOK_EVERY_S) if left == self.left else 0.0
        self.read_at, self.left = now, left
        return self.silent_s


class _Wait:
    """Looks after a batch whose answers are slow to come."""

    def __init__(self, exchange: Exchange, pending: dict[int, bytes], deadline_s: float) -> None:
        self.exchange, self.pending, self.deadline_s = exchange, pending, deadline_s
        self.silence, self.resend_at_s = _Silence(), _FIRST_RESEND_S
        for robot, frame in pending.items():
            if len(frame) > MAX_JOB_BYTES:
                raise RobotFault(
                    robot, f"cannot be sent a job of {len(frame):,} bytes: the limit is {MAX_JOB_BYTES:,}"
                )

    def go_on(self) -> None:
        exchange, pending = self.exchange, self.pending
        again = pending.keys() & exchange.look()
        silent_s = self.silence.seconds(len(pending))
        if silent_s > self.deadline_s:
            robot = min(pending)
            link = "" if exchange.links[exchange.topics[robot]] > 0 else ", and its link is down"
            raise RobotFault(robot, f"gave no answer within turn_deadline_s={self.deadline_s:g}{link}")
        # A link that drops takes with it the job or the answer that was on its way.
        if not silent_s or silent_s > self.resend_at_s:
            self.resend_at_s = silent_s + min(max(silent_s / 2, _FIRST_RESEND_S), _LONGEST_RESEND_S)
            if silent_s:
                again = set(pending)
        for robot in again:
            exchange.send(pending[robot])
