"""What `turn_all` takes from a world, and the `do` that it gives back."""

import struct
from collections.abc import Mapping, Sequence
from itertools import starmap
from math import isfinite, nan
from typing import Any

import numpy as np
from msgspec import Struct

from hubbub.broker.arrays.rows import NUMBERS, Array, Columns
from hubbub.broker.jobs import RobotFault


class Offer(Struct, gc=False):
    """Senses with a row for every robot of the swarm."""

    senses: Columns
    do_width: int
    robots: list[int] | None = None  # those whose turn it is, unless it is everyone's


def checked_offer(senses: Any, do_width: Any, robots: int) -> Offer:
    if type(senses) is not dict and not isinstance(senses, Mapping):
        raise TypeError("turn_all takes {name: array}, with a row for each robot. With no senses, give {}")
    if not isinstance(do_width, int | np.integer) or do_width < 0:
        raise ValueError(f"turn_all's do_width is {do_width!r:.60}, but must be a whole number from 0 up")
    columns = {}
    for name, value in senses.items():
        if type(name) is not str:
            raise TypeError(f"turn_all takes senses by name, not by {name!r:.60}. For ids, use swarm.turn")
        try:
            column = columns[name] = np.asarray(value)
        except ValueError:
            raise ValueError(f"turn_all's senses[{name!r}] has rows of different lengths") from None
        if column.dtype not in NUMBERS:
            raise TypeError(f"turn_all's senses[{name!r}] has dtype {column.dtype}, but must hold numbers")
        if not column.ndim or len(column) != robots:
            raise ValueError(
                f"turn_all's senses[{name!r}] has shape {column.shape}, "
                f"but needs a row for each of {robots:,} robots"
            )
    return Offer(columns, int(do_width))


def do_rows(robots: Sequence[int], dos: Sequence[Any], width: int) -> Array:
    """Plain robots' `do`s, as they come off the wire, with a row of NaN for each None."""
    kinds, rows, nones = set(map(type, dos)), dos, 0
    if kinds != {tuple}:
        nothing, nones = (nan,) * width, dos.count(None)
        rows = [nothing if do is None else do if type(do) is tuple else (do,) for do in dos]
    try:
        numbers = np.frombuffer(bytearray().join(starmap(struct.Struct(f"{width}d").pack, rows)))
        if np.count_nonzero(np.isfinite(numbers)) == (len(dos) - nones) * width:
            return numbers.reshape(len(dos), width)
    except struct.error:
        pass
    robot, do = next(
        (robot, do) for robot, do, row in zip(robots, dos, rows) if do is not None and not _fits(row, width)
    )
    raise RobotFault(robot, f"gave do={do!r:.60}, but this world takes {finite_numbers(width)}, or None")


def _fits(row: tuple[Any, ...], width: int) -> bool:
    return len(row) == width and all(isinstance(each, int | float) and isfinite(each) for each in row)


def finite_numbers(count: int) -> str:
    return "one finite number" if count == 1 else f"{count} finite numbers"
