"""One attempt at a delivery: the box, the robots behind it, and the light."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import atan2, cos, degrees, dist, hypot, pi, radians, remainder, sin
from random import Random

from hubbub.agents.box_pushing.terms import FIND_BOX, FORWARD, LEFT, RIGHT, STOP
from hubbub.scenarios.box_pushing.contact import Box
from hubbub.scenarios.box_pushing.settings import ROBOT_RADIUS_M, BoxSettings

STRIDE_M = 0.15
DELIVERED_WITHIN_M = 0.5
_LIGHT_DISTANCES_M = (2.5, 3.5)
_LIGHT_WITHIN_RAD = radians(60)
_START_SHARE = 0.7  # of the way from the box's middle to its end
_SLANT_RAD = {FORWARD: 0.0, LEFT: radians(25), RIGHT: radians(-25)}
_WHISKER_M = 0.1
_SIDESTEP_M = 0.08


@dataclass(slots=True)
class Body:
    """A robot, placed in the box's frame. `heading_rad` is 0 when it is square to the box."""

    x_m: float
    gap_m: float = 0.0
    heading_rad: float = 0.0


def draw_light(rng: Random) -> tuple[float, float]:
    distance_m = rng.uniform(*_LIGHT_DISTANCES_M)
    bearing_rad = rng.uniform(-_LIGHT_WITHIN_RAD, _LIGHT_WITHIN_RAD)
    return -distance_m * sin(bearing_rad), distance_m * cos(bearing_rad)


class Floor:
    """The box starts at the origin and faces +y. Robot 0 is on its left."""

    slices = 3  # of a stride, each with a contact solve of its own

    def __init__(self, settings: BoxSettings, light: tuple[float, float], rng: Random) -> None:
        self.settings, self.light, self.rng = settings, light, rng
        self.box = Box(settings.box_length_m, settings.box_depth_m, settings.strength)
        self.x_m = self.y_m = self.angle_rad = 0.0
        start_m = _START_SHARE * self.box.half_length_m
        self.bodies = [Body(-start_m), Body(start_m)][: settings.robots]
        self._behind_m = self.box.half_depth_m + ROBOT_RADIUS_M  # from the box's axis to a touching robot

    @property
    def to_go_m(self) -> float:
        return dist((self.x_m, self.y_m), self.light)

    @property
    def gained_m(self) -> float:
        return hypot(*self.light) - self.to_go_m

    @property
    def delivered(self) -> bool:
        return self.to_go_m <= DELIVERED_WITHIN_M

    def headings_rad(self) -> list[float]:
        return [pi / 2 + self.angle_rad + body.heading_rad for body in self.bodies]

    def places(self) -> list[tuple[float, float]]:
        c, s, behind_m = cos(self.angle_rad), sin(self.angle_rad), self._behind_m
        return [
            (
                self.x_m + c * body.x_m + s * (behind_m + body.gap_m),
                self.y_m + s * body.x_m - c * (behind_m + body.gap_m),
            )
            for body in self.bodies
        ]

    def readings(self) -> list[tuple[float, float, int]]:
        """Each robot's bearing to the light in degrees to its left, its distance, and its whiskers."""
        settings, gauss, readings = self.settings, self.rng.gauss, []
        for body, (x_m, y_m), skew_deg in zip(self.bodies, self.places(), settings.sensor_skews_deg):
            dx_m, dy_m = self.light[0] - x_m, self.light[1] - y_m
            bearing_deg = degrees(atan2(-dx_m, dy_m) - self.angle_rad - body.heading_rad)
            bearing_deg = remainder(bearing_deg + gauss(skew_deg, settings.bearing_noise_deg), 360)
            distance_m = gauss(hypot(dx_m, dy_m), settings.distance_noise_m)
            readings.append((bearing_deg, distance_m, int(body.gap_m <= _WHISKER_M)))
        return readings

    def step(self, behaviours: Sequence[int]) -> None:
        """Run one behaviour of each robot to its end, and then the whisker reflexes."""
        settings, gauss, walks = self.settings, self.rng.gauss, []
        for body, behaviour, speed in zip(self.bodies, behaviours, settings.speeds):
            # Drawn even for a robot that stands, so that two policies meet the same noise.
            stride_m = STRIDE_M * speed * max(0.0, gauss(1, settings.speed_noise))
            veer_rad = radians(gauss(0, settings.heading_noise_deg))
            if behaviour == FIND_BOX:
                body.gap_m, body.heading_rad = max(0.0, body.gap_m - stride_m), 0.0
            if behaviour in (FIND_BOX, STOP):
                walks.append((0.0, 0.0))
            else:
                walks.append((stride_m / self.slices, _SLANT_RAD[behaviour] + veer_rad))
        for _ in range(self.slices):
            self._slide(walks)
        for body in self.bodies:
            if body.gap_m <= _WHISKER_M:
                body.heading_rad = 0.0
            if abs(body.x_m) > self.box.half_length_m - _WHISKER_M:
                body.x_m -= _SIDESTEP_M if body.x_m > 0 else -_SIDESTEP_M
        self._keep_in_line()

    def _slide(self, walks: list[tuple[float, float]]) -> None:
        pushes = []
        for body, (length_m, slant_rad) in zip(self.bodies, walks):
            course_rad = body.heading_rad + slant_rad
            pushes.append((body.x_m, -length_m * sin(course_rad), length_m * cos(course_rad) - body.gap_m))
        (dx_m, dy_m, turn_rad), managed = self.box.motion(pushes)

        c, s = cos(self.angle_rad), sin(self.angle_rad)
        self.x_m += c * dx_m - s * dy_m
        self.y_m += s * dx_m + c * dy_m
        self.angle_rad += turn_rad

        c, s, behind_m = cos(turn_rad), sin(turn_rad), self._behind_m
        for body, (x_m, sideways_m, past_m) in zip(self.bodies, managed):
            x_m, y_m = x_m + sideways_m - dx_m, past_m - behind_m - dy_m
            body.x_m = c * x_m + s * y_m
            # The solve is linear, so a turning box can end a hair inside a robot, which then gives way.
            body.gap_m = max(0.0, s * x_m - c * y_m - behind_m)
            body.heading_rad -= turn_rad
        self._keep_in_line()

    def _keep_in_line(self) -> None:
        """Robots neither pass the box's ends nor each other."""
        end_m, left, right = self.box.half_length_m, self.bodies[0], self.bodies[-1]
        if left.x_m < -end_m or right.x_m > end_m:
            for body in self.bodies:
                body.x_m = min(max(body.x_m, -end_m), end_m)
        if right.x_m - left.x_m < 2 * ROBOT_RADIUS_M and left is not right:
            reach_m = end_m - ROBOT_RADIUS_M
            middle_m = min(max((left.x_m + right.x_m) / 2, -reach_m), reach_m)
            left.x_m, right.x_m = middle_m - ROBOT_RADIUS_M, middle_m + ROBOT_RADIUS_M
