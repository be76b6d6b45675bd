"""One transmission, and what became of it at every listener, for users' stages and readers of traces."""

from typing import Any

from msgspec import Struct


class Frame(Struct, array_like=True, gc=False):
    """Every robot but the sender is in `fates`, or in `listeners`, or has the fate `rest`.

    Version 1 of the trace stores these fields in this order.
    """

    sender: int
    number: int  # counts the sender's frames from 0
    body: Any
    said_ns: int
    start_ns: int
    end_ns: int
    listeners: tuple[int, ...] = ()  # those it is still on its way to, in id order
    fates: dict[int, str] = {}
    rest: str = "out_of_range"
    to: int | None = None
    lag_ns: int = 0  # from its end to its arrival
    doubled: bool = False
    garbled: dict[int, Any] | None = None  # listener -> the body that it gets instead
    copy_of: int | None = None  # for a repeat or a resend, the number of the first frame
    is_ack: bool = False
    bits: int | None = None  # of its body; None in a trace of version 1
    # By listener: distance_m, bearing_rad and rssi_dbm. Only in a trace.
    measured: dict[int, tuple[float | None, float | None, float | None]] | None = None

    @property
    def arrival_ns(self) -> int:
        return self.end_ns + self.lag_ns

    def fate(self, listener: int) -> str:
        if listener not in self.listeners:
            return self.fates.get(listener, self.rest)
        return "garbled" if self.garbled and listener in self.garbled else "delivered"
