"""The two ways in which time passes: robots choose among behaviours, or drive their own wheels."""

import msgspec
import numpy as np
from simpy.events import ProcessGenerator

from hubbub.agents.behaviours.foraging import Readings, behave
from hubbub.agents.behaviours.mind import NO_CUE, NOWHERE, Build, Mind
from hubbub.agents.foraging.body import decimetres, obey, payoff_of, senses_of
from hubbub.agents.foraging.terms import Cue, Rules
from hubbub.broker.jobs import RobotFault
from hubbub.broker.swarm import Swarm
from hubbub.noise.chance import Chance
from hubbub.scenarios.arena.physics import unchecked
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.foraging.field import Field
from hubbub.scenarios.stock_robots import briefed

_MIND = np.dtype([(field.name, field.type) for field in msgspec.structs.fields(Mind)], align=True)


def _behave_all(
    minds: Array, scans: Array, readings: Array, is_on: Array, build: Build, homes: Array, wheels: Array
) -> int:
    """Each robot's behaviours get its own row of each array, and no other. Gives the number of cues."""
    pose, rays_m, nearest_puck, bump, puck, floor = readings
    cues = 0
    for robot in range(len(minds)):
        minds[robot].cue, wheels[robot, 0], wheels[robot, 1] = NO_CUE, 0.0, 0.0
        if is_on[robot]:
            own = Readings(
                pose[robot], rays_m[robot], nearest_puck[robot], bump[robot], puck[robot], floor[robot]
            )
            wheels[robot, 0], wheels[robot, 1] = behave(minds[robot], scans[robot], own, build, homes)
            cues += minds[robot].cue != NO_CUE
    return cues


class ByBehaviours:
    """Runs each robot's behaviours for it, and gives it a turn when they have a cue."""

    def __init__(self, field: Field, swarm: Swarm, build: Build, chance: Chance) -> None:
        self.field, self.swarm, self._build, self._chance = field, swarm, build, chance
        settings = field.settings
        self._rules = Rules(**briefed(settings, Rules))
        fresh = [Mind(self._seed(robot)) for robot in swarm.robots]
        self._minds = np.array(list(map(msgspec.structs.astuple, fresh)), _MIND)
        self._scans = np.full((settings.robots, build.scans(), settings.body.rays), NOWHERE)
        self._homes = np.array([(zone.middle, zone.home) for zone in field.zones])
        self._wheels, self._is_on = np.zeros((settings.robots, 2)), np.ones(settings.robots, bool)
        self._is_on[list(swarm.crashed)] = False
        self._replaced = len(swarm.replaced)  # of those, how many it has dealt with
        self._ticks_a_show = max(1, round(1 / settings.tick_s))

    def _seed(self, *purpose: int) -> int:
        return self._chance.about("mind", *purpose).key % 2**30

    def go_on(self) -> ProcessGenerator:
        """Until there is a cue, a puck changes hands, or about a second is over."""
        field, swarm, arena = self.field, self.swarm, self.field.arena
        before = field.ticks
        while True:
            arena.drive(self._wheels)
            handlers = field.step()
            readings = tuple(arena.sense(*Readings._fields).values())
            cues = unchecked(_behave_all)(
                self._minds, self._scans, readings, self._is_on, self._build, self._homes, self._wheels
            )
            if cues or handlers or field.ticks % self._ticks_a_show == 0:
                break
        yield swarm.wait((field.ticks - before) * field.settings.tick_s)
        arena.show()
        if len(swarm.replaced) > self._replaced:
            self._clear_replaced()
        if cues:
            yield from self._give_turns()

    def _clear_replaced(self) -> None:
        """A robot that crashed stands, and one that restarted knows only whether its gripper is full."""
        for robot in self.swarm.replaced[self._replaced :]:
            self._replaced += 1
            mind = Mind(self._seed(robot, self._replaced), have_puck=self.field.arena.carrying[robot] >= 0)
            self._minds[robot] = msgspec.structs.astuple(mind)
            self._scans[robot], self._wheels[robot] = NOWHERE, 0.0
            self._is_on[robot] = robot not in self.swarm.crashed

    def _give_turns(self) -> ProcessGenerator:
        cued = (self._minds["cue"] != NO_CUE).nonzero()[0].tolist()
        minds = {robot: Mind(*self._minds.item(robot)) for robot in cued}
        payoffs = {robot: self._payoff(robot, mind) for robot, mind in minds.items()}
        self.swarm.reward({robot: payoff for robot, payoff in payoffs.items() if payoff})
        senses = {robot: self._senses(robot, mind) for robot, mind in minds.items()}
        for robot, do in (yield self.swarm.turn(senses)).items():
            if not obey(minds[robot], do, self._build):
                raise RobotFault(
                    robot,
                    f"did {do!r:.60}, but a forager does 0 (proceed), 1 (stop), 2 (send) "
                    "or (3, x_dm, y_dm) (follow)",
                )
            if do:
                self._minds[robot] = msgspec.structs.astuple(minds[robot])

    def _payoff(self, robot: int, mind: Mind) -> float:
        rules = self._rules
        if mind.cue == Cue.PARTED and self.field.settings.placebo == "meetings":
            return -rules.second_cost * self._chance.rng(robot, mind.tick).uniform(0, rules.meeting_s)
        return payoff_of(mind, self._build, rules)

    def _senses(self, robot: int, mind: Mind) -> tuple[int, ...]:
        senses = senses_of(mind)
        if mind.knows_pucks and self.field.settings.placebo == "tips":
            middles = self._homes[:, 0]
            zone = self.field.zones[abs(middles - mind.place).argmin()]
            return (*senses[:-2], *decimetres(self._chance.rng(robot, mind.tick).choice(zone.spots)))
        return senses


class ByWheels:
    """Gives a turn in every tick. A robot stands while its gripper works, and is paid for a puck at home."""

    def __init__(self, field: Field, swarm: Swarm) -> None:
        self.field, self.swarm = field, swarm
        self._free_at_s = np.zeros(field.settings.robots)

    def go_on(self) -> ProcessGenerator:
        field, arena, settings = self.field, self.field.arena, self.field.settings
        yield from arena.turn(just_placed=np.full(settings.robots, field.ticks == 0))
        wanted = arena.wheels.copy()
        arena.drive(wanted * (self._free_at_s < field.time_s + settings.tick_s / 2)[:, None])
        for robot in field.step():
            has_dropped = arena.carrying[robot] < 0
            self._free_at_s[robot] = field.time_s + (settings.drop_s if has_dropped else settings.pickup_s)
            if has_dropped:
                self.swarm.reward({robot: settings.puck_payoff})
        arena.drive(wanted)
