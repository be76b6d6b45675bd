"""What can be touched and seen: round robots, oblong boxes and walls."""

from math import cos, sin
from typing import NamedTuple

import numpy as np

from hubbub.scenarios.arena.physics.nearby import Array, Grid, Oblong, Walls

SLACK = 0.01  # the deepest overlap, and the widest gap that counts as touching, in robots' radii

BOX = np.dtype(
    [
        ("half_length_m", float),
        ("half_depth_m", float),
        ("friction_n", float),
        ("friction_radius_m", float),  # the mean distance of its underside from its centre
        ("reach_m", float),  # from its centre to a corner
    ]
)


class Solids(NamedTuple):
    """Poses are x, y and heading, by copy and then by robot or box. All else is the same in every copy."""

    robots: Array
    boxes: Array
    radius_m: float
    robots_collide: bool  # with each other
    box_kinds: Array  # a BOX for each
    box_reach_m: float  # of the largest
    lines: Array  # of the walls
    aims: Array  # by a robot's row, the last angle that `aim` was asked for, and its answer


class Grids(NamedTuple):
    """Room to search one copy's solids."""

    robots: Grid
    boxes: Grid
    walls: Walls


def new_aims(rows: int) -> Array:
    return np.full((rows, 3), np.nan)


def aim(aims: Array, row: int, angle_rad: float) -> tuple[float, float]:
    """The cosine and sine of an angle that is often the robot's last."""
    if aims[row, 0] != angle_rad:
        aims[row, 0], aims[row, 1], aims[row, 2] = angle_rad, cos(angle_rad), sin(angle_rad)
    return aims[row, 1], aims[row, 2]


def box_at(boxes: Array, kinds: Array, box: int, inset_m: float) -> Oblong:
    half_length, half_depth = kinds[box].half_length_m - inset_m, kinds[box].half_depth_m - inset_m
    angle = boxes[box, 2]
    return boxes[box, 0], boxes[box, 1], cos(angle), sin(angle), max(half_length, 0.0), max(half_depth, 0.0)
