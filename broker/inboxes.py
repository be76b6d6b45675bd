"""Hands what robots say to the radio, and keeps what arrives for their next turns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.agents import Message
from hubbub.base.payload import copied
from hubbub.base.time import NS_PER_S
from hubbub.broker.array_inboxes import ArrayInboxes
from hubbub.broker.extras import Extras, bits_by_place
from hubbub.broker.jobs import PlainAct, RobotFault
from hubbub.broker.own_clocks import OwnClocks
from hubbub.broker.record.trace import Trace
from hubbub.noise.radio.bodies import Rows, as_plain
from hubbub.noise.radio.radio import Outcome, Radio
from hubbub.noise.radio.receptions import Receptions

MAX_MESSAGES = 10_000  # in one act
_NOTHING = ()  # known at a glance, which is quicker than comparing

Said = tuple[int, Any, int | None]  # sender, body and addressee
Spoken = tuple[NDArray[np.int64], Rows]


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
        rows: Sequence[Spoken] = (),
    ) -> None:
        """`rows` has array robots' broadcasts: increasing senders, and a number or a row from each."""
        said: list[Said] = []
        for robot, (_, say, tell) in zip(robots, acts):
            if type(say) is not tuple or len(say) > MAX_MESSAGES:
                raise _misspoken(robot, "say", say, "bodies, as in say=[body]")
            for body in say:
                said.append((robot, body, None))
            if tell is not _NOTHING and tell != ():
                said += self._addressed(robot, tell)
        bits = (bits_by_place(robots, acts, extras) or None) if extras else None
        if len(rows) == 1 and not said:
            self.radio.send_rows(now_ns, *rows[0])
        elif rows:
            self._send_mixed(now_ns, said, bits or {}, rows)
        elif said:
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

    def _send_mixed(
        self, now_ns: int, said: list[Said], bits: dict[int, int], rows: Sequence[Spoken]
    ) -> None:
        """In order of the senders, and in one array if that can be."""
        if not said and len({(bodies.dtype, bodies.shape[1:]) for _, bodies in rows}) == 1:
            senders, bodies = map(np.concatenate, zip(*rows))
            order = senders.argsort(kind="stable")
            self.radio.send_rows(now_ns, senders[order], bodies[order])
            return
        sized = [(each, bits.get(place)) for place, each in enumerate(said)]
        for senders, bodies in rows:
            size = 8 * bodies[:1].nbytes
            sized += [((*each, None), size) for each in zip(senders.tolist(), as_plain(bodies))]
        sized.sort(key=lambda each: each[0][0])
        sizes = {place: size for place, (_, size) in enumerate(sized) if size is not None}
        self.radio.send(now_ns, [each for each, _ in sized], sizes)

    def deliver(self, outcome: Outcome | tuple[()]) -> None:
        if not outcome:
            return
        self.trace.frames(outcome)
        receptions = outcome.receptions
        if self.awaiting:
            self.roused |= self.awaiting.intersection(receptions.listener.tolist())
        if self.any_array:
            to_arrays = self.is_array[receptions.listener]
            if to_arrays.all():
                self.arrays.add(receptions.picked(None))
                return
            self.arrays.add(receptions.picked(to_arrays))
            receptions = receptions.picked(~to_arrays)
        self._deliver_to_plain(receptions)

    def _deliver_to_plain(self, receptions: Receptions) -> None:
        """Listeners share one message, unless measures, their clocks or a map in the body set them apart."""
        inboxes, bodies, listeners = self.inboxes, as_plain(receptions.bodies), receptions.listener.tolist()
        is_measured = not (receptions.distance_m is receptions.bearing_rad is receptions.rssi_dbm is None)
        if is_measured or self.clocks or not _is_frozen(tuple(bodies)):
            for listener, message in zip(listeners, self._own_messages(receptions, bodies, listeners)):
                inboxes[listener].append(message)
            return
        messages = list(map(Message, receptions.sender.tolist(), bodies, _seconds(receptions.arrived_ns)))
        for listener, message in zip(listeners, receptions.message.tolist()):
            inboxes[listener].append(messages[message])

    def _own_messages(
        self, receptions: Receptions, bodies: list[Any], listeners: list[int]
    ) -> Iterator[Message]:
        places = receptions.message
        heard: Iterable[Any] = map(bodies.__getitem__, places.tolist())
        if not _is_frozen(tuple(bodies)):
            heard = [body if _is_frozen(body) else copied(body) for body in heard]
        arrivals_ns = receptions.arrived_ns[places]
        times_s = (
            map(self.clocks.reading_s, listeners, arrivals_ns.tolist())
            if self.clocks
            else _seconds(arrivals_ns)
        )
        measures = map(_measures, (receptions.distance_m, receptions.bearing_rad, receptions.rssi_dbm))
        return map(Message, receptions.sender[places].tolist(), heard, times_s, *measures)


def _seconds(times_ns: NDArray[np.int64]) -> Iterable[float]:
    listed = times_ns.tolist()
    if listed and listed[0] == listed[-1]:  # they are in order, and often arrive together
        return repeat(listed[0] / NS_PER_S)
    return [time_ns / NS_PER_S for time_ns in listed]


def _measures(column: NDArray[np.float64] | None) -> Iterable[float | None]:
    if column is None:
        return repeat(None)
    is_missing = np.isnan(column)
    return (np.where(is_missing, None, column) if is_missing.any() else column).tolist()  # type: ignore[call-overload,no-any-return]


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
