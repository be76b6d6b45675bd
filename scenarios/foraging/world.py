"""The rules of `foraging`."""

from collections.abc import Generator, Iterable
from random import Random
from typing import TYPE_CHECKING, Any

import simpy

from hubbub.agents.foraging.forager import Forager
from hubbub.agents.foraging.terms import Behaviour, Cue, Senses
from hubbub.broker.jobs import RobotFault
from hubbub.broker.picture import Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.foraging.settings import RADIUS_M, ForagingSettings

if TYPE_CHECKING:
    from hubbub.scenarios.foraging.arena import Arena

PUCK_PAYOFF = 3.0
PAYOFF_A_SECOND_LOST = -0.15

Steps = Generator[simpy.Event, Any, None]


class Foraging(World):
    """Robots collect pucks, and learn to yield and to tell where pucks are (Matarić 1997)."""

    settings: ForagingSettings
    stock_robot = Forager
    censored = ("collection_s",)
    robot_radius_m = RADIUS_M

    def __init__(self, settings: ForagingSettings) -> None:
        super().__init__(settings)
        self.arena: Arena | None = None

    def brief(self, robot: int) -> dict[str, Any]:
        return {"policy": self.settings.policy}

    def run(self, swarm: Swarm) -> Story:
        settings = self.settings
        arena = self.set_out(swarm, "test")
        while arena.delivered < settings.pucks and arena.time_s < 60 * settings.test_minutes:
            yield from self.forage(swarm, arena)
            swarm.progress = arena.delivered / settings.pucks
        metrics = {"collection_s": arena.time_s, "bumps": arena.bumps}
        return Findings(metrics, timed_out=arena.delivered < settings.pucks)

    def set_out(self, swarm: Swarm, purpose: str) -> "Arena":
        # Here, because importing numba takes longer than refusing bad input may.
        from hubbub.scenarios.foraging.arena import Arena

        self.arena = Arena(self.settings, swarm.chance.about(purpose))
        swarm.move(self.arena.places, self.arena.headings)
        return self.arena

    def forage(self, swarm: Swarm, arena: "Arena") -> Steps:
        """Let the basis behaviours run for up to a second, then give turns to those who have a cue."""
        began_s = arena.time_s
        arena.halt(swarm.crashed)
        cued = arena.advance()
        yield swarm.wait(arena.time_s - began_s)
        swarm.move(arena.places, arena.headings)
        if cued:
            yield from self.give_turns(swarm, arena, cued)

    def give_turns(self, swarm: Swarm, arena: "Arena", robots: Iterable[int]) -> Steps:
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

    def misread(self, senses: Any, rng: Random) -> Any:
        """One predicate is wrong."""
        reading = Senses(*senses)
        predicate = rng.choice(Senses._fields[1:6])
        return tuple(reading._replace(**{predicate: 1 - getattr(reading, predicate)}))

    def draw(self) -> list[Shape]:
        return self.arena.draw() if self.arena else []
