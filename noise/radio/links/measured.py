"""Looks up a table of measured links, by pair and time."""

import numpy as np

from hubbub.noise.radio.links.link import Ids, Numbers
from hubbub.noise.radio.links.table import LinkTable


class MeasuredLinks:
    def __init__(self, table: LinkTable, robots: int) -> None:
        self._robots = robots
        self.times_ns, moments = np.unique(table.time_ns, return_inverse=True)
        self._links, links = np.unique(table.src.astype(np.intp) * robots + table.dst, return_inverse=True)
        keys = links * len(self.times_ns) + moments
        order = keys.argsort(kind="stable")
        self._keys, self._pdr, self._rssi_dbm = keys[order], table.pdr[order], table.rssi_dbm[order]
        senders, self.listeners = np.divmod(self._links, robots)
        self.starts = senders.searchsorted(np.arange(robots + 1))  # of each sender's listeners

    def at(self, now_ns: int, senders: Ids, listeners: Ids) -> tuple[Numbers, Numbers]:
        """The pdr and the strength of each of these links. Each has a row at time 0."""
        links = self._links.searchsorted(senders * self._robots + listeners)
        moment = self.times_ns.searchsorted(now_ns, "right") - 1
        rows = self._keys.searchsorted(links * len(self.times_ns) + moment, "right") - 1
        return self._pdr[rows], self._rssi_dbm[rows]
