"""Writes the record of a run, and hashes it. docs/files.md gives the format."""

from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from typing import Any, BinaryIO, get_args

import numpy as np
from msgspec import ValidationError, msgpack, structs
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_128

from hubbub.base.payload import UNSENDABLE, pack, plain_value
from hubbub.broker.arrays.rows import packed
from hubbub.broker.record.picture import Shape
from hubbub.noise.radio.radio import Outcome

TRACE_FILE = "trace.msgpack"
TRACE_FORMAT = "hubbub-trace"
TRACE_VERSION = 2
_SHAPES = frozenset(get_args(Shape))
_SHOWN_DEPTH = 20
# Given odd fields, msgspec writes what no reader takes.
_check_scene = msgpack.Decoder(tuple[str, int, list[Shape]]).decode


def new_hash(version: object = TRACE_VERSION) -> Any:
    """For a trace's digest. SHA-256 would take an eighth of an array swarm's time."""
    return sha256() if version == 1 else xxh3_128()


def digest_of(hashed: Any) -> str:
    return str(hashed.hexdigest()[:32])


class Trace:
    """The digest covers the records of turns, acts and frames, whether or not a file keeps them."""

    def __init__(self, file: BinaryIO | None = None, **header: Any) -> None:
        self.file = file
        self._hash = new_hash()
        self._encode = msgpack.Encoder(enc_hook=plain_value).encode
        self._shapes: list[Shape] = []
        self.record: Callable[[bytes], None] = self._hash_and_write if file else self._hash.update
        if file:
            for key in header.keys() & {"robot_radius_m", "sense_names", "action_names", "key"}:
                header[key] = _showable(header[key])
            file.write(pack({"format": TRACE_FORMAT, "version": TRACE_VERSION, **header}))
            file.flush()

    @property
    def digest(self) -> str:
        return digest_of(self._hash)

    def flush(self) -> int:
        """Gives the size of the file."""
        if not self.file:
            return 0
        self.file.flush()
        return self.file.tell()

    def _hash_and_write(self, record: bytes) -> None:
        self._hash.update(record)
        if self.file:
            self.file.write(record)

    def frames(self, outcome: Outcome | tuple[()]) -> None:
        if outcome:
            rows, listeners, fates, bodies, measured, measures, garbled, own = structs.astuple(
                outcome.settled
            )
            listed, array = (bodies, None) if type(bodies) is list else (None, packed(bodies))
            fields = "frame_columns", rows, listeners, fates, listed, array, measured, measures, garbled, own
            self.record(self._encode(fields))

    def record_fields(self, *fields: Any) -> None:
        self.record(self._encode(fields))

    def note(self, kind: str, now_ns: int, *fields: Any) -> None:
        """Write a record that is only for people to look at."""
        if self.file:
            self.file.write(self._encode((kind, now_ns, *fields)))

    def picture(self, kind: str, now_ns: int, *fields: Any) -> None:
        """A note of whatever a world chose to show."""
        if self.file:
            self.note(kind, now_ns, *map(_showable, fields))

    def places(
        self, now_ns: int, places: NDArray[np.float64], headings_rad: ArrayLike, marked: ArrayLike
    ) -> None:
        headings, marks = np.asarray(headings_rad, "<f4").tobytes(), np.asarray(marked, bool).tobytes()
        self.note("places", now_ns, places.astype("<f4").tobytes(), headings, marks)

    def scene(self, now_ns: int, shapes: list[Shape]) -> None:
        if shapes == self._shapes or not self.file:
            return
        self._shapes = list(shapes) if isinstance(shapes, (list, Iterable)) else [shapes]  # a list, quickly
        if not _SHAPES.issuperset(map(type, self._shapes)):
            raise TypeError(f"draw must return a list of Circle and Rectangle, not {shapes!r:.60}")
        try:
            _check_scene(record := self._encode(("scene", now_ns, self._shapes)))
        except (*UNSENDABLE, ValidationError, RecursionError):
            fields = [(type(each).__name__.lower(), *structs.astuple(each)) for each in self._shapes]
            self.picture("scene", now_ns, fields)
        else:
            self.file.write(record)


def _showable(value: Any, depth: int = _SHOWN_DEPTH) -> Any:
    """In msgpack's types, or else as text. A run must not fail for being recorded."""
    if value is None or type(value) in (float, bool, bytes):
        return value
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return _showable(plain_value(value), depth)
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return int(value)
    if isinstance(value, str) or not isinstance(value, Iterable) or isinstance(value, type):
        return str(value).encode(errors="replace").decode()
    if not depth:
        return "..."
    if isinstance(value, Mapping):
        return {_showable(str(key)): _showable(part, depth - 1) for key, part in value.items()}
    return [_showable(part, depth - 1) for part in value]
