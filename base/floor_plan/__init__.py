"""Where the walls are: segments, a ROS map, or both."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hubbub.base.floor_plan.pixels import PixelMap
from hubbub.base.floor_plan.segments import Segments
lazy from hubbub.base.floor_plan.ros_map import read_ros_map

Points = NDArray[np.float64]  # (n, 2), in metres


class FloorPlan:
    def __init__(self, walls: Sequence[Sequence[float]] = (), map: str | Path | None = None) -> None:
        self.segments = Segments(walls) if len(walls) else None
        self.map: PixelMap | None = None
        if map is not None:
            self.map = read_ros_map(Path(map))

    def crossings(self, starts: Points, ends: Points) -> NDArray[np.int64]:
        """How many walls each straight line meets, its ends included. The same in both directions."""
        return _count((self.segments, self.map), starts, ends)

    def is_clear(self, starts: Points, ends: Points) -> NDArray[np.bool_]:
        """Whether a point can go along each line: past no wall and, with a map, through free pixels only."""
        is_clear: NDArray[np.bool_] = _count((self.segments, self.map and self.map.fenced), starts, ends) == 0
        if self.map:
            is_clear &= self.map.contains(starts) & self.map.contains(ends)
        return is_clear


def _count(parts: Sequence[Segments | PixelMap | None], starts: Points, ends: Points) -> NDArray[np.int64]:
    # One type of array, so that each loop is compiled once.
    starts, ends = np.ascontiguousarray(starts, float), np.ascontiguousarray(ends, float)
    if starts.shape != ends.shape or starts.shape[1:] != (2,):
        raise ValueError(f"lines need two arrays of shape (n, 2), not {starts.shape} and {ends.shape}")
    counts = np.zeros(len(starts), np.int64)
    for part in parts:
        if part:
            part.add_crossings(starts, ends, counts)
    return counts
