"""curves.msgpack: a record for each run that has curves. docs/studies.md gives the format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgpack
import msgspec
import numpy as np
from msgspec import Meta, Struct

from hubbub.base.bad_input import BadInput
from hubbub.base.files import check_version
from hubbub.broker.record.curves import Points
from hubbub.studies.results.statistics import Numbers

CURVES_FILE = "curves.msgpack"
_FORMAT, _VERSION = "hubbub-curves", 1
HEADER = msgspec.msgpack.encode({"format": _FORMAT, "version": _VERSION})
_POINT = np.dtype(("<f8", 2))
_MOST_RECORD_BYTES = 2**22


class Record(Struct, array_like=True):
    cell: Annotated[int, Meta(ge=0)]  # its place in study.json
    seed: int
    curves: dict[str, bytes]


encoded = msgspec.msgpack.encode  # a record


def packed_points(points: Points) -> bytes:
    return np.array(points, "<f8").tobytes()


def unpacked_points(packed: bytes) -> Numbers:
    """A row of time_s and value for each."""
    return np.frombuffer(packed, _POINT)


def read_records(folder: Path) -> Iterator[Record]:
    """None if there is no such file. A last record that was cut short is left out."""
    if not (path := folder / CURVES_FILE).exists():
        return
    with path.open("rb") as file:
        unpacker = msgpack.Unpacker(file, max_buffer_size=_MOST_RECORD_BYTES)
        try:
            match next(unpacker, None):
                case {"format": str(name), "version": int(version)} if name == _FORMAT:
                    check_version(path, version, _VERSION)
                case _:
                    raise ValueError("it has no header")
            for fields in unpacker:
                record = msgspec.convert(fields, Record)
                if not all(
                    packed and len(packed) % _POINT.itemsize == 0 for packed in record.curves.values()
                ):
                    raise ValueError("a curve is not whole")
                yield record
        except BadInput:
            raise
        except (ValueError, msgpack.UnpackException, msgspec.ValidationError) as error:
            why = str(error) or type(error).__name__
            raise BadInput(f"{path} is damaged: {why}. Restore it, or delete it to go on without.") from None
