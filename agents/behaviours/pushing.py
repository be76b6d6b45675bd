"""A box pusher's behaviours, and the reflexes that take it to an end of the box and keep it there.

Each is a generator that yields the wheels' speeds for one tick after another. Angles are from straight
ahead, and positive to the left. A robot cannot tell the box from any other flat face.
"""

from collections.abc import Callable, Generator, Sequence
from math import atan2, ceil, cos, hypot, pi, radians, sin
from random import Random
from typing import NamedTuple

from hubbub.agents.box_pushing.terms import FIND_BOX, LEFT, RIGHT, STOP, Build

Wheels = tuple[float, float]  # speed_mps, turn_radps
type Motion[T] = Generator[Wheels, None, T]
Feel = Callable[[str], Sequence[float]]  # the robot's latest "whiskers_m" or "rays_m"

STAND: Wheels = (0.0, 0.0)
RAY_DEG = 15  # there must be a ray at each multiple of this
_SQUARE_RAD = radians(10)  # a turn that is small enough to trust
_TURNS_BACK = 4  # after which a robot takes it that both ends are taken
# In the robot's radii:
_TOUCHING, _FOLLOWING, _FLAT, _PACE, _SEARCH = 0.13, 0.27, 0.1, 0.5, 10


class Face(NamedTuple):
    """A flat surface."""

    angle_rad: float  # the turn that would face it squarely
    gap_m: float  # from the rim


