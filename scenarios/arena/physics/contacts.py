"""Lists the places where bodies touch, or could within one step.

Every contact is between a disc and a disc, or a disc and an oblong. A box's corners are rounded a little,
which makes them discs too. A copy's bodies are numbered: robots, then boxes. The walls' body is GROUND.
"""

from math import sqrt

import numpy as np

from hubbub.scenarios.arena.physics.nearby import (
    Array,
    Grid,
    Oblong,
    away_from,
    points_near,
    sort_into,
    wall_at,
    walls_near,
)
from hubbub.scenarios.arena.physics.solids import Solids, box_at

GROUND = -1
_ROUNDING = 0.05  # of a box's corners, in robots' radii
_FEATURES = 8  # four corners of the one, and four of the other

CONTACT = np.dtype(
    [
        ("one", int),
        ("other", int),
        ("key", int),  # tells the contacts of `one` apart, from step to step
        ("gap_m", float),
        *[(name, float) for name in ("x_m", "y_m", "normal_x", "normal_y")],  # the normal points at `one`
        # The solver's own: its slots for the bodies, their levers for each force, and the forces.
        *[(name, int) for name in ("one_slot", "other_slot")],
        *[(name, float) for name in ("one_push", "one_drag", "other_push", "other_drag")],
        *[(name, float) for name in ("push_n_per_m", "drag_n_per_m", "push_n", "drag_n")],
    ]
)


def find_contacts(solids: Solids, copy: int, margin_m: float, contacts: Array, is_alone: Array) -> int:
    """Those with a gap under the margin, in an order that does not depend on where bodies are.

    Returns their number. If that is `len(contacts)`, there may be more.
    """
    robots, boxes, radius_m = solids.robots[copy], solids.boxes[copy], solids.radius_m
    walls, kinds, rounding_m = solids.walls, solids.box_kinds, _ROUNDING * radius_m
    robot_reach_m = 2 * radius_m + margin_m
    box_reach_m = solids.box_reach_m + max(solids.box_reach_m, radius_m) + margin_m
    sort_into(solids.robot_grid, robots, robot_reach_m)
    sort_into(solids.box_grid, boxes, box_reach_m)
    _mark_loners(solids.robot_grid, robot_reach_m, is_alone)
    bodies, count = len(robots) + len(boxes), 0
    for robot in range(len(robots)):
        x_m, y_m = robots[robot, 0], robots[robot, 1]
        near = 0 if is_alone[robot] else points_near(solids.robot_grid, robot_reach_m, x_m, y_m)
        for index in range(near):
            other = solids.robot_grid.found[index]
            if other > robot:
                centre = robots[other, 0], robots[other, 1], 1.0, 0.0, 0.0, 0.0
                pair = robot, other, _FEATURES * other
                count = _add(contacts, count, pair, (x_m, y_m, radius_m), centre, radius_m, margin_m, 1.0)
        for index in range(points_near(solids.box_grid, box_reach_m, x_m, y_m)):
            box = solids.box_grid.found[index]
            core = box_at(boxes, kinds, box, rounding_m)
            pair = robot, len(robots) + box, _FEATURES * (len(robots) + box)
            count = _add(contacts, count, pair, (x_m, y_m, radius_m), core, rounding_m, margin_m, 1.0)
        for index in range(walls_near(walls, radius_m + margin_m, x_m, y_m)):
            wall = walls.found[index]
            pair, line = (robot, GROUND, _FEATURES * (bodies + wall)), wall_at(walls.lines, wall)
            count = _add(contacts, count, pair, (x_m, y_m, radius_m), line, 0.0, margin_m, 1.0)
    for box in range(len(boxes)):
        x_m, y_m, body = boxes[box, 0], boxes[box, 1], len(robots) + box
        core = box_at(boxes, kinds, box, rounding_m)
        for index in range(points_near(solids.box_grid, box_reach_m, x_m, y_m)):
            other = solids.box_grid.found[index]
            if other > box:
                pair = body, len(robots) + other, _FEATURES * (len(robots) + other)
                other_core = box_at(boxes, kinds, other, rounding_m)
                count = _add_corners(
                    contacts, count, pair, core, rounding_m, other_core, rounding_m, margin_m
                )
        for index in range(walls_near(walls, solids.box_reach_m + margin_m, x_m, y_m)):
            wall = walls.found[index]
            pair, line = (body, GROUND, _FEATURES * (bodies + wall)), wall_at(walls.lines, wall)
            count = _add_corners(contacts, count, pair, core, rounding_m, line, 0.0, margin_m)
    return count


def _mark_loners(grid: Grid, reach_m: float, is_alone: Array) -> None:
    """In the grid's order, a large swarm's searches stay in the cache. Most robots then need no other."""
    for member in range(len(grid.found)):
        x_m, y_m = grid.places[member, 0], grid.places[member, 1]
        is_alone[grid.members[member]] = points_near(grid, reach_m, x_m, y_m) == 1


def _add_corners(
    contacts: Array,
    count: int,
    pair: tuple[int, int, int],
    one: Oblong,
    one_skin_m: float,
    other: Oblong,
    other_skin_m: float,
    margin_m: float,
) -> int:
    """Two oblongs that are apart are nearest at a corner of one of them."""
    for feature in range(_FEATURES):
        owner, skin_m, facing, facing_skin_m, side = one, one_skin_m, other, other_skin_m, 1.0
        if feature >= 4:
            owner, skin_m, facing, facing_skin_m, side = other, other_skin_m, one, one_skin_m, -1.0
        x_m, y_m, cos, sin, along, aside = owner
        if feature & 2 and not aside:
            continue
        along, aside = (-along if feature & 1 else along), (-aside if feature & 2 else aside)
        corner = x_m + cos * along - sin * aside, y_m + sin * along + cos * aside, skin_m
        keyed = pair[0], pair[1], pair[2] + feature
        count = _add(contacts, count, keyed, corner, facing, facing_skin_m, margin_m, side)
    return count


def _add(
    contacts: Array,
    count: int,
    pair: tuple[int, int, int],
    disc: tuple[float, float, float],
    oblong: Oblong,
    skin_m: float,
    margin_m: float,
    side: float,
) -> int:
    """`pair` is one, other and key. The disc is part of the one if `side` is 1, and of the other if -1."""
    x_m, y_m, radius_m = disc
    away_x, away_y = away_from(oblong, x_m, y_m)
    distance_m = sqrt(away_x * away_x + away_y * away_y)
    if distance_m - radius_m - skin_m >= margin_m or count == len(contacts):
        return count
    away_x, away_y = (away_x / distance_m, away_y / distance_m) if distance_m else (1.0, 0.0)
    place = count
    while place and contacts[place - 1].one == pair[0] and contacts[place - 1].key > pair[2]:
        contacts[place] = contacts[place - 1]
        place -= 1
    contact = contacts[place]
    contact.one, contact.other, contact.key = pair
    contact.gap_m = distance_m - radius_m - skin_m
    contact.x_m, contact.y_m = x_m - radius_m * away_x, y_m - radius_m * away_y
    contact.normal_x, contact.normal_y = side * away_x, side * away_y
    return count + 1
