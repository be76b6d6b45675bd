"""Reads a trace once, and keeps as much of it as a page can hold."""

import base64
import gzip
from collections import Counter
from functools import partial
from typing import Any

import msgspec

from hubbub.base.bad_input import BadInput
from hubbub.base.time import NS_PER_S
from hubbub.broker.trace_reader import (
    Crash,
    Frames,
    Mark,
    Places,
    Plot,
    Record,
    Restart,
    Scene,
    Table,
    TraceReader,
    Turns,
)
from hubbub.noise.radio.frame import Frame
from hubbub.reports.palette import TINTS, fate_colours
from hubbub.reports.replay.clips import MAX_SHAPES, Clip, encode_clip
from hubbub.reports.replay.learning import Learning
from hubbub.reports.replay.staging import bands, stage
from hubbub.reports.replay.thinning import Thinner
from hubbub.reports.stored_run import Window

# Bytes of JSON. `packed` lowers them if they compress badly.
CLIPS_BYTES = 12 * 2**20
_TABLES_BYTES = 4 * 2**20
_TABLE_BYTES = 2**20
_MAX_PACKED_BYTES = 9 * 10**6
_MAX_FATES = 200


class Recording:
    def __init__(self, trace: TraceReader, window: Window) -> None:
        self.trace, self.window = trace, window
        encode = partial(encode_clip, robots=trace.robots, rays=trace.header.rays)
        self.clips: Thinner[Clip] = Thinner(encode, CLIPS_BYTES)
        self.learning = Learning(_TABLE_BYTES)
        self.fates = Counter(delivered=0, lost=0, out_of_range=0)
        self.turns = self.now_ns = 0
        self._left_out: set[str] = set()
        self._picture: dict[type, Record] = {}  # the latest places and scene
        self._down: set[int] = set()
        self._read()

    def _read(self) -> None:
        trace, window = self.trace, self.window
        clip: Clip | None = None
        turn_ns, inside = -1, window.holds(0)
        for record in trace:
            if isinstance(record, Frames):
                self._count(record.frames)
            elif record.now_ns > self.now_ns:
                self.now_ns, inside = record.now_ns, window.holds(record.now_ns)
            if isinstance(record, Table | Plot | Mark):
                self.learning.add(record)
                continue
            begins_moment = False
            if isinstance(record, Turns):
                self.turns += len(record.robots)
                begins_moment, turn_ns = record.now_ns > turn_ns, record.now_ns
            if clip is None and self.now_ns / NS_PER_S >= window.from_s:
                clip = self._open(round(window.from_s * NS_PER_S))
            if clip and inside:
                if _is_full(trace.offset - clip.offset, clip.moments, begins_moment):
                    self._close(clip)
                    clip = self._open(self.now_ns)
                clip.records.append(record)
                clip.moments += begins_moment
            if not isinstance(record, Turns | Frames):
                self._remember(record)
        if window.from_s > self.now_ns / NS_PER_S:
            raise BadInput(
                f"--from is {window.from_s:g} s, but the trace ends at {self.now_ns / NS_PER_S:g} s."
            )
        self._close(clip or self._open(round(window.from_s * NS_PER_S)))

    def _count(self, frames: list[Frame]) -> None:
        fates, others = self.fates, self.trace.robots - 1
        for frame in frames:
            fates["delivered"] += len(frame.listeners)
            fates[frame.rest] += others - len(frame.listeners) - len(frame.fates)
            for fate in frame.fates.values():
                fates[fate] += 1
            if frame.garbled:
                garbled = len(frame.garbled.keys() & frame.listeners)
                fates.update(garbled=garbled, delivered=-garbled)

    def _open(self, from_ns: int) -> Clip:
        picture = list(self._picture.values())
        return Clip(self.clips.seen, from_ns, self.trace.offset, sorted(self._down), picture)

    def _close(self, clip: Clip) -> None:
        clip.until_ns = round(min(self.now_ns, self.window.until_s * NS_PER_S))
        self.clips.add(clip)

    def _remember(self, record: Record) -> None:
        """Note what a later clip must begin with."""
        if isinstance(record, Places | Scene):
            self._picture[type(record)] = record
            if isinstance(record, Scene) and len(record.shapes) > MAX_SHAPES:
                self._left_out.add(f"Only a scene's first {MAX_SHAPES:,} shapes are drawn.")
        elif isinstance(record, Restart):
            self._down.discard(record.robot)
        elif isinstance(record, Crash):
            self._down.add(record.robot)

    def packed(self) -> tuple[str, dict[str, Any]]:
        """The page's data as base64 of gzipped JSON, and the same with its long lists still as JSON."""
        share = 1.0
        while True:
            self.clips.shrink(int(share * CLIPS_BYTES))
            for table in self.learning.tables.values():
                table.shrink(int(share * _TABLES_BYTES / len(self.learning.tables)))
            data = self._data()
            text = base64.b64encode(gzip.compress(msgspec.json.encode(data), 5, mtime=0)).decode()
            if len(text) <= _MAX_PACKED_BYTES or share < 0.01:
                return text, data
            share /= 2

    def _data(self) -> dict[str, Any]:
        clips = self.clips.kept()
        return stage(self.trace, map(msgspec.json.decode, clips)) | {
            "duration": self.now_ns / NS_PER_S,
            "clips": clips,
            "events": bands(self.trace),
            "tints": TINTS,
            "fates": dict(self.fates.most_common(_MAX_FATES)),
            "fateColours": fate_colours(self.fates),
            **self.learning.data(),
        }

    def omissions(self, data: dict[str, Any]) -> list[str]:
        """What `packed` left out of this data, in words."""
        clips, notes = data["spans"], []
        if self.window != Window():
            notes.append(f"The replay covers {clips[0]['from']:g} s to {clips[-1]['until']:g} s, as asked.")
        if len(clips) < self.clips.seen:
            kept = sum(clip["turns"] for clip in clips)
            notes.append(
                f"Thinned out: the replay plays {len(clips)} evenly spaced stretches, with {kept:,} of the "
                f"run's {self.turns:,} turns. To see all of one part, use hubbub report --from S --until S."
            )
        if (shown := min(clip["shown"] for clip in clips)) < self.trace.robots:
            notes.append(f"Thinned out: turns and messages are kept for only the first {shown:,} robots.")
        return notes + self.learning.omissions() + sorted(self._left_out)


def _is_full(size_bytes: int, moments: int, begins_moment: bool) -> bool:
    """A clip ends between two instants, and later if it has few. Only a huge one ends within an instant."""
    if begins_moment:
        return size_bytes > (2**17 if moments >= 8 else 2**20)
    return size_bytes > 2**24
