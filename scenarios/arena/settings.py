"""The settings of `arena`, which any world with an `Arena` extends."""

import math
from functools import cached_property
from typing import Any, Literal

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, Section, setting
from hubbub.broker.settings import MAX_ROBOTS, Settings
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.arena.floor import Floor
from hubbub.scenarios.arena.placing import check_start
from hubbub.scenarios.arena.things import FARTHEST_M, Box, Light, Patch
from hubbub.scenarios.positions import DEFAULT_ROBOTS, NO_MAP, count_robots, map_of, usual_side_m

_MOST_RAYS = 360
_MOST_STEPS_A_TICK = 1000
_MOST_THINGS = {"boxes": 10_000, "patches": 10_000, "lights": 100}
_MOST_PUCKS = 1_000_000
_MOST_HEADING_RAD = 6.3  # a whole turn, however it was rounded
_BERTH_RADII = 4  # the side of the floor that a large robot gets
_DENSEST_PACKING = math.pi / math.sqrt(12)

# What the arena's own shapes stand for.
KEY = {"orange circle": "puck", "yellow circle": "light", "grey rectangle": "box", "rim": "carries a puck"}

Sensor = Literal["rays", "whiskers", "bump", "floor", "light", "puck", "nearest_puck", "odometry", "pose"]


def _sensing(*sensors: Sensor) -> Needs:
    names = " or ".join(f'"{sensor}"' for sensor in sensors)
    return {f"{names} in body.sensors": lambda body: any(sensor in body.sensors for sensor in sensors)}


def _spread(meaning: str, *sensors: Sensor) -> Any:
    return setting(0.0, meaning, least=0, most=1e3, needs=_sensing(*sensors) if sensors else None)


def _angles(default: list[float] | None, meaning: str, sensor: Sensor) -> Any:
    return setting(default, meaning, least=-math.tau, most=math.tau, needs=_sensing(sensor))


class BodySettings(Section):
    radius_m: float = setting(0.085, "Radius of a robot, which is a disc", least=1e-3, most=1e3)
    top_speed_mps: float = setting(0.3, "A faster `do` is cut to this", least=0, most=1e6)
    top_turn_radps: float = setting(6.0, "A faster turn is cut to this", least=0, most=1e3)
    force_n: float = setting(10.0, "The most that a robot pushes or resists with", least=1e-3, most=1e6)
    grip: float = setting(0.6, "Friction between bodies, and along walls", least=0, most=2)
    solid: bool = setting(True, "If false, robots pass through each other, but still see each other")

    sensors: list[Sensor] = setting(
        ["rays"], "Any of rays, whiskers, bump, floor, light, puck, nearest_puck, odometry, pose"
    )
    rays: int = setting(
        24, "Rays, evenly round from straight ahead", least=1, most=_MOST_RAYS, needs=_sensing("rays")
    )
    ray_m: float = setting(0.1, "A ray's reach from the rim", above=0, most=1e3, needs=_sensing("rays"))
    whiskers_rad: list[float] = _angles([0.6, -0.6], "Where each whisker points", "whiskers")
    whisker_m: float = setting(
        0.15, "A whisker's reach from the rim", above=0, most=1e3, needs=_sensing("whiskers")
    )
    light_rad: list[float] | None = _angles(
        None, "Where each light sensor points; unset, ahead, left, behind and right", "light"
    )
    puck_m: float = setting(
        0.3, "How far from its centre it sees pucks", above=0, most=1e3, needs=_sensing("nearest_puck")
    )

    wheel_noise: float = _spread("Spread of each wheel's speed, as a share of it")
    ray_noise_m: float = _spread("Spread of a ray or whisker that meets something", "rays", "whiskers")
    switch_noise: float = setting(
        0.0, "Chance that bump or puck reads wrong", least=0, most=1, needs=_sensing("bump", "puck")
    )
    floor_noise: float = _spread("Spread of the floor's shade", "floor")
    light_noise: float = _spread("Spread of a light reading, as a share of it", "light")
    odometry_noise: float = _spread("Spread of each wheel's count, as a share of it", "odometry")
    pose_noise_m: float = _spread("Spread of the pose's x and y", "pose")
    pose_noise_rad: float = _spread("Spread of the pose's heading", "pose")

    def __post_init__(self) -> None:
        for name, angles in ("whiskers_rad", self.whiskers_rad), ("light_rad", self.light_angles_rad):
            if not 0 < len(angles) <= _MOST_RAYS:
                raise BadInput(f"body.{name} lists {len(angles)} angles, but must list 1 to {_MOST_RAYS}.")

    @property
    def light_angles_rad(self) -> list[float]:
        return [0.0, math.pi / 2, math.pi, -math.pi / 2] if self.light_rad is None else self.light_rad

    @property
    def fans(self) -> dict[str, tuple[float, list[float]]]:
        """For each sense that holds distances from the rim, their reach and their angles."""
        rays_rad = [ray * math.tau / self.rays for ray in range(self.rays)]
        fans = {"rays": (self.ray_m, rays_rad), "whiskers": (self.whisker_m, self.whiskers_rad)}
        return {f"{sensor}_m": fan for sensor, fan in fans.items() if sensor in self.sensors}


