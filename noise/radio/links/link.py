"""The base of a user's own model of who reaches whom."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hubbub.noise.chance import Chance
from hubbub.noise.radio.space import Space

Numbers = NDArray[np.float64]
Ids = NDArray[np.intp]


class Pairs(NamedTuple):
    """Senders and those who might hear them, as arrays of one length, with what hubbub makes of each."""

    time_s: float
    sender: Ids
    listener: Ids
    distance_m: Numbers
    walls: Ids  # crossed
    rssi_dbm: Numbers  # before a frame's fade; -inf behind a wall that blocks
    pdr: Numbers  # the chance that a frame which reaches the listener is understood


class Link:
    """Subclass this, and write either method. The attributes are set before the first call."""

    settings: Any  # the RadioSettings, which themselves name a link
    brief: dict[str, Any]
    figures: dict[str, Any]
    chance: Chance
    space: Space

    def rssi_dbm(self, pairs: Pairs) -> ArrayLike:
        """Each pair's strength. Below `settings.sensitivity_dbm`, the frame does not reach."""
        return pairs.rssi_dbm

    def pdr(self, pairs: Pairs) -> ArrayLike:
        return pairs.pdr
