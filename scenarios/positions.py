"""What the scenarios that place robots in a square have in common."""

import math
from collections.abc import Sized

from hubbub.base.bad_input import BadInput
from hubbub.base.floor_plan import FloorPlan
from hubbub.base.floor_plan.pixels import PixelMap
from hubbub.base.section import Needs
from hubbub.broker.settings import MAX_ROBOTS, Settings

DEFAULT_ROBOTS = 8
_NEIGHBOURS = 6
NO_MAP: Needs = {"the square, which a map replaces": lambda settings: not map_of(settings)}


def count_robots(robots: int | None, positions: Sized | None) -> int:
    if positions is None:
        return robots or DEFAULT_ROBOTS
    if not 0 < len(positions) <= MAX_ROBOTS:
        raise BadInput(f"positions must place 1 to {MAX_ROBOTS:,} robots.")
    if robots not in (None, len(positions)):
        raise BadInput(f"robots is {robots}, but positions places {len(positions)}.")
    return len(positions)


def usual_side_m(robots: int) -> float:
    """Of a square in which each robot has about six others within a metre."""
    return math.sqrt(math.pi * robots / _NEIGHBOURS)


def map_of(settings: Settings) -> PixelMap | None:
    """If there is one, its free space takes the place of the square."""
    plan = settings.floor_plan
    return plan.map if isinstance(plan, FloorPlan) else None  # a user's setting may have that name
