"""Robots that have asked for their next turn at a time of their own, or when a message comes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from heapq import heappop, heappush
from typing import Any

import numpy as np

from hubbub.base.time import NEVER_NS, NS_PER_S, to_ns
from hubbub.broker.arrays.offer import Offer, checked_offer, do_rows
from hubbub.broker.arrays.rows import Array
from hubbub.broker.clock import MAX_TIME_NS
from hubbub.broker.inboxes import Inboxes
from hubbub.broker.jobs import RobotFault
from hubbub.broker.timeline import Timeline

MAX_WAKINGS_PER_MS = 1000  # of one robot
_NS_PER_MS = 10**6

Sleep = tuple[float | None, bool]  # an act's sleep_s and wake_on_message
Sense = Callable[[list[int]], Mapping[Any, Any]]
Apply = Callable[[dict[int, Any]], object]


class Sleepers:
    """A robot is asleep from the act that asks for it until its next turn."""

    def __init__(self, inboxes: Inboxes, timeline: Timeline) -> None:
        self.is_allowed = False
        self.sense: Sense | None = None
        self.apply: Apply | None = None
        self.alarms_ns: dict[int, int] = {}  # of every sleeper
        self.unreported: dict[int, Any] = {}  # what robots did on waking, until the world's next turn
        self._inboxes, self._timeline = inboxes, timeline
        self._listening, self._due = inboxes.awaiting, inboxes.roused
        self._queue: list[tuple[int, int]] = []  # of alarms, among them some that no longer hold
        self._offered: dict[int, Any] = {}  # the senses that the world last had for each sleeper
        self._offer: Offer | None = None  # the same from `turn_all`, for those that `_offered` lacks
        self._wakings: Counter[int] = Counter()
        self._wakings_ms = 0

    def next_ns(self) -> int:
        """No robot wakes before this time, which is 0 if one is due already."""
        if self._due:
            return 0
        queue = self._queue
        while queue and self.alarms_ns.get(queue[0][1]) != queue[0][0]:
            heappop(queue)
        alarm_ns = queue[0][0] if queue else NEVER_NS
        return min(alarm_ns, self._timeline.next_ns()) if self._listening else alarm_ns

    def still_asleep(self, now_ns: int) -> set[int]:
        self._ring(now_ns)
        return self.alarms_ns.keys() - self._due

    def waking(self, now_ns: int) -> Mapping[int, Any] | Offer:
        """The senses of those who are due, but have had no turn from the world."""
        self._ring(now_ns)
        if not (robots := sorted(self._due)):
            return {}
        if self._offer and not self.sense:
            robots = [robot for robot in robots if robot in self._offered] or robots
        self._count_wakings(robots, now_ns)
        senses = self.sense(robots) if self.sense else self._offered
        if (offer := self._offer) and isinstance(senses, Mapping) and robots[0] not in senses:
            if self.sense:
                offer = checked_offer(senses, offer.do_width, self._inboxes.radio.robots)
            return Offer(offer.senses, offer.do_width, robots)
        if not isinstance(senses, Mapping) or not all(robot in senses for robot in robots):
            raise TypeError(f"allow_sleep's `sense` must return {{robot id: senses}} for {robots!r:.60}")
        return {robot: senses[robot] for robot in robots}

    def after_turns(
        self, now_ns: int, offered: Mapping[int, Any] | Offer, robots: Iterable[int], sleeps: dict[int, Sleep]
    ) -> None:
        """The world had senses for `offered`, of which `robots` had a turn, and some asked to sleep."""
        for robot in robots:
            self._wake(robot)
        for robot, (sleep_s, wake_on_message) in sleeps.items():
            self._put_to_sleep(robot, now_ns, sleep_s, wake_on_message)
        if isinstance(offered, Offer):
            if offered.robots is None and self.alarms_ns:
                senses = {name: column.copy() for name, column in offered.senses.items()}
                self._offer = Offer(senses, offered.do_width)
                self._offered.clear()
        elif not self.sense:
            for robot in offered:
                if robot in self.alarms_ns:
                    self._offered[robot] = offered[robot]

    def report(self, done: dict[int, Any]) -> None:
        """Pass on what robots did on waking."""
        if self.apply:
            self.apply(done)
        else:
            self.unreported |= {robot: do for robot, do in done.items() if do is not None}

    def add_unreported(self, done: dict[int, Any] | Array) -> None:
        if isinstance(done, np.ndarray):
            self._add_unreported_rows(done)
            return
        for robot in self.unreported.keys() & done.keys():
            earlier = self.unreported.pop(robot)
            if done[robot] is None:
                done[robot] = earlier

    def _add_unreported_rows(self, done: Array) -> None:
        robots = np.array(list(self.unreported))
        earlier = do_rows(list(self.unreported), list(self.unreported.values()), done.shape[1])
        done[robots] = np.where(np.isnan(done[robots]), earlier, done[robots])
        self.unreported.clear()

    def forget(self, robot: int) -> None:
        """Leave a robot awake, with nothing to report."""
        self._wake(robot)
        self.unreported.pop(robot, None)

    def _wake(self, robot: int) -> None:
        self.alarms_ns.pop(robot, None)
        self._listening.discard(robot)
        self._due.discard(robot)

    def _put_to_sleep(self, robot: int, now_ns: int, sleep_s: float | None, wake_on_message: bool) -> None:
        if not self.is_allowed:
            raise RobotFault(
                robot,
                "asked to sleep, but this world gives turns only at its own times",
                "Leave out sleep_s and wake_on_message, or call swarm.allow_sleep() in the world's run.",
            )
        if wake_on_message:
            self._listening.add(robot)
        if sleep_s is None or sleep_s * NS_PER_S > MAX_TIME_NS:
            self.alarms_ns[robot] = NEVER_NS
            return
        # Some time must pass, or a robot that is a rounding error short of its goal would never get there.
        span_ns, clocks = max(to_ns(sleep_s), 1 if sleep_s else 0), self._inboxes.clocks
        self.alarms_ns[robot] = clocks.after_ns(robot, now_ns, span_ns) if clocks else now_ns + span_ns
        heappush(self._queue, (self.alarms_ns[robot], robot))
        if len(self._queue) > 4 * self._inboxes.radio.robots:
            self._queue = sorted((alarm_ns, sleeper) for sleeper, alarm_ns in self.alarms_ns.items())

    def _ring(self, now_ns: int) -> None:
        while self._queue and self._queue[0][0] <= now_ns:
            alarm_ns, robot = heappop(self._queue)
            if self.alarms_ns.get(robot) == alarm_ns:
                self._due.add(robot)

    def _count_wakings(self, robots: list[int], now_ns: int) -> None:
        if (now_ms := now_ns // _NS_PER_MS) != self._wakings_ms:
            self._wakings_ms = now_ms
            self._wakings.clear()
        for robot in robots:
            self._wakings[robot] += 1
            if self._wakings[robot] > MAX_WAKINGS_PER_MS:
                raise RobotFault(
                    robot,
                    f"was woken more than {MAX_WAKINGS_PER_MS:,} times in a millisecond, which is the limit",
                    "Robots that answer each other, or sleep for no time, keep the clock from going on. "
                    "Set radio.airtime_s or radio.delay_s, or sleep for longer.",
                )
