"""An array's rows: as plain robots get them, and picked by range."""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.payload import copied


def plain_rows(array: NDArray[Any]) -> Iterable[Any]:
    """Each row as a number or a tuple."""
    if array.ndim == 1:
        return array.tolist()  # type: ignore[no-any-return]
    if array.ndim == 2 and array.size:
        return struct.iter_unpack(f"{array.shape[1]}{array.dtype.char}", np.ascontiguousarray(array).data)
    return copied(array)  # type: ignore[no-any-return]


def as_plain(bodies: list[Any] | NDArray[Any]) -> list[Any]:
    return bodies if isinstance(bodies, list) else list(plain_rows(bodies))


def joined_ranges(firsts: NDArray[Any], counts: NDArray[Any]) -> NDArray[np.intp]:
    """Each `range(first, first + count)`, one after the other."""
    places: NDArray[np.intp] = (firsts - counts.cumsum() + counts).repeat(counts)
    places += np.arange(len(places))
    return places
