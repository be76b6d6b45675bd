"""Messages that have arrived, as columns."""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray


class Receptions(Struct, gc=False):
    """In order of arrival. A garbled body is a message of its own. Acknowledgements are none."""

    # For each message:
    sender: NDArray[np.int64]
    arrived_ns: NDArray[np.int64]
    bodies: NDArray[Any] | list[Any]  # an array if all came from rows of one dtype and width
    # For each reception:
    listener: NDArray[np.int32]
    message: NDArray[np.int32]  # an index into the columns above, which never decreases
    # Each is None unless the radio measures it, and NaN where there is no value.
    distance_m: NDArray[np.float64] | None = None
    bearing_rad: NDArray[np.float64] | None = None
    rssi_dbm: NDArray[np.float64] | None = None

    def picked(self, which: NDArray[Any] | None) -> Receptions:
        """A copy with the receptions that this mask or these places pick, or with all."""
        columns = self.listener, self.message, self.distance_m, self.bearing_rad, self.rssi_dbm
        copies: Any = [
            None if each is None else each.copy() if which is None else each[which] for each in columns
        ]
        return Receptions(self.sender.copy(), self.arrived_ns.copy(), self.bodies, *copies)
