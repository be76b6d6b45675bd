"""Hands what robots say to the radio, and keeps what arrives for their next turns."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.rows import as_plain
from hubbub.broker.array_inboxes import ArrayInboxes
from hubbub.broker.extras import Extras, bits_by_place
from hubbub.broker.jobs import PlainAct, RobotFault
from hubbub.broker.own_clocks import OwnClocks
from hubbub.broker.plain_inboxes import PlainInboxes
from hubbub.broker.record.trace import Trace
from hubbub.noise.radio.bodies import Rows
from hubbub.noise.radio.radio import Outcome, Radio

MAX_MESSAGES = 10_000  # in one act
_NOTHING = ()  # known at a glance, which is quicker than comparing
_sender = itemgetter(0)

Said = tuple[int, Any, int | None]  # sender, body and addressee
Spoken = tuple[NDArray[np.int64], Rows]


class Inboxes:
    def __init__(self, radio: Radio, trace: Trace, clocks: OwnClocks | None) -> None:
        self.radio, self.trace, self.clocks = radio, trace, clocks
        self.awaiting: set[int] = set()  # robots that an arrival adds to `roused`
        self.roused: set[int] = set()
        self.is_array = np.zeros(radio.robots, bool)  # whose messages go to `arrays`
        self.array_robots = 0
        self.plain, self.arrays = PlainInboxes(radio.robots, clocks), ArrayInboxes()

    def mark(self, robots: Any, are_array: bool) -> None:
        """Say of an id, or an array of them, whether they are array robots from now on."""
        self.is_array[robots] = are_array
        self.array_robots = int(np.count_nonzero(self.is_array))

    def send(
        self,
        now_ns: int,
        robots: Sequence[int],
        acts: Sequence[PlainAct],
        extras: dict[int, Extras] | None,
        rows: Sequence[Spoken] = (),
    ) -> None:
        """`rows` has array robots' broadcasts: increasing senders, and a number or a row from each."""
        senders: list[int] = []
        bodies: list[Any] = []
        addressees: dict[int, int] = {}  # by place
        for robot, (_, say, tell) in zip(robots, acts):
            if type(say) is not tuple or len(say) > MAX_MESSAGES:
                raise _misspoken(robot, "say", say, "bodies, as in say=[body]")
            for body in say:
                senders.append(robot)
                bodies.append(body)
            if tell is not _NOTHING and tell != ():
                self._check_tell(robot, tell)
                for to, body in tell:
                    addressees[len(senders)] = to
                    senders.append(robot)
                    bodies.append(body)
        bits = (bits_by_place(robots, acts, extras) or None) if extras else None
        if not rows:
            if senders:
                self.radio.send_columns(now_ns, senders, bodies, addressees, bits)
        elif len(rows) == 1 and not senders:
            self.radio.send_rows(now_ns, *rows[0])
        else:
            said = list(zip(senders, bodies, map(addressees.get, range(len(senders)))))
            self._send_mixed(now_ns, said, bits or {}, rows)

    def abandon(self, now_ns: int) -> None:
        """Count what is still on its way, without running a stage: one of them may be what broke."""
        self.trace.frames(self.radio.close(now_ns))

    def _check_tell(self, robot: int, tell: Any) -> None:
        are_pairs = type(tell) is tuple and all(type(pair) is tuple and len(pair) == 2 for pair in tell)
        if not are_pairs or len(tell) > MAX_MESSAGES:
            raise _misspoken(robot, "tell", tell, "(robot id, body)")
        for to, _ in tell:
            if type(to) is not int or to == robot or not 0 <= to < self.radio.robots:
                raise RobotFault(robot, f"addressed a message to {to!r:.60}, which is not another robot's id")

    def _send_mixed(
        self, now_ns: int, said: list[Said], bits: dict[int, int], rows: Sequence[Spoken]
    ) -> None:
        """In order of the senders, and in one array if that can be."""
        if not said and len({(bodies.dtype, bodies.shape[1:]) for _, bodies in rows}) == 1:
            senders, bodies = map(np.concatenate, zip(*rows))
            order = senders.argsort(kind="stable")
            self.radio.send_rows(now_ns, senders[order], bodies[order])
            return
        sized = [(*each, bits.get(place)) for place, each in enumerate(said)]
        for senders, bodies in rows:
            size = 8 * bodies[:1].nbytes
            sized += [(sender, body, None, size) for sender, body in zip(senders.tolist(), as_plain(bodies))]
        sized.sort(key=_sender)
        sizes = {place: size for place, (*_, size) in enumerate(sized) if size is not None}
        self.radio.send(now_ns, [(sender, body, to) for sender, body, to, _ in sized], sizes)

    def deliver(self, outcome: Outcome | tuple[()]) -> None:
        if not outcome:
            return
        self.trace.frames(outcome)
        receptions = outcome.receptions
        if self.awaiting:
            self.roused |= self.awaiting.intersection(receptions.listener.tolist())
        if not self.array_robots:
            self.plain.add(receptions)
        elif self.array_robots == self.radio.robots:
            self.arrays.add(receptions.picked(None))
        else:
            to_arrays = self.is_array[receptions.listener]
            self.arrays.add(receptions.picked(to_arrays))
            self.plain.add(receptions.picked(~to_arrays))


def _misspoken(robot: int, field: str, value: Any, each: str) -> RobotFault:
    if type(value) is tuple and (count := len(value)) > MAX_MESSAGES:
        return RobotFault(robot, f"gave {count:,} messages to {field}, but the limit is {MAX_MESSAGES:,}")
    return RobotFault(robot, f"gave {field}={value!r:.60}, but {field} is a list of {each}")
