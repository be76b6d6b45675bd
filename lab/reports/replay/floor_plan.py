"""A run's floor plan as one picture, which the page and the GIF lay over the world's shapes."""

import io
import math
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from hubbub.base.floor_plan.pixels import FREE, UNKNOWN, WALL, PixelMap
from hubbub.broker.trace_reader import TraceReader
from hubbub.reports.palette import UNKNOWN_COLOUR, WALL_COLOUR

_LONGER_SIDE = 1600  # in the picture's pixels. It bounds the picture's bytes, whatever the plan
_SEGMENT_WIDTH = 7
_OPACITIES = bytes([0, 160, 255])  # of free, unknown and wall: a world may draw where the map is unknown

Array = Any


def plan_corners(trace: TraceReader, corners: list[Array]) -> list[Array]:
    """What a view of these corners must also show: the map's known part, and the ends of walls near by."""
    more = []
    if trace.map:
        is_known = trace.map.pixels != UNKNOWN
        rows, columns = np.flatnonzero(is_known.any(axis=1)), np.flatnonzero(is_known.any(axis=0))
        if len(rows):
            box = np.meshgrid([columns[0], columns[-1] + 1], [rows[0], rows[-1] + 1])
            more += list(trace.map.to_metres(*box).reshape(-1, 2))
    # A wall that only divides the floor may be drawn far past it, and would shrink the robots to a dot.
    low, high = np.min(corners + more, axis=0), np.max(corners + more, axis=0)
    ends, reach_m = trace.walls.reshape(-1, 2), 2 * max(high - low)
    near = ends[((ends >= low - reach_m) & (ends <= high + reach_m)).all(axis=1)]
    return [*more, near.min(axis=0), near.max(axis=0)] if len(near) else more


def plan_picture(trace: TraceReader, bounds: list[float]) -> bytes:
    """A PNG that fills these bounds, and is transparent where the floor is free."""
    left, bottom, right, top = bounds
    dot_m = max(right - left, top - bottom) / _LONGER_SIDE
    size = math.ceil((right - left) / dot_m), math.ceil((top - bottom) / dot_m)
    picture = _map_picture(trace.map, size, left, top, dot_m) if trace.map else Image.new("L", size, FREE)
    pen = ImageDraw.Draw(picture)
    walls = (trace.walls.reshape(-1, 2) - (left, top)) / (dot_m, -dot_m)
    for wall in _cut_to_view(walls.reshape(-1, 2, 2)).reshape(-1, 4).tolist():
        pen.line(wall, WALL, _SEGMENT_WIDTH if len(walls) < 1000 else 2)
    colours = {FREE: "white", UNKNOWN: UNKNOWN_COLOUR, WALL: WALL_COLOUR}
    picture.putpalette([part for kind in sorted(colours) for part in ImageColor.getrgb(colours[kind])])
    picture.save(file := io.BytesIO(), "PNG", transparency=_OPACITIES)
    return file.getvalue()


def _map_picture(map: PixelMap, size: tuple[int, int], left: float, top: float, dot_m: float) -> Image.Image:
    # Where a dot covers several pixels, it shows the most solid, so that no thin wall is lost.
    pixels, merged = map.pixels, math.ceil(dot_m / map.pixel_m)
    for axis in (0, 1):
        pixels = np.maximum.reduceat(pixels, np.arange(0, pixels.shape[axis], merged), axis)
    xs, ys = map.to_pixels(np.array([[left, top], [left + dot_m, top], [left, top - dot_m]]))
    steps = np.array([xs[1] - xs[0], xs[2] - xs[0], xs[0], ys[1] - ys[0], ys[2] - ys[0], ys[0]]) / merged
    return Image.fromarray(pixels).transform(size, Image.Transform.AFFINE, steps.tolist(), fillcolor=UNKNOWN)


def _cut_to_view(walls: Array) -> Array:
    """Each wall's part that is near the picture, as Pillow's coordinates overflow far from it."""
    starts, ways = walls[:, :1], walls[:, 1:] - walls[:, :1]
    squares = np.maximum((ways**2).sum(axis=2, keepdims=True), 1e-12)
    nearest = -(starts * ways).sum(axis=2, keepdims=True) / squares  # to the picture's corner, from 0 to 1
    reach = 2 * _LONGER_SIDE / np.sqrt(squares)
    cut = starts + ways * np.hstack([nearest - reach, nearest + reach]).clip(0, 1)
    return cut[(abs(cut) < 4 * _LONGER_SIDE).all(axis=(1, 2))]
