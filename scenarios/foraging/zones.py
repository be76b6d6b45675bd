"""Divides the floor into zones of about 5 m, each with a home and the places where its pucks may lie.

Places are complex numbers here.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
lazy from scipy.ndimage import label

from hubbub.agents.foraging.tips import Zoning
from hubbub.base.bad_input import BadInput
from hubbub.scenarios.arena.arena import Arena
from hubbub.scenarios.arena.floor import Floor
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.foraging.settings import ForagingSettings

_ZONE_M = 5.0
_SPOT_M = 0.25  # between the places that are tried
_MOST_ZONES = 4096


@dataclass
class Zone:
    middle: complex
    home: complex
    spots: Array  # for the middle of a patch: clear of walls, and well away from the home


def zoning_of(floor: Floor) -> Zoning:
    return Zoning(*floor.low.tolist(), *((floor.high - floor.low) / _counts(floor)).tolist())


def zones_of(settings: ForagingSettings) -> list[Zone]:
    """A home is as near to its zone's first corner as there is room. A zone with no room is left out."""
    survey, (left_m, bottom_m, *size_m) = _Survey(settings), zoning_of(settings.floor)
    steps_m = (side_m * np.arange(count) for side_m, count in zip(size_m, _counts(settings.floor)))
    corners = complex(left_m, bottom_m) + _grid(*steps_m)

    def places_with_room(radius_m: float) -> list[Array]:
        inside_m = (np.arange(radius_m, side_m - radius_m + 1e-9, _SPOT_M) for side_m in size_m)
        places = corners[:, None] + _grid(*inside_m)
        return [each[is_fit] for each, is_fit in zip(places, survey.is_fit(places, radius_m))]

    homes = places_with_room(settings.home_m / 2)
    patches = places_with_room(settings.patch_m + 2 * settings.body.radius_m)
    body, corner_m = settings.body, settings.home_m / sqrt(2)
    reach_m = corner_m + body.radius_m + body.top_speed_mps * settings.tick_s  # of a robot about to be home
    away_m = max(min(size_m) / 2 - corner_m, max(settings.home_m, reach_m) + settings.patch_m)
    zones = []
    for corner, places, spots in zip(corners.tolist(), homes, patches):
        if len(places):
            home = places.item(abs(places - corner).argmin())
            if (is_away := abs(spots - home) > away_m).any():
                zones.append(Zone(corner + complex(*size_m) / 2, home, spots[is_away]))
    if not zones:
        raise BadInput("the floor has no room for a home and, well away from it, a patch of pucks.")
    return zones


class _Survey:
    """Where there is room, in the largest part of the floor that a robot can drive about."""

    def __init__(self, settings: ForagingSettings) -> None:
        self._arena = Arena(settings.arena(boxes=settings.obstacles), seeds=[0])
        self._low, self._is_reached = complex(*settings.floor.low), None
        if settings.floor_plan or settings.obstacles:
            # With this much room, no wall passes between two neighbours.
            radius_m = max(settings.body.radius_m, 0.51 * _SPOT_M)
            xs_m, ys_m = (
                np.arange(0, side_m + _SPOT_M, _SPOT_M) for side_m in settings.floor.high - settings.floor.low
            )
            parts, _ = label(self._has_room(self._low + xs_m + 1j * ys_m[:, None], radius_m))
            self._is_reached = parts == 1 + np.bincount(parts.ravel(), minlength=2)[1:].argmax()

    def is_fit(self, places: Array, radius_m: float) -> Array:
        has_room = self._has_room(places, 0.99 * radius_m)
        if self._is_reached is None:
            return has_room
        nearest = ((places - self._low) / _SPOT_M).round()
        return has_room & self._is_reached[nearest.imag.astype(int), nearest.real.astype(int)]

    def _has_room(self, places: Array, radius_m: float) -> Array:
        return self._arena.has_room(places.reshape(-1, 1).view(float), radius_m).reshape(places.shape)


def _counts(floor: Floor) -> Array:
    """Of zones across, and up."""
    counts = np.maximum(1, np.round((floor.high - floor.low) / _ZONE_M)).astype(int)
    if counts.prod() > _MOST_ZONES:
        raise BadInput(f"the floor has {counts.prod():,} zones of 5 m, but the limit is {_MOST_ZONES:,}.")
    return counts


def _grid(xs_m: Array, ys_m: Array) -> Array:
    return (xs_m + 1j * ys_m[:, None]).ravel()
