"""Gilbert–Elliott loss: each link is good or bad, and may change with every frame that crosses it."""

import numpy as np

from hubbub.noise.chance import keyed_draw
from hubbub.noise.radio.air import Air
from hubbub.noise.radio.fates import DELIVERED, LOST
from hubbub.noise.radio.stages.stock import AllKeys
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Numbers, Table

_GOOD, _BAD = 1, 2


class Bursts:
    """A hash table of the links that have been crossed. An entry is the link, then two bits for its state."""

    def __init__(self, store: Store, keys: Table) -> None:
        self._store, self._keys = store, keys
        self._links, self._count = Table(store, np.int64, 16), 0

    def apply(self, loss: float, burst: float) -> None:
        store = self._store
        most = min(self._count + store.state.pairs, store.robots**2)
        if 3 * most > 2 * self._links.length:
            old, self._links = self._links, Table(store, np.int64, 2 << most.bit_length())
            store.run(_rehash, old.rows, self._links.rows)
        self._count += store.run(_lose, self._keys.rows, self._links.rows, loss, 1 / burst)


def _lose(air: Air, keys: AllKeys, links: Numbers, loss: float, recovery: float) -> int:
    """Gives how many links are new."""
    state, new = air.state[0], 0
    for place in range(state.ended):
        frame = air.frames[air.ended[place]]
        for at in range(frame.first, frame.first + frame.count):
            pair = air.pairs[at]
            if pair.fate != DELIVERED:
                continue
            link = frame.sender * len(air.stations) + pair.listener
            entry = _entry_of(links, link)
            if not links[entry]:
                chance_of_bad, new = loss, new + 1
            else:
                chance_of_bad = 1 - recovery if links[entry] & _BAD else recovery * loss / (1 - loss)
            is_bad = keyed_draw(keys[0].BurstLoss, frame.sender, pair.listener, frame.number) < chance_of_bad
            links[entry] = link << 2 | (_BAD if is_bad else _GOOD)
            pair.fate = LOST if is_bad else DELIVERED
            state.exposed_to_loss += 1
    return new


def _entry_of(links: Numbers, link: int) -> int:
    """Its own, or else the free one that it may take."""
    entry = int(keyed_draw(0, link, 0, 0) * len(links))
    while links[entry] and links[entry] >> 2 != link:
        entry = (entry + 1) & (len(links) - 1)
    return entry


def _rehash(_air: Air, old: Numbers, new: Numbers) -> None:
    for entry in old:
        if entry:
            new[_entry_of(new, entry >> 2)] = entry
