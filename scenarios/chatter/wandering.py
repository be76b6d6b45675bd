"""Where `chatter`'s robots are at each second: each takes a stride in a random direction."""

from collections.abc import Iterator

import numpy as np

from hubbub.base.floor_plan import FloorPlan, Points
from hubbub.noise.chance import Chance
from hubbub.scenarios.chatter.settings import ChatterSettings
from hubbub.scenarios.positions import map_of

_STRIDES_AT_ONCE = 4096


def wander(settings: ChatterSettings, chance: Chance) -> Iterator[Points]:
    plan = settings.floor_plan
    starts, strides = _starts(settings, chance.about("start")), _strides(settings, chance.about("direction"))
    yield starts
    if isinstance(plan, FloorPlan):
        yield from _among_walls(starts, strides, plan, None if map_of(settings) else settings.arena_m)
    else:
        yield from _in_the_open(starts, strides, settings.arena_m)


def _starts(settings: ChatterSettings, chance: Chance) -> Points:
    if settings.positions:
        return np.array(settings.positions, float)
    robots = np.arange(settings.robots, dtype=np.uint64)
    drawn: Points = chance.draw_arrays(robots[:, None], np.arange(3, dtype=np.uint64))
    if ros_map := map_of(settings):
        return ros_map.free_places(drawn)
    return settings.arena_m * drawn[:, :2]


def _strides(settings: ChatterSettings, chance: Chance) -> Iterator[Points]:
    """Everyone's, for many seconds at a time."""
    robots = np.arange(settings.robots, dtype=np.uint64)
    seconds = np.arange(max(1, _STRIDES_AT_ONCE // len(robots)), dtype=np.uint64)[:, None]
    while True:
        angles = 2 * np.pi * chance.draw_arrays(robots, seconds)
        yield settings.speed_mps * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        seconds = seconds + len(seconds)


def _in_the_open(unfolded: Points, batches: Iterator[Points], side_m: float) -> Iterator[Points]:
    for strides in batches:
        strides[0] += unfolded
        path = strides.cumsum(axis=0)
        yield from _folded(path, side_m)
        unfolded = path[-1]


def _among_walls(
    places: Points, batches: Iterator[Points], plan: FloorPlan, side_m: float | None
) -> Iterator[Points]:
    """A robot whose way is not clear stands for that second, which keeps robots evenly spread."""
    unfolded = places
    for strides in batches:
        for stride in strides:
            ahead = unfolded + stride
            goals = ahead if side_m is None else _folded(ahead, side_m)
            goes = plan.is_clear(places, goals)[:, None]
            unfolded, places = np.where(goes, ahead, unfolded), np.where(goes, goals, places)
            yield places


def _folded(places: Points, side_m: float) -> Points:
    """A walk in the whole plane becomes one that is reflected at the sides of the square."""
    return side_m - abs(places % (2 * side_m) - side_m)
