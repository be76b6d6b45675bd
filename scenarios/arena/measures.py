"""Measures of any swarm in an arena."""

from math import inf, sqrt

import numpy as np

from hubbub.base.floor_plan import FloorPlan
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.arena.floor import Floor
from hubbub.scenarios.arena.physics import fast, unchecked
from hubbub.scenarios.arena.physics.nearby import Array, Grid, new_grid, points_near, sort_into

_MOST_CELLS = 2**22
_SLACK = 1 + 1e-12  # as for the radio, a listener at exactly the range is within it


def alignment(headings_rad: Array) -> float:
    """The length of the mean heading: 1 if all agree, and about 1/√n at random."""
    return float(np.hypot(np.cos(headings_rad).mean(), np.sin(headings_rad).mean()))


def largest_group(places: Array, ranges_m: Array, radio: RadioSettings, plan: FloorPlan | None) -> int:
    """The most robots that are joined by links, in each of which both are within the other's range."""
    places, ranges_m = np.ascontiguousarray(places, float), ranges_m * _SLACK
    grid, leaders, sizes = new_grid(len(places)), np.arange(len(places)), np.ones(len(places), int)
    pairs, member, apart_m = np.zeros((2 * len(places), 2), int), 0, max(float(ranges_m.max()), 1e-9)
    while member < len(places) and sizes.max() < len(places):
        member, count = fast(_list_strangers)(places, apart_m, grid, leaders, member, pairs)
        ones, others = places[pairs[:count].T]
        reaches_m = ranges_m[pairs[:count]].min(axis=1)
        if plan:
            wall_db = inf if radio.wall_db is None else radio.wall_db
            share_a_wall = 10 ** (-wall_db / (10 * radio.path_loss_exponent))
            reaches_m *= share_a_wall ** plan.crossings(ones, others)
        fast(_join)(pairs[:count][np.hypot(*(ones - others).T) <= reaches_m], leaders, sizes)
    return int(sizes.max())


def _list_strangers(
    places: Array, apart_m: float, grid: Grid, leaders: Array, member: int, pairs: Array
) -> tuple[int, int]:
    """Lists near pairs of different groups, from a grid's member on. Gives the next member, and a count."""
    if not member:
        sort_into(grid, places, apart_m)
    count = 0
    while member < len(places) and count + len(places) <= len(pairs):
        one = grid.members[member]
        for index in range(points_near(grid, apart_m, places[one, 0], places[one, 1])):
            pairs[count, 0], pairs[count, 1] = one, grid.found[index]
            count += _leader(leaders, pairs[count, 0]) != _leader(leaders, pairs[count, 1])
        member += 1
    return member, count


def _join(pairs: Array, leaders: Array, sizes: Array) -> None:
    for pair in range(len(pairs)):
        one, other = _leader(leaders, pairs[pair, 0]), _leader(leaders, pairs[pair, 1])
        if one != other:
            leaders[other] = one
            sizes[one] += sizes[other]


def _leader(leaders: Array, robot: int) -> int:
    while leaders[robot] != robot:
        leaders[robot] = leaders[leaders[robot]]
        robot = leaders[robot]
    return robot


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
        unchecked(_visit)(poses, self._frame, self._is_visited)

    @property
    def share(self) -> float:
        return int((self._is_visited & self._is_floor).sum()) / max(1, int(self._is_floor.sum()))


def _visit(poses: Array, frame: Array, is_visited: Array) -> None:
    for row in range(len(poses)):
        across, up = (poses[row, 0] - frame[0]) * frame[2], (poses[row, 1] - frame[1]) * frame[3]
        if 0 <= across < is_visited.shape[0] and 0 <= up < is_visited.shape[1]:
            is_visited[int(across), int(up)] = True
