"""A trace as JSON objects, one for each turn, frame and so on."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from hubbub.base.time import NS_PER_S
from hubbub.broker.trace_reader import Crash, Frames, Places, Record, Scene, TraceReader, Turns
from hubbub.noise.radio.frame import Frame
from hubbub.reports.stored_run import Window
from hubbub.reports.values import as_json

KINDS = (
    "header",
    "turn",
    "frame",
    "places",
    "scene",
    "plot",
    "table",
    "mark",
    "steer",
    "crash",
    "restart",
    "end",
)
Line = dict[str, Any]

# A frame is recorded once it arrives, but its distances are those of when it started.
_PLACES_KEPT = 2**16


class Lines:
    """Iterate for the lines that pass every filter given."""

    def __init__(
        self,
        trace: TraceReader,
        window: Window,
        kinds: list[str] | None = None,
        robot: int | None = None,
        sender: int | None = None,
        fate: str | None = None,
    ) -> None:
        self.trace, self.window, self.robot, self.sender, self.fate = trace, window, robot, sender, fate
        self.kinds = set(kinds or KINDS)
        if sender is not None or fate is not None:
            self.kinds &= {"frame"}
        elif robot is not None and not kinds:
            self.kinds = {"turn", "frame", "crash", "restart"}
        self.fates_seen: set[str] = set()
        self._inboxes: defaultdict[int, list[Line]] = defaultdict(list)
        self._recent_places: deque[Places] = deque(maxlen=max(4, _PLACES_KEPT // trace.robots))

    def __iter__(self) -> Iterator[Line]:
        if "header" in self.kinds and self.window == Window():
            header = asdict(self.trace.header)
            if clocks := header.pop("clocks"):
                header["clocks"] = asdict(clocks)
            yield {"kind": "header", **as_json(header)}
        for record in self.trace:
            if isinstance(record, Turns):
                yield from self._turns(record)
            elif isinstance(record, Frames):
                yield from self._frames(record.frames)
            else:
                yield from self._note(record)

    def _turns(self, turns: Turns) -> Iterator[Line]:
        wanted = "turn" in self.kinds and self.window.holds(turns.now_ns)
        for index, robot in enumerate(turns.robots):
            heard = self._inboxes.pop(robot, [])
            if wanted and self.robot in (None, robot):
                line = {"kind": "turn", "time_s": turns.now_ns / NS_PER_S, "robot": robot}
                if clocks := self.trace.header.clocks:
                    line["own_time_s"] = clocks.reading_s(robot, turns.now_ns)
                line |= {"senses": turns.senses[index], "heard": heard, "reward": turns.rewards[index]}
                line |= zip(("do", "say", "tell"), turns.acts[index] if turns.acts else ())
                line |= zip(("sleep_s", "wake_on_message"), turns.sleeps.get(robot, ()))
                yield as_json(line)

    def _frames(self, frames: list[Frame]) -> Iterator[Line]:
        for frame in frames:
            if "turn" in self.kinds and not frame.is_ack:
                for listener in frame.listeners * (2 if frame.doubled else 1):
                    if self.robot in (None, listener):
                        self._inboxes[listener].append(self._message(frame, listener))
            wanted = "frame" in self.kinds and self.sender in (None, frame.sender)
            if wanted and self.window.holds(frame.said_ns) and (line := self._frame(frame)):
                yield line

    def _message(self, frame: Frame, listener: int) -> Line:
        body = (frame.garbled or {}).get(listener, frame.body)
        clocks = self.trace.header.clocks
        arrived_s = clocks.reading_s(listener, frame.arrival_ns) if clocks else frame.arrival_ns / NS_PER_S
        return {"sender": frame.sender, "body": body, "arrived_s": arrived_s} | _measures(frame, listener)

    def _frame(self, frame: Frame) -> Line | None:
        if self.robot is None or self.robot == frame.sender:
            named = {robot: frame.fate(robot) for robot in sorted([*frame.listeners, *frame.fates])}
            others = frame.rest if len(named) < self.trace.robots - 1 else None
            fates = {*named.values(), others or ""} - {""}
            verdict: Line = {"fates": {str(robot): fate for robot, fate in named.items()}, "others": others}
        else:
            fates = {frame.fate(self.robot)}
            verdict = {"listener": self.robot, "fate": frame.fate(self.robot)}
        self.fates_seen |= fates
        if self.fate is not None and self.fate not in fates:
            return None
        if "listener" in verdict:
            verdict["distance_m"] = self._distance_m(frame, verdict["listener"])
        line = {"kind": "frame", "time_s": frame.said_ns / NS_PER_S, "sender": frame.sender}
        line |= {"number": frame.number, "body": as_json(frame.body), **verdict}
        line |= {"start_s": frame.start_ns / NS_PER_S, "end_s": frame.end_ns / NS_PER_S}
        line["arrival_s"] = frame.arrival_ns / NS_PER_S
        garbled = {str(robot): as_json(body) for robot, body in (frame.garbled or {}).items()}
        measured = {str(robot): as_json(_measures(frame, robot)) for robot in frame.measured or ()}
        rare = {"to": frame.to, "copy_of": frame.copy_of, "garbled": garbled or None}
        rare |= {"bits": frame.bits, "measured": measured or None}
        rare |= {"doubled": frame.doubled or None, "is_ack": frame.is_ack or None}
        return line | {key: value for key, value in rare.items() if value is not None}

    def _distance_m(self, frame: Frame, listener: int) -> Any:
        for record in reversed(self._recent_places):
            if record.now_ns <= frame.start_ns:
                return as_json(round(math.dist(record.places[frame.sender], record.places[listener]), 6))
        # Either nobody had moved from the origin yet, or it was too many moves ago.
        return None if len(self._recent_places) == self._recent_places.maxlen else 0.0

    def _note(self, record: Record) -> Iterator[Line]:
        kind, fields = type(record).__name__.lower(), asdict(record)
        now_ns = fields.pop("now_ns")
        if isinstance(record, Places):
            self._recent_places.append(record)
        elif isinstance(record, Crash):
            self._inboxes.pop(record.robot, None)
            if self.robot not in (None, record.robot):
                return
        if kind not in self.kinds or not self.window.holds(now_ns):
            return
        if isinstance(record, Places):
            places_m, headings_rad = record.places.astype(float), record.headings_rad.astype(float)
            fields = {"places_m": places_m.round(6).tolist(), "headings_rad": headings_rad.round(6).tolist()}
            fields["marked"] = record.marked
        elif isinstance(record, Scene):
            shapes = [{"shape": type(each).__name__.lower(), **asdict(each)} for each in record.shapes]
            fields = {"shapes": shapes}
        yield {"kind": kind, "time_s": now_ns / NS_PER_S, **as_json(fields)}


def _measures(frame: Frame, listener: int) -> Line:
    named = zip(("distance_m", "bearing_rad", "rssi_dbm"), (frame.measured or {}).get(listener, ()))
    return {name: value for name, value in named if value is not None}
