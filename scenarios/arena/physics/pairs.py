"""Lists of the bodies and walls that are near each other (Verlet lists).

A list reaches further than is needed, by a skin. So it holds until a body has gone half that far.
A copy's solids are numbered: robots, then boxes, then walls. The lower number of a pair comes first.
"""

from typing import NamedTuple

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.scenarios.arena.physics import unchecked
from hubbub.scenarios.arena.physics.nearby import Array, points_near, sort_into, walls_near
from hubbub.scenarios.arena.physics.solids import Grids, Solids

_SKIN = 2.0  # in robots' radii
_MOST_PAIRS = 50_000_000


class Pairs(NamedTuple):
    ends: Array  # by copy, in order of the first of the two
    counts: Array  # by copy


class Neighbours:
    """Keeps a list of at least those pairs whose surfaces are within `gap_m`."""

    def __init__(self, solids: Solids, grids: Grids, gap_m: float) -> None:
        copies, bodies = len(solids.robots), solids.robots.shape[1] + solids.boxes.shape[1]
        self._solids, self._grids = solids, grids
        self._listed_m = gap_m + _SKIN * solids.radius_m
        self._leeway_m = 0.499 * _SKIN * solids.radius_m
        self._anchors = np.full((copies, bodies, 2), np.nan)  # where bodies were when they were listed
        self._pairs = Pairs(np.zeros((copies, 2 * bodies, 2), np.int32), np.zeros(copies, int))

    def now(self) -> Pairs:
        solids, anchors, leeway_m = self._solids, self._anchors, self._leeway_m
        if unchecked(_is_any_stale)(solids.robots, solids.boxes, anchors, leeway_m):
            while not unchecked(_relist)(solids, self._grids, self._pairs, anchors, leeway_m, self._listed_m):
                self._make_room()
        return self._pairs

    def _make_room(self) -> None:
        copies, room, _ = self._pairs.ends.shape
        self._anchors[:] = np.nan
        if room >= _MOST_PAIRS // copies:
            raise BadInput(
                f"over {_MOST_PAIRS:,} pairs of robots, boxes and walls are within reach of each other, "
                "which is the limit. Shorten body.ray_m, or use fewer robots."
            )
        ends = np.zeros((copies, min(3 * room, _MOST_PAIRS // copies), 2), np.int32)
        self._pairs = self._pairs._replace(ends=ends)


def _is_any_stale(robots: Array, boxes: Array, anchors: Array, leeway_m: float) -> bool:
    for copy in range(len(robots)):  # noqa: SIM110, as numba has no generator expressions
        if _is_stale(robots, boxes, anchors, leeway_m, copy):
            return True
    return False


def _is_stale(robots: Array, boxes: Array, anchors: Array, leeway_m: float, copy: int) -> bool:
    near, first = 0, 0
    for poses in (robots, boxes):
        for body in range(poses.shape[1]):
            x_m = poses[copy, body, 0] - anchors[copy, first + body, 0]
            y_m = poses[copy, body, 1] - anchors[copy, first + body, 1]
            near += x_m * x_m + y_m * y_m <= leeway_m * leeway_m
        first += poses.shape[1]
    return near < first


def _relist(
    solids: Solids, grids: Grids, pairs: Pairs, anchors: Array, leeway_m: float, gap_m: float
) -> bool:
    """Lists each stale copy anew. Tells whether there was room."""
    radius_m, robots, bodies = solids.radius_m, solids.robots.shape[1], anchors.shape[1]
    robot_reach_m = 2 * radius_m + gap_m
    box_reach_m = solids.box_reach_m + max(solids.box_reach_m, radius_m) + gap_m
    for copy in range(len(anchors)):
        if not _is_stale(solids.robots, solids.boxes, anchors, leeway_m, copy):
            continue
        sort_into(grids.robots, solids.robots[copy], robot_reach_m)
        sort_into(grids.boxes, solids.boxes[copy], box_reach_m)
        ends, count = pairs.ends[copy], 0
        for body in range(bodies):
            is_robot = body < robots
            pose = solids.robots[copy, body] if is_robot else solids.boxes[copy, body - robots]
            x_m, y_m, size_m = pose[0], pose[1], radius_m if is_robot else solids.box_reach_m
            anchors[copy, body, 0], anchors[copy, body, 1] = x_m, y_m
            near_robots = points_near(grids.robots, robot_reach_m, x_m, y_m) if is_robot else 0
            near_boxes = points_near(grids.boxes, box_reach_m, x_m, y_m)
            near_walls = walls_near(grids.walls, size_m + gap_m, x_m, y_m)
            if count + near_robots + near_boxes + near_walls > len(ends):
                return False
            count = _append(ends, count, body, 0, grids.robots.found[:near_robots])
            count = _append(ends, count, body, robots, grids.boxes.found[:near_boxes])
            count = _append(ends, count, body, bodies, grids.walls.found[:near_walls])
        pairs.counts[copy] = count
    return True


def _append(ends: Array, count: int, body: int, first_number: int, found: Array) -> int:
    for index in range(len(found)):
        ends[count, 0], ends[count, 1] = body, first_number + found[index]
        count += first_number + found[index] > body
    return count
