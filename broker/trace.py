"""Writes the record of a run, and hashes it. docs/files.md gives the format."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any, BinaryIO, get_args

import numpy as np
from msgspec import msgpack
from numpy.typing import ArrayLike, NDArray

from hubbub.broker.picture import Shape
from hubbub.noise.frame import Frame
from hubbub.noise.payload import pack, plain_value

TRACE_FILE = "trace.msgpack"
TRACE_FORMAT = "hubbub-trace"
TRACE_VERSION = 1
_SHAPES = frozenset(get_args(Shape))


class Trace:
    """The digest covers the records of turns, acts and frames, whether or not a file keeps them."""

    def __init__(self, file: BinaryIO | None = None, **header: Any) -> None:
        self.file = file
        self._hash = sha256()
        self._encode = msgpack.Encoder(enc_hook=plain_value).encode
        self._shapes: list[Shape] = []
        self.record: Callable[[bytes], None] = self._hash_and_write if file else self._hash.update
        if file:
            file.write(pack({"format": TRACE_FORMAT, "version": TRACE_VERSION, **header}))
            file.flush()

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()[:32]

    def _hash_and_write(self, packed: bytes) -> None:
        self._hash.update(packed)
        if self.file:
            self.file.write(packed)

    def frames(self, frames: list[Frame]) -> None:
        if frames:
            self.record(self._encode(("frames", frames)))

    def note(self, kind: str, now_ns: int, *fields: Any) -> None:
        """Write a record that is only for people to look at."""
        if self.file:
            self.file.write(self._encode((kind, now_ns, *fields)))

    def places(
        self, now_ns: int, places: NDArray[np.float64], headings_rad: ArrayLike, marked: ArrayLike
    ) -> None:
        headings, marks = np.asarray(headings_rad, "<f4").tobytes(), np.asarray(marked, bool).tobytes()
        self.note("places", now_ns, places.astype("<f4").tobytes(), headings, marks)

    def scene(self, now_ns: int, shapes: list[Shape]) -> None:
        if shapes != self._shapes and self.file:
            if not _SHAPES.issuperset(map(type, shapes)):
                raise TypeError(f"draw must return a list of Circle and Rectangle, not {shapes!r:.60}")
            self._shapes = list(shapes)
            self.file.write(self._encode(("scene", now_ns, shapes)))
