"""Keeps what arrives for array robots until their next turns."""

from itertools import chain
from typing import Any

import numpy as np

from hubbub.base.rows import as_plain, joined_ranges
from hubbub.broker.arrays.rows import Array, Ids
from hubbub.noise.radio.receptions import Receptions

MEASURE_COLUMNS = ("distance_m", "bearing_rad", "rssi_dbm")
_NO_IDS, _NO_PLACES = np.zeros(0, np.int64), np.zeros(0, np.int32)
NOTHING = Receptions(_NO_IDS, _NO_IDS, np.zeros(0), _NO_PLACES, _NO_PLACES)
_MOST_LOOKED_THROUGH = 4096  # receptions that are left, beyond which they go on a shelf


class _Shelf:
    """Receptions by listener, so that finding those of a few takes no look at the rest."""

    def __init__(self, receptions: Receptions) -> None:
        self.receptions = only(receptions, receptions.listener.argsort(kind="stable"))
        self.is_left = np.ones(len(receptions.listener), bool)
        self.left = len(self.is_left)

    def take(self, robots: Array) -> Receptions:
        listeners = self.receptions.listener
        firsts = listeners.searchsorted(robots)
        counts = listeners.searchsorted(robots, "right") - firsts
        places = joined_ranges(firsts, counts)
        places = places[self.is_left[places]]
        self.is_left[places] = False
        self.left -= len(places)
        return only(self.receptions, places)

    def rest(self) -> Receptions:
        return only(self.receptions, np.flatnonzero(self.is_left))


class ArrayInboxes:
    """When all robots have their turns together, what arrives is passed on as it is."""

    def __init__(self) -> None:
        self._recent: list[Receptions] = []
        self._shelves: list[_Shelf] = []  # oldest first, and each about twice the size of the next

    def add(self, receptions: Receptions) -> None:
        """The arrays become this object's, and their giver must not use them again."""
        self._recent.append(receptions)

    def take_all(self) -> Receptions:
        parts = [shelf.rest() for shelf in self._shelves] + self._recent
        self._recent, self._shelves = [], []
        return joined(parts)

    def take(self, robots: Ids) -> Receptions:
        """Empty these robots' inboxes. Each one's messages are in order of arrival."""
        parts = [shelf.take(robots.astype(np.int32)) for shelf in self._shelves]
        self._shelves = [shelf for shelf in self._shelves if shelf.left]
        recent, self._recent = joined(self._recent), []
        is_theirs = np.isin(recent.listener, robots)
        if is_theirs.all():
            return joined([*parts, recent])
        self._keep(only(recent, np.flatnonzero(~is_theirs)))
        return joined([*parts, only(recent, np.flatnonzero(is_theirs))])

    def _keep(self, left: Receptions) -> None:
        if len(left.listener) <= _MOST_LOOKED_THROUGH:
            self._recent.append(left)
            return
        while self._shelves and self._shelves[-1].left <= 2 * len(left.listener):
            left = joined([self._shelves.pop().rest(), left])
        self._shelves.append(_Shelf(left))


def only(receptions: Receptions, places: Array) -> Receptions:
    """These of them, each with a message of its own."""
    message, bodies = receptions.message[places], receptions.bodies
    measures = [getattr(receptions, name) for name in MEASURE_COLUMNS]
    return Receptions(
        receptions.sender[message],
        receptions.arrived_ns[message],
        [bodies[each] for each in message.tolist()] if isinstance(bodies, list) else bodies[message],
        receptions.listener[places],
        np.arange(len(places), dtype=np.int32),
        *(None if column is None else column[places] for column in measures),
    )


def joined(parts: list[Receptions]) -> Receptions:
    parts = [part for part in parts if len(part.listener)]
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    firsts = np.cumsum([0] + [len(part.sender) for part in parts]).tolist()
    return Receptions(
        np.concatenate([part.sender for part in parts]),
        np.concatenate([part.arrived_ns for part in parts]),
        _joined_bodies([part.bodies for part in parts]),
        np.concatenate([part.listener for part in parts]),
        np.concatenate([part.message + first for part, first in zip(parts, firsts)]),
        *(_joined_measure(parts, name) for name in MEASURE_COLUMNS),
    )


def _joined_bodies(parts: list[Any]) -> Array | list[Any]:
    forms = {None if isinstance(part, list) else (part.dtype, part.shape[1:]) for part in parts}
    if len(forms) == 1 and None not in forms:
        return np.concatenate(parts)
    return list(chain.from_iterable(map(as_plain, parts)))


def _joined_measure(parts: list[Receptions], name: str) -> Array | None:
    columns = [getattr(part, name) for part in parts]
    if all(column is None for column in columns):
        return None
    return np.concatenate(
        [np.full(len(part.listener), np.nan) if each is None else each for part, each in zip(parts, columns)]
    )
