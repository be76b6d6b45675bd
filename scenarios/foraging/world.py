"""The rules of `foraging`."""

from collections.abc import Iterable
from itertools import product
from random import Random
from typing import Any

from simpy.events import ProcessGenerator

from hubbub.agents import Robot
from hubbub.agents.foraging.forager import TIP_LIFE_S, Forager
from hubbub.agents.foraging.learner import LearningForager
from hubbub.agents.foraging.terms import Behaviour, Cue, Rules, Senses, read_values
from hubbub.broker.jobs import RobotFault
from hubbub.broker.record.picture import Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.foraging.judge import policy_table, verdict
from hubbub.scenarios.foraging.settings import RADIUS_M, ForagingSettings
from hubbub.scenarios.stock_robots import briefed, readable
lazy from hubbub.scenarios.foraging.arena import Arena

PUCK_PAYOFF = 3.0
PAYOFF_A_SECOND_LOST = -0.15

_TYPICAL_TEST_MIN = 12
_GRID_DM = 5  # where outside agents can go: every patch of pucks covers a point of this grid


class Foraging(World):
    """Robots collect pucks, and learn to yield and to tell where pucks are (Matarić 1997)."""

    settings: ForagingSettings
    censored = ("collection_s",)
    robot_radius_m = RADIUS_M
    sense_names = Senses._fields
    action_names = tuple(behaviour.name.lower() for behaviour in Behaviour)

    def __init__(self, settings: ForagingSettings) -> None:
        super().__init__(settings)
        self.arena: Arena | None = None
        self.unjudged: list[str] = []  # remarks on robots whose tables cannot be read

    def robot_class(self, robot: int) -> type[Robot]:
        return LearningForager if self.settings.policy == "learn" else Forager

    def brief(self, robot: int) -> dict[str, Any]:
        return briefed(self.settings, Rules) | {"policy": self.settings.policy}

    def run(self, swarm: Swarm) -> Story:
        settings = self.settings
        values, learned_min = (yield from self.train(swarm)) if settings.policy == "learn" else ({}, None)
        test = (yield from self.collect(swarm)) if settings.pucks else None
        metrics = {"collection_s": test and test.time_s, "bumps": test and test.bumps}
        return Findings(
            metrics | verdict(values) | {"learned_min": learned_min},
            timed_out=test is not None and test.delivered < settings.pucks,
            tables=[policy_table(values)] if values else [],
            remarks=self.unjudged,
        )

    def train(self, swarm: Swarm) -> ProcessGenerator:
        """Gives the robots' tables, and the minute since which they have counted as learned, if they do."""
        arena, minutes, since_min = self.set_out(swarm, "training"), self.settings.minutes, None
        for minute in range(minutes + 1):
            while arena.time_s < 60 * minute:
                yield from self.forage(swarm, arena)
            values, self.unjudged = readable((yield swarm.ask("tables")), swarm.crashed, read_values)
            judged = verdict(values)
            if not judged["learned"]:
                since_min = None
            elif since_min is None:
                since_min = minute
            swarm.progress = minute / (minutes + _TYPICAL_TEST_MIN)
            if swarm.recording and values:
                swarm.plot("share of robots that are social", judged["social_robots"])
                swarm.show(policy_table(values))
        yield swarm.wait(TIP_LIFE_S)  # so that no tip about this floor is followed on the next
        yield swarm.start_test()
        return values, since_min

    def collect(self, swarm: Swarm) -> ProcessGenerator:
        """Gives the floor of the timed test. It depends on the seed alone, so that policies can be paired."""
        arena, pucks, before = self.set_out(swarm, "test"), self.settings.pucks, swarm.progress or 0.0
        while arena.delivered < pucks and arena.time_s < 60 * self.settings.test_minutes:
            yield from self.forage(swarm, arena)
            swarm.progress = before + (1 - before) * arena.delivered / pucks
        return arena

    def set_out(self, swarm: Swarm, purpose: str) -> Arena:
        self.arena = Arena(self.settings, swarm.chance.about(purpose))
        swarm.move(self.arena.places, self.arena.headings)
        return self.arena

    def forage(self, swarm: Swarm, arena: Arena) -> ProcessGenerator:
        """Let the basis behaviours run for up to a second, then give turns to those who have a cue."""
        began_s = arena.time_s
        arena.halt(swarm.crashed)
        cued = arena.advance()
        yield swarm.wait(arena.time_s - began_s)
        swarm.move(arena.places, arena.headings, arena.carrying)
        if cued:
            yield from self.give_turns(swarm, arena, cued)

    def give_turns(self, swarm: Swarm, arena: Arena, robots: Iterable[int]) -> ProcessGenerator:
        senses = {robot: arena.senses(robot) for robot in robots}
        for robot, (cue, *_) in senses.items():
            if cue == Cue.PICKED_UP:
                swarm.reward({robot: PUCK_PAYOFF})
            elif cue in (Cue.PARTED, Cue.SENT):
                swarm.reward({robot: PAYOFF_A_SECOND_LOST * arena.time_lost_s(robot)})
        for robot, do in (yield swarm.turn(senses)).items():
            match do:
                case None | Behaviour.PROCEED:
                    pass
                case Behaviour.STOP:
                    arena.stop(robot)
                case Behaviour.SEND:
                    arena.send(robot)
                case (Behaviour.FOLLOW, int(x_dm), int(y_dm)):
                    arena.follow(robot, x_dm / 10, y_dm / 10)
                case _:
                    raise RobotFault(
                        robot,
                        f"did {do!r:.60}, but a forager does 0 (proceed), 1 (stop), 2 (send) "
                        "or (3, x_dm, y_dm) (follow)",
                    )

    def spaces(self) -> dict[str, Any]:
        side_dm = round(10 * self.settings.arena_m)
        places = list(product(range(_GRID_DM, side_dm, _GRID_DM), repeat=2))
        senses: dict[str, Any] = {
            name: (-1, side_dm) if name.endswith("_dm") else range(1, 2) for name in Senses._fields
        }
        return {
            "senses": senses | {"cue": range(len(Cue))},
            "does": [
                *map(int, (Behaviour.PROCEED, Behaviour.STOP, Behaviour.SEND)),
                *((int(Behaviour.FOLLOW), *place) for place in places),
            ],
            "says": places,
            "goal": "collection_s",
            # The timed test alone, with more pucks than time, so that a faster team earns more.
            "defaults": {"policy": "greedy", "pucks": 10**6, "test_minutes": 10},
        }

    def misread(self, senses: Any, rng: Random) -> Any:
        """One predicate is wrong."""
        reading = Senses(*senses)
        predicate = rng.choice(Senses._fields[1:6])
        return tuple(reading._replace(**{predicate: 1 - getattr(reading, predicate)}))

    def draw(self) -> list[Shape]:
        return self.arena.draw() if self.arena else []
