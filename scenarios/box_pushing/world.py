"""The rules of `box-pushing`: train, freeze, and judge on new poses."""

from collections.abc import Sequence
from itertools import count
from random import Random
from statistics import fmean
from typing import Any

import msgspec
from simpy.events import ProcessGenerator

from hubbub.agents import Robot
from hubbub.agents.box_pushing.on_wheels import WheeledPusher
from hubbub.agents.box_pushing.policies import LEARNERS
from hubbub.agents.box_pushing.pusher import Pusher
from hubbub.agents.box_pushing.tables import parts_of
from hubbub.agents.box_pushing.terms import BEHAVIOURS, STEP_S, Rules, Senses
from hubbub.agents.learners import learner_class
from hubbub.broker.record.picture import Circle, Rectangle, Shape, Table
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.box_pushing import tables
from hubbub.scenarios.box_pushing.drives import ByBehaviours, ByWheels
from hubbub.scenarios.box_pushing.settings import BoxSettings
from hubbub.scenarios.box_pushing.wheel_rules import WheelRules
from hubbub.scenarios.box_pushing.yard import Yard, arena_settings
from hubbub.scenarios.stock_robots import briefed, readable

LEARNED_SHARE = 0.8
_MOST_SNAPSHOTS = 50


class BoxPushing(World):
    """Robots learn to push a box, too heavy for one, to a light."""

    settings: BoxSettings
    yard: Yard
    drive: ByBehaviours | ByWheels
    judging = False
    shape_names = {
        "orange rectangle": "box",
        "yellow circle": "light, and the goal round it",
        "grey rectangle": "obstacle",
    }

    def __init__(self, settings: BoxSettings) -> None:
        super().__init__(settings)
        if settings.drive == "behaviours":
            all_know_end = all(map(settings.knows_end_of, range(settings.robots)))
            self.sense_names = [name for name in Senses._fields if name != "end" or all_know_end]
            self.action_names = BEHAVIOURS

    @classmethod
    def check_room(cls, settings: BoxSettings) -> None:
        trial, rng = Yard(settings), Random(0)
        for _ in range(4):  # on a floor with next to no room, one start may be luck
            trial.set_out(rng, most_tries=1000)

    def robot_class(self, robot: int) -> type[Robot]:
        return WheeledPusher if self.settings.drive == "wheels" else Pusher

    def brief(self, robot: int) -> dict[str, Any]:
        settings, learner = self.settings, self.settings.learner
        brief = briefed(settings, Rules) | {
            "trains": settings.steps > 0,
            "knows_end": settings.stock_knows_end,
        }
        brief["learner"] = learner if learner in LEARNERS else learner_class(learner)
        if settings.policy == "scripted":
            brief["script"] = tables.scripted(settings)
        if settings.drive == "wheels":
            brief["build"] = msgspec.structs.asdict(settings.build(robot))
        return brief

    def about_tables(self) -> dict[str, Any]:
        settings = self.settings
        about = {"control": settings.control, "knows_end": settings.stock_knows_end}
        optional = {"signals": settings.signals, "keep_order": settings.keep_order}
        return about | {key: value for key, value in optional.items() if value}

    def run(self, swarm: Swarm) -> Story:
        settings = self.settings
        self.yard = Yard(settings, swarm)
        self.drive = (ByWheels if settings.drive == "wheels" else ByBehaviours)(self.yard, swarm)
        steps = settings.steps if settings.policy == "learn" else 0
        training_share = steps / (steps + settings.test_poses * settings.attempt_steps / 2)
        yield from self.train(swarm, steps, training_share)
        # So that the same robot commands first, however long the training was.
        if spare_steps := -steps % max(2, settings.robots):
            yield swarm.wait(spare_steps * STEP_S)
        self.judging = True
        yield swarm.start_test()
        deliveries = []
        for pose in range(settings.test_poses):
            swarm.progress = training_share + (1 - training_share) * pose / settings.test_poses
            taken, _ = yield from self.attempt(swarm.chance.rng("test", pose), settings.attempt_steps)
            if self.yard.delivered:
                deliveries.append(taken)
            swarm.plot("test poses delivered", len(deliveries))
        return self.findings(deliveries, *(yield from self.habits(swarm)))

    def habits(self, swarm: Swarm) -> ProcessGenerator:
        """Those of the robots whose tables can be read, and remarks on the others."""

        def read(answer: Any) -> tables.Habits:
            return tables.Habits(*(favourites for _, favourites, _ in parts_of(answer, self.settings.rules)))

        return readable((yield swarm.ask("tables")), swarm.crashed, read)

    def train(self, swarm: Swarm, steps: int, share_of_run: float) -> ProcessGenerator:
        done, snapshots, attempts = 0, 0, count()
        while done < steps:
            rng = swarm.chance.rng("training", next(attempts))
            taken, gained_m = yield from self.attempt(rng, min(steps - done, self.settings.attempt_steps))
            done += taken
            swarm.progress = share_of_run * done / steps
            swarm.plot("metres gained a training step", gained_m / taken)
            if swarm.recording and done / steps >= snapshots / _MOST_SNAPSHOTS:
                snapshots += 1
                habits, _ = yield from self.habits(swarm)
                for table in self.shown(habits):
                    swarm.show(table)

    def attempt(self, rng: Random, most_steps: int) -> ProcessGenerator:
        """Set everything out anew and let the robots push. Gives their steps, and the metres gained."""
        yard, steps = self.yard, 0
        yard.set_out(rng)
        self.drive.start(rng)
        start_m = yard.to_go_m
        while steps == 0 or (steps < most_steps and not yard.delivered):
            yield from self.drive.step()
            steps += 1
        return steps, start_m - yard.to_go_m

    def findings(
        self, deliveries: list[int], habits: dict[int, tables.Habits], unjudged: list[str]
    ) -> Findings:
        delivered = len(deliveries) / self.settings.test_poses
        hands, remarks = {}, []
        for robot, table in tables.as_obeyed(habits, self.settings.rules).items():
            taken = tables.sides_taken(self.settings, robot)
            suited = [side for side in tables.sides_suited(table) if side in taken]
            hands[robot] = suited == taken
            remarks.append(self.handedness(robot, suited))
        handed = all(map(hands.get, range(self.settings.robots)))
        return Findings(
            metrics={
                "delivered": delivered,
                "learned": delivered >= LEARNED_SHARE,
                "steps_to_deliver": fmean(deliveries) if deliveries else None,
                "handed": handed if hands else None,  # a user's own robots need have no tables
            },
            tables=self.shown(habits),
            remarks=remarks + unjudged,
        )

    def handedness(self, robot: int, suited: list[str]) -> str:
        if not suited:
            return f"Robot {robot}'s table suits no side that it takes."
        if len(suited) == 2 or self.settings.stock_knows_end:
            return f"Robot {robot} is a left-pusher on the left, and a right-pusher on the right."
        return f"Robot {robot} is a {suited[0]}-pusher."

    def shown(self, habits: dict[int, tables.Habits]) -> list[Table]:
        shown = [tables.shown(robot, each.commands, self.settings) for robot, each in habits.items()]
        if self.settings.signals and habits:
            shown.append(tables.lexicon(habits, self.settings.rules))
        return shown

    def spaces(self) -> dict[str, Any]:
        # One attempt at a delivery.
        episode = {"goal": "delivered", "defaults": {"steps": 0, "test_poses": 1}}
        if self.settings.drive == "wheels":
            return self.settings.spaces_on_wheels(arena_settings(self.settings)) | episode
        return {
            "senses": {
                "phase": range(3),
                "bearing_deg": (-90, 90),
                "distance_m": (0, 5),
                "touching": range(1, 2),
                "just_placed": range(1, 2),
            }
            | ({"end": range(-1, 2)} if self.settings.knows_end else {}),
            "does": range(len(BEHAVIOURS)),
            # Enough to name a light sensor in a report, and a behaviour in a command.
            "says": range(len(BEHAVIOURS)),
        } | episode

    def in_copies(self, seeds: Sequence[int]) -> WheelRules | None:
        settings = self.settings
        is_one_attempt = settings.test_poses == 1 and not (settings.steps and settings.policy == "learn")
        if type(self) is not BoxPushing or settings.drive != "wheels" or not is_one_attempt:
            return None
        return WheelRules(Yard(settings, seeds=seeds))

    def misread(self, senses: Any, rng: Random) -> Any:
        """A glare from anywhere in front is taken for the light."""
        if self.settings.drive == "behaviours":
            phase, _bearing_deg, *rest = senses
            return phase, rng.uniform(-90, 90), *rest
        if "light" not in senses:
            return senses
        return senses | {"light": rng.sample(senses["light"], len(senses["light"]))}

    def draw(self) -> list[Shape]:
        x_m, y_m, angle_rad = self.yard.box.tolist()
        settings, (light_x_m, light_y_m, _) = self.settings, self.yard.light.tolist()
        return [
            Circle(light_x_m, light_y_m, settings.goal_m, "yellow", "test" if self.judging else "training"),
            Rectangle(x_m, y_m, settings.box_length_m, settings.box_depth_m, angle_rad, "orange"),
        ]
