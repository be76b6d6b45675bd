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
    ]
)


class Solids(NamedTuple):
    """Poses are x, y and heading, by copy and then by robot or box. All else is the same in every copy."""

    robots: Array
    boxes: Array
    radius_m: float
    box_kinds: Array  # a BOX for each
    box_reach_m: float  # from the centre to a corner of the largest
    walls: Walls
    robot_grid: Grid
    box_grid: Grid


def box_at(boxes: Array, kinds: Array, box: int, inset_m: float) -> Oblong:
    half_length, half_depth = kinds[box].half_length_m - inset_m, kinds[box].half_depth_m - inset_m
    angle = boxes[box, 2]
    return boxes[box, 0], boxes[box, 1], cos(angle), sin(angle), max(half_length, 0.0), max(half_depth, 0.0)
