"""Lists the places where bodies touch, or could within one step.

Every contact is between a disc and a disc, or a disc and an oblong. A box's corners are rounded a little,
which makes them discs too. Bodies are numbered as in `Pairs`, but that of every wall is GROUND.
"""

from math import sqrt

import numpy as np

from hubbub.scenarios.arena.physics.nearby import Array, Oblong, away_from, is_within, wall_at
from hubbub.scenarios.arena.physics.pairs import Pairs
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


def find_contacts(solids: Solids, pairs: Pairs, copy: int, margin_m: float, contacts: Array) -> int:
    """Those with a gap under the margin, in an order that does not depend on where bodies are.

    Returns their number. If that is `len(contacts)`, there may be more.
    """
    poses, boxes, radius_m = solids.robots[copy], solids.boxes[copy], solids.radius_m
    robots, bodies, rounding_m = len(poses), len(poses) + len(boxes), _ROUNDING * radius_m
    count = 0
    for index in range(pairs.counts[copy]):
        one, other = int(pairs.ends[copy, index, 0]), int(pairs.ends[copy, index, 1])
        if other < robots:
            if not solids.robots_collide:
                continue
            x_m, y_m = poses[other, 0], poses[other, 1]
            if not is_within(poses[one, 0] - x_m, poses[one, 1] - y_m, 2 * radius_m + 1.001 * margin_m):
                continue  # most pairs, and quicker than `_add` would find
            facing, skin_m = (x_m, y_m, 1.0, 0.0, 0.0, 0.0), radius_m
        elif other < bodies:
            facing, skin_m = box_at(boxes, solids.box_kinds, other - robots, rounding_m), rounding_m
        else:
            facing, skin_m = wall_at(solids.lines, other - bodies), 0.0
        pair = one, other if other < bodies else GROUND, _FEATURES * other
        if one < robots:
            disc = poses[one, 0], poses[one, 1], radius_m
            count = _add(contacts, count, pair, disc, facing, skin_m, margin_m, 1.0)
        else:
            core = box_at(boxes, solids.box_kinds, one - robots, rounding_m)
            count = _add_corners(contacts, count, pair, core, rounding_m, facing, skin_m, margin_m)
    return count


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
