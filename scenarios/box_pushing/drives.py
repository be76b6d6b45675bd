"""The two ways in which a step passes: robots choose among behaviours, or drive their own wheels."""

from functools import partial
from random import Random

from simpy.events import ProcessGenerator

from hubbub.agents.behaviours.pushing import STAND
from hubbub.agents.box_pushing.body import Body
from hubbub.agents.box_pushing.terms import BEHAVIOURS, COMMAND, OBEY, REPORT, STEP_S, STOP
from hubbub.broker.swarm import Swarm
from hubbub.scenarios.box_pushing.wheel_rules import WheelRules
from hubbub.scenarios.box_pushing.yard import Yard


class ByBehaviours:
    """Runs each robot's `Body` for it, on its own readings alone."""

    _rng: Random  # of this attempt
    _replaced: int  # of `swarm.replaced`, how many it has dealt with

    def __init__(self, yard: Yard, swarm: Swarm) -> None:
        self.arena, self.swarm, self.settings = yard.arena, swarm, yard.settings
        settings = self.settings
        self._builds = list(map(settings.build, swarm.robots))
        self._know_end = list(map(settings.knows_end_of, swarm.robots))
        self._ticks = int((STEP_S - 2 * settings.listen_s) / settings.tick_s)
        self._readings: dict[str, list[list[float]]] = {}  # of this tick, taken when first asked for
        self._bodies: list[Body] = []
        self._senses: list[tuple[float, ...]] = []  # all but the phase

    def start(self, rng: Random) -> None:
        self._readings.clear()
        self._rng, self._replaced = rng, len(self.swarm.replaced)
        self._bodies = list(map(self._new_body, self.swarm.robots))
        self._look(just_placed=True)

    def _new_body(self, robot: int) -> Body:
        return Body(self._builds[robot], Random(self._rng.getrandbits(63)), partial(self._feel, robot))

    def _look(self, just_placed: bool) -> None:
        self._senses, strides = [], {}
        for robot, body in enumerate(self._bodies):
            sight, strides[robot] = body.look()
            end = (body.behaviours.end,) if self._know_end[robot] else ()
            self._senses.append((*sight, int(just_placed), *end))
        self.swarm.reward(strides)
        self.arena.show()

    def step(self) -> ProcessGenerator:
        swarm, listen_s, sensed = self.swarm, self.settings.listen_s, self._senses
        chosen, half_s = [STOP] * len(sensed), STEP_S / 2 - listen_s
        for phase, wait_s in ((REPORT, listen_s), (COMMAND, listen_s), (OBEY, half_s)):
            senses = {robot: (phase, *each) for robot, each in enumerate(sensed)}
            for robot, do in (yield swarm.turn(senses)).items():
                if type(do) is int and 0 <= do < len(BEHAVIOURS):
                    chosen[robot] = do
            yield swarm.wait(wait_s)
        self._behave(chosen)
        self._look(just_placed=False)
        # So that the replay has a while to show the push, though all may then be set out anew.
        swarm.redraw()
        yield swarm.wait(half_s)

    def _behave(self, chosen: list[int]) -> None:
        for robot in self.swarm.replaced[self._replaced :]:  # a fresh robot must find its place anew
            self._bodies[robot] = self._new_body(robot)
            self._replaced += 1
        motions = []
        for robot, (body, behaviour) in enumerate(zip(self._bodies, chosen)):
            body.behaviours.begin(behaviour)
            motions.append(iter(()) if robot in self.swarm.crashed else body.behaviours.motion)
        for _ in range(self._ticks):
            if not any(wheels := [next(motion, None) for motion in motions]):
                break
            self.arena.drive([each or STAND for each in wheels])
            self.arena.step()
            self._readings.clear()

    def _feel(self, robot: int, key: str) -> list[float]:
        if key not in self._readings:
            self._readings[key] = self.arena.sense(key)[key].tolist()
        return self._readings[key][robot]


class ByWheels:
    """Gives a turn in every tick."""

    def __init__(self, yard: Yard, swarm: Swarm) -> None:
        self.rules, self.swarm = WheelRules(yard), swarm

    def start(self, rng: Random) -> None:
        self.rules.note_start([0])

    def step(self) -> ProcessGenerator:
        rules, swarm = self.rules, self.swarm
        for _ in range(rules.ticks_a_step):
            yield from rules.arena.turn(**rules.senses())
            rules.arena.step()
            swarm.reward(rules.reward().repeat(len(swarm.robots)))
            if rules.is_done()[0]:
                break
        rules.arena.show()
        swarm.redraw()
        yield swarm.wait(-swarm.now_ns % round(STEP_S * 1e9) / 1e9)  # so that steps keep to the clock