class Pushing:
    def __init__(self, build: Build, rng: Random, feel: Feel) -> None:
        self._build, self._rng, self._feel = build, rng, feel
        self._radius_m = build.radius_m
        self._pace_m = min(_PACE * build.radius_m, build.top_speed_mps * build.tick_s)
        # The same for every behaviour and nearly every stride, so that a team's pushes keep time.
        self._aiming_ticks = self._ticks(0, radians(build.slant_deg) + _SQUARE_RAD)
        self._pushing_ticks = self._ticks(1.4 * build.stride_m, 0)
        self.in_place = False
        self.end = 0  # of the box: 1 the left, -1 the right, 0 neither
        self._is_hemmed_in = False
        self._way = rng.choice((1, -1))  # the side on which it looks for an end
        self.motion = self._take_place()  # it ends once the robot is in place

    def begin(self, behaviour: int) -> None:
        """Until the robot is in place, its reflexes overrule this."""
        if self.in_place:
            self.in_place, self.motion = False, self._behave(behaviour)

    def _behave(self, behaviour: int) -> Motion[None]:
        build = self._build
        # Drawn even for a robot that stands, so that two policies meet the same noise.
        stride_m = build.stride_m * build.speed * max(0.0, self._rng.gauss(1, build.speed_noise))
        veer_deg = self._rng.gauss(0, build.heading_noise_deg)
        if behaviour in (FIND_BOX, STOP):
            face = self._whiskers_face() if behaviour == FIND_BOX else None
            yield from self._move(face.gap_m if face else 0, 0, self._aiming_ticks + self._pushing_ticks)
        else:
            slant_rad = radians(veer_deg + build.slant_deg * ((behaviour == LEFT) - (behaviour == RIGHT)))
            yield from self._move(0, slant_rad, self._aiming_ticks)
            yield from self._move(stride_m, 0, self._pushing_ticks)
            if behaviour in (LEFT, RIGHT):
                yield from self._move(0, -slant_rad)
        yield from self._take_place()

    def _take_place(self) -> Motion[None]:
        while True:
            if not (face := (yield from self._square_up())):
                yield from self._find_box()
                continue
            self.end = self._open_side(60, face)
            if outermost := self._open_side(45, face):  # a whisker would soon slip off
                yield from self._sidestep(-outermost, 0.4 * self._radius_m)
            elif self.end or self._is_hemmed_in:
                self.in_place, self._way = True, self.end or self._way
                return
            else:
                yield from self._go_to_an_end()

    def _square_up(self) -> Motion[Face | None]:
        """Face the box and touch it, if both whiskers feel it."""
        while face := self._whiskers_face():
            if abs(face.angle_rad) > _SQUARE_RAD or face.gap_m < _TOUCHING * self._radius_m:
                yield from self._move(0, face.angle_rad)
                if abs(face.angle_rad) <= _SQUARE_RAD:
                    break
            else:
                yield from self._move(face.gap_m, 0)
        return face

    def _open_side(self, ray_deg: int, face: Face) -> int:
        """The side on which this ray passes the end of the face, or 0."""
        on_face_m = (self._radius_m + face.gap_m) / cos(radians(ray_deg)) - self._radius_m
        past_m = min(on_face_m + self._radius_m, self._build.ray_m)
        rays_m = self._feel("rays_m")
        return next((side for side in (1, -1) if self._ray_m(rays_m, side * ray_deg) >= past_m), 0)

    def _go_to_an_end(self) -> Motion[None]:
        """Follow the box, and turn back from whoever is in the way. If both ways are shut, stay between."""
        way = self._way
        yield from self._move(-_FOLLOWING * self._radius_m, 0)
        yield from self._move(0, way * pi / 2)
        for turns_back in range(1, _TURNS_BACK + 1):
            if (gone_m := (yield from self._follow(-way))) is None:
                break
            way = self._way = -way
            yield from self._move(0, pi)
            if turns_back == _TURNS_BACK:
                self._is_hemmed_in = True
                yield from self._move(gone_m / 2, 0)
        yield from self._move(0, -way * pi / 2)

    def _follow(self, side: int) -> Motion[float | None]:
        """Go along a face on this side. Gives None near its end, or how far it went until it was blocked."""
        gone_m, radius_m = 0.0, self._radius_m
        while True:
            rays_m = self._feel("rays_m")
            if not (face := self._rays_face(rays_m, side * 90, RAY_DEG)):
                return None
            if self._ray_m(rays_m, side * 45) >= self._build.ray_m:
                yield from self._move(-radius_m / 3, 0)
                return None
            if min(self._ray_m(rays_m, each) for each in (-RAY_DEG, 0, RAY_DEG)) < self._pace_m:
                return gone_m
            closing_rad = side * (face.gap_m / radius_m - _FOLLOWING)
            yield from self._move(self._pace_m, face.angle_rad - side * pi / 2 + closing_rad)
            gone_m += self._pace_m

    def _find_box(self) -> Motion[None]:
        """Go up to a flat face, as near to straight ahead as there is one. With none in sight, wander."""
        for _ in range(round(_SEARCH * self._radius_m / self._pace_m)):
            rays_m = self._feel("rays_m")
            for ray_deg in sorted(range(-165, 181, RAY_DEG), key=abs):
                if face := self._rays_face(rays_m, ray_deg, 2 * RAY_DEG):
                    yield from self._move(0, face.angle_rad)
                    yield from self._move(face.gap_m, 0)
                    if not self._whiskers_face():  # it is at or past the end
                        yield from self._sidestep(
                            1 if radians(ray_deg) > face.angle_rad else -1, self._radius_m
                        )
                    return
            if min(self._ray_m(rays_m, each) for each in (-30, 0, 30)) < self._pace_m / 2:
                break
            yield from self._move(self._pace_m, 0)
        yield from self._move(0, self._rng.uniform(-pi, pi))

    def _sidestep(self, side: int, way_m: float) -> Motion[None]:
        back_m = _FOLLOWING * self._radius_m
        slant_rad = side * atan2(way_m, back_m)
        yield from self._move(0, -slant_rad)
        yield from self._move(-hypot(way_m, back_m), 0)
        yield from self._move(0, slant_rad)

    def _whiskers_face(self) -> Face | None:
        left_m, right_m = self._feel("whiskers_m")
        if max(left_m, right_m) >= self._build.whisker_m:
            return None
        return self._face(0, self._build.whisker_rad, left_m, right_m, self._feel("rays_m")[0])

    def _rays_face(self, rays_m: Sequence[float], middle_deg: int, half_deg: int) -> Face | None:
        three_m = [self._ray_m(rays_m, middle_deg + each) for each in (half_deg, -half_deg, 0)]
        if max(three_m) >= self._build.ray_m:
            return None
        return self._face(radians(middle_deg), radians(half_deg), *three_m)

    def _face(
        self, middle_rad: float, half_rad: float, left_m: float, right_m: float, middle_m: float
    ) -> Face | None:
        """Through the ends of two readings, if the one between them ends on it too."""
        radius_m = self._radius_m
        left_m, right_m = left_m + radius_m, right_m + radius_m
        off_rad = atan2((right_m - left_m) * cos(half_rad), (right_m + left_m) * sin(half_rad))
        away_m = left_m * cos(half_rad - off_rad)
        if abs((middle_m + radius_m) * cos(off_rad) - away_m) > _FLAT * radius_m:
            return None
        return Face(middle_rad + off_rad, away_m - radius_m)

    @staticmethod
    def _ray_m(rays_m: Sequence[float], angle_deg: int) -> float:
        return rays_m[angle_deg % 360 * len(rays_m) // 360]

    def _move(self, way_m: float, turn_rad: float, least_ticks: int = 1) -> Motion[None]:
        ticks = max(least_ticks, self._ticks(way_m, turn_rad))
        span_s = ticks * self._build.tick_s
        for _ in range(ticks):
            yield way_m / span_s, turn_rad / span_s

    def _ticks(self, way_m: float, turn_rad: float) -> int:
        build = self._build
        return ceil(
            max(abs(way_m) / build.top_speed_mps, abs(turn_rad) / build.top_turn_radps) / build.tick_s
        )
