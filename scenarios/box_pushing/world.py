"""The rules of `box-pushing`: train, freeze, and judge on new poses."""

from itertools import count
from random import Random
from statistics import fmean
from typing import Any

from simpy.events import ProcessGenerator

from hubbub.agents.box_pushing.policies import LEARNERS
from hubbub.agents.box_pushing.pusher import Pusher
from hubbub.agents.box_pushing.tables import Favourites, read_tables
from hubbub.agents.box_pushing.terms import BEHAVIOURS, COMMAND, OBEY, REPORT, STEP_S, STOP, Rules
from hubbub.agents.learners import learner_class
from hubbub.broker.record.picture import Circle, Rectangle, Shape, Table
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.box_pushing import tables
from hubbub.scenarios.box_pushing.floor import DELIVERED_WITHIN_M, STRIDE_M, Floor, draw_light
from hubbub.scenarios.box_pushing.settings import ROBOT_RADIUS_M, BoxSettings
from hubbub.scenarios.stock_robots import briefed, readable

STEPS_TO_DELIVER = 60
LEARNED_SHARE = 0.8
_MOST_SNAPSHOTS = 50


class BoxPushing(World):
    """Two robots learn to push a box, too heavy for one, to a light."""

    settings: BoxSettings
    stock_robot = Pusher
    robot_radius_m = ROBOT_RADIUS_M
    sense_names = ("phase", "bearing_deg", "distance_m", "touching", "just_placed")
    action_names = BEHAVIOURS
    floor: Floor
    judging = False

    def brief(self, robot: int) -> dict[str, Any]:
        settings, learner = self.settings, self.settings.learner
        brief = briefed(settings, Rules) | {"trains": settings.steps > 0}
        brief["learner"] = learner if learner in LEARNERS else learner_class(learner)
        if settings.policy == "scripted":
            brief["script"] = tables.scripted(robot)
        return brief

    def about_tables(self) -> dict[str, Any]:
        return {"control": self.settings.control}

    def run(self, swarm: Swarm) -> Story:
        settings = self.settings
        steps = settings.steps if settings.policy == "learn" else 0
        training_share = steps / (steps + settings.test_poses * STEPS_TO_DELIVER / 2)
        yield from self.train(swarm, steps, training_share)
        if steps % 2:  # so that the same robot commands first, however long the training was
            yield swarm.wait(STEP_S)
        self.judging = True
        yield swarm.start_test()
        deliveries = []
        for pose in range(settings.test_poses):
            swarm.progress = training_share + (1 - training_share) * pose / settings.test_poses
            taken = yield from self.attempt(swarm, swarm.chance.rng("test", pose), STEPS_TO_DELIVER)
            if self.floor.delivered:
                deliveries.append(taken)
            swarm.plot("test poses delivered", len(deliveries))
        return self.findings(deliveries, *(yield from self.favourites(swarm)))

    def favourites(self, swarm: Swarm) -> ProcessGenerator:
        """Those of the robots whose tables can be read, and remarks on the others."""
        return readable((yield swarm.ask("tables")), swarm.crashed, lambda answer: read_tables(answer)[0])

    def train(self, swarm: Swarm, steps: int, share_of_run: float) -> ProcessGenerator:
        done, snapshots, attempts = 0, 0, count()
        while done < steps:
            rng = swarm.chance.rng("training", next(attempts))
            taken = yield from self.attempt(swarm, rng, min(steps - done, STEPS_TO_DELIVER))
            done += taken
            swarm.progress = share_of_run * done / steps
            swarm.plot("metres gained a training step", self.floor.gained_m / taken)
            if swarm.recording and done / steps >= snapshots / _MOST_SNAPSHOTS:
                snapshots += 1
                favourites, _ = yield from self.favourites(swarm)
                for table in self.shown(favourites):
                    swarm.show(table)

    def attempt(self, swarm: Swarm, rng: Random, most_steps: int) -> ProcessGenerator:
        """Set the box before a new light and let the robots push. Gives the steps that they took."""
        floor = self.floor = Floor(self.settings, draw_light(rng), rng)
        listen_s, readings, step = self.settings.listen_s, floor.readings(), 0
        swarm.move(floor.places(), floor.headings_rad())
        while step < most_steps and not floor.delivered:
            behaviours = [STOP] * len(readings)
            for phase, wait_s in ((REPORT, listen_s), (COMMAND, listen_s), (OBEY, STEP_S - 2 * listen_s)):
                senses = {robot: (phase, *reading, int(step == 0)) for robot, reading in enumerate(readings)}
                for robot, do in (yield swarm.turn(senses)).items():
                    if type(do) is int and 0 <= do < len(BEHAVIOURS):
                        behaviours[robot] = do
                yield swarm.wait(wait_s)
            floor.step(behaviours)
            swarm.move(floor.places(), floor.headings_rad())
            before, readings, step = readings, floor.readings(), step + 1
            strides = [(old[1] - new[1]) / STRIDE_M for old, new in zip(before, readings)]
            swarm.reward(dict(enumerate(strides)))
        return step

    def findings(
        self, deliveries: list[int], favourites: dict[int, Favourites], unjudged: list[str]
    ) -> Findings:
        delivered = len(deliveries) / self.settings.test_poses
        hands = {robot: tables.handedness(table) for robot, table in favourites.items()}
        handed = all(hands.get(robot) == tables.SIDES[robot] for robot in range(self.settings.robots))
        remarks = [
            f"Robot {robot} is a {hand}-pusher." if hand else f"Robot {robot} favours neither side."
            for robot, hand in hands.items()
        ]
        return Findings(
            metrics={
                "delivered": delivered,
                "learned": delivered >= LEARNED_SHARE,
                "steps_to_deliver": fmean(deliveries) if deliveries else None,
                "handed": handed if hands else None,  # a user's own robots need have no tables
            },
            tables=self.shown(favourites),
            remarks=remarks + unjudged,
        )

    def shown(self, favourites: dict[int, Favourites]) -> list[Table]:
        commands_partner = self.settings.control != "none"
        return [tables.shown(robot, table, commands_partner) for robot, table in favourites.items()]

    def spaces(self) -> dict[str, Any]:
        return {
            "senses": {
                "phase": range(3),
                "bearing_deg": (-90, 90),
                "distance_m": (0, 5),
                "touching": range(1, 2),
                "just_placed": range(1, 2),
            },
            "does": range(len(BEHAVIOURS)),
            # Enough to name a light sensor in a report, and a behaviour in a command.
            "says": range(len(BEHAVIOURS)),
            "goal": "delivered",
            "defaults": {"steps": 0, "test_poses": 1},  # one attempt at a delivery
        }

    def misread(self, senses: Any, rng: Random) -> Any:
        """A glare from anywhere in front is taken for the light."""
        return (senses[0], rng.uniform(-90, 90), *senses[2:])

    def draw(self) -> list[Shape]:
        floor, length_m, depth_m = self.floor, self.settings.box_length_m, self.settings.box_depth_m
        return [
            Rectangle(0, 1.6, 7.6, 5.2, tint="floor"),
            Circle(*floor.light, DELIVERED_WITHIN_M, "yellow", "test" if self.judging else "training"),
            Rectangle(floor.x_m, floor.y_m, length_m, depth_m, floor.angle_rad, "orange"),
        ]
