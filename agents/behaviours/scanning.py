"""What a forager makes of its rays. A scan holds the place that each ray met, or NOWHERE."""

from collections.abc import MutableSequence, Sequence
from math import cos, pi, sin

from hubbub.agents.behaviours.mind import NOWHERE, Build

Scan = Sequence[complex]

_FLANK_RAD = 0.65  # past the far side of a robot that is not yet near
_FLANK_DEPTH = 1.3  # a wall has a flank that is no further off than this, as a share of its distance


def scan(
    seen: MutableSequence[complex], rays_m: Sequence[float], place: complex, way: complex, build: Build
) -> None:
    """`way` is the heading, with a length of 1."""
    apart = complex(cos(2 * pi / len(rays_m)), sin(2 * pi / len(rays_m)))
    for ray in range(len(rays_m)):
        seen[ray] = place + (build.radius_m + rays_m[ray]) * way if rays_m[ray] < build.ray_m else NOWHERE
        way *= apart


def nearest(seen: Scan, place: complex, within_m: float, ahead: complex) -> complex:
    """The nearest place that was met, of those on the side towards `ahead`, unless that is 0."""
    found, least_m2 = NOWHERE, within_m**2
    for ray in range(len(seen)):
        to = seen[ray] - place
        square_m2 = to.real**2 + to.imag**2
        if square_m2 < least_m2 and to.real * ahead.real + to.imag * ahead.imag >= 0:
            found, least_m2 = seen[ray], square_m2
    return found


def has_room(seen: Scan, place: complex, way: complex, build: Build) -> bool:
    """To go this way. What a robot would only brush past does not count."""
    for ray in range(len(seen)):
        to = (seen[ray] - place) * way.conjugate()
        if 0 < to.real < build.radius_m + build.avoid_m / 2 and abs(to.imag) < 0.7 * build.radius_m:
            return False
    return True


def robot_in_lane(seen: Scan, place: complex, way: complex, build: Build) -> complex:
    """A place on something that is straight ahead and too narrow for a wall, or NOWHERE."""
    rays = len(seen)
    flank = round(_FLANK_RAD * rays / (2 * pi))
    for ray in range(-flank, flank + 1):
        to = (seen[ray % rays] - place) * way.conjugate()
        if 0 < to.real < build.radius_m + build.meet_m and abs(to.imag) < build.lane_m:
            flanks_m = min(abs(seen[(ray - flank) % rays] - place), abs(seen[(ray + flank) % rays] - place))
            if flanks_m > _FLANK_DEPTH * abs(to):
                return seen[ray % rays]
    return NOWHERE