class ArenaSettings(Settings):
    robots: int = setting(
        None, f"Number of robots: {DEFAULT_ROBOTS}, or one a position", least=1, most=MAX_ROBOTS
    )
    radio: RadioSettings = setting(RadioSettings(range_m=1.0, measures=["distance", "bearing"]), "The radio")
    steps: int = setting(600, "Turns for each robot", least=1, most=10**9)
    tick_s: float = setting(0.1, "Time between turns", least=1e-6, most=1e3)
    arena_m: float = setting(
        None,
        "Side of the walled square; unset, it holds all things and gives about six neighbours",
        least=1e-3,
        most=FARTHEST_M,
        needs=NO_MAP,
    )
    positions: list[list[float]] | None = setting(
        None,
        "Where robots start, as [[x, y], ...] or [[x, y, heading], ...]; unset, at random",
        least=-1e9,
        most=1e9,
    )
    body: BodySettings = setting(BodySettings(), "The robots' bodies")
    boxes: list[Box] = setting([], "To push; each has x_m, y_m, length_m, depth_m, angle_rad, friction_n")
    patches: list[Patch] = setting(
        [], "Of floor; each has x_m, y_m, radius_m or width_m and height_m, shade, home"
    )
    lights: list[Light] = setting([], "To sense; each has x_m, y_m, brightness")
    pucks: int | list[tuple[float, float]] = setting(
        0, "To carry; how many lie at random, or [[x, y], ...]", least=-1e9, most=1e9
    )

    def __post_init__(self) -> None:
        self.robots = count_robots(self.robots, self.positions)
        self._check_positions()
        if not map_of(self):
            self.arena_m = self.arena_m or self._usual_side_m()
            self._check_walls()
        super().__post_init__()
        self._check_limits()
        if self.positions or self.pucks or not self._is_open_and_roomy:
            body, robots = self.body, self.positions or self.robots
            check_start(self.floor, body.radius_m, body.solid, robots, self.pucks, self.boxes, self.patches)

    @property
    def _is_open_and_roomy(self) -> bool:
        """Then all robots surely fit."""
        return not (self.floor_plan or self.boxes) and self.arena_m >= self._roomy_side_m

    @property
    def _roomy_side_m(self) -> float:
        return _BERTH_RADII * self.body.radius_m * math.sqrt(self.robots)

    def _usual_side_m(self) -> float:
        """With room for all that is put out on the floor. A light may hang outside."""
        margin_m = 2 * self.body.radius_m
        sides_m = [1.0]
        if not self.positions:
            sides_m += usual_side_m(self.robots), self._roomy_side_m
        sides_m += [max(place[:2]) + margin_m for place in (*(self.positions or []), *self._placed_pucks)]
        sides_m += [max(box.x_m, box.y_m) + box.reach_m + margin_m for box in self.boxes]
        sides_m += [max(np.add((patch.x_m, patch.y_m), patch.halves_m)) for patch in self.patches]
        sides_m += [max(wall) for wall in self.walls]
        return float(min(max(sides_m), FARTHEST_M))

    def _check_walls(self) -> None:
        """A room that is drawn round the origin would otherwise lose three quarters, unnoticed."""
        for number, (x1_m, y1_m, x2_m, y2_m) in enumerate(self.walls):
            if max(x1_m, x2_m) < 0 or max(y1_m, y2_m) < 0:
                raise BadInput(
                    f"walls[{number}] lies outside the square, which has a corner at the origin. "
                    "Shift the walls so that x and y are 0 or more."
                )

    def _check_positions(self) -> None:
        for position in self.positions or []:
            if len(position) not in (2, 3):
                raise BadInput(f"positions has {position!r:.60}, but each must be [x, y] or [x, y, heading].")
            if len(position) == 3 and abs(position[2]) > _MOST_HEADING_RAD:
                raise BadInput(f"positions has {position}, but a heading is in radians, from -2π to 2π.")

    def _check_limits(self) -> None:
        for name, most in _MOST_THINGS.items():
            if (count := len(getattr(self, name))) > most:
                raise BadInput(f"{name} lists {count:,}, but the limit is {most:,}.")
        if not 0 <= self.puck_count <= _MOST_PUCKS:
            raise BadInput(f"there are {self.puck_count:,} pucks, but there must be 0 to {_MOST_PUCKS:,}.")
        body, area_m2 = self.body, self.floor.area_m2
        if self.steps_a_tick > _MOST_STEPS_A_TICK:
            raise BadInput(
                f"at body.top_speed_mps={body.top_speed_mps:g}, a robot goes over {_MOST_STEPS_A_TICK // 2} "
                "times its radius in a tick, which is the limit. Lower that speed, or tick_s."
            )
        if self.robots * math.pi * body.radius_m**2 > _DENSEST_PACKING * area_m2:
            raise BadInput(
                f"robots is {self.robots:,}, but so many of radius {body.radius_m:g} m do not fit on "
                f"{area_m2:.4g} m² of floor. {self.floor.way_to_more_room}"
            )

    def body_for_replay(self) -> dict[str, Any]:
        return {"robot_radius_m": self.body.radius_m, "rays": self.body.fans, "key": KEY}

    @property
    def brief_of_body(self) -> dict[str, Any]:
        return {"tick_s": self.tick_s, "radius_m": self.body.radius_m, "ray_m": self.body.ray_m}

    def spaces_of_body(self) -> dict[str, Any]:
        body, floor, turn_rad = self.body, self.floor, (-math.pi, math.pi)
        shades = [0, 1, *(patch.shade for patch in self.patches)]
        brightest = max(1, sum(light.brightness for light in self.lights))
        across_m = math.dist(floor.low, floor.high)
        spans: dict[str, Any] = {
            "rays": [(0, body.ray_m)] * body.rays,
            "whiskers": [(0, body.whisker_m)] * len(body.whiskers_rad),
            "bump": (0, 1),
            "floor": (min(shades), max(shades)),
            "light": [(0, brightest)] * len(body.light_angles_rad),
            "puck": (0, 1),
            "nearest_puck": [(0, body.puck_m), turn_rad],
            "odometry": [(-across_m, across_m), (-across_m, across_m), turn_rad],
            "pose": [*zip(floor.low.tolist(), floor.high.tolist()), turn_rad],
        }
        names = {sensor: f"{sensor}_m" if f"{sensor}_m" in body.fans else sensor for sensor in body.sensors}
        return {
            "senses": {names[sensor]: each for sensor, each in spans.items() if sensor in names},
            "does": {
                "speed_mps": (-body.top_speed_mps, body.top_speed_mps),
                "turn_radps": (-body.top_turn_radps, body.top_turn_radps),
            },
            # An environment's `message_numbers` and `nearest` replace these two.
            "says": {"0": (-1, 1), "1": (-1, 1)},
            "nearest": 3,
        }

    @cached_property
    def floor(self) -> Floor:
        return Floor(self.floor_plan, self.arena_m)

    @property
    def _placed_pucks(self) -> list[tuple[float, float]]:
        return [] if isinstance(self.pucks, int) else self.pucks

    @property
    def puck_count(self) -> int:
        return self.pucks if isinstance(self.pucks, int) else len(self.pucks)

    @property
    def steps_a_tick(self) -> int:
        """So many that no robot goes more than half its radius in one."""
        return max(1, math.ceil(2 * self.body.top_speed_mps * self.tick_s / self.body.radius_m))
