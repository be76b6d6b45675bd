"""Repeats and acknowledgements: several frames for one message, which a robot gets once."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import Any

from msgspec import Struct

from hubbub.base.time import NEVER_NS, to_ns
from hubbub.noise.radio.frame import Frame, given_bits, with_bits
from hubbub.noise.radio.limits import check_frames
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.settings import RadioSettings


class _Parcel(Struct, gc=False):
    """One message across all its frames."""

    first: Frame
    body: Any  # as said: a stage may change the first frame's
    awaited: set[int]
    retries_left: int
    received: set[int] = set()
    copies_out: int = 1


class Resender:
    def __init__(self, numbers: list[Iterator[int]], links: Links) -> None:
        self.numbers, self.links = numbers, links
        self.parcels: dict[tuple[int, int], _Parcel] = {}  # by (sender, number) of each unsettled frame
        self.timeouts: list[tuple[int, int, int, _Parcel]] = []
        self.acks: list[Frame] = []  # that are due now
        self.copies_out = 0  # unsettled frames that are not acknowledgements
        self.ever_acks = False

    def retune(self, settings: RadioSettings) -> None:
        self.settings = settings
        self.ever_acks |= settings.acks
        self.patience_ns = to_ns(settings.ack_timeout_s + settings.delay_s + settings.jitter_s) + 1

    def with_copies(self, messages: list[Frame], now_ns: int) -> list[Frame]:
        settings, frames = self.settings, []
        self.copies_out += len(messages)
        near = self.links.neighbours([frame.sender for frame in messages], now_ns) if settings.acks else ()
        for place, frame in enumerate(messages):
            awaited: Sequence[int] = ()
            if settings.acks:
                awaited = near[place] if frame.to is None else (frame.to,)
            parcel = _Parcel(frame, frame.body, set(awaited), settings.retries)
            self.parcels[frame.sender, frame.number] = parcel
            frames.append(frame)
            for _ in range(settings.repeats):
                frames.append(self._copy(parcel, now_ns))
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
            now_ns, first, news = frame.end_ns + frame.lag_ns, parcel.first, []
            for robot in frame.listeners:
                if robot in parcel.awaited:
                    self.acks.append(ack := self._frame(parcel, robot, first.number, now_ns, now_ns))
                    ack.to, ack.is_ack = first.sender, True
                if robot in parcel.received:
                    frame.fates[robot] = "redundant"
                else:
                    parcel.received.add(robot)
                    news.append(robot)
            frame.listeners = tuple(news)
            parcel.copies_out -= 1
            self.copies_out -= 1
            if parcel.awaited and parcel.retries_left and not parcel.copies_out:
                heappush(self.timeouts, (now_ns + self.patience_ns, first.sender, first.number, parcel))

    def next_ns(self) -> int:
        """When a message is next sent again, unless it is acknowledged first."""
        timeouts = self.timeouts
        while timeouts and not timeouts[0][-1].awaited:
            heappop(timeouts)
        return timeouts[0][0] if timeouts else NEVER_NS

    def follow_ups(self, now_ns: int) -> list[Frame]:
        """The acknowledgements and resends that are due."""
        frames, self.acks = self.acks, []
        while self.timeouts and self.timeouts[0][0] <= now_ns:
            if (parcel := heappop(self.timeouts)[-1]).awaited:
                parcel.retries_left -= 1
                for _ in range(1 + self.settings.repeats):
                    frames.append(self._copy(parcel, now_ns))
        return frames

    def forget(self, senders: set[int]) -> None:
        """A crashed robot resends nothing."""
        for parcel in (*self.parcels.values(), *(entry[-1] for entry in self.timeouts)):
            if parcel.first.sender in senders:
                parcel.awaited.clear()

    def _copy(self, parcel: _Parcel, now_ns: int) -> Frame:
        first = parcel.first
        copy = self._frame(parcel, first.sender, parcel.body, first.said_ns, now_ns)
        copy.to, copy.copy_of = first.to, first.number
        parcel.copies_out += 1
        self.copies_out += 1
        return copy if (bits := given_bits(first)) is None else with_bits(copy, bits)

    def _frame(self, parcel: _Parcel, sender: int, body: Any, said_ns: int, now_ns: int) -> Frame:
        number = next(self.numbers[sender])
        self.parcels[sender, number] = parcel
        check_frames(len(self.parcels))
        return Frame(sender, number, body, said_ns, now_ns, now_ns)
