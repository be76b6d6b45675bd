"""Follows a trace as it grows, and gives a page the clips around whatever time it shows."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Raw, Struct

from hubbub.base.time import NS_PER_S
from hubbub.broker.trace_reader import Crash, Places, Record, Restart
from hubbub.reports.palette import TINTS, fate_colours
from hubbub.reports.replay.clips import Clip, encode_clip
from hubbub.reports.replay.learning import Learning
from hubbub.reports.replay.staging import bands, stage
from hubbub.reports.stored_run import open_trace

# All in bytes of the trace.
_CLIP_BYTES = 2**14
_BEHIND_BYTES, _AHEAD_BYTES = 2**20, 2**20  # of the time that is shown
_NEWS_BYTES = 2**20
_TABLE_BYTES = 2**17
_MOST_BEHIND, _MOST_AHEAD = 32, 16  # clips
_SETTLED_MOMENTS = 512  # after which the pace of the turns is known
_SPARE_VIEW = 0.1  # when robots leave the view, so that it need not change again at once
_PICTURE = "places", "scene"
_TIMELESS = "acts", "frame_columns"
_TURNS = "turns", "array_turns"


class Held(Struct, forbid_unknown_fields=True):
    """What a page shows, and what it has already."""

    time: float | None = None  # None if it follows the run
    clips: list[int] = []
    stage: int = -1
    learning: int = -1


class _Head(Struct, array_like=True, gc=False):
    kind: str
    second: Raw


class _Start(NamedTuple):
    """Of a clip."""

    now_ns: int
    offset: int
    picture: tuple[tuple[int, int], ...]  # where the latest places and scene lie in the trace
    down: tuple[int, ...]


_head, _time_ns = msgspec.msgpack.Decoder(_Head).decode, msgspec.msgpack.Decoder(int).decode


class Feed:
    def __init__(self, folder: Path) -> None:
        self.trace, self._learning = open_trace(folder), Learning(_TABLE_BYTES)
        self._starts = [_Start(0, self.trace.offset, (), ())]
        self._read_to = self._end = self.trace.offset  # the end leaves out turns that are not yet answered
        self._now_ns = self._moments = 0
        self._is_unanswered = False
        self._picture: dict[str, tuple[int, int]] = {}
        self._down: tuple[int, ...] = ()
        self._stage: dict[str, Any] = {}
        self._stages, self._staged_moments = 0, 0
        self._corners: list[Any] = []  # that the view must hold
        self._is_view_outgrown = False
        self._encoded = lru_cache(maxsize=2 * (_MOST_BEHIND + _MOST_AHEAD))(self._encode)

    def news(self, trace_bytes: int, clock_s: float, fates: dict[str, int], held: Held) -> dict[str, Any]:
        """The last clip is still open, so a page never counts it as held."""
        self._follow(trace_bytes)
        wanted = self._around(clock_s if held.time is None else held.time)
        clips, size_bytes = [], 0
        for number in wanted:
            if number not in held.clips and size_bytes < _NEWS_BYTES:
                clips.append(Raw(self._clip(number)))
                size_bytes += self._size(number)
        news = {"clips": clips, "wanted": wanted, "open": len(self._starts) - 1, "events": bands(self.trace)}
        news |= {"fateColours": fate_colours(fates), "tints": TINTS}
        if (
            self._is_view_outgrown
            or self._staged_moments < min(self._moments / 2, _SETTLED_MOMENTS)
            or not self._stage
        ):
            self._restage()
        if held.stage != self._stages:
            news |= self._stage | {"stage": self._stages}
        if held.learning != self._learning.version:
            news |= self._learning.data() | {"learning": self._learning.version}
        return news

    def _follow(self, size_bytes: int) -> None:
        for packed in self.trace.split(self._read_to, max(size_bytes, self._read_to)):
            head, offset = _head(packed), self._read_to
            if head.kind not in _TIMELESS and (now_ns := _time_ns(head.second)) > self._now_ns:
                self._now_ns, self._moments = now_ns, self._moments + 1
                if offset - self._starts[-1].offset > _CLIP_BYTES:
                    self._starts.append(_Start(now_ns, offset, tuple(self._picture.values()), self._down))
            self._read_to += len(packed)
            if head.kind in _PICTURE:
                self._picture[head.kind] = offset, self._read_to
            if head.kind in (*_TURNS, "acts"):
                self._is_unanswered = head.kind != "acts"
            if not self._is_unanswered:
                self._end = self._read_to
            if head.kind not in (*_TIMELESS, *_TURNS, "scene"):
                self._note(next(self.trace.records([packed])))

    def _note(self, record: Record) -> None:
        if isinstance(record, Places):
            self._keep_in_view(record.places)
        elif isinstance(record, Restart):
            self._down = tuple(robot for robot in self._down if robot != record.robot)
        elif isinstance(record, Crash):
            self._down = tuple(sorted({*self._down, record.robot}))
        else:
            self._learning.add(record)

    def _keep_in_view(self, places: Any) -> None:
        if not self._stage:
            return
        low, high = places.min(axis=0), places.max(axis=0)
        view_low, view_high = np.reshape(self._stage["bounds"], (2, 2))
        if self._stage["ring"] or (low < view_low).any() or (high > view_high).any():
            spare_m = _SPARE_VIEW * (high - low).max()
            corners = [low - spare_m, high + spare_m, *self._corners]
            self._corners, self._is_view_outgrown = [np.min(corners, axis=0), np.max(corners, axis=0)], True

    def _restage(self) -> None:
        last = len(self._starts) - 1
        clips = (msgspec.json.decode(self._clip(number)) for number in sorted({0, max(0, last - 1), last}))
        self._stage = stage(self.trace, clips, self._corners)
        self._stages, self._staged_moments, self._is_view_outgrown = self._stages + 1, self._moments, False

    def _around(self, time_s: float) -> list[int]:
        """The clip that holds this time comes first, and then its neighbours."""
        own = max(0, bisect_right(self._starts, time_s * NS_PER_S, key=lambda start: start.now_ns) - 1)
        ahead = self._within(range(own + 1, len(self._starts))[:_MOST_AHEAD], _AHEAD_BYTES)
        behind = self._within(range(own - 1, -1, -1)[:_MOST_BEHIND], _BEHIND_BYTES)
        return sorted(
            [own, *ahead, *behind], key=lambda number: number - own if number >= own else 3 * (own - number)
        )

    def _within(self, numbers: range, most_bytes: int) -> Iterator[int]:
        for number in numbers:
            yield number
            if (most_bytes := most_bytes - self._size(number)) <= 0:
                return

    def _until(self, number: int) -> tuple[int, int]:
        """The time and the offset at which a clip ends."""
        if number + 1 == len(self._starts):
            return self._now_ns, self._end
        following = self._starts[number + 1]
        return following.now_ns, following.offset

    def _size(self, number: int) -> int:
        return self._until(number)[1] - self._starts[number].offset

    def _clip(self, number: int) -> bytes:
        return self._encoded(number, *self._until(number))

    def _encode(self, number: int, until_ns: int, end: int) -> bytes:
        start, trace = self._starts[number], self.trace
        spans = [*start.picture, (start.offset, max(end, start.offset))]
        each_packed = (
            packed for span in spans for packed in trace.split(*span) if _head(packed).kind != "steer"
        )
        clip = Clip(
            number, start.now_ns, start.offset, list(start.down), list(trace.records(each_packed)), until_ns
        )
        return encode_clip(clip, trace.robots, trace.header.rays)
