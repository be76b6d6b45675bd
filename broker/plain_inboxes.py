"""Keeps what arrives for plain robots until their next turns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.agents import Message
from hubbub.base.payload import copied
from hubbub.base.rows import as_plain
from hubbub.base.time import NS_PER_S
from hubbub.broker.own_clocks import OwnClocks
from hubbub.noise.radio.receptions import Receptions

_LEAST_SORTED = 100  # receptions: fewer are quicker handed out one by one

Heard = list[tuple[Message, ...]]


class PlainInboxes:
    """When all robots have their turns together, what arrives is sorted by listener and cut up."""

    def __init__(self, robots: int, clocks: OwnClocks | None) -> None:
        self.clocks = clocks
        self._inboxes: list[list[Message]] = [[] for _ in range(robots)]
        self._sorted: Heard = []  # in place of `_inboxes`, if it has anything
        self._are_empty = True
        self._least_sorted = max(_LEAST_SORTED, robots)

    def add(self, receptions: Receptions) -> None:
        bodies = as_plain(receptions.bodies)
        is_measured = not (receptions.distance_m is receptions.bearing_rad is receptions.rssi_dbm is None)
        # Listeners share one message, unless measures, their clocks or a map in the body set them apart.
        shared = None
        if not (is_measured or self.clocks) and _is_frozen(tuple(bodies)):
            shared = list(map(Message, receptions.sender.tolist(), bodies, _seconds(receptions.arrived_ns)))
        were_empty, self._are_empty = self._are_empty, False
        if were_empty and len(receptions.listener) >= self._least_sorted:
            self._sorted = self._by_listener(receptions, bodies, shared)
            return
        if self._sorted:
            self._spill()
        inboxes, listeners = self._inboxes, receptions.listener.tolist()
        if shared is None:
            for listener, message in zip(listeners, self._own_messages(receptions, bodies)):
                inboxes[listener].append(message)
        else:
            for listener, place in zip(listeners, receptions.message.tolist()):
                inboxes[listener].append(shared[place])

    def take(self, robots: Sequence[int]) -> Heard:
        """Empty the inboxes of these robots, whose ids increase."""
        inboxes = self._inboxes
        if len(robots) == len(inboxes):
            self._are_empty = True
            if heard := self._sorted:
                self._sorted = []
                return heard
        elif self._sorted:
            self._spill()
        heard = []
        for robot in robots:
            if inbox := inboxes[robot]:
                heard.append(tuple(inbox))
                inbox.clear()
            else:
                heard.append(())
        return heard

    def _spill(self) -> None:
        self._inboxes[:], self._sorted = map(list, self._sorted), []

    def _by_listener(self, receptions: Receptions, bodies: list[Any], shared: list[Message] | None) -> Heard:
        robots = len(self._inboxes)
        # numpy has a radix sort for ids of up to 16 bits.
        order = receptions.listener.astype(np.min_scalar_type(robots)).argsort(kind="stable")
        if shared is None:
            messages = tuple(self._own_messages(receptions.picked(order), bodies))
        else:
            messages = tuple(
                np.fromiter(shared, object, len(shared)).take(receptions.message[order]).tolist()
            )
        ends = np.bincount(receptions.listener, minlength=robots).cumsum().tolist()
        return [messages[first:end] for first, end in zip([0, *ends], ends)]

    def _own_messages(self, receptions: Receptions, bodies: list[Any]) -> Iterator[Message]:
        places = receptions.message
        heard: Iterable[Any] = map(bodies.__getitem__, places.tolist())
        if not _is_frozen(tuple(bodies)):
            heard = [body if _is_frozen(body) else copied(body) for body in heard]
        arrivals_ns = receptions.arrived_ns
        times_s: Iterable[float]
        if self.clocks:
            times_s = map(self.clocks.reading_s, receptions.listener.tolist(), arrivals_ns[places].tolist())
        else:
            times_s = _seconds(arrivals_ns, places)
        measures = map(_measures, (receptions.distance_m, receptions.bearing_rad, receptions.rssi_dbm))
        return map(Message, receptions.sender[places].tolist(), heard, times_s, *measures)


def _seconds(times_ns: NDArray[np.int64], places: NDArray[np.int32] | None = None) -> Iterable[float]:
    """Of times that are in order, or of those at these places."""
    if len(times_ns) and (first_ns := times_ns.item(0)) == times_ns.item(-1):  # they often arrive together
        return repeat(first_ns / NS_PER_S)
    return [time_ns / NS_PER_S for time_ns in (times_ns if places is None else times_ns[places]).tolist()]


def _measures(column: NDArray[np.float64] | None) -> Iterable[float | None]:
    if column is None:
        return repeat(None)
    values: list[float] = column.tolist()
    return [None if isnan(value) else value for value in values] if isnan(sum(values)) else values


def _is_frozen(body: Any) -> bool:
    """Whether it holds no map, which one listener could change for the others."""
    try:
        hash(body)
    except TypeError:
        return False
    return True
