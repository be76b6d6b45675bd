"""Repeats and acknowledgements: several frames for one message, which a robot gets once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any

from hubbub.noise.frame import NEVER_NS, Frame, prune, to_ns
from hubbub.noise.radio_settings import RadioSettings
from hubbub.noise.space import Space


@dataclass(slots=True)
class _Parcel:
    """One message across all its frames."""

    first: Frame
    body: Any  # as said: a stage may change the first frame's
    awaited: set[int]
    retries_left: int
    received: set[int] = field(default_factory=set)
    copies_out: int = 0


class Resender:
    settings: RadioSettings

    def __init__(self, numbers: list[Iterator[int]], space: Space) -> None:
        self.numbers, self.space = numbers, space
        self.parcels: dict[tuple[int, int], _Parcel] = {}  # by (sender, number) of each unsettled frame
        self.timeouts: list[tuple[int, int, int, _Parcel]] = []
        self.acks: list[Frame] = []

    def with_copies(self, messages: list[Frame], now_ns: int) -> list[Frame]:
        frames = []
        for frame in messages:
            awaited: tuple[int, ...] = ()
            if self.settings.acks:
                awaited = self.space.near(frame.sender) if frame.to is None else (frame.to,)
            parcel = _Parcel(frame, frame.body, set(awaited), self.settings.retries, copies_out=1)
            self.parcels[frame.sender, frame.number] = parcel
            frames += [frame, *self._copies(parcel, self.settings.repeats, now_ns)]
        return frames

    def receive(self, frames: list[Frame]) -> None:
        """Keep later copies from robots that have the message, and note who must acknowledge what."""
        for frame in frames:
            if (parcel := self.parcels.pop((frame.sender, frame.number), None)) is None:
                continue
            frame.doubled = False
            if frame.is_ack:
                if frame.listeners:
                    parcel.awaited.discard(frame.sender)
                continue
            now_ns, first = frame.arrival_ns, parcel.first
            for robot in frame.listeners:
                if robot in parcel.awaited:
                    number = next(self.numbers[robot])
                    self.parcels[robot, number] = parcel
                    self.acks.append(
                        Frame(
                            robot, number, first.number, now_ns, now_ns, now_ns, to=first.sender, is_ack=True
                        )
                    )
                if robot in parcel.received:
                    frame.fates[robot] = "redundant"
            parcel.received.update(frame.listeners)
            parcel.copies_out -= 1
            if parcel.awaited and parcel.retries_left and not parcel.copies_out:
                wait_ns = to_ns(self.settings.ack_timeout_s + self.settings.delay_s + self.settings.jitter_s)
                heappush(self.timeouts, (now_ns + wait_ns + 1, first.sender, first.number, parcel))
        prune(frames)

    def next_ns(self) -> int:
        return self.timeouts[0][0] if self.timeouts else NEVER_NS

    def follow_ups(self, now_ns: int) -> list[Frame]:
        """The acknowledgements and resends that are due."""
        frames, self.acks = self.acks, []
        while self.next_ns() <= now_ns:
            parcel = heappop(self.timeouts)[-1]
            if parcel.awaited:
                parcel.retries_left -= 1
                frames += self._copies(parcel, 1 + self.settings.repeats, now_ns)
        return frames

    def forget(self, sender: int) -> None:
        """A crashed robot resends nothing."""
        for parcel in (*self.parcels.values(), *(entry[-1] for entry in self.timeouts)):
            if parcel.first.sender == sender:
                parcel.awaited.clear()

    def _copies(self, parcel: _Parcel, count: int, now_ns: int) -> list[Frame]:
        first, copies = parcel.first, []
        for _ in range(count):
            number = next(self.numbers[first.sender])
            self.parcels[first.sender, number] = parcel
            copies.append(
                Frame(
                    first.sender,
                    number,
                    parcel.body,
                    first.said_ns,
                    now_ns,
                    now_ns,
                    to=first.to,
                    copy_of=first.number,
                )
            )
        parcel.copies_out += count
        return copies
