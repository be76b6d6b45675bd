"""One transmission, and what became of it at every listener."""

from typing import Any

from msgspec import Struct

NS_PER_S = 10**9
NEVER_NS = 2**63 - 1


def to_ns(seconds: float) -> int:
    return round(seconds * NS_PER_S)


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
        self.listeners, self.rest = (), fate
        self.start_ns = self.end_ns = now_ns


def prune(frames: list[Frame]) -> None:
    """Take those that have met their fate off each frame's listeners."""
    for frame in frames:
        if fates := frame.fates:
            frame.listeners = tuple([listener for listener in frame.listeners if listener not in fates])
