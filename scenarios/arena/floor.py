"""Where robots can be: a walled square or a map's free pixels, and any walls within."""

from functools import cached_property
from typing import Any

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.base.floor_plan import FloorPlan
from hubbub.base.floor_plan.pixels import FREE, PixelMap

Array = Any

_MOST_EDGES = 1_000_000


class Floor:
    def __init__(self, plan: FloorPlan | None, side_m: float) -> None:
        self.plan, self.map = plan, plan.map if plan else None
        if self.map:
            self._fence = _outline(self.map)
            self.area_m2 = int(np.count_nonzero(self.map.pixels == FREE)) * self.map.pixel_m**2
            self.name = "the map's free space"
            self.way_to_more_room = "Use fewer, or smaller ones (body.radius_m)."
        else:
            self._fence = side_m * np.array([[0, 0, 1, 0], [0, 1, 1, 1], [0, 0, 0, 1], [1, 0, 1, 1]], float)
            self.area_m2 = side_m**2
            self.name = f"the square from 0 to arena_m={side_m:g}"
            self.way_to_more_room = "Use fewer, or raise arena_m."
        if not len(self._fence):
            raise BadInput("the map has no free pixel for robots. Check its negate and free_thresh.")
        corners = self._fence.reshape(-1, 2)
        self.low, self.high = corners.min(axis=0), corners.max(axis=0)

    @cached_property
    def segments(self) -> Array:
        """All that stops a robot, as rows of x1, y1, x2, y2."""
        if not (self.plan and self.plan.segments):
            return self._fence
        return np.vstack([self._fence, _cut_to(self.plan.segments.walls, self.low, self.high)])

    def contains(self, places: Array) -> Array:
        if not self.map:
            return ((places >= self.low) & (places <= self.high)).all(axis=1)
        is_on_floor = self.map.contains(places)
        columns, rows = self.map.to_pixels(places[is_on_floor])
        is_on_floor[is_on_floor] = self.map.pixels[rows.astype(int), columns.astype(int)] == FREE
        return is_on_floor

    def random_places(self, drawn: Array) -> Array:
        """Spread evenly, each from its row of three uniform numbers."""
        return self.map.free_places(drawn) if self.map else self.high * drawn[:, :2]


def _outline(ros_map: PixelMap) -> Array:
    """The straight runs of pixels' edges that have free space on one side."""
    is_free, runs = np.pad(ros_map.pixels == FREE, 1), []
    for is_upright, grid in ((False, is_free), (True, is_free.T)):
        is_edge = grid[1:] != grid[:-1]
        is_end = is_edge[:, 1:] != is_edge[:, :-1]
        if np.count_nonzero(is_end) > _MOST_EDGES:
            raise BadInput(
                f"the map's free space has over {_MOST_EDGES:,} straight edges, which is the limit. "
                "Clean it of specks, or lower its resolution."
            )
        across, along = is_end.nonzero()
        runs.append(ros_map.to_metres(across, along) if is_upright else ros_map.to_metres(along, across))
    return np.vstack(runs).reshape(-1, 4)


def _cut_to(walls: Array, low: Array, high: Array) -> Array:
    """The parts that are near the floor, so that a far end does not stretch the grid of walls."""
    low, high = low - 0.01 * (high - low), high + 0.01 * (high - low)
    firsts, ways = walls[:, :2], walls[:, 2:] - walls[:, :2]
    shares = np.sort((np.array([low, high])[:, None] - firsts) / np.where(ways, ways, 1e-30), axis=0)
    enters, leaves = shares[0].max(axis=1).clip(0, 1)[:, None], shares[1].min(axis=1).clip(0, 1)[:, None]
    parts = np.hstack([firsts + enters * ways, firsts + leaves * ways])
    return parts[(enters < leaves)[:, 0] & (parts[:, :2] != parts[:, 2:]).any(axis=1)]
