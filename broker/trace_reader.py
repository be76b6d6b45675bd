"""Reads a trace back, one checked record at a time. docs/files.md gives the format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Annotated, Any

import msgpack
import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from hubbub.base.bad_input import BadInput
from hubbub.base.files import check_version
from hubbub.broker.arrays.rows import Lazy, Packed, plain_acts, plain_senses, unpacked
from hubbub.broker.events import Event
from hubbub.broker.own_clocks import OwnClocks
from hubbub.broker.record import picture
from hubbub.broker.record.stored_plan import StoredPlan
from hubbub.broker.record.trace import TRACE_FORMAT, TRACE_VERSION, digest_of, new_hash
from hubbub.broker.settings import MAX_ROBOTS
from hubbub.broker.world import World
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.settled import Settled

_READ_BYTES = 2**18
# msgpack's and msgspec's own exceptions derive from ValueError. A map as a key raises TypeError.
_DAMAGE = (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError, msgpack.BufferFull)

Nanoseconds = Annotated[int, Meta(ge=0)]


class Header(Struct):
    scenario: str
    seed: int
    settings: dict[str, Any]
    command: str
    robot_radius_m: Any
    sense_names: Any = []
    action_names: Any = []
    rays: dict[str, tuple[float, list[float]]] | None = None  # by sense: the reach, and the angles
    clocks: OwnClocks | None = None
    key: dict[str, Any] = {}  # what shapes stand for
    files: list[str] = []  # that the command names

    def __post_init__(self) -> None:
        self.sense_names, self.action_names = _listed(self.sense_names), _listed(self.action_names)
        if not isinstance(self.robot_radius_m, int | float):
            self.robot_radius_m = World.robot_radius_m


class _Radio(Struct):
    range_m: float | Annotated[list[float], Meta(min_length=1)]


class _Settings(Struct):
    """The settings that a reader needs. The rest may name users' classes, which it must not import."""

    robots: Annotated[int, Meta(ge=1, le=MAX_ROBOTS)]
    radio: _Radio
    timeline: list[Event]


class _Record(Struct, array_like=True, gc=False, tag=str.lower):
    pass


class Turns(_Record):
    now_ns: Nanoseconds
    robots: list[int]
    senses: Sequence[Any]
    rewards: list[Any]
    acts: Sequence[tuple[Any, Any, Any]] | None = None  # from the next record, if the robots answered
    sleeps: dict[int, tuple[float | None, bool]] = {}  # likewise: by robot, sleep_s and wake_on_message


class ArrayTurns(_Record, tag="array_turns"):
    """A reader gets it as `Turns`."""

    now_ns: Nanoseconds
    robots: Packed | None
    senses: dict[str, Packed]
    lost: Packed | None
    rewards: list[Any] | None
    reward_rows: Packed | None

    def as_turns(self, everyone: int) -> Turns:
        robots = list(range(everyone)) if self.robots is None else unpacked(self.robots).tolist()
        senses = {name: unpacked(column) for name, column in self.senses.items()}
        lost, count = self.lost and unpacked(self.lost), len(robots)
        if any(each is not None and len(each) != count for each in (lost, *senses.values())):
            raise ValueError("its `array_turns` record does not fit the run")
        rewards = [0.0] * count if self.rewards is None else self.rewards
        if self.reward_rows:
            rewards = unpacked(self.reward_rows).tolist()
        return Turns(self.now_ns, robots, Lazy(count, plain_senses, senses, count, lost), rewards)


class _RowActs(Struct, array_like=True, gc=False):
    robots: Packed | None
    do: list[Any] | None
    do_rows: Packed | None
    said: list[tuple[Packed | None, Packed]]


class Acts(_Record):
    acts: list[tuple[Any, Any, Any]]
    sleeps: dict[int, tuple[float | None, bool]] = {}
    rows: _RowActs | None = None

    def of(self, robots: list[int], everyone: int) -> Sequence[tuple[Any, Any, Any]] | None:
        """An act for each of these robots, or None if it holds the acts of others."""
        if not (rows := self.rows):
            return self.acts if len(self.acts) == len(robots) else None
        ids = unpacked(rows.robots) if rows.robots else np.arange(everyone)
        do = unpacked(rows.do_rows) if rows.do_rows else rows.do or []
        said = [(unpacked(senders) if senders else ids, unpacked(bodies)) for senders, bodies in rows.said]
        fits = len(ids) == len(do) and all(senders.shape == bodies.shape[:1] for senders, bodies in said)
        is_theirs = np.isin(robots, ids)
        if not fits or ids.ndim != 1 or (not isinstance(do, list) and do.ndim != 2):
            return None
        if not len(ids) == is_theirs.sum() == len(robots) - len(self.acts):
            return None
        return Lazy(len(robots), self._merged, robots, ids, do, said)

    def _merged(self, robots: list[int], *rows: Any) -> list[tuple[Any, Any, Any]]:
        theirs, others = plain_acts(*rows), iter(self.acts)
        return [theirs[robot] if robot in theirs else next(others) for robot in robots]


