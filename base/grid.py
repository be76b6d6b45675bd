"""Finds the points near a place, within compiled or plain loops.

Square cells are hashed into buckets, so that points may lie anywhere. A bucket may also hold far points:
check the distance of each.

    fill(places, cell_m, starts, members)
    cell = cell_at(x_m, y_m, cell_m, starts)
    for row in range(-1, 2):
        first, end = span(cell, row, starts)
        for member in members[first:end]:
"""

from math import floor
from typing import Any

Array = Any

_FARTHEST_CELL = 2.0**40
_MARGIN = 1.001  # so that rounding cannot put a neighbour two cells away


def sizes(points: int) -> tuple[int, int]:
    """The lengths that the integer arrays `starts` and `members` must have."""
    buckets = max(16, 1 << (3 * points).bit_length())
    return buckets + 3, 2 * points


def fill(places: Array, cell_m: float, starts: Array, members: Array) -> None:
    """Sort points into buckets. `cell_m` is the farthest that a neighbour can be, and above 0."""
    points, buckets = len(members) // 2, len(starts) - 3
    for bucket in range(buckets):
        starts[bucket] = 0
    for point in range(points):
        bucket = cell_at(places[point, 0], places[point, 1], cell_m, starts) & (buckets - 1)
        members[points + point] = bucket
        starts[bucket] += 1
    for bucket in range(1, buckets):
        starts[bucket] += starts[bucket - 1]
    for point in range(points - 1, -1, -1):
        bucket = members[points + point]
        starts[bucket] -= 1
        members[starts[bucket]] = point
    # The first buckets come again after the last, so that a span need not wrap round.
    for bucket in range(3):
        starts[buckets + bucket] = points + starts[bucket]
    for place in range(starts[2]):
        members[points + place] = members[place]


def cell_at(x_m: float, y_m: float, cell_m: float, starts: Array) -> int:
    per_m = 1 / (cell_m * _MARGIN)
    column = floor(min(max(x_m * per_m, -_FARTHEST_CELL), _FARTHEST_CELL))
    row = floor(min(max(y_m * per_m, -_FARTHEST_CELL), _FARTHEST_CELL))
    return column + row * _stride(starts)


def span(cell: int, row: int, starts: Array) -> tuple[int, int]:
    """Where `members` has the points of three cells side by side: below (-1), round (0) or above (1) one."""
    left = (cell + row * _stride(starts) - 1) & (len(starts) - 4)
    return starts[left], starts[left + 3]


def _stride(starts: Array) -> int:
    """From a cell to the one above. The golden ratio keeps the rows of a crowd apart."""
    return (len(starts) - 3) * 391 >> 10
