"""Arrays with a row for each robot: as they are stored and sent, and as plain values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.rows import plain_rows

Array = NDArray[Any]
Ids = NDArray[np.int64]
Columns = dict[str, Array]
Packed = tuple[str, tuple[int, ...], bytes]

NUMBERS = frozenset(map(np.dtype, "?bBhHiIqQefd"))  # the dtypes that have plain values


def packed(array: Array) -> Any:
    """Its dtype, shape and bytes, for msgpack."""
    return _NAMES[array.dtype], array.shape, np.ascontiguousarray(array).data if array.size else b""


def unpacked(fields: Any) -> Array:
    """Read-only. Raises ValueError or TypeError unless the fields are those of an array of numbers."""
    dtype, shape, data = fields
    if dtype not in _NAMES.values() or not shape or min(shape) < 0:
        raise ValueError("it holds no array of numbers")
    return np.frombuffer(data, dtype).reshape(shape)


_NAMES = {dtype: dtype.str for dtype in NUMBERS}


def plain_senses(senses: Columns, count: int, lost: Array | None = None) -> Iterator[Any]:
    """A dict for each row, or None if it is lost. Each is made late, which keeps it in the cache."""
    rows: Iterator[Any] | None = None
    for name, column in senses.items():
        rows = _with(rows, name, plain_rows(column)) if rows else _dicts(name, plain_rows(column))
    rows = rows or ({} for _ in range(count))
    return rows if lost is None else (None if is_lost else row for row, is_lost in zip(rows, lost.tolist()))


def _dicts(name: str, values: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for value in values:
        yield {name: value}


def _with(rows: Iterator[dict[str, Any]], name: str, values: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for row, value in zip(rows, values):
        row[name] = value
        yield row


def plain_do(do: Array | list[Any]) -> list[Any]:
    """Plain values, or an array of floats in which a row is all NaN or has none."""
    if isinstance(do, list):
        return do
    return [None if not row or isnan(row[0]) else row for row in plain_rows(do)]


def plain_acts(robots: Ids, do: Array | list[Any], said: Sequence[tuple[Ids, Array]]) -> dict[int, Any]:
    """Array robots' acts as plain robots would have given them."""
    says = {robot: (body,) for ids, rows in said for robot, body in zip(ids.tolist(), plain_rows(rows))}
    return {robot: (each, says.get(robot, ()), ()) for robot, each in zip(robots.tolist(), plain_do(do))}


def picked(senses: Columns, rows: Array | slice) -> Columns:
    return {name: column[rows] for name, column in senses.items()}


class Lazy(Sequence[Any]):
    """A list whose items are made only if they are looked at."""

    def __init__(self, length: int, make: Callable[..., Iterable[Any]], *arguments: Any) -> None:
        self._length, self._make, self._arguments = length, make, arguments

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return iter(self._make(*self._arguments))

    def __getitem__(self, place: Any) -> Any:
        return self._items[place]

    def __eq__(self, other: object) -> bool:
        return self._items == other

    def __repr__(self) -> str:
        return repr(self._items)

    @cached_property
    def _items(self) -> list[Any]:
        return list(iter(self))
