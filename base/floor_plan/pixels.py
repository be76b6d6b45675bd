"""A map of free, unknown and wall pixels, and how many of its walls a line meets."""

from functools import cached_property
from math import cos, isfinite, sin
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.base.compiling import CompiledWhenBusy

MAX_PIXELS = 2**26
FREE, UNKNOWN, WALL = range(3)
_BLOCK = 4  # the side, in pixels, of the squares by which most lines are seen to be far from any wall
_PLAIN_LINE_S = 2e-5

Array = Any


class PixelMap:
    """`pixels[row, column]`, from the bottom left corner, which is at `origin`: x, y and yaw."""

    def __init__(self, pixels: Array, pixel_m: float, origin: tuple[float, float, float]) -> None:
        self.pixels, self.pixel_m, self.origin = np.ascontiguousarray(pixels, np.uint8), pixel_m, origin
        x_m, y_m, yaw_rad = origin
        self._frame = np.array([x_m, y_m, cos(yaw_rad), sin(yaw_rad), pixel_m])

    def add_crossings(self, starts: Array, ends: Array, counts: Array) -> None:
        expected_s = len(starts) * _PLAIN_LINE_S
        _add_crossings(expected_s, self.pixels, self._blocks_below, self._frame, starts, ends, counts)

    def contains(self, points: Array) -> Array:
        xs, ys = self.to_pixels(points)
        return (xs >= 0) & (xs < self.pixels.shape[1]) & (ys >= 0) & (ys < self.pixels.shape[0])

    def free_places(self, drawn: Array) -> NDArray[np.float64]:
        """Places spread evenly over the free pixels, each from its row of three uniform numbers."""
        picks = (drawn[:, 2] * self._free_below[-1]).astype(int)
        rows, columns = self._free_below.searchsorted(picks, "right") - 1, np.zeros_like(picks)
        order = rows.argsort()
        distinct, firsts = np.unique(rows[order], return_index=True)
        for row, in_row in zip(distinct, np.split(order, firsts[1:])):
            columns[in_row] = np.flatnonzero(self.pixels[row] == FREE)[picks[in_row] - self._free_below[row]]
        within = 0.001 + 0.998 * drawn  # so that rounding puts none in the next pixel
        return self.to_metres(columns + within[:, 0], rows + within[:, 1])

    def to_pixels(self, points: Array) -> tuple[Array, Array]:
        return _to_pixels(self._frame, *np.transpose(points))

    def to_metres(self, columns: Array, rows: Array) -> NDArray[np.float64]:
        """The places that are so many pixels, whole or not, from the bottom left corner."""
        x_m, y_m, cos_yaw, sin_yaw, pixel_m = self._frame
        xs, ys = columns * pixel_m, rows * pixel_m
        return np.stack([x_m + cos_yaw * xs - sin_yaw * ys, y_m + sin_yaw * xs + cos_yaw * ys], axis=-1)

    @cached_property
    def fenced(self) -> PixelMap:
        """The same map with walls for its unknown pixels."""
        return PixelMap((self.pixels != FREE) * np.uint8(WALL), self.pixel_m, self.origin)

    @cached_property
    def _free_below(self) -> Array:
        """For each row, and for the top, how many free pixels lie below it."""
        return np.pad(np.count_nonzero(self.pixels == FREE, axis=1).cumsum(), (1, 0))

    @cached_property
    def _blocks_below(self) -> Array:
        """A summed-area table: how many blocks below and to the left of each corner hold any wall."""
        has_wall = self.pixels == WALL
        for axis in (0, 1):
            has_wall = np.logical_or.reduceat(has_wall, np.arange(0, has_wall.shape[axis], _BLOCK), axis)
        return np.pad(has_wall, (1, 0)).cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)


def _to_pixels(frame: Array, x_m: Any, y_m: Any) -> tuple[Any, Any]:
    x_m, y_m = x_m - frame[0], y_m - frame[1]
    return (frame[2] * x_m + frame[3] * y_m) / frame[4], (frame[2] * y_m - frame[3] * x_m) / frame[4]


