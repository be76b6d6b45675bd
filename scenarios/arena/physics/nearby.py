"""Finds the robots, things and walls near a place."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from hubbub.base.grid import cell_at, fill, sizes, span

Array = Any
# The centre, the cosine and sine of the angle, and half the length and depth. A wall has no depth.
Oblong = tuple[float, float, float, float, float, float]

_FEW = 8  # points, of which it is quicker to try each
_MOST_PIECES = 2**20


class Grid(NamedTuple):
    """Room to search among one copy's points of one kind."""

    starts: Array
    members: Array  # the first so many are all the points, with neighbours close together
    places: Array  # of the members, so that a search reads one stretch of memory
    found: Array


def new_grid(points: int) -> Grid:
    starts, members = (np.zeros(size, np.int32) for size in sizes(points))
    return Grid(starts, members, np.zeros((len(members), 2)), np.zeros(points, int))


def sort_into(grid: Grid, places: Array, reach_m: float) -> None:
    count = len(places)
    if count > _FEW:
        fill(places, reach_m, grid.starts, grid.members)
        count = grid.starts[-1]
    else:
        for point in range(count):
            grid.members[point] = point
    for index in range(count):
        point = grid.members[index]
        grid.places[index, 0], grid.places[index, 1] = places[point, 0], places[point, 1]


def points_near(grid: Grid, reach_m: float, x_m: float, y_m: float) -> int:
    """How many points it has put in `grid.found`. The reach is that given to `sort_into`."""
    count = 0
    if len(grid.found) <= _FEW:
        for point in range(len(grid.found)):
            grid.found[count] = point
            count += is_within(grid.places[point, 0] - x_m, grid.places[point, 1] - y_m, reach_m)
        return count
    cell = cell_at(x_m, y_m, reach_m, grid.starts)
    for row in range(-1, 2):
        first, end = span(cell, row, grid.starts)
        for index in range(first, end):
            grid.found[count] = grid.members[index]
            count += is_within(grid.places[index, 0] - x_m, grid.places[index, 1] - y_m, reach_m)
    return count


def is_within(x_m: float, y_m: float, reach_m: float) -> bool:
    return x_m * x_m + y_m * y_m <= reach_m * reach_m


class Walls(NamedTuple):
    """Segments, listed in each cell of the floor that they pass through."""

    lines: Array  # the first five numbers of an `Oblong`
    left_m: float
    bottom_m: float
    cells_per_m: float
    columns: int
    rows: int
    starts: Array
    members: Array
    found: Array
    is_found: Array


def new_walls(segments: Array, least_cell_m: float) -> Walls:
    """From rows of x1, y1, x2, y2."""
    firsts, ways = segments[:, :2], segments[:, 2:] - segments[:, :2]
    lengths_m = np.hypot(*ways.T)
    lines = np.column_stack([firsts + ways / 2, ways / lengths_m[:, None], lengths_m / 2])
    low, size = segments.reshape(-1, 2).min(axis=0), np.ptp(segments.reshape(-1, 2), axis=0)
    cell_m = max(least_cell_m, size.max() / max(64, 4 * sqrt(len(lines))), lengths_m.sum() / _MOST_PIECES)
    columns, rows = (size // cell_m).astype(int) + 1
    # A piece that is shorter than a cell lies in the cells of its bounding box's corners.
    pieces = (lengths_m // cell_m).astype(int) + 1
    owners = np.repeat(np.arange(len(lines)), pieces)
    numbers = np.arange(len(owners)) - np.repeat(pieces.cumsum() - pieces, pieces)
    ends = [firsts[owners] + ways[owners] * ((numbers + end) / pieces[owners])[:, None] for end in (0, 1)]
    cells = ((np.array(ends) - low) // cell_m).astype(int).clip(0, (columns - 1, rows - 1))
    entries = np.unique((cells[:, None, :, 0] + columns * cells[None, :, :, 1]) * len(lines) + owners)
    starts = (entries // len(lines)).searchsorted(np.arange(columns * rows + 1))
    frame = float(low[0]), float(low[1]), float(1 / cell_m), int(columns), int(rows)
    lists = starts.astype(np.int32), (entries % len(lines)).astype(np.int32)
    return Walls(lines, *frame, *lists, np.zeros(len(lines), int), np.zeros(len(lines), bool))


def walls_near(walls: Walls, reach_m: float, x_m: float, y_m: float) -> int:
    """How many walls it has put in `walls.found`."""
    across, up = (x_m - walls.left_m) * walls.cells_per_m, (y_m - walls.bottom_m) * walls.cells_per_m
    reach = reach_m * walls.cells_per_m
    left, right = _cell(across - reach, walls.columns), _cell(across + reach, walls.columns)
    count = 0
    for row in range(_cell(up - reach, walls.rows), _cell(up + reach, walls.rows) + 1):
        first = row * walls.columns
        for index in range(walls.starts[first + left], walls.starts[first + right + 1]):
            wall = int(walls.members[index])
            away_x, away_y = away_from(wall_at(walls.lines, wall), x_m, y_m)
            if is_within(away_x, away_y, reach_m) and not walls.is_found[wall]:
                walls.is_found[wall] = True
                walls.found[count] = wall
                count += 1
    for index in range(count):
        walls.is_found[walls.found[index]] = False
    return count


def _cell(place: float, cells: int) -> int:
    return int(min(place, cells - 1.0)) if place > 0 else 0


def wall_at(lines: Array, wall: int) -> Oblong:
    return lines[wall, 0], lines[wall, 1], lines[wall, 2], lines[wall, 3], lines[wall, 4], 0.0


def away_from(oblong: Oblong, x_m: float, y_m: float) -> tuple[float, float]:
    """The way to a place from the oblong's nearest point."""
    centre_x, centre_y, cos, sin, half_length, half_depth = oblong
    along = cos * (x_m - centre_x) + sin * (y_m - centre_y)
    aside = cos * (y_m - centre_y) - sin * (x_m - centre_x)
    along -= min(max(along, -half_length), half_length)
    aside -= min(max(aside, -half_depth), half_depth)
    return cos * along - sin * aside, sin * along + cos * aside
