"""The rules of `chatter`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hubbub.agents.chatter import Chatterer
from hubbub.broker.record.picture import Rectangle, Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.noise.chance import Chance
from hubbub.scenarios.chatter.settings import ChatterSettings

_STRIDES_AT_ONCE = 4096


class Chatter(World):
    """Points wander in a square, and each gets a turn every second."""

    settings: ChatterSettings
    stock_robot = Chatterer
    robot_radius_m = 0.06

    def run(self, swarm: Swarm) -> Story:
        everyone, steps, heard = dict.fromkeys(swarm.robots), self.settings.steps, 0

        def count_heard(_done: object) -> None:
            nonlocal heard
            heard += sum(map(len, swarm.last_turns.heard))

        swarm.allow_sleep(apply=count_heard)
        walk = self.wander(swarm.chance)
        for step in range(steps):
            if self.settings.speed_mps or step == 0:
                swarm.move(next(walk))
            count_heard((yield swarm.turn(everyone)))
            swarm.progress = step / steps
            yield swarm.wait(1)
        return Findings({"heard": heard})

    def wander(self, chance: Chance) -> Iterator[NDArray[np.float64]]:
        """Everyone's place at each second: a stride in a random direction, reflected at the walls."""
        arena_m, robots = self.settings.arena_m, np.arange(self.settings.robots, dtype=np.uint64)
        axes = np.arange(2, dtype=np.uint64)
        scattered = arena_m * chance.about("start").draw_arrays(robots[:, None], axes)
        unwalled = np.array(self.settings.positions or scattered, float)
        yield unwalled
        direction = chance.about("direction")
        seconds = np.arange(max(1, _STRIDES_AT_ONCE // len(robots)), dtype=np.uint64)[:, None]
        while True:
            angles = 2 * np.pi * direction.draw_arrays(robots, seconds)
            strides = self.settings.speed_mps * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
            strides[0] += unwalled
            path = strides.cumsum(axis=0)
            yield from arena_m - abs(path % (2 * arena_m) - arena_m)
            unwalled, seconds = path[-1], seconds + len(seconds)

    def draw(self) -> list[Shape]:
        side_m = self.settings.arena_m
        return [Rectangle(side_m / 2, side_m / 2, side_m, side_m, tint="floor")]