def _add_each(pixels: Array, below: Array, frame: Array, starts: Array, ends: Array, counts: Array) -> None:
    height, width = pixels.shape
    for line in range(len(starts)):
        x0, y0 = _to_pixels(frame, starts[line, 0], starts[line, 1])
        x1, y1 = _to_pixels(frame, ends[line, 0], ends[line, 1])
        if not isfinite(x0 + y0 + x1 + y1):
            raise ValueError("a line needs finite ends")
        if (x1, y1) < (x0, y0):  # so that both directions round alike
            x0, y0, x1, y1 = x1, y1, x0, y0
        if x1 < 0 or x0 >= width or max(y0, y1) < 0 or min(y0, y1) >= height:
            continue
        x0, y0 = _brought_within(x0, y0, x1, y1, width)
        x1, y1 = _brought_within(x1, y1, x0, y0, width)
        if max(y0, y1) < 0 or min(y0, y1) > height:
            continue
        y0, x0 = _brought_within(y0, x0, y1, x1, height)
        y1, x1 = _brought_within(y1, x1, y0, x0, height)
        left, right = _index(x0, width) // _BLOCK, _index(x1, width) // _BLOCK + 1
        bottom, top = _index(min(y0, y1), height) // _BLOCK, _index(max(y0, y1), height) // _BLOCK + 1
        if below[top, right] - below[top, left] > below[bottom, right] - below[bottom, left]:
            counts[line] += _walk(pixels, x0, y0, x1, y1)


def _brought_within(u: float, v: float, other_u: float, other_v: float, size: int) -> tuple[float, float]:
    """One end of a line, moved along it until u is between 0 and `size`."""
    within = min(max(u, 0.0), float(size))
    if within == u:
        return u, v
    return within, v + (other_v - v) * (within - u) / (other_u - u)


def _index(place: float, size: int) -> int:
    return min(max(int(place), 0), size - 1)


def _walk(pixels: Array, x0: float, y0: float, x1: float, y1: float) -> int:
    """Counts walls from left to right. No step is diagonal, so none slips between two pixels of a wall.

    A wall ends only at a free pixel: a mapping robot sees a thick wall's faces, and its core stays unknown.
    """
    height, width = pixels.shape
    column, row = _index(x0, width), _index(y0, height)
    last_column, last_row = max(_index(x1, width), column), _index(y1, height)
    up = 1 if y1 > y0 else -1
    run, rise = x1 - x0, abs(y1 - y0)
    # Below zero, the line leaves this pixel by its side; above, by its top or bottom.
    lead = (column + 1 - x0) * rise - (row + 1 - y0 if up > 0 else y0 - row) * run
    walls, is_in_wall, is_step_sideways = 0, False, False
    # The edge of a slanting wall is a staircase. A line that leaves by a tread, stays beside the stairs and
    # comes back by a riser, or the other way round, has met no second wall.
    is_on_stairs, left_sideways = False, False
    while True:
        pixel = pixels[row, column]
        if pixel == WALL:
            if not (is_in_wall or (is_on_stairs and is_step_sideways != left_sideways)):
                walls += 1
            is_in_wall = True
        elif pixel == FREE and is_in_wall:
            is_in_wall, is_on_stairs, left_sideways = False, True, is_step_sideways
        elif is_on_stairs:
            side = -1 if left_sideways else 1
            next_row, next_column = _index(row - side * up, height), _index(column + side, width)
            beside = max(pixels[next_row, column], pixels[row, next_column], pixels[next_row, next_column])
            is_on_stairs = beside == WALL
        if column == last_column and row == last_row:
            return walls
        is_step_sideways = row == last_row or (column != last_column and lead <= 0)
        if is_step_sideways:
            column, lead = column + 1, lead + rise
        else:
            row, lead = row + up, lead - run


_add_crossings = CompiledWhenBusy(_add_each)
