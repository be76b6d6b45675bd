"""The box, the light and the robots in the arena, and how an attempt is set out."""

import cmath
from collections.abc import Sequence
from dataclasses import replace
from math import pi, radians
from random import Random

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.broker.swarm import Swarm
from hubbub.scenarios.arena.arena import Arena
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.arena.settings import ArenaSettings
from hubbub.scenarios.arena.things import Box, Light
from hubbub.scenarios.box_pushing.settings import BoxSettings

_TRIES_MID_FLOOR, _MOST_TRIES = 100, 30_000
_IMMOVABLE_N = 1e12


def arena_settings(settings: BoxSettings) -> ArenaSettings:
    friction_n = (
        min(settings.body.force_n / settings.strength, _IMMOVABLE_N) if settings.strength else _IMMOVABLE_N
    )
    box = Box(length_m=settings.box_length_m, depth_m=settings.box_depth_m, friction_n=friction_n)
    body = replace(settings.body, light_rad=settings.light_rad)
    staged = settings.arena(body=body, boxes=settings.obstacles, lights=[Light()])
    staged.boxes = [*settings.obstacles, box]  # after the check of their places, as it has none yet
    return staged


class Yard:
    """Places are complex numbers here. A box's heading is the way in which it is to be pushed."""

    def __init__(
        self, settings: BoxSettings, swarm: Swarm | None = None, seeds: Sequence[int] = (0,)
    ) -> None:
        self.settings = settings
        self.arena = arena = Arena(arena_settings(settings), swarm, seeds=() if swarm else seeds)
        self.floor = arena.settings.floor
        self._boxes, self._lights = arena.by_copy(arena.boxes)[:, -1], arena.lights  # views, by copy
        self.box, self.light = self._boxes[0], self._lights[0]  # a run has only this copy

    @property
    def each_to_go_m(self) -> Array:
        return np.hypot(self._boxes[:, 0] - self._lights[:, 0], self._boxes[:, 1] - self._lights[:, 1])

    @property
    def to_go_m(self) -> float:
        return float(self.each_to_go_m[0])

    @property
    def delivered(self) -> bool:
        return self.to_go_m <= self.settings.goal_m

    def set_out(self, rng: Random, most_tries: int = _MOST_TRIES) -> None:
        self.set_out_each([0], [rng], most_tries)

    def set_out_each(
        self, copies: Sequence[int], rngs: Sequence[Random], most_tries: int = _MOST_TRIES
    ) -> None:
        self.arena.reset([rng.getrandbits(63) for rng in rngs], copies)
        for copy, rng in zip(copies, rngs):
            self._find_room(copy, rng, most_tries)

    def _find_room(self, copy: int, rng: Random, most_tries: int) -> None:
        """Draw the places of the robots and the light, and of the box if need be, until all have room."""
        settings, floor, why = self.settings, self.floor, ""
        for tries in range(most_tries):
            if settings.box_start:
                x_m, y_m, heading_rad = settings.box_start
            elif tries < _TRIES_MID_FLOOR and not floor.map:
                x_m, y_m, heading_rad = settings.arena_m / 2, settings.arena_m / 3, pi / 2
            else:
                x_m, y_m = (
                    floor.random_places(np.array([[rng.random() for _ in range(3)]]))[0].round(3).tolist()
                )
                heading_rad = rng.uniform(-pi, pi)
            try:
                return self._place(copy, complex(x_m, y_m), heading_rad, rng)
            except BadInput as error:
                why = str(error).replace(f"box {len(settings.obstacles)}", "the box")
        raise BadInput(
            f"there is no room for the box, the robots behind it and a light {settings.light_m:g} m ahead"
            f"{' at box_start' if settings.box_start else ''}. In the last of {most_tries:,} tries, {why}"
        )

    def _place(self, copy: int, box: complex, heading_rad: float, rng: Random) -> None:
        settings, arena = self.settings, self.arena
        robots = []
        for left_m in self._places_along(rng):
            behind_m = (
                settings.box_depth_m / 2 + settings.body.radius_m + rng.uniform(0, settings.start_gap_m)
            )
            place = box + complex(-behind_m, left_m) * cmath.rect(1, heading_rad)
            robots.append(
                (place.real, place.imag, heading_rad + radians(settings.start_turn_deg) * rng.uniform(-1, 1))
            )
        boxes = [
            *(obstacle.pose for obstacle in settings.obstacles),
            (box.real, box.imag, heading_rad - pi / 2),
        ]
        arena.place(robots=robots, boxes=boxes, copies=copy)
        off_rad = radians(settings.light_within_deg) * rng.uniform(-1, 1)
        light = box + cmath.rect(settings.light_m * rng.uniform(5 / 6, 7 / 6), heading_rad + off_rad)
        self._lights[copy, :2] = light.real, light.imag
        plan, lights = arena.settings.floor_plan, self._lights[copy, None, :2]
        if not arena.has_room(lights, settings.goal_m, copy)[0] or (
            plan and not plan.is_clear(self._boxes[copy, None, :2], lights)[0]
        ):
            raise BadInput("the light was out of the box's sight, or too near a wall or an obstacle.")

    def _places_along(self, rng: Random) -> list[float]:
        """Each robot's, to the left of the box's middle: anywhere, evenly, but for overlaps."""
        settings, width_m = self.settings, 2 * self.settings.body.radius_m
        spare_m = settings.box_length_m - settings.robots * width_m
        gaps_m = sorted(rng.uniform(0, spare_m) for _ in range(settings.robots))
        places_m = [
            settings.box_length_m / 2 - gap_m - (rank + 0.5) * width_m for rank, gap_m in enumerate(gaps_m)
        ]
        shuffled_m = rng.sample(places_m, len(places_m))
        return places_m if settings.keep_order else shuffled_m
