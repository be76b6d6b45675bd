"""Measures of any swarm in an arena."""

from math import sqrt

import numpy as np

from hubbub.scenarios.arena.floor import Floor
from hubbub.scenarios.arena.physics import fast
from hubbub.scenarios.arena.physics.nearby import Array, Grid, new_grid, points_near, sort_into

_MOST_CELLS = 2**22


def alignment(headings_rad: Array) -> float:
    """The length of the mean heading: 1 if all agree, and about 1/√n at random."""
    return float(np.hypot(np.cos(headings_rad).mean(), np.sin(headings_rad).mean()))


def largest_group(places: Array, apart_m: float) -> int:
    """The most robots that are joined by steps of at most `apart_m`."""
    order, is_reached = np.zeros(len(places), np.int32), np.zeros(len(places), bool)
    places, apart_m = np.ascontiguousarray(places, float), max(float(apart_m) * (1 + 1e-12), 1e-9)
    return int(fast(_largest_group)(places, apart_m, new_grid(len(places)), order, is_reached))


def _largest_group(places: Array, apart_m: float, grid: Grid, order: Array, is_reached: Array) -> int:
    sort_into(grid, places, apart_m)
    largest = reached = 0
    for founder in range(len(places)):
        if is_reached[founder]:
            continue
        first = asked = reached
        order[reached], is_reached[founder] = founder, True
        reached += 1
        while asked < reached < len(places):
            x_m, y_m = places[order[asked], 0], places[order[asked], 1]
            asked += 1
            for other in grid.found[: points_near(grid, places, apart_m, x_m, y_m)]:
                if not is_reached[other]:
                    order[reached], is_reached[other] = other, True
                    reached += 1
        largest = max(largest, reached - first)
    return largest


class Coverage:
    """The share of the floor's cells that a robot's centre has been in. A cell is at least a robot wide."""

    def __init__(self, floor: Floor, radius_m: float) -> None:
        size_m = floor.high - floor.low
        cells = np.maximum(size_m // max(2 * radius_m, sqrt(size_m.prod() / _MOST_CELLS)), 1).astype(int)
        self._frame = np.concatenate([floor.low, cells / size_m])
        self._is_visited = np.zeros(cells, bool)
        self._is_floor = np.ones(cells, bool)
        if floor.map:
            centres = floor.low + (np.indices(cells).reshape(2, -1).T + 0.5) * size_m / cells
            self._is_floor = floor.contains(centres).reshape(cells)

    def visit(self, poses: Array) -> None:
        fast(_visit)(poses, self._frame, self._is_visited)

    @property
    def share(self) -> float:
        return int((self._is_visited & self._is_floor).sum()) / max(1, int(self._is_floor.sum()))


def _visit(poses: Array, frame: Array, is_visited: Array) -> None:
    for row in range(len(poses)):
        across, up = (poses[row, 0] - frame[0]) * frame[2], (poses[row, 1] - frame[1]) * frame[3]
        if 0 <= across < is_visited.shape[0] and 0 <= up < is_visited.shape[1]:
            is_visited[int(across), int(up)] = True
