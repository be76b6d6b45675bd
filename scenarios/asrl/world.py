"""The rules of `asrl`."""

from itertools import cycle, product
from math import ceil
from random import Random
from typing import Any

import msgspec
from simpy.events import ProcessGenerator

from hubbub.agents import Robot
from hubbub.agents.asrl.coin import coin_tries
from hubbub.agents.asrl.language import Rules, phrases
from hubbub.agents.asrl.robots import Bystander, Speaker
from hubbub.broker.jobs import SAY, message_in
from hubbub.broker.record.picture import Circle, Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Story, World
from hubbub.scenarios.asrl.conduct import Conduct
from hubbub.scenarios.asrl.critic import TIMES_RIGHT, Critic, Streak
from hubbub.scenarios.asrl.dialect import About, Dialect, Tables
from hubbub.scenarios.asrl.findings import MOST_SPOILED, Record, findings
from hubbub.scenarios.asrl.lexicon import lexicon
from hubbub.scenarios.asrl.perception import Perception, misread
from hubbub.scenarios.asrl.settings import AsrlSettings
from hubbub.scenarios.asrl.tasks import Task, TaskSource
from hubbub.scenarios.asrl.team import RING_M, Cast, Formation, casts
from hubbub.scenarios.asrl.watcher import Watcher
from hubbub.scenarios.stock_robots import briefed, readable

_SUCCESS = "success rate"
_EPISODE_ITERATIONS = 100  # for agents that learn outside hubbub