class Frames(_Record):
    frames: Annotated[list[Frame], Meta(min_length=1)]


class FrameColumns(_Record, tag="frame_columns"):
    """A reader gets it as `Frames`."""

    rows: Annotated[bytes, Meta(min_length=1)]
    listeners: bytes
    fates: bytes
    bodies: list[Any] | None
    body_rows: Packed | None
    measured: tuple[str, ...]
    measures: bytes
    garbled: dict[int, dict[int, Any]] | None
    own_fates: dict[int, str] | None

    def as_frames(self) -> Frames:
        bodies = unpacked(self.body_rows).tolist() if self.body_rows else self.bodies
        rare = self.measured, self.measures, self.garbled, self.own_fates
        return Frames(list(Settled(self.rows, self.listeners, self.fates, bodies or [], *rare)))


class Places(_Record):
    now_ns: Nanoseconds
    packed_places: bytes
    packed_headings: bytes
    marks: bytes

    @property
    def places(self) -> NDArray[np.float32]:
        return np.frombuffer(self.packed_places, "<f4").reshape(-1, 2)

    @property
    def headings_rad(self) -> NDArray[np.float32]:
        return np.frombuffer(self.packed_headings, "<f4")

    @property
    def marked(self) -> list[int]:
        return [robot for robot, mark in enumerate(self.marks) if mark]


# Nothing checks what a world shows, and an odd tint, label or title should not cost a whole replay.
class Circle(picture.Circle, frozen=True):
    tint: Any
    label: Any


class Rectangle(picture.Rectangle, frozen=True):
    angle_rad: float  # as a trace holds every field, none has a default
    tint: Any
    label: Any


class Scene(_Record):
    now_ns: Nanoseconds
    shapes: list[Circle | Rectangle]


class Plot(_Record):
    now_ns: Nanoseconds
    name: Any
    value: float | bool | None


class Table(_Record):
    now_ns: Nanoseconds
    title: Any
    columns: list[Any]
    rows: list[list[Any]]


class Mark(_Record):
    now_ns: Nanoseconds
    label: Any


class Steer(_Record):
    """A person has added this event to the timeline, or given it an end."""

    now_ns: Nanoseconds
    index: Annotated[int, Meta(ge=0)]
    event: dict[str, Any]


class Crash(_Record):
    now_ns: Nanoseconds
    robot: int


class Restart(Crash):
    pass


class End(_Record):
    now_ns: Nanoseconds
    outcome: str


Record = Turns | Frames | Places | Scene | Plot | Table | Mark | Steer | Crash | Restart | End
_decode = msgspec.msgpack.Decoder(Record | Acts | ArrayTurns | FrameColumns).decode


def _decode_odd(packed: bytes) -> Record | Acts:
    """What can be shown of a world's odd plot, table or scene; or a record whose times are floats."""
    fields = msgspec.msgpack.decode(packed)
    match fields:
        case ["plot", _, _, value]:
            fields[3] = _if_number(value)
        case ["table", _, _, columns, rows]:
            fields[3:] = _listed(columns), list(map(_listed, _listed(rows)))
        case ["scene", _, [*shapes]]:
            fields[2] = []
            for shape in shapes:
                with suppress(msgspec.ValidationError):
                    fields[2].append(msgspec.convert(shape, Circle | Rectangle, strict=False))
    record: Record | Acts = msgspec.convert(fields, Record | Acts, strict=False)
    return record


def _if_number(value: Any) -> float | None:
    with suppress(TypeError, ValueError):
        return float(value[0] if isinstance(value, list) and len(value) == 1 else value)
    return None


