"""The rules of `school`."""

from random import Random
from typing import Any

import msgspec
from simpy.events import ProcessGenerator

from hubbub.agents.asrl.coin import coin_tries
from hubbub.agents.asrl.language import NONE, phrases
from hubbub.agents.asrl.pupil import Pupil
from hubbub.agents.learners import learner_class
from hubbub.broker.jobs import message_in
from hubbub.broker.record.picture import Circle, Shape, Table
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.asrl.critic import BAD, GOOD, Critic, Streak
from hubbub.scenarios.asrl.dialect import About
from hubbub.scenarios.asrl.findings import Record
from hubbub.scenarios.asrl.perception import another
from hubbub.scenarios.asrl.tasks import Task, all_tasks
from hubbub.scenarios.asrl.team import Cast
from hubbub.scenarios.school.classroom import Classroom
from hubbub.scenarios.school.report import Attempt, lexicon, measures
from hubbub.scenarios.school.settings import SchoolSettings
from hubbub.scenarios.school.trainers import Keyboard, Transcript

_LEADER = 0


class School(World):
    """A trainer teaches robots with bodies to spin and go straight, lesson by lesson (Yanco 1994)."""

    settings: SchoolSettings
    room: Classroom
    stock_robot = Pupil
    censored = ("iterations",)
    sense_names = ("order", "floor")
    shape_names = {"yellow circle": "the leader, and its order", "grey rectangle": "obstacle"}

    def __init__(self, settings: SchoolSettings) -> None:
        super().__init__(settings)
        followers = tuple(range(1, settings.robots))
        self.cast = Cast(_LEADER, followers, (followers,), (_LEADER, *followers), {})
        self.critic = Critic(settings.language, settings.reinforcement, "step")
        self.tasks = {(task.order, task.context): task for task in all_tasks(settings.language)}
        self.record, self.taught = Record(), set[int]()
        self.person: Transcript | None = None
        self.in_hand: Task | None = None

    @classmethod
    def check_room(cls, settings: SchoolSettings) -> None:
        trial = Classroom(settings, seed=0)
        for area in range(settings.areas):
            trial.set_down(area, most_tries=500)

    def run(self, swarm: Swarm) -> Story:
        settings, self.swarm, self.rng = self.settings, swarm, swarm.chance.rng("orders")
        self.room = Classroom(settings, swarm.chance.about("classroom").key % 2**62)
        if settings.trainer != "critic":
            is_live = settings.needs_a_person
            self.person = (
                Keyboard(settings.vocabulary, swarm.amend) if is_live else Transcript(settings.transcript)
            )
        rows: list[list[Any]] = []
        tables, passed = [Table("Lessons", ["lesson", "orders", "iterations", "passed"], rows)], 0
        for number, (listed, orders) in enumerate(zip(settings.lessons, settings.syllabus), 1):
            before = self.record.tasks
            is_passed = yield from self.lesson(orders, is_last=number == len(settings.lessons))
            rows.append([number, ", ".join(listed), self.record.tasks - before, "yes" if is_passed else "no"])
            swarm.show(tables[0])
            if not is_passed:
                break
            passed += 1
            swarm.mark(f"lesson {number} passed")
        if self.record.tasks > self.record.before_stretch[0]:
            swarm.plot("success rate", self.record.close_stretch())
        attempts = yield from self.test()
        metrics = {"iterations": self.record.tasks, "lessons_passed": passed}
        is_cut_off = passed < len(settings.lessons)
        return Findings(
            metrics | measures(attempts, self.taught, settings),
            timed_out=is_cut_off,
            tables=[*tables, lexicon(attempts, settings)] if attempts else tables,
            remarks=[f"Lesson {passed + 1} was not passed when the training ended."] if is_cut_off else [],
        )

    def lesson(self, orders: list[int], is_last: bool) -> ProcessGenerator:
        """It is passed once each of its words was done right three times running. A person may go on."""
        inputs = {each for task in self.tasks.values() if task.order in orders for each in task.inputs}
        streak, is_passed = Streak(len(inputs), leaders=1), False
        while self.record.tasks < self.settings.max_iterations:
            self.room.tidy()
            drawn, area = self.rng.choice(orders), self.room.area if self.settings.areas > 1 else None
            order = self.person.order(drawn, area) if self.person else drawn
            if order is None:
                break
            task, is_good = self.tasks[order, self.room.area], (yield from self.train(order))
            if inputs.issuperset(task.inputs):
                streak.record(_LEADER, task, is_good)
            if self.person and not (is_passed or streak.unmastered):
                self.person.remark("The lesson is passed.")
            is_passed = not streak.unmastered
            if is_passed and not (self.person and is_last):
                break
        return is_passed

    def train(self, order: int) -> ProcessGenerator:
        """One iteration. Tells whether the trainer found it good."""
        attempt, verdicts = yield from self.attempt(order)
        is_good = attempt.is_right
        if self.person:
            is_good = self.person.verdict(
                {robot: " ".join(did) for robot, did in attempt.seen.items()}, is_good
            )
            verdicts = dict.fromkeys(self.swarm.robots, GOOD if is_good else BAD)
        self.swarm.reward(verdicts)
        self.taught.add(order)
        if self.record.count(is_good, spoiled=False):
            self.swarm.progress = self.record.tasks / self.settings.max_iterations
            self.swarm.plot("success rate", self.record.close_stretch())
        return is_good

    def attempt(self, order: int) -> ProcessGenerator:
        """The leader gets the order and signals; all move; the critic says what it thinks of that."""
        swarm, room, settings = self.swarm, self.room, self.settings
        self.in_hand = task = self.tasks[order, room.area]
        shades = room.shades()
        room.show(swarm)
        done = yield swarm.turn({_LEADER: (order, shades[_LEADER])})
        said = message_in(swarm.last_acts[0]) if swarm.last_acts else None
        yield swarm.wait(settings.listen_s)
        done |= yield swarm.turn({robot: (NONE, shades[robot]) for robot in self.cast.followers})
        seen = yield from room.watch(swarm, done)
        actions = {robot: settings.vocabulary.action_of(did, order) for robot, did in seen.items()}
        verdicts = self.critic.judge(self.cast, task, 0, actions)
        return Attempt(task, said, dict(enumerate(map(round, shades))), seen, self.critic.task_done), verdicts

    def test(self) -> ProcessGenerator:
        """Every order in every area, with no verdict, on a floor that depends on the seed alone."""
        swarm, attempts = self.swarm, []
        # The last verdict reaches a robot only with a turn.
        yield swarm.turn({robot: (NONE, shade) for robot, shade in enumerate(self.room.shades())})
        yield swarm.start_test()
        self.room = Classroom(self.settings, swarm.chance.about("test").key % 2**62)
        tasks = list(self.tasks) * self.settings.test_rounds
        for order, area in swarm.chance.rng("test").sample(tasks, len(tasks)):
            self.room.tidy(area)
            attempts.append((yield from self.attempt(order))[0])
        return attempts

    def brief(self, robot: int) -> dict[str, Any]:
        settings = self.settings
        return {
            "words": settings.vocabulary.slots,
            "language": msgspec.to_builtins(settings.language),
            "broadcast_context": settings.broadcast_context,
            "alone": settings.robots == 1,
            "coin_tries": coin_tries(settings.robots),
            "learner": learner_class(settings.learner),
            "learner_options": {},
        }

    def about_tables(self) -> dict[str, Any]:
        settings = self.settings
        return About(settings.language, settings.robots).as_saved() | {"words": settings.vocabulary.slots}

    def misread(self, senses: Any, rng: Random) -> Any:
        """Another order, if it has one, and the shade of any area."""
        settings, (order, _) = self.settings, senses
        return another(order, phrases(settings.language.orders), rng), float(rng.randrange(settings.areas))

    def draw(self) -> list[Shape]:
        shapes = self.room.arena.draw()
        if self.in_hand:
            x_m, y_m = self.room.arena.places[_LEADER].tolist()
            label = self.settings.vocabulary.name_of(self.in_hand.order)
            shapes.append(Circle(x_m, y_m, self.settings.clear_m, "yellow", label))
        return shapes
