"""The rules of `asrl`."""

from itertools import cycle
from random import Random
from typing import Any

import msgspec
from simpy.events import ProcessGenerator

from hubbub.agents import Robot
from hubbub.agents.asrl.robots import Bystander, Speaker
from hubbub.broker.picture import Circle, Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Story, World
from hubbub.scenarios.asrl.critic import Critic, Streak
from hubbub.scenarios.asrl.dialect import Dialect, Tables
from hubbub.scenarios.asrl.findings import Record, findings
from hubbub.scenarios.asrl.lexicon import lexicon
from hubbub.scenarios.asrl.perception import Perception, misread
from hubbub.scenarios.asrl.settings import AsrlSettings
from hubbub.scenarios.asrl.tasks import Task, TaskSource
from hubbub.scenarios.asrl.team import RING_M, Cast, Formation, casts

_BRIEFED = (
    "thrift",
    "generalise",
    "silence",
    "broadcast_context",
    "eligibility",
    "trace_decay",
    "talkativeness",
)


class Asrl(World):
    """A leader and its followers evolve a language from reinforcement alone (Yanco 1994)."""

    settings: AsrlSettings
    censored = ("iterations", "adapt_iterations")
    sense_names = ("order", "step", "context", "action seen")

    def __init__(self, settings: AsrlSettings) -> None:
        super().__init__(settings)
        self.saved = dict(enumerate(settings.loaded.robots if settings.loaded else ()))
        self.critic = Critic(settings.language, settings.reinforcement, settings.reinforce_at)
        self.record = Record()
        self.floor = Circle(0, 0, 1.5 * RING_M + settings.drift_m, "floor")
        self.casts: list[Cast] = []
        self.in_hand: tuple[Cast, Task] | None = None

    def run(self, swarm: Swarm) -> Story:
        settings, record = self.settings, self.record
        self.swarm, self.perception = swarm, Perception(settings, swarm)
        self.tasks = TaskSource(settings.language, settings.held_out, swarm.chance.rng("tasks"))
        self.formation = Formation(settings, swarm.chance.rng("drift"))
        self.take_places()

        yield from self.enrol() if settings.enrol else self.converge(settings.team)
        if record.converged and swarm.now_s < settings.until_s:
            record.first_dialect = yield from self.dialect()
            yield from self.practise()
        if record.converged and settings.new_meanings:
            record.changed_at = record.learning
            self.tasks.redefine(tuple(settings.new_meanings))
            yield from self.converge(settings.team)
        return findings(settings, self.tasks, record, (yield from self.dialect()), swarm.crashed)

    def iteration(self, cast: Cast, task: Task) -> ProcessGenerator:
        """The leader gets an order, signals and acts; the followers hear and act; the critic reinforces."""
        swarm, perception, critic = self.swarm, self.perception, self.critic
        self.in_hand = cast, task
        if self.settings.drift_m:
            self.take_places()
        for step in range(self.settings.steps):
            done = yield swarm.turn(perception.of_leader(cast, task, step))
            perception.check_leader(cast, step)
            if not step:
                yield swarm.wait(self.settings.listen_s)
            for wave in cast.waves:
                done |= yield swarm.turn(perception.of_followers(cast, wave, task, step, done))
                perception.check_followers(cast)
            swarm.reward(critic.judge(cast, task, step, done))
        perception.done_before = done
        if self.record.count(critic.task_done, perception.spoiled):
            yield from self.report()

    def converge(self, size: int) -> ProcessGenerator:
        """Iterate with the first `size` robots until they converge, or the iterations run out."""
        record = self.record
        record.enrolled, record.converged = size, False
        self.casts = casts(self.settings, size)
        streak = Streak(self.tasks.inputs, len(self.casts))
        for _, cast in zip(range(self.settings.max_iterations - record.learning), cycle(self.casts)):
            task = self.tasks.draw()
            yield from self.iteration(cast, task)
            record.learning += 1
            record.learning_successes += self.critic.task_done
            # A spoiled iteration says nothing of the language, for it or against it.
            if not self.perception.spoiled:
                streak.record(cast, task, self.critic.task_done)
                if streak.mastered == streak.needed:
                    record.converged = True
                    return

    def enrol(self) -> ProcessGenerator:
        """Two robots make a language, and each newcomer learns it from a team that holds still."""
        for size in range(min(2, self.settings.team), self.settings.team + 1):
            yield from self.converge(size)
            if not self.record.converged:
                return
            yield self.swarm.ask("hold", True, robots=range(max(0, size - 2), size))
        yield self.swarm.ask("hold", False)

    def practise(self) -> ProcessGenerator:
        roles = cycle(self.casts)
        while self.swarm.now_s < self.settings.until_s:
            yield from self.iteration(next(roles), self.tasks.draw())

    def dialect(self) -> ProcessGenerator:
        """The team's tables, as they are now."""
        answers = yield self.swarm.ask("tables", robots=range(self.settings.team))
        silent = [robot for robot, answer in answers.items() if answer is None]
        self.record.unread = [robot for robot in silent if robot not in self.swarm.crashed]
        robots = list(map(Tables.from_answer, answers, answers.values()))
        return Dialect(self.settings.language, robots, len(self.casts), self.tasks.new_meanings)

    def take_places(self) -> None:
        self.places = self.formation.places(self.swarm.now_s)
        self.swarm.move(self.places)

    def report(self) -> ProcessGenerator:
        swarm, settings = self.swarm, self.settings
        learning = self.record.learning / settings.max_iterations
        swarm.progress = min(1.0, swarm.now_s / settings.until_s) if self.record.converged else learning
        success_rate = self.record.close_stretch()
        if swarm.recording:
            swarm.plot("success rate", success_rate)
            swarm.show(lexicon((yield from self.dialect()), self.tasks.trained))

    def robot_class(self, robot: int) -> type[Robot]:
        return Speaker if robot < self.settings.team else Bystander

    def brief(self, robot: int) -> dict[str, Any]:
        settings = self.settings
        return {key: getattr(settings, key) for key in _BRIEFED} | {
            "language": msgspec.to_builtins(settings.language),
            "alone": settings.team == 1,
            "learner": settings.learner_class,
            "learner_options": settings.learner_options,
            # A robot that starts in the middle of the run replaces another, and knows nothing.
            "tables": self.saved[robot].rows() if robot in self.saved and not self.in_hand else {},
        }

    def misread(self, senses: Any, rng: Random) -> Any:
        return misread(senses, self.settings, rng)

    def draw(self) -> list[Shape]:
        if not self.in_hand:
            return [self.floor]
        cast, task = self.in_hand
        x_m, y_m = self.places[cast.leader]
        return [self.floor, Circle(x_m, y_m, 2.5 * self.robot_radius_m, "yellow", f"order {task.order}")]