def _listed(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [list(pair) for pair in value.items()]
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


class TraceReader:
    """Iterate once over the records. A trace that was cut short gives those before the cut.

    Raises `BadInput` for a file that is no trace, is damaged, or has a newer format.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0  # bytes up to the end of the latest record
        self.outcome: str | None = None  # None until the `end` record
        self._packed = self.split()
        try:
            packed = next(self._packed, b"")
            fields = msgspec.msgpack.decode(packed)
        except BadInput:
            raise
        except _DAMAGE:
            fields = None
        if not isinstance(fields, dict) or fields.get("format") != TRACE_FORMAT:
            raise BadInput(f"{path} does not begin as a hubbub trace does. Run again with --out.")
        if type(version := fields.get("version")) is int:
            check_version(path, version, TRACE_VERSION)
        self._hash = new_hash(version)
        try:
            self.header = msgspec.convert(fields, Header)
            settings = msgspec.convert(self.header.settings, _Settings)
            clocks = self.header.clocks
            if clocks and not len(clocks.drifts_ppm) == len(clocks.offsets_ns) == settings.robots:
                raise ValueError("its clocks do not fit the run")
            plan = msgspec.convert(fields.get("floor_plan", StoredPlan([], None)), StoredPlan)
            self.walls = np.array(plan.walls, float).reshape(-1, 4)
            self.map = plan.map.unpacked() if plan.map else None
        except _DAMAGE as error:
            raise self._damaged(error) from None
        self.robots, self.range_m, self.timeline = settings.robots, settings.radio.range_m, settings.timeline
        self.offset = len(packed)

    @property
    def digest(self) -> str:
        """Of the records so far. After the last, it equals the run's unless the trace is damaged."""
        return digest_of(self._hash)

    def __iter__(self) -> Iterator[Record]:
        return self.records(self._packed)

    def records(self, each_packed: Iterable[bytes]) -> Iterator[Record]:
        """Of these bytes, which `split` gave."""
        digest, known = self._hash.update, frozenset(range(self.robots)).issuperset
        unanswered: Turns | None = None
        try:
            for packed in each_packed:
                try:
                    record = _decode(packed)
                except msgspec.ValidationError:
                    record = _decode_odd(packed)
                if type(record) is ArrayTurns:
                    record = record.as_turns(self.robots)
                elif type(record) is FrameColumns:
                    record = record.as_frames()
                if type(record) is Steer:  # it comes between turns and their acts
                    self.offset += len(packed)
                    self.timeline[record.index : record.index + 1] = [msgspec.convert(record.event, Event)]
                    yield record
                    continue
                if unanswered:
                    acts = record.of(unanswered.robots, self.robots) if type(record) is Acts else None
                    if type(record) is Acts and acts is not None:
                        digest(packed)
                        self.offset += len(packed)
                        unanswered.acts, unanswered.sleeps = acts, record.sleeps
                        record, unanswered = unanswered, None
                        yield record
                        continue
                    yield unanswered
                    unanswered = None
                if not self._fits(record, known):
                    raise ValueError(f"its `{type(record).__name__.lower()}` record does not fit the run")
                self.offset += len(packed)
                if type(record) is Turns:
                    digest(packed)
                    unanswered = record
                    continue
                if type(record) is Frames:
                    digest(packed)
                elif type(record) is End:
                    self.outcome = record.outcome
                yield record
        except BadInput:
            raise
        except _DAMAGE as error:
            raise self._damaged(error) from None
        if unanswered:
            yield unanswered

    def _fits(self, record: Record | Acts, known: Callable[[Iterable[int]], bool]) -> bool:
        if type(record) is Turns:
            alike = len(record.robots) == len(record.senses) == len(record.rewards)
            return alike and record.acts is None and known(record.robots)
        if type(record) is Frames:
            return all(known((each.sender, *each.listeners, *each.fates)) for each in record.frames)
        if type(record) is Places:
            return len(record.packed_places) == 8 * self.robots and not len(record.packed_headings) % 4
        if isinstance(record, Crash):
            return 0 <= record.robot < self.robots
        return type(record) is not Acts

    def split(self, first: int = 0, last: float = inf) -> Iterator[bytes]:
        """The bytes of each whole record between these offsets. msgspec cannot find where they end."""
        ends = msgpack.Unpacker(max_buffer_size=0)  # no limit: it holds one text at most, not a record
        start = base = first  # of the next record and of `data`, in the file
        try:
            with self.path.open("rb") as file:
                file.seek(first)
                while data := file.read(int(min(_READ_BYTES, last - base))):
                    ends.feed(data)
                    with suppress(msgpack.OutOfData):
                        while True:
                            ends.skip()
                            end = first + ends.tell()
                            if start >= base:
                                yield data[start - base : end - base]
                            else:  # read again now that it is whole, so one that never ends takes no memory
                                file.seek(start)
                                yield file.read(end - start)
                                file.seek(base + len(data))
                            start = end
                    base += len(data)
        except OSError as error:
            raise BadInput(f"{self.path} cannot be read: {error.strerror}.") from None

    def _damaged(self, error: BaseException) -> BadInput:
        why = str(error)[:200].rstrip(".") or "this is not msgpack"
        return BadInput(f"{self.path} is damaged after byte {self.offset:,}: {why}. Run again with --out.")