class Asrl(World):
    """A leader and its followers evolve a language from reinforcement alone (Yanco 1994)."""

    settings: AsrlSettings
    censored = ("iterations", "adapt_iterations")
    sense_names = ("order", "step", "context", "action seen")
    shape_names = {"yellow circle": "the leader, and its order"}

    def __init__(self, settings: AsrlSettings) -> None:
        super().__init__(settings)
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
        # Asking may change a user's robot or learner, so those are asked whether or not a trace is kept.
        self.is_all_stock = settings.robot is None and isinstance(settings.learner, str)
        self.watcher = Watcher(settings) if swarm.recording else None

        yield from self.enrol() if settings.enrol else self.converge(settings.team)
        if record.converged and swarm.now_s < settings.until_s:
            record.first_dialect = yield from self.dialect()
            yield from self.practise()
        if record.converged and settings.new_meanings:
            record.changed_at = record.learning
            self.tasks.redefine(tuple(settings.new_meanings))
            if self.watcher and self.is_all_stock:
                yield from self.look(always_shows=False)
            yield from self.converge(settings.team)
        if record.tasks > record.before_stretch[0]:
            swarm.plot(_SUCCESS, record.close_stretch())
        dialect = yield from self.dialect()
        language = (yield from self.test()) if record.unread else dialect
        return findings(settings, self.tasks, record, language, swarm.crashed)

    def iteration(
        self, cast: Cast, task: Task, reinforced: bool = True, counts: bool = True
    ) -> ProcessGenerator:
        """The leader gets an order, signals and acts; the followers hear and act; the critic reinforces.

        Gives what the robots did at each step.
        """
        swarm, perception, critic, steps = self.swarm, self.perception, self.critic, []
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
            verdicts = critic.judge(cast, task, step, done)
            if reinforced:
                swarm.reward(verdicts)
            steps.append(done)
        perception.done_before = done
        if counts and self.record.count(critic.task_done, perception.spoiled):
            yield from self.report()
        watcher, said = self.watcher, perception.leaders_act[SAY]
        if watcher and counts and self.is_all_stock and watcher.should_look(task, said, critic.task_done):
            yield from self.look(always_shows=False)
        return steps

    def converge(self, size: int) -> ProcessGenerator:
        """Iterate with the first `size` robots until they converge, or the iterations run out."""
        settings, record = self.settings, self.record
        record.enrolled, record.converged = size, False
        self.casts = casts(settings, size)
        roles, streak = cycle(self.casts), Streak(self.tasks.inputs, len(self.casts))
        while streak.unmastered and record.learning < settings.max_iterations:
            if not (task := self.tasks.draw()):
                yield self.swarm.wait(settings.listen_s)
                record.learning += 1
                continue
            cast = next(roles)
            yield from self.iteration(cast, task)
            record.count_learning(self.critic.task_done)
            # A spoiled iteration says nothing of the language, for it or against it.
            if not self.perception.spoiled:
                streak.record(cast.leader, task, self.critic.task_done)
            # What was counted may have been unlearned since, in a spoiled iteration or in another task.
            if not streak.unmastered:
                for leader, task in (yield from self.mistakes(size)):
                    streak.record(leader, task, success=False)
        record.converged = not streak.unmastered

    def mistakes(self, size: int) -> ProcessGenerator:
        """The (leader, task) pairs that the team gets wrong when it does not learn and nothing is spoiled."""
        settings = self.settings
        dialect = yield from self.dialect(size)
        if self.record.unread:
            has_begun = any(event.at_ns <= self.swarm.now_ns for event in settings.timeline)
            is_noisy = self.record.spoiled or settings.reward_noise or has_begun
            return (yield from self.examine()) if is_noisy and settings.exam else []
        return [
            (cast.leader, replay.task)
            for cast in self.casts
            for replay in dialect.replay(self.tasks.trained, cast.leader)
            if not replay.right
        ]

    def examine(self) -> ProcessGenerator:
        """For robots whose tables cannot be read: each task three times with no verdict, or to a mistake."""
        for _, cast, task in product(range(TIMES_RIGHT), self.casts, self.tasks.trained):
            passed, spoiled = False, True
            while spoiled and self.record.learning < self.settings.max_iterations:
                yield from self.iteration(cast, task, reinforced=False)
                self.record.count_learning(self.critic.task_done)
                spoiled = self.perception.spoiled
                passed = self.critic.task_done and not spoiled
            if not passed:
                return [(cast.leader, task)]
        return []

    def test(self) -> ProcessGenerator:
        """For the same robots: their conduct when frozen, or None if it cannot be seen unspoiled."""
        settings, perception, rng = self.settings, self.perception, self.swarm.chance.rng("test")
        team = casts(settings, settings.team)
        tries = list(product(team, self.tasks.trained + self.tasks.unseen))
        if not (rounds := settings.rounds_for(len(tries))):
            return None
        yield self.swarm.start_test()
        conduct = Conduct(settings.language, settings.team, len(team))
        # What a follower sees of the robot before it follows the order too, and would pass for influence.
        for shows_decoys in (False, True) if settings.watch == "current" else (False,):
            perception.shows_decoys = shows_decoys
            for cast, task in rng.sample(tries * rounds, len(tries) * rounds):
                for _ in range(MOST_SPOILED):
                    steps = yield from self.iteration(cast, task, reinforced=False, counts=False)
                    if not perception.spoiled:
                        break
                else:
                    return None
                said = message_in(perception.leaders_act)
                conduct.note(cast, task, said, perception.at_first, steps, shows_decoys)
        return conduct

    def enrol(self) -> ProcessGenerator:
        """Two robots make a language, and each newcomer learns it from a team that holds still."""
        for size in range(min(2, self.settings.team), self.settings.team + 1):
            yield from self.converge(size)
            if not self.record.converged:
                return
            yield self.swarm.ask("freeze", robots=range(max(0, size - 2), size))
        yield self.swarm.ask("thaw")

    def practise(self) -> ProcessGenerator:
        roles = cycle(self.casts)
        while self.swarm.now_s < self.settings.until_s:
            if task := self.tasks.draw():
                yield from self.iteration(next(roles), task)
            else:
                yield self.swarm.wait(self.settings.listen_s)

    def dialect(self, size: int | None = None) -> ProcessGenerator:
        """The tables of the first `size` robots, or of the whole team, as they are now."""
        answers = yield self.swarm.ask("tables", robots=range(size or self.settings.team))
        tables, self.record.unread = readable(answers, self.swarm.crashed, Tables.from_answer)
        robots = [tables.get(robot) or Tables() for robot in answers]
        return Dialect(self.settings.language, robots, len(self.casts), self.tasks.new_meanings)

    def take_places(self) -> None:
        self.places = self.formation.places(self.swarm.now_s)
        self.swarm.move(self.places)

    def report(self) -> ProcessGenerator:
        swarm, settings = self.swarm, self.settings
        learning = self.record.learning / settings.max_iterations
        swarm.progress = min(1.0, swarm.now_s / settings.until_s) if self.record.converged else learning
        swarm.plot(_SUCCESS, self.record.close_stretch())
        if swarm.recording or not self.is_all_stock:
            yield from self.look(always_shows=True)

    def look(self, always_shows: bool) -> ProcessGenerator:
        dialect = yield from self.dialect(self.record.enrolled)
        if self.watcher:
            if has_turned := not self.record.unread and self.watcher.has_turned(dialect, self.tasks.trained):
                self.swarm.mark("lexicon right" if self.watcher.is_right else "lexicon wrong again")
            if has_turned or always_shows:
                self.swarm.show(lexicon(dialect, self.tasks.trained))

    def robot_class(self, robot: int) -> type[Robot]:
        return Speaker if robot < self.settings.team else Bystander

    def brief(self, robot: int) -> dict[str, Any]:
        settings = self.settings
        return briefed(settings, Rules) | {
            "language": msgspec.to_builtins(settings.language),
            "alone": settings.team == 1,
            "coin_tries": coin_tries(settings.team) if settings.leader == "fixed" else 0,
            "learner": settings.learner_class,
            "learner_options": settings.learner_options,
        }

    def about_tables(self) -> dict[str, Any]:
        settings, new_meanings = self.settings, self.tasks.new_meanings if self.casts else ()
        return About(settings.language, settings.team, len(self.casts) or 1, new_meanings).as_saved()

    def spaces(self) -> dict[str, Any]:
        settings, language = self.settings, self.settings.language
        until_s = settings.until_s or _EPISODE_ITERATIONS * settings.listen_s
        iterations = ceil(round(until_s / settings.listen_s, 6))
        return {
            "senses": {
                "order": range(phrases(language.orders)),
                "step": range(language.steps),
                "context": range(language.contexts),
                "seen": range(language.sights.stop),
            },
            "does": range(phrases(language.actions)),
            "says": range(phrases(language.signals)),
            # If converging ended an episode, and so its rewards, it would pay to fail just before.
            # An exam or a test would withhold rewards.
            "defaults": {"until_s": until_s, "max_iterations": iterations, "exam": False, "test_rounds": 0},
        }

    def misread(self, senses: Any, rng: Random) -> Any:
        return misread(senses, self.settings, rng)

    def draw(self) -> list[Shape]:
        if not self.in_hand:
            return [self.floor]
        cast, task = self.in_hand
        x_m, y_m = self.places[cast.leader]
        return [self.floor, Circle(x_m, y_m, 2.5 * self.robot_radius_m, "yellow", f"order {task.order}")]
