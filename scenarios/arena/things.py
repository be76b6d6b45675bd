"""What can be put out on the floor, by settings or by a world."""

from math import asinh, hypot, remainder, tau
from typing import Any

from hubbub.base.bad_input import BadInput
from hubbub.base.section import Section, setting

FARTHEST_M = 1e6


def _coordinate(meaning: str) -> Any:
    return setting(0.0, meaning, least=-FARTHEST_M, most=FARTHEST_M)


def _size(default: float | None, meaning: str) -> Any:
    return setting(default, meaning, least=1e-3, most=FARTHEST_M)


class Box(Section):
    """Robots can push it."""

    x_m: float = _coordinate("Its centre")
    y_m: float = _coordinate("Its centre")
    length_m: float = _size(0.3, "Its side along x, before it is turned")
    depth_m: float = _size(0.3, "Its other side")
    angle_rad: float = setting(0.0, "Its turn, anticlockwise", least=-1e3, most=1e3)
    friction_n: float = setting(5.0, "The force that slides it straight", least=1e-3, most=1e12)

    @property
    def pose(self) -> tuple[float, float, float]:
        return self.x_m, self.y_m, remainder(self.angle_rad, tau)

    @property
    def reach_m(self) -> float:
        """From its centre to a corner."""
        return hypot(self.length_m / 2, self.depth_m / 2)

    @property
    def friction_radius_m(self) -> float:
        """The mean distance from its centre to a point of its underside."""
        aspect = self.length_m / self.depth_m
        sides_m = self.length_m * aspect * asinh(1 / aspect) + self.depth_m / aspect * asinh(aspect)
        return (hypot(self.length_m, self.depth_m) + sides_m / 2) / 6


class Obstacle(Box):
    """A box that stays put, unless it is given a `friction_n` that robots can overcome."""

    friction_n: float = setting(1e9, "The force that slides it straight", least=1e-3, most=1e12)


class Patch(Section):
    """A disc or a rectangle of floor, with a shade of its own."""

    x_m: float = _coordinate("Its centre")
    y_m: float = _coordinate("Its centre")
    radius_m: float | None = _size(None, "Of a disc")
    width_m: float | None = _size(None, "Of a rectangle")
    height_m: float | None = _size(None, "Of a rectangle")
    shade: float = setting(1.0, "What the floor sensor reads; bare floor reads 0", least=-1e9, most=1e9)
    home: bool = setting(False, "Robots drop their pucks here, and leave them")

    def __post_init__(self) -> None:
        is_disc = self.radius_m and not (self.width_m or self.height_m)
        is_rectangle = self.width_m and self.height_m and not self.radius_m
        if not (is_disc or is_rectangle):
            raise BadInput(
                f"the patch at {[self.x_m, self.y_m]} needs either radius_m, or width_m and height_m."
            )

    @property
    def halves_m(self) -> list[float]:
        """Of its width and height."""
        return [self.radius_m or (side_m or 0) / 2 for side_m in (self.width_m, self.height_m)]

    @property
    def row(self) -> tuple[float, ...]:
        """In `Arena.patches`."""
        return self.x_m, self.y_m, self.shade, *self.halves_m, bool(self.radius_m), self.home


class Light(Section):
    """It hangs above the robots and boxes, so only walls cast shadows."""

    x_m: float = _coordinate("Its place")
    y_m: float = _coordinate("Its place")
    brightness: float = setting(1.0, "What a sensor reads that is right beside it", least=0, most=1e9)
