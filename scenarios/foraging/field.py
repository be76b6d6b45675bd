"""One floor in the arena: lays out its pucks, counts those brought home, and draws it."""

import cmath
import math
from dataclasses import replace

from hubbub.broker.record.picture import Shape
from hubbub.broker.swarm import Swarm
from hubbub.scenarios.arena.arena import Arena
from hubbub.scenarios.arena.physics.ground import NOTHING
from hubbub.scenarios.arena.picture import shapes
from hubbub.scenarios.arena.things import Patch
from hubbub.scenarios.foraging.settings import ForagingSettings
from hubbub.scenarios.foraging.zones import Zone

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Field:
    """Pucks that were brought home are laid out again. There are enough for every patch and every gripper."""

    def __init__(self, settings: ForagingSettings, swarm: Swarm, zones: list[Zone], purpose: str) -> None:
        self.settings, self.zones = settings, zones
        side_m, count = settings.home_m, len(zones) * settings.patch_pucks + settings.robots
        staged = settings.arena(
            body=replace(settings.body, solid=settings.are_robots_solid),
            boxes=settings.obstacles,
            patches=[
                Patch(x_m=zone.home.real, y_m=zone.home.imag, width_m=side_m, height_m=side_m, home=True)
                for zone in zones
            ],
            pucks=[
                (zone.home.real, zone.home.imag)
                for zone in (zones[puck % len(zones)] for puck in range(count))
            ],
        )
        self.arena = Arena(staged, swarm)
        self.arena.reset([swarm.chance.about(purpose).key])
        swarm.scenery = self.draw
        self.ticks = self.delivered = 0
        self._rngs = [swarm.chance.rng(purpose, "patches", zone) for zone in range(len(zones))]
        self._at_home = list(range(count))
        self._zone_of: dict[int, int] = {}  # by puck, for those that lie in patches
        self._left = [0] * len(zones)
        self._carried = self.arena.carrying.copy()
        self._picture: list[Shape] = []
        self._drawn_tick, self._is_changed = -math.inf, True
        for zone in range(len(zones)):
            self._lay_patch(zone)

    @property
    def time_s(self) -> float:
        return self.ticks * self.settings.tick_s

    def step(self) -> list[int]:
        """Let a tick pass. Gives the robots that picked up a puck in it, or dropped one."""
        self.arena.step()
        self.ticks += 1
        carrying, carried = self.arena.carrying, self._carried
        if carrying.tobytes() == carried.tobytes():
            return []
        robots: list[int] = (carrying != carried).nonzero()[0].tolist()
        for puck in carried[robots].tolist():
            if puck != NOTHING:
                self._at_home.append(puck)
                self.delivered += 1
        for puck in carrying[robots].tolist():
            if puck != NOTHING:
                zone, self._is_changed = self._zone_of.pop(puck), True
                self._left[zone] -= 1
                if not self._left[zone]:
                    self._lay_patch(zone)
        carried[:] = carrying
        return robots

    def _lay_patch(self, zone: int) -> None:
        count = self._left[zone] = self.settings.patch_pucks
        middle = self._rngs[zone].choice(self.zones[zone].spots)
        for number in range(count):  # in a sunflower's spiral
            place = middle + cmath.rect(
                self.settings.patch_m * math.sqrt((number + 0.5) / count), number * _GOLDEN_ANGLE
            )
            puck = self._at_home.pop()
            self.arena.pucks[puck], self._zone_of[puck] = (place.real, place.imag), zone

    def draw(self) -> list[Shape]:
        """A larger floor is drawn anew less often, or its trace would grow as the square of its area."""
        arena = self.arena
        if (self._is_changed or len(arena.boxes)) and self.ticks - self._drawn_tick >= len(self.zones):
            self._picture = shapes(
                arena.settings, arena.patches, arena.pucks[list(self._zone_of)], arena.boxes, arena.lights
            )
            self._drawn_tick, self._is_changed = self.ticks, False
        return self._picture
