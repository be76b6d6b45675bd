"""Tells what is in the way of something that is to be put down."""

from hubbub.scenarios.arena.physics.nearby import (
    Array,
    Oblong,
    away_from,
    points_near,
    sort_into,
    wall_at,
    walls_near,
)
from hubbub.scenarios.arena.physics.solids import Grids, Solids, box_at

CLEAR, WALL = -2, -1  # or else a body's number: robots, then boxes


def block_discs(
    solids: Solids, grids: Grids, copies: Array, places: Array, radius_m: float, blockers: Array
) -> None:
    """Notes a wall or a box within the radius. `places` and `blockers` have a row for each of `copies`."""
    reach_m = radius_m + solids.box_reach_m
    for index, copy in enumerate(copies):
        boxes = solids.boxes[copy]
        sort_into(grids.boxes, boxes, reach_m)
        for disc in range(places.shape[1]):
            x_m, y_m = places[index, disc, 0], places[index, disc, 1]
            if walls_near(grids.walls, radius_m, x_m, y_m):
                blockers[index, disc] = WALL
            for box in grids.boxes.found[: points_near(grids.boxes, reach_m, x_m, y_m)]:
                away_x, away_y = away_from(box_at(boxes, solids.box_kinds, box, 0.0), x_m, y_m)
                if away_x**2 + away_y**2 < radius_m**2:
                    blockers[index, disc] = solids.robots.shape[1] + box


def block_robots(
    solids: Solids, grids: Grids, copies: Array, ranks: Array, apart_m: float, blockers: Array
) -> None:
    """Of two robots that are too close, the one of higher rank is blocked, or else of higher id."""
    grid = grids.robots
    for index, copy in enumerate(copies):
        poses = solids.robots[copy]
        sort_into(grid, poses, apart_m)
        for robot in range(len(poses)):
            if blockers[index, robot] != CLEAR:
                continue
            for other in grid.found[: points_near(grid, apart_m, poses[robot, 0], poses[robot, 1])]:
                ahead = ranks[index, other] - ranks[index, robot]
                if ahead < 0 or (ahead == 0 and other < robot):
                    blockers[index, robot] = other
                elif other != robot and blockers[index, other] == CLEAR:
                    blockers[index, other] = robot  # which spares a heap of robots a search each


def block_boxes(solids: Solids, grids: Grids, copies: Array, inset_m: float, blockers: Array) -> None:
    grid, walls, reach_m = grids.boxes, grids.walls, solids.box_reach_m
    for index, copy in enumerate(copies):
        boxes = solids.boxes[copy]
        sort_into(grid, boxes, 2 * reach_m)
        for box in range(len(boxes)):
            x_m, y_m, core = boxes[box, 0], boxes[box, 1], box_at(boxes, solids.box_kinds, box, inset_m)
            for wall in walls.found[: walls_near(walls, reach_m, x_m, y_m)]:
                if _do_overlap(core, wall_at(walls.lines, wall)):
                    blockers[index, box] = WALL
            for other in grid.found[: points_near(grid, 2 * reach_m, x_m, y_m)]:
                if other < box and _do_overlap(core, box_at(boxes, solids.box_kinds, other, inset_m)):
                    blockers[index, box] = solids.robots.shape[1] + other


def _do_overlap(one: Oblong, other: Oblong) -> bool:
    return not (_is_past_a_side(one, other) or _is_past_a_side(other, one))


def _is_past_a_side(one: Oblong, other: Oblong) -> bool:
    x_m, y_m, cos, sin, half_length, half_depth = one
    x_m, y_m = other[0] - x_m, other[1] - y_m
    turn_cos, turn_sin = abs(cos * other[2] + sin * other[3]), abs(cos * other[3] - sin * other[2])
    return (
        abs(cos * x_m + sin * y_m) > half_length + turn_cos * other[4] + turn_sin * other[5]
        or abs(cos * y_m - sin * x_m) > half_depth + turn_sin * other[4] + turn_cos * other[5]
    )
