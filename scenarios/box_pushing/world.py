"""The rules of `box-pushing`: train, freeze, and judge on new poses."""

from collections.abc import Generator
from itertools import count
from math import pi
from random import Random
from typing import Any

import simpy

from hubbub.agents.box_policies import BEHAVIOURS, STOP, Scripted, Table
from hubbub.agents.box_pusher import COMMAND, OBEY, REPORT, STEP_S, Pusher
from hubbub.broker.picture import Circle, Rectangle, Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.box_pushing.floor import DELIVERED_WITHIN_M, STRIDE_M, Floor, draw_light
from hubbub.scenarios.box_pushing.settings import ROBOT_RADIUS_M, BoxSettings

STEPS_TO_DELIVER = 60
LEARNED_SHARE = 0.8
_SIDES = ("left", "right")


class BoxPushing(World):
    """Two robots learn to push a box, too heavy for one, to a light."""

    settings: BoxSettings
    stock_robot = Pusher
    robot_radius_m = ROBOT_RADIUS_M
    floor: Floor

    def brief(self, robot: int) -> dict[str, Any]:
        settings = self.settings
        brief = {
            key: getattr(settings, key) for key in ("sensing", "reward", "control", "listen_s", "explore")
        }
        if settings.policy == "scripted":
            return brief | {"policy": Scripted, "side": _SIDES[robot]}
        return brief | {"policy": Table}

    def run(self, swarm: Swarm) -> Story:
        settings = self.settings
        steps_left = settings.steps if settings.policy == "learn" else 0
        for attempt in count():
            if not steps_left:
                break
            rng = swarm.chance.rng("training", attempt)
            steps_left -= yield from self.attempt(swarm, rng, min(steps_left, STEPS_TO_DELIVER))
        yield swarm.ask("freeze")
        deliveries = []
        for pose in range(settings.test_poses):
            steps = yield from self.attempt(swarm, swarm.chance.rng("test", pose), STEPS_TO_DELIVER)
            if self.floor.to_go_m <= DELIVERED_WITHIN_M:
                deliveries.append(steps)
        delivered = len(deliveries) / settings.test_poses
        return Findings({"delivered": delivered, "learned": delivered >= LEARNED_SHARE})

    def attempt(self, swarm: Swarm, rng: Random, most_steps: int) -> Generator[simpy.Event, Any, int]:
        """Set the box before a new light and let the robots push. Gives the steps that they took."""
        floor = self.floor = Floor(self.settings, draw_light(rng), rng)
        listen_s, readings = self.settings.listen_s, floor.readings()
        for step in range(most_steps):
            swarm.move(floor.places(), [floor.angle_rad + body.heading_rad + pi / 2 for body in floor.bodies])
            behaviours = [STOP] * len(readings)
            for phase, wait_s in ((REPORT, listen_s), (COMMAND, listen_s), (OBEY, STEP_S - 2 * listen_s)):
                senses = {robot: (phase, *reading, int(step == 0)) for robot, reading in enumerate(readings)}
                for robot, do in (yield swarm.turn(senses)).items():
                    if type(do) is int and 0 <= do < len(BEHAVIOURS):
                        behaviours[robot] = do
                yield swarm.wait(wait_s)
            floor.step(behaviours)
            before, readings = readings, floor.readings()
            swarm.reward(
                {robot: (before[robot][1] - readings[robot][1]) / STRIDE_M for robot in swarm.robots}
            )
            if floor.to_go_m <= DELIVERED_WITHIN_M:
                break
        return step + 1

    def draw(self) -> list[Shape]:
        floor, settings = self.floor, self.settings
        return [
            Circle(*floor.light, DELIVERED_WITHIN_M, "yellow", "light"),
            Rectangle(
                floor.x_m, floor.y_m, settings.box_length_m, settings.box_depth_m, floor.angle_rad, "orange"
            ),
        ]
