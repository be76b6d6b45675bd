"""Divides the floor into zones of about 5 m, each with a home and the places where its pucks may lie."""

from dataclasses import dataclass

import numpy as np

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


def _counts(floor: Floor) -> Array:
    """Of zones across, and up."""
    counts = np.maximum(1, np.round((floor.high - floor.low) / _ZONE_M)).astype(int)
    if counts.prod() > _MOST_ZONES:
        raise BadInput(f"the floor has {counts.prod():,} zones of 5 m, but the limit is {_MOST_ZONES:,}.")
    return counts


def zones_of(settings: ForagingSettings) -> list[Zone]:
    """A home is as near to its zone's first corner as there is room. Places are complex numbers."""
    bare = Arena(settings.arena(robots=1, timeline=[], boxes=settings.obstacles), seeds=[0])
    counts, (low, size) = _counts(settings.floor), np.reshape(zoning_of(settings.floor), (2, 2))
    corners = _grid(*(first + side_m * np.arange(count) for first, side_m, count in zip(low, size, counts)))

    def spots(radius_m: float) -> tuple[Array, Array]:
        """By zone: places within it, and whether each has room."""
        places = corners[:, None] + _grid(
            *(np.arange(radius_m, side_m - radius_m + 1e-9, _SPOT_M) for side_m in size)
        )
        return places, bare.has_room(places.reshape(-1, 1).view(float), 0.99 * radius_m).reshape(places.shape)

    zones = []
    room_m = settings.patch_m + 2 * settings.body.radius_m
    for corner, homes, fit_homes, patches, fit_patches in zip(
        corners, *spots(settings.home_m / 2), *spots(room_m)
    ):
        if fit_homes.any():
            home = min(homes[fit_homes].tolist(), key=lambda place: abs(place - corner))
            is_away = abs(patches - home) > max(
                size.min() / 2 - settings.home_m / 2**0.5, settings.home_m + settings.patch_m
            )
            if (fit_patches & is_away).any():
                zones.append(Zone(corner + complex(*size) / 2, home, patches[fit_patches & is_away]))
    if not zones:
        raise BadInput("the floor has no room for a home and, well away from it, a patch of pucks.")
    return zones


def _grid(xs_m: Array, ys_m: Array) -> Array:
    return (xs_m + 1j * ys_m[:, None]).ravel()
