"""One transmission, and what became of it at every listener."""

from itertools import filterfalse
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from hubbub.noise.chance import Chance


class Frame(Struct, array_like=True, gc=False):
    """Every robot but the sender is in `fates`, or in `listeners`, or has the fate `rest`.

    A trace stores these fields in this order.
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

    @property
    def arrival_ns(self) -> int:
        return self.end_ns + self.lag_ns

    def fate(self, listener: int) -> str:
        if listener not in self.listeners:
            return self.fates.get(listener, self.rest)
        return "garbled" if self.garbled and listener in self.garbled else "delivered"

    def withhold(self, fate: str, now_ns: int) -> None:
        """End a frame that never got on the air."""
        self.listeners, self.fates, self.rest = (), {}, fate
        self.start_ns = self.end_ns = now_ns


class MeasuredFrame(Frame):
    """A frame with more to record. A run that needs neither field keeps to `Frame`, and its digest."""

    bits: int | None = None
    # By listener: distance_m, bearing_rad and rssi_dbm.
    measured: dict[int, tuple[float | None, float | None, float | None]] | None = None


def prune(frames: list[Frame]) -> None:
    """Take those that have met their fate off each frame's listeners."""
    for frame in frames:
        if (fates := frame.fates) and frame.listeners:
            frame.listeners = tuple(filterfalse(fates.__contains__, frame.listeners))


def leave_to_addressees(frames: list[Frame]) -> None:
    """An addressed frame holds the air like any other, but only one robot takes it in."""
    for frame in frames:
        if (to := frame.to) is not None and frame.rest == "out_of_range":
            fate = frame.fates.get(to, None if to in frame.listeners else "out_of_range")
            frame.listeners, frame.fates = ((), {to: fate}) if fate else ((to,), {})
            frame.rest = "not_addressed"


def keys_of(frames: list[Frame]) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """The senders and the numbers, by which every draw about a frame is keyed."""
    senders, numbers = [frame.sender for frame in frames], [frame.number for frame in frames]
    return np.fromiter(senders, np.uint64, len(frames)), np.fromiter(numbers, np.uint64, len(frames))


def lots(chance: Chance, frames: list[Frame]) -> list[float]:
    """One uniform draw for each frame."""
    return chance.draw_each([frame.sender for frame in frames], [frame.number for frame in frames])


def given_bits(frame: Frame) -> int | None:
    """A body's size, if it is not that of its msgpack."""
    return frame.bits if type(frame) is MeasuredFrame else None


def with_bits(frame: Frame, bits: int | None) -> MeasuredFrame:
    return MeasuredFrame(*astuple(frame)[: len(Frame.__struct_fields__)], bits=bits)  # type: ignore[misc]
