"""The floor: sets the team down, lets it move, and watches it."""

import cmath
import math
from itertools import combinations
from random import Random
from typing import Any

import numpy as np
from simpy.events import ProcessGenerator

from hubbub.agents.behaviours.moves import SPANS_S
from hubbub.base.bad_input import BadInput
from hubbub.broker.swarm import Swarm
from hubbub.scenarios.arena.arena import Arena
from hubbub.scenarios.arena.things import Patch
from hubbub.scenarios.school.settings import SchoolSettings
from hubbub.scenarios.school.sight import seen_in

_STRAY_M = 0.9  # beyond its ring, at which a follower is fetched back
_LONGEST_STAY = 10  # iterations, so that a team that only spins also sees every area
_MOST_TRIES = 10_000
_LONGEST_MOVE_S = max(SPANS_S.values())


class Classroom:
    """Its areas are stripes, from the left. Each has its number as its shade."""

    def __init__(self, settings: SchoolSettings, seed: int) -> None:
        self.settings, self._rng, self._stay = settings, Random(seed), 0
        self._low, self._high = (complex(*corner) for corner in (settings.floor.low, settings.floor.high))
        size, self._stripe_m = self._high - self._low, (self._high - self._low).real / settings.areas
        stripes = [
            Patch(
                x_m=self._low.real + (area + 0.5) * self._stripe_m,
                y_m=self._low.imag + size.imag / 2,
                width_m=self._stripe_m,
                height_m=size.imag,
                shade=area,
            )
            for area in range(1, settings.areas)
        ]
        self.arena = Arena(settings.arena(boxes=settings.obstacles, patches=stripes), seeds=[seed])

    @property
    def area(self) -> int:
        """The one that the leader stands in."""
        return min(
            int((self.arena.places.item(0, 0) - self._low.real) / self._stripe_m), self.settings.areas - 1
        )

    def shades(self) -> list[float]:
        """What each robot's floor sensor reads."""
        if "floor" not in self.settings.body.sensors:
            return [0.0] * self.settings.robots
        shades: list[float] = self.arena.sense("floor")["floor"].tolist()
        return shades

    def tidy(self, area: int | None = None) -> None:
        """Set the team down elsewhere if it must be, or if its leader is to stand in another area."""
        places = [complex(*place) for place in self.arena.places.tolist()]
        self._stay -= 1
        if self._stay < 0 or area not in (None, self.area) or not self._are_fit(places):
            self.set_down(area)

    def set_down(self, area: int | None, most_tries: int = _MOST_TRIES) -> None:
        """The leader anywhere in that area, or in any, and the others in a ring round it."""
        settings, rng, followers = self.settings, self._rng, self.settings.robots - 1
        area = rng.randrange(settings.areas) if area is None else area
        for _ in range(most_tries):
            x_m = self._low.real + (area + rng.random()) * self._stripe_m
            leader, first = complex(x_m, rng.uniform(self._low.imag, self._high.imag)), rng.random()
            ring = [
                cmath.rect(settings.ring_m, math.tau * (first + each / followers))
                for each in range(followers)
            ]
            if self._are_fit(places := [leader, *(leader + spoke for spoke in ring)]):
                self.arena.place([(each.real, each.imag, rng.uniform(-math.pi, math.pi)) for each in places])
                self._stay = _LONGEST_STAY - 1
                return
        where = f"area {area}" if settings.areas > 1 else "the floor"
        raise BadInput(
            f"{where} has next to no room for robots {settings.ring_m:.2g} m apart, each with "
            f"{settings.clear_m:.2g} m clear around it. {settings.floor.way_to_more_room}"
        )

    def _are_fit(self, places: list[complex]) -> bool:
        """Whether all can make any move, within sight of the leader."""
        settings, points = self.settings, np.array(places)[:, None].view(float)
        plan = settings.floor_plan
        return (
            all(abs(each - places[0]) <= settings.ring_m + _STRAY_M for each in places)
            and all(abs(one - other) >= 2 * settings.clear_m for one, other in combinations(places, 2))
            and bool(self.arena.has_room(points, settings.clear_m).all())
            and (not plan or bool(plan.is_clear(points[[0] * len(points)], points).all()))
        )

    def show(self, swarm: Swarm) -> None:
        swarm.move(self.arena.places, self.arena.headings_rad)

    def watch(self, swarm: Swarm, done: dict[int, Any]) -> ProcessGenerator:
        """Let each robot's motors run as it commanded. Gives what each was seen to do."""
        arena, tick_s = self.arena, self.settings.tick_s
        commands = [_motor_command(done[robot]) for robot in swarm.robots]
        ticks = [round(span_s / tick_s) for _, _, span_s in commands]
        path = [arena.poses.tolist()]
        for tick in range(max(1, *ticks)):
            if tick == 0 or tick in ticks:
                arena.drive(
                    [command[:2] if tick < last else (0, 0) for command, last in zip(commands, ticks)]
                )
            arena.step()
            path.append(arena.poses.tolist())
            yield swarm.wait(tick_s)
            self.show(swarm)
        return {robot: seen_in(poses, tick_s) for robot, poses in enumerate(zip(*path))}


def _motor_command(do: Any) -> tuple[float, float, float]:
    """Whatever is no command leaves a robot standing."""
    match do:
        case (int() | float() as speed_mps, int() | float() as turn_radps, int() | float() as span_s):
            if math.isfinite(speed_mps) and math.isfinite(turn_radps) and span_s > 0:
                return speed_mps, turn_radps, min(span_s, _LONGEST_MOVE_S)
    return 0.0, 0.0, 0.0
